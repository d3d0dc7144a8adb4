"""How new rows compare with the first ones: the clusters' shares, and who moved."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import NOISE_NAME
from clusterlab.dashboard.reading.receipt import receipt
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.reshaping.keys import find_column
from clusterlab.dashboard.scoring.model import Scored, assumed_note
from clusterlab.dashboard.wording import counted, listed, percent, quoted

BEFORE = "cluster_before"


class Earlier:
    """An ID whose rows were in several clusters had no one cluster, and is left out."""

    def __init__(self, column: str, parts: Iterable[tuple[Table, pl.Series]]) -> None:
        """`parts` are tables with the cluster of each of their rows."""
        self.column = column
        pairs = pl.concat(
            pl.DataFrame({"id": _ids(table, column, "earlier"), BEFORE: clusters})
            for table, clusters in parts
        )
        self._known = pairs.drop_nulls().unique().unique("id", keep="none").sort("id")

    def clusters_of(self, table: Table) -> pl.Series:
        """Per row, its ID's earlier cluster, or null."""
        ids, known = _ids(table, self.column, "new"), self._known
        if known.is_empty():
            return known[BEFORE].clear(table.n_rows)
        found = known[known["id"].search_sorted(ids.fill_null(0)).clip(upper_bound=known.height - 1)]
        return found[BEFORE].set(found["id"].ne_missing(ids), None)


def _ids(table: Table, column: str, which: str) -> pl.Series:
    """Hashes of the IDs as typed. A spreadsheet may have saved 007 as 7 or 7.0, so those are one ID."""
    found = find_column(table, column)
    if found is None:
        raise UserError(
            f"The {which} rows have no column {quoted(column)}. "
            f"Choose an ID among {listed(list(table.columns), 12)}."
        )
    text = table.cells().get_column(found.name).str.strip_chars().str.replace(r"^0*(\d+)(?:[.,]0)?$", "$1")
    return text.hash().set(text.fill_null("") == "", None)


@dataclass
class Drift:
    """Clusters count from 1 here, as in the export; 0 is noise."""

    names: tuple[str, ...]
    sizes_before: tuple[int, ...]  # the noise first
    earlier: Earlier | None = None
    n_rows: int = 0
    reading: list[str] = field(default_factory=list)  # what the reader set aside or had to guess
    sizes: Counter[int] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # per feature, the cells that were taken as missing
    moves: Counter[tuple[int, int]] = field(default_factory=Counter)  # rows by (cluster before, now)

    def add(self, scored: Scored) -> pl.DataFrame:
        """Count a part, and give the columns to write beside it."""
        results, features, table = scored.results, scored.features, scored.table
        self.n_rows += table.n_rows
        self.reading = receipt(replace(table, columns={}))[1:]  # every part has the whole file's
        self.reading += [assumed_note(scored.assumed)] * bool(scored.assumed)
        self.reading += table.reshaped.steps if table.reshaped else ()
        self.sizes.update(dict(results["cluster"].drop_nulls().value_counts().rows()))
        flags = {
            "misfits": scored.misfits,
            "unseen": features.unseen,
            "unusual": features.clipped,
            "filled": features.imputed,
            "left_out": features.object_of_row < 0,
        }
        self.flagged.update({name: int(np.count_nonzero(flag)) for name, flag in flags.items()})
        for column in map(table.columns.__getitem__, dict.fromkeys(features.sources)):
            lost = column.n_not_understood + column.values.count() - features.values[column.name].count()
            self.unread[column.name] += lost
        if self.earlier is None:
            return results
        before = self.earlier.clusters_of(table)
        pairs = pl.DataFrame([before, results["cluster"]]).drop_nulls().group_by(pl.all()).len()
        self.moves.update({(then, now): count for then, now, count in pairs.rows()})
        return results.with_columns(before)

    @property
    def n_moved(self) -> int:
        return sum(count for (then, now), count in self.moves.items() if then != now)

    def shares(self) -> pl.DataFrame:
        """Each cluster's share of the rows that could be used, before and now."""
        sizes, names = self.sizes_before, [NOISE_NAME, *self.names]
        clusters = [*range(1, len(sizes)), *[0] * bool(sizes[0] or self.sizes[0])]
        return pl.DataFrame(
            {
                "cluster": clusters,
                "name": [names[cluster] for cluster in clusters],
                "rows": [self.sizes[cluster] for cluster in clusters],
                "before": [sizes[cluster] / sum(sizes) for cluster in clusters],
                "now": [self.sizes[cluster] / max(self.sizes.total(), 1) for cluster in clusters],
            }
        )

    def notes(self) -> list[str]:
        sentences = {
            "misfits": "Like no cluster: {}. Each has the likeliest cluster and the note “fits no cluster”.",
            "unseen": "With a category not seen before: {}.",
            "unusual": "With an outlier, which was clipped: {}.",
            "filled": "With missing values, imputed as in the first table: {}.",
            "left_out": "Left without a cluster, each with its reason: {}.",
        }
        notes = [
            text.format(counted(n, "row")) for key, text in sentences.items() if (n := self.flagged[key])
        ]
        if unread := +self.unread:
            cells = counted(unread.total(), "cell")
            notes.append(f"Not understood or a code for “missing”: {cells} of {listed(list(unread))}.")
        if self.earlier is not None and (n_known := self.moves.total()):
            moved = f"{self.n_moved:,} ({percent(self.n_moved / n_known)})"
            notes.append(f"Of {counted(n_known, 'row')} whose ID was there before, {moved} changed cluster.")
        elif self.earlier is not None:
            notes.append("None of these IDs had a cluster before.")
        return self.reading + notes
