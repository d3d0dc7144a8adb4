"""Writes the saved files that later releases must go on reading: `python -m tests.saved.fixtures`.

It adds a file for each kind of rule that has none yet. It never rewrites one: a released file
that no longer opens calls for a new format version, not for a new fixture.
"""

import json
import re
import zipfile
from pathlib import Path
from typing import get_args

import polars as pl

from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.saved.archive import DOCUMENT, from_bytes, to_bytes
from clusterlab.dashboard.saved.schema import VERSION, SavedRule
from tests.saved.building import analysed, by_method, people

FOLDER = Path(__file__).with_name(f"version_{VERSION}")
NEW_ROWS = FOLDER.with_name("version_1") / "new_rows.csv"
KINDS = {get_args(rule.__annotations__["kind"])[0] for rule in get_args(get_args(SavedRule)[0])}


def kinds_in(file):
    with zipfile.ZipFile(file) as archive:
        return KINDS.intersection(re.findall(r'"kind": "(\w+)"', archive.read(DOCUMENT).decode()))


def _recipes():
    with_category = Preparation(roles={"region": "feature"}, logs={"spend": True})
    yield "categories", Recipe(preparation=with_category, method="kmeans", parameters={"n_clusters": 3})
    yield "alternatives", Recipe()
    yield "replicates", Recipe(preparation=Preparation(group_by="pair"), parameters={"n_clusters": 3})
    yield "no-data-genie", by_method("genie")
    yield from ((key, by_method(key)) for key in METHODS)


def main():
    FOLDER.mkdir(exist_ok=True)
    covered = set().union(*map(kinds_in, FOLDER.glob("*.clusterlab")))
    for name, recipe in _recipes():
        path, with_data = FOLDER / f"{name}.clusterlab", not name.startswith("no-data")
        if path.exists():
            continue
        table = people(80, errors=METHODS[recipe.method].uses_errors).sort("class")
        table = table.with_columns(pair=pl.format("p{}", pl.int_range(80) // 2))
        analysis = analysed(table.write_csv(float_precision=2).encode(), recipe)
        analysis.rename(0, "Renamed")
        path.write_bytes(to_bytes(analysis, with_data=with_data))
        if name in METHODS and kinds_in(path) <= covered:
            path.unlink()
            continue
        covered |= kinds_in(path)
        expected = {"sizes": analysis.sizes} | (
            {"fitted": analysis.clustering.labels.tolist()} if with_data else {}
        )
        key, rows = (
            ("own", analysis.workspace.data) if name == "replicates" else ("new", NEW_ROWS.read_bytes())
        )
        scored = from_bytes(path.read_bytes()).model.score(read_table(rows, ""), analysis.names)
        path.with_suffix(".json").write_text(
            json.dumps(expected | {key: scored.results["cluster"].to_list()}) + "\n"
        )
    print("Kinds without a fixture:", sorted(KINDS - covered))


if __name__ == "__main__":
    main()
