"""Find the groups in a table: `clusterlab.cluster(frame_or_path)`. Methods on arrays are in `core`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clusterlab import core
    from clusterlab.dashboard.api import (
        Form,
        Preparation,
        ReadOptions,
        Recipe,
        Reshape,
        Result,
        UserError,
        cluster,
        load,
    )
    from clusterlab.dashboard.estimator import Clusterer

__version__ = "0.2.0"
__all__ = [
    "Clusterer",
    "Form",
    "Preparation",
    "ReadOptions",
    "Recipe",
    "Reshape",
    "Result",
    "UserError",
    "cluster",
    "core",
    "load",
]


def __getattr__(name: str) -> object:
    """The names load on first use, since the command must set up its process before NumPy is imported."""
    if name not in __all__:
        raise AttributeError(f"module 'clusterlab' has no attribute {name!r}")
    if name == "core":
        return importlib.import_module("clusterlab.core")
    return getattr(
        importlib.import_module(f"clusterlab.dashboard.{'estimator' if name == 'Clusterer' else 'api'}"), name
    )


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
