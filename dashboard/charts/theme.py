"""The look that every chart shares. The colours read on a light and on a dark page alike."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe hues, then four more. With seven shapes, 70 clusters all differ.
COLORS = (
    *("#2B7BBA", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"),
    *("#8F6BD1", "#B3A400", "#A0624A", "#2FB7B0"),
)
SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x")
GLYPHS = "●■◆▲✚▼✖"
ACCENT = COLORS[0]
GREY = "#8A949E"
INK = "#1B2733"
SEQUENTIAL = [[0, "#5B3FA0"], [0.35, "#2B7BBA"], [0.7, "#2FB78A"], [1, "#E6C200"]]
DIVERGING = [[0, "#4A97D2"], [0.5, "#F2F2F0"], [1, "#E8833A"]]


def color_of(cluster: int) -> str:
    return GREY if cluster < 0 else COLORS[cluster % len(COLORS)]


def shape_of(cluster: int) -> str:
    return "circle-open" if cluster < 0 else SHAPES[cluster % len(SHAPES)]


def glyph_of(cluster: int) -> str:
    """The cluster's marker, as a character for use in text."""
    return "○" if cluster < 0 else GLYPHS[cluster % len(GLYPHS)]


def faded(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str, most: int = 60) -> str:
    """A user's text, shortened, in a form that Plotly shows as it is instead of as HTML."""
    most -= min(most // 2, sum(character > "\u2e7f" for character in text[:most]))  # these are twice as wide
    if len(text) > most:
        head = 2 * most // 3  # long names tend to differ at the end
        text = f"{text[:head]}…{text[head + 1 - most :]}"
    return html.escape(text, quote=False)


def named_axis(names: Sequence[str], *, most: int = 26, **more: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2... Positions keep alike names apart, and years from being numbers."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name, most) for name in names]}
    return {**ticks, "showgrid": False, "zeroline": False, "automargin": True, **more}


def figure(traces: Sequence[Any], *, x: str = "", y: str = "", height: int = 320, **layout: Any) -> go.Figure:
    """A chart in the house style. `x` and `y` are axis titles, and may be users' text."""
    chart = go.Figure(
        traces,
        layout={
            "template": {},  # the page, or the report, brings the fonts and grid colours
            "height": height,
            "margin": {"l": 8, "r": 8, "t": 12, "b": 8},
            "showlegend": False,
            # A saved SVG lacks the page's font, and a wider one would run out of the legend's boxes.
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 0,
                "yref": "container",
                "itemsizing": "constant",
                "font": {"family": "Arial, Helvetica, sans-serif"},
            },
            "xaxis": {"title": {"text": plain(x)}, "automargin": True, "zeroline": False},
            "yaxis": {"title": {"text": plain(y, 44)}, "automargin": True, "zeroline": False},
            "hoverlabel": {"namelength": -1},
        },
    )
    return chart.update_layout(layout)
