"""The report: one HTML file that opens offline and asks the network for nothing."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
import polars as pl
from plotly.offline import get_plotlyjs

from clusterlab.dashboard.analysis.results import exported
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.trust import STABLE, UNRELIABLE, stability_word
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import portrait, profiles
from clusterlab.dashboard.charts.row_maps import MOST_DOTS, analysis_map
from clusterlab.dashboard.charts.theme import color_of, glyph_of
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.sharing.account import Account
from clusterlab.dashboard.sharing.bubbles import main_view
from clusterlab.dashboard.sharing.charts import BUBBLE_NOTE, bubble_map
from clusterlab.dashboard.sharing.privacy import LEAST_ROWS
from clusterlab.dashboard.wording import counted, number, percent

MOST_CATEGORY_CHARTS = 3
MOST_TABLE_CLUSTERS = 10
MOST_TABLE_COLUMNS = 60
LISTED_ROWS, LISTED_COLUMNS = 10, 6


@dataclass(frozen=True)
class Chart:
    title: str
    figure: go.Figure | None
    note: str = ""


def report(account: Account, rows: tuple[Workspace, Analysis] | None = None) -> bytes:
    """With `rows`, the map shows them and the whole export is inside."""
    summary = account.summary
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (color_of, counted, glyph_of, number, percent, stability_word)
    page = templates.get_template("report.html").render(
        {helper.__name__: helper for helper in helpers},
        account=account,
        summary=summary,
        overview=[
            _map(account, rows),
            Chart("Rows per cluster", profiles.size_bars(summary.sizes, summary.n_noise)),
        ],
        differences=_differences(summary),
        means=[profile for profile in summary.numbers if profile.is_feature][:MOST_TABLE_COLUMNS],
        n_tabled=min(len(summary.names), MOST_TABLE_CLUSTERS),
        listing=rows and _listing(rows[1], summary.names),
        bands=(UNRELIABLE, STABLE),
        least_rows=LEAST_ROWS,
        plotly=get_plotlyjs(),
    )
    return page.encode(errors="replace")


def _map(account: Account, rows: tuple[Workspace, Analysis] | None) -> Chart:
    names = account.summary.names
    if rows is None:
        return Chart("Map", bubble_map(account.bubbles, names), BUBBLE_NOTE)
    view = main_view(*rows)
    figure = analysis_map(*rows, names, view).update_layout(dragmode="zoom")
    sampled = f"About {MOST_DOTS:,} of {len(view.positions):,} rows are drawn."
    return Chart("Map", figure, sampled * (len(view.positions) > MOST_DOTS))


def _differences(summary: Summary) -> list[Chart]:
    if len(summary.names) < 2:
        return []
    shading = "Orange is above the whole table's mean and blue is below it."
    charts = [Chart("Mean per cluster", portrait.heat_map(summary), shading)]
    for title, features in (
        ("Columns that separate the clusters", True),
        ("Columns not clustered on", False),
    ):
        if portrait.most_separating(summary, features=features):
            bars = portrait.separation_bars(summary, features=features)
            charts.append(Chart(title, bars))
    for profile in sorted(summary.categories, key=lambda profile: -profile.separation)[:MOST_CATEGORY_CHARTS]:
        charts.append(Chart(f"{profile.column} by cluster", portrait.category_shares(summary, profile)))
    return charts


def _listing(analysis: Analysis, names: tuple[str, ...]) -> dict[str, Any]:
    """The first rows to look at, and all of them to download."""
    table, n_own = exported(analysis, names), len(analysis.table.columns)
    first = pl.DataFrame(
        [table.to_series(n_own)[:LISTED_ROWS], *table[:LISTED_ROWS, : min(n_own, LISTED_COLUMNS)]]
    )
    return {"first": first, "csv": base64.b64encode(to_csv(table, analysis.table.options)).decode()}
