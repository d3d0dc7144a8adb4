"""The dashboard's entry point: navigation only."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import streamlit as st

ROOT = Path(__file__).resolve().parent.parent

# The checkout is the package, whatever its folder is called and whether or not it was installed.
if "clusterlab" not in sys.modules:
    spec = spec_from_file_location("clusterlab", ROOT / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    spec.loader.exec_module(package := module_from_spec(spec))
    sys.modules.setdefault("clusterlab", package)

from clusterlab.dashboard.ui import frame  # noqa: E402

st.set_page_config(page_title="Clusterlab", page_icon=frame.ICON, layout="wide")
frame.run(st.navigation([frame.page(name) for name in frame.PAGES], position="top"))
