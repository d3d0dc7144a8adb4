"""What a panel holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import plotly.graph_objects as go
import polars as pl


@dataclass(frozen=True)
class Content:
    """All its text may be the user's."""

    figure: go.Figure | None = None
    table: pl.DataFrame | None = None
    lines: tuple[str, ...] = ()
    note: str = ""
    download: Callable[[], pl.DataFrame] | None = None


Choices = Mapping[str, Callable[[], Content]]  # the page offers them all, and the report has the first few
