"""Bringing an older document up to date, one version at a time."""

from collections.abc import Callable
from typing import Any

from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.reading.table import ReadOptions, Table

Json = dict[str, Any]


def _from_version_1(old: Json) -> Json:
    account, model, rows = dict(old["account"]), old["model"], old["rows"]
    summary = account.pop("summary")
    finding, names = summary.pop("finding"), summary.pop("names")
    finding["kind"] = finding.pop("verdict")
    for card in summary["cards"]:
        card["rule"] = card.pop("shortcut")
    if model is not None:
        model["reach"]["most_clipped"] = model["reach"].pop("most_pulled")
        model["agreement"] = None  # even without data it is exact, and may hold rows
    for options in (
        old["recipe"] and old["recipe"]["reading"],
        *((model["overrides"], model["decided"]) if model else ()),
    ):
        if options is not None:
            options["edition"] = 1
    suggested = names
    if rows is not None:
        suggested, rows["table"] = rows.pop("suggested_names"), None
        del rows["clustering"]["kind"], rows["clustering"]["rule"]
        summary["levels"] = _levels(rows["clustering"], len(names), finding["kind"])
    pairs = enumerate(zip(names, suggested, strict=True))
    summary |= {
        "verdict": finding,
        "suggested_names": suggested,
        "given_names": {cluster: name for cluster, (name, own) in pairs if name != own},
        "recipe": old["recipe"],
        "model": model,
    }
    return {"summary": summary | account, "data": rows}


def _levels(clustering: Json, n_clusters: int, verdict: str) -> list[Json]:
    """The coarser and the finer answer that it offered, on either side of its own."""
    others = [own for own in clustering.pop("alternatives", ()) if own["relation"] != "other"]
    own = {
        "relation": "default",
        "family": clustering.get("family"),
        "n_clusters": n_clusters,
        "verdict": verdict,
    }
    levels = [{"verdict": "none", "stability": []} | level for level in [*others, own] if others]
    return sorted(levels, key=lambda level: level["n_clusters"])


def read_as_version_1(file: bytes, name: str, asked: ReadOptions, decided: ReadOptions) -> Table:
    """Version 1 holds only the file, so it is read again. The fixtures hold the reader to what 0.1.0 got."""
    table = read_table(file, name, asked)
    return table if table.options == decided else read_table(file, name, decided)


MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_version_1}  # by the version that each starts from
