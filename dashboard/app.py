"""The dashboard's entry point: navigation only."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

import streamlit as st

ROOT = Path(__file__).resolve().parent.parent

# The checkout is the package, whatever its folder is called and whether or not it was installed.
if "clusterlab" not in sys.modules:
    package = module_from_spec(ModuleSpec("clusterlab", None, is_package=True))
    package.__path__ = [str(ROOT)]
    sys.modules.setdefault("clusterlab", package)

from clusterlab.dashboard.ui import frame  # noqa: E402

st.set_page_config(page_title="Clusterlab", page_icon=frame.ICON, layout="wide")
frame.run(st.navigation([frame.page(name) for name in frame.PAGES], position="top"))
