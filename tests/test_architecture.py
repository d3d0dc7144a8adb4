"""Imports run one way."""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Each layer may import those before it.
LAYERS = ["core", "tables", "analysis", "charts", "experiments", "sharing", "cli", "ui", "pages"]


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_core_needs_only_numpy_and_the_standard_library():
    assert {name.split(".")[0] for name in imports(ROOT / "core")} - sys.stdlib_module_names == {"numpy"}


@pytest.mark.parametrize("layer", LAYERS[1:-1])
def test_a_layer_imports_only_those_below_it(layer):
    names = [
        name.removeprefix("clusterlab.").removeprefix("dashboard.")
        for name in imports(ROOT / "dashboard" / layer)
    ]
    used = {name.split(".")[0] for name in names}
    assert used
    assert not used & set(LAYERS[LAYERS.index(layer) + 1 :])
    assert not used & {"sklearn", "scipy", "skfuzzy", "pickle"}
    assert "streamlit" not in used or layer in ("cli", "ui")


def test_one_module_owns_the_session_state():
    files = [*(ROOT / "dashboard").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    assert [path.name for path in files if "session_state" in path.read_text(encoding="utf-8")] == [
        "state.py"
    ]
