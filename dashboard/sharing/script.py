"""A short Python script that gives the same labels, and the function that it calls."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import polars as pl

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.results import exported
from clusterlab.dashboard.analysis.summary import description_of
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.sharing.paragraph import release
from clusterlab.dashboard.tables.export import to_csv

SCRIPT = '''\
"""Repeats an analysis made with Clusterlab {release}. Usage: python THIS_FILE [TABLE]"""

import sys

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.sharing.script import cluster_file
{imports}
recipe = {recipe}
table = cluster_file(
    sys.argv[1] if len(sys.argv) > 1 else {source!r},
    recipe,
    names={names},
    sha256={sha256!r},
    out={out!r},
)
print(table.height, "rows, each with its cluster, are in", {out!r})
'''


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


def script_for(workspace: Workspace, recipe: Recipe, edits: Mapping[int, str]) -> str:
    """Users' text enters it only through `repr`, and never in a comment."""
    source = PureWindowsPath(workspace.name)  # which takes either slash for a folder's end
    parts = [type(value) for value in _changes(recipe).values() if is_dataclass(value)]
    return SCRIPT.format(
        release=release(),
        imports="".join(sorted(f"from {part.__module__} import {part.__name__}\n" for part in parts)),
        recipe=_as_code(recipe),
        source=source.name,
        names=repr({cluster + 1: name for cluster, name in sorted(edits.items())}),
        sha256=hashlib.sha256(workspace.data).hexdigest(),
        out=f"{source.stem}-clusters.csv",
    )


def _changes(choices: Any) -> dict[str, Any]:
    defaults = vars(type(choices)())
    return {name: value for name, value in vars(choices).items() if value != defaults[name]}


def _as_code(value: Any, indent: str = "") -> str:
    if not is_dataclass(value):
        return repr(json.loads(json.dumps(value)))
    inner = indent + "    "
    lines = "".join(f"\n{inner}{name}={_as_code(part, inner)}," for name, part in _changes(value).items())
    return f"{type(value).__name__}({lines}{(chr(10) + indent) * bool(lines)})"
