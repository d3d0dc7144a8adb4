"""A short Python script that gives the same labels."""

import hashlib
import json
from dataclasses import is_dataclass
from pathlib import PureWindowsPath
from typing import Any

from clusterlab import __version__
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.recipe import Recipe

SCRIPT = '''\
"""Repeats an analysis made with Clusterlab {release}. Usage: python THIS_FILE [TABLE]"""

import sys

from clusterlab.dashboard.api import {imports}, cluster_file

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


def script_for(analysis: Analysis) -> str:
    """Users' text enters it only through `repr`, and never in a comment."""
    workspace, recipe = analysis.workspace, analysis.recipe
    source = PureWindowsPath(workspace.name)  # which takes either slash for a folder's end
    parts = [
        type(own) for own in (*_changes(recipe).values(), *recipe.reading.forms.values()) if is_dataclass(own)
    ]
    return SCRIPT.format(
        release=__version__,
        imports=", ".join(sorted({part.__name__ for part in (Recipe, *parts)})),
        recipe=_as_code(recipe),
        source=source.name,
        names=repr({cluster + 1: name for cluster, name in sorted(analysis.given_names.items())}),
        sha256=hashlib.sha256(workspace.data).hexdigest(),
        out=f"{source.stem}-clusters.csv",
    )


def _changes(choices: Any) -> dict[str, Any]:
    defaults = vars(type(choices)())
    return {name: value for name, value in vars(choices).items() if value != defaults[name]}


def _as_code(value: Any, indent: str = "") -> str:
    if isinstance(value, dict) and any(map(is_dataclass, value.values())):
        return "{" + ", ".join(f"{name!r}: {own!r}" for name, own in value.items()) + "}"
    if not is_dataclass(value):
        return repr(json.loads(json.dumps(value)))
    inner = indent + "    "
    lines = "".join(f"\n{inner}{name}={_as_code(part, inner)}," for name, part in _changes(value).items())
    return f"{type(value).__name__}({lines}{(chr(10) + indent) * bool(lines)})"
