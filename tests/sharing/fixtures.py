"""Writes the saved files that later releases must go on reading: `python -m tests.sharing.fixtures`.

It adds a file for each kind of rule or result that has none yet. It never rewrites one: a released file
that no longer opens calls for a new format version, not for a new fixture.
"""

import json
import re
import zipfile
from pathlib import Path

from clusterlab.core import Clustering
from clusterlab.core.rules import Rule
from clusterlab.dashboard.analysis.catalogue import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.sharing.archive import DOCUMENT, VERSION, to_bytes
from clusterlab.dashboard.sharing.packing import family_of, kind_of
from clusterlab.dashboard.sharing.saved import freeze
from tests.sharing.building import analysed, by_method, people

FOLDER = Path(__file__).with_name(f"version_{VERSION}")
KINDS = {kind_of(cls) for base in (Rule, Clustering) for cls in family_of(base)}


def kinds_in(file):
    with zipfile.ZipFile(file) as archive:
        return KINDS.intersection(re.findall(r'"kind": "(\w+)"', archive.read(DOCUMENT).decode()))


def _recipes():
    with_category = Preparation(roles={"region": "feature"}, logs={"spend": True})
    yield "categories", Recipe(preparation=with_category, method="kmeans", parameters={"n_clusters": 3})
    yield from ((key, by_method(key)) for key in METHODS)
    for family in METHODS["auto"].options["family"].choices:
        yield f"auto-{family}", by_method("auto").with_parameters(family=family)


def main():
    FOLDER.mkdir(exist_ok=True)
    new_rows = FOLDER / "new_rows.csv"
    if not new_rows.exists():
        people(30, seed=1, errors=True).write_csv(new_rows, float_precision=3)
    covered = set().union(*map(kinds_in, FOLDER.glob("*.clusterlab")))
    for name, recipe in _recipes():
        path = FOLDER / f"{name}.clusterlab"
        if path.exists():
            continue
        table = people(80, errors=METHODS[recipe.method].uses_errors).write_csv(float_precision=2)
        workspace, analysis = analysed(table.encode(), recipe)
        saved = freeze(workspace, analysis, {0: "Renamed"}, with_rows=True)
        path.write_bytes(to_bytes(saved))
        if kinds_in(path) <= covered:
            path.unlink()
            continue
        covered |= kinds_in(path)
        scored = saved.model.score(read_table(new_rows.read_bytes(), ""), saved.account.summary.names)
        labels = {"fitted": analysis.clustering.labels.tolist(), "new": scored.results["cluster"].to_list()}
        path.with_suffix(".json").write_text(json.dumps(labels) + "\n")
    print("Kinds without a fixture:", sorted(KINDS - covered))


if __name__ == "__main__":
    main()
