"""What the pages do to a file, for programs."""

import hashlib
import warnings
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.results import exported
from clusterlab.dashboard.analysis.summary import description_of
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation, prepare
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.reading.table import ReadOptions

__all__ = [
    "Preparation",
    "ReadOptions",
    "Recipe",
    "UserError",
    "apply_preparation",
    "cluster_file",
    "prepare",
    "read_table",
]


def cluster_file(
    path: str | Path,
    recipe: Recipe | None = None,
    *,
    names: Mapping[int, str] | None = None,
    sha256: str | None = None,
    out: str | Path | None = None,
) -> pl.DataFrame:
    """Every row of a file as typed, with its cluster: the dashboard's export, which `out` receives as CSV.

    `names` renames clusters, counted from 1. A file whose `sha256` is another gets a warning.
    """
    workspace = Workspace(Path(path).read_bytes(), Path(path).name)
    if sha256 not in (None, hashlib.sha256(workspace.data).hexdigest()):
        warnings.warn(f"{path} is not the file that was analysed, so its clusters may differ.", stacklevel=2)
    analysis = workspace.analyse(recipe or Recipe())
    edits = {number - 1: name for number, name in (names or {}).items()}
    table = exported(analysis, description_of(workspace, analysis).names(edits))
    if out is not None:
        Path(out).write_bytes(to_csv(table, analysis.table.options))
    return table
