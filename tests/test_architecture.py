"""Imports run one way."""

import ast
import re
import sys
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Each layer may import those before it. The modules beside them, such as limits.py, may import none.
LAYERS = [
    *(
        "core",
        "reading",
        "columns",
        "preprocessing",
        "reshaping",
        "export",
        "xlsx",
        "scoring",
        "analysis",
        "charts",
        "experiments",
    ),
    *("saved", "report", "api", "estimator", "cli", "ui", "app", "pages"),
]
SOURCES = [path for folder in ("core", "dashboard", "pages") for path in (ROOT / folder).rglob("*.py")]


def imports(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imported_by(path):
    package = ".".join(["clusterlab", *path.parent.relative_to(ROOT).parts])
    return set(imports(path.read_text(encoding="utf-8"), package))


def layer_of(name):
    return re.sub(r"^clusterlab\.(dashboard\.)?", "", name).split(".")[0]


def layer_at(path):
    return layer_of(".".join(["clusterlab", *path.relative_to(ROOT).with_suffix("").parts]))


def test_relative_imports_are_seen():
    assert list(imports("from ..ui import state", "clusterlab.dashboard.reading")) == [
        "clusterlab.dashboard.ui.state"
    ]


def test_core_needs_only_numpy_and_the_standard_library():
    used = {layer_of(name) for path in SOURCES if layer_at(path) == "core" for name in imported_by(path)}
    assert used - sys.stdlib_module_names == {"numpy", "core"}


def test_a_layer_imports_only_those_below_it():
    for path in SOURCES:
        layer, used = layer_at(path), set(map(layer_of, imported_by(path)))
        assert not used & set(LAYERS[LAYERS.index(layer) + 1 :] if layer in LAYERS else LAYERS), path
        assert not used & {"scipy", "skfuzzy", "pickle", "tests", "benchmarks", "harness"}, path
        assert "sklearn" not in used or layer == "estimator", path
        assert "streamlit" not in used or layer in ("cli", "ui", "app", "pages"), path


def test_the_saved_format_stands_on_no_class_of_ours():
    assert not [
        name for name in imported_by(ROOT / "dashboard/saved/schema.py") if name.startswith("clusterlab")
    ]


@pytest.mark.parametrize(
    ("folder", "others"),
    [("tests", {"benchmarks"}), ("benchmarks", {"tests"}), ("harness", {"tests", "benchmarks"})],
)
def test_tests_and_benchmarks_do_not_import_each_other(folder, others):
    assert (
        not {layer_of(name) for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)} & others
    )


def test_one_module_owns_the_session_state():
    assert [path.name for path in SOURCES if "st.session_state" in path.read_text(encoding="utf-8")] == [
        "state.py"
    ]


def test_one_module_reaches_into_streamlit_whose_minor_version_is_held():
    reaching = [
        path.name for path in SOURCES if any("streamlit.runtime" in name for name in imported_by(path))
    ]
    assert reaching == ["streamlit_patches.py"]
    major, minor = map(int, version("streamlit").split(".")[:2])
    assert (
        f"streamlit>={major}.{minor},<{major}.{minor + 1}" in (ROOT / "requirements.txt").read_text().split()
    )
