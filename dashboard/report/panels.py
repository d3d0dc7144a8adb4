"""What is shown of a set of clusters: one list for the Cluster page, a link and the report.

A new panel is a function and a row in PANELS. If it draws on the rows it says `needs_rows`, and is then left
out wherever they are.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from clusterlab.core import sweep_k
from clusterlab.core.arrays import Progress
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.options import MOST_CLUSTERS
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile, quantiles
from clusterlab.dashboard.analysis.scores import MEANINGS
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import FAMILIES, STABILITY_HELP, level_in_short
from clusterlab.dashboard.charts import bars, curves, maps
from clusterlab.dashboard.charts.row_maps import MOST_DOTS, analysis_map
from clusterlab.dashboard.limits import LEAST_ROWS

MOST_COLUMNS = 20
LISTED_ROWS, LISTED_COLUMNS = 10, 6
OVERVIEW = "Overview"  # the section that stands above the cards


@dataclass(frozen=True)
class Content:
    """What a panel holds. All its text may be the user's."""

    figure: go.Figure | None = None
    table: pl.DataFrame | None = None
    lines: tuple[str, ...] = ()
    note: str = ""
    download: Callable[[], pl.DataFrame] | None = None


Choices = Mapping[str, Callable[[], Content]]  # the page offers them all, and the report has the first few


@dataclass(frozen=True)
class Panel:
    section: str  # a tab on the page, and a heading in the report
    title: str
    make: Callable[[Any], Content | Choices | None]
    column: int = 0  # on a wide page, a section's panels stand in columns
    width: int = 1  # of that column
    needs_rows: bool = False
    slow_part: Callable[[Analysis, Progress], object] | None = None  # run first, under a progress bar


def sections_for(summary: Summary) -> dict[str, list[Panel]]:
    sections: dict[str, list[Panel]] = {}
    for panel in PANELS:
        is_possible = isinstance(summary, Analysis) or not panel.needs_rows
        if is_possible and (summary.sizes or panel.section in (OVERVIEW, "Methods")):
            sections.setdefault(panel.section, []).append(panel)
    return sections


def _map(summary: Summary) -> Content | None:
    if isinstance(summary, Analysis):
        view = summary.view()
        sampled = f"About {MOST_DOTS:,} of {len(view.positions):,} rows are drawn."
        figure = analysis_map(summary, summary.numbered_names, view).update_layout(dragmode="zoom")
        return Content(figure, note=sampled * (len(view.positions) > MOST_DOTS))
    note = f"Each mark is the mean of {LEAST_ROWS} or more neighbouring rows. No single row is drawn."
    bubbles = maps.bubble_map(summary.bubbles, summary.numbered_names)
    return bubbles and Content(bubbles, note=note)


def _most_separating(summary: Summary, *, features: bool) -> list[Profile]:
    """The features, or else the describing columns, with those that differ most between clusters first."""
    return sorted((c for c in summary.profiles if c.is_feature == features), key=lambda c: -c.separation)


def _numeric_features(summary: Summary, most: int) -> list[NumberProfile]:
    return [c for c in _most_separating(summary, features=True) if isinstance(c, NumberProfile)][:most]


def _separation(summary: Summary, *, features: bool) -> Content | None:
    if not (columns := _most_separating(summary, features=features)[:MOST_COLUMNS]):
        return None
    figure = bars.bars(
        [profile.column for profile in columns],
        [profile.separation for profile in columns],
        title="Share of variation explained",
        texts=[f"{profile.separation:.0%}" for profile in columns],
    )
    note = "The clusters were made without these, so a difference here is a finding of its own."
    return Content(figure.update_xaxes(range=[0, 1.2]), note="" if features else note)


def _heat_map(summary: Summary) -> Content | None:
    if not (columns := _numeric_features(summary, MOST_COLUMNS)):
        return None
    shown = len(summary.cards)
    figure = bars.profile_heat_map(
        [profile.column for profile in columns],
        summary.numbered_names[:shown],
        np.array([profile.contrasts[:shown] for profile in columns]),
        [[profile.shown(mean, profile.spread) for mean in profile.means[:shown]] for profile in columns],
    )
    return Content(figure, note="Orange is above the whole table's mean and blue is below it.")


def _means(summary: Summary) -> Content:
    """Features go down, since they can be many."""
    if not (columns := [profile for profile in summary.numbers if profile.is_feature]):
        return Content(note="No feature is a number, so there are no means. Columns has the categories.")

    def table(figure: Callable[[float | None, NumberProfile], object]) -> pl.DataFrame:
        rows = [[own.column, *(figure(mean, own) for mean in (*own.means, own.mean))] for own in columns]
        names = ["Column", *summary.numbered_names, "All rows"]
        return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)

    shown = table(lambda mean, own: own.shown(mean, own.spread / 10))
    return Content(table=shown, download=partial(table, lambda mean, _: mean))


def _each_column(summary: Summary) -> Choices:
    profiles = sorted(summary.profiles, key=lambda profile: -profile.separation)
    return {profile.column: partial(_column, summary, profile) for profile in profiles}


def _column(summary: Summary, profile: Profile) -> Content:
    names = summary.numbered_names[: len(summary.cards)]
    if isinstance(profile, CategoryProfile):
        shares = np.array([*profile.shares[: len(names)], profile.overall])
        return Content(
            bars.grid(shares, [*names, "All rows"], profile.levels, text="%{z:.0%}", top=1, x=profile.column)
        )
    if not isinstance(summary, Analysis):
        figures = {"Median": profile.medians, "Mean": profile.means}
        texts = {
            title: [profile.shown(x, profile.spread / 10) for x in own] for title, own in figures.items()
        }
        return Content(table=pl.DataFrame({"Cluster": summary.numbered_names, **texts}))
    spread = quantiles(summary.features.values[profile.column], summary.row_labels, len(summary.sizes))
    long_tailed = bool(np.nanmin(spread, initial=np.inf) > 0 and profile.mean > 1.5 * profile.median)
    figure = bars.box_plots(profile.column, names, spread[: len(names)], log=long_tailed)
    return Content(
        figure, note="A box holds the middle half of a cluster's rows; its whiskers reach from 5% to 95%."
    )


def _levels(summary: Summary) -> Content:
    if not summary.levels:
        return Content(note="Only the automatic answer has levels.")
    rows = [
        {
            "Level": level_in_short(own),
            "Least stability": f"{min(own.stability):.2f}" if own.stability else "",
            "Method": FAMILIES[own.family],
            "Is": ", ".join(
                ["the automatic choice"] * (own.relation == "default")
                + ["shown"] * (own.n_clusters == len(summary.sizes))
            ),
        }
        for own in summary.levels
    ]
    return Content(table=pl.DataFrame(rows), note=STABILITY_HELP)


def _over_k(analysis: Analysis, figure: str, title: str) -> go.Figure:
    """k-means' curve, which reaches to the k in use."""
    sweeps, k = [analysis.workspace.sweep(analysis.recipe)], len(analysis.sizes)
    if k not in sweeps[0].ks and 1 <= k <= MOST_CLUSTERS:
        X, seed = analysis.features.matrix, analysis.recipe.seed
        sweeps.append(analysis.remember(lambda: sweep_k(X, [k], seed=seed), "own k"))
    points = sorted(point for sweep in sweeps for point in zip(sweep.ks, getattr(sweep, figure), strict=True))
    return curves.curve([k for k, _ in points], [value for _, value in points], x="k", y=title, mark=k)


def _elbow(analysis: Analysis) -> Content:
    note = (
        "More k-means clusters always fit better. Look for where the gain levels off. The ring is the "
        "k in use."
    )
    return Content(_over_k(analysis, "inertias", "Sum of squares"), note=note)


def _silhouette_by_k(analysis: Analysis) -> Content:
    sweep, figure = (
        analysis.workspace.sweep(analysis.recipe),
        _over_k(analysis, "silhouettes", "Mean silhouette"),
    )
    edge = " That is the edge of the range tried, so a larger k may be better still." * sweep.best_at_edge
    lowest = " That is the lower edge of the range: it does not show that there are groups at all."
    return Content(
        figure,
        note=(
            f"From 2 to {sweep.ks[-1]}, k-means scores best at k = "
            f"{sweep.best_k}.{edge or lowest * (sweep.best_k == 2)}"
        ),
    )


def _silhouettes(analysis: Analysis) -> Content | None:
    scored, labels = analysis.silhouettes, analysis.clustering.labels
    if scored.mean is None:
        return None
    figure = curves.silhouette_plot(scored.values, labels[scored.rows], len(analysis.cards))
    sampled = f" From a sample of {len(scored.rows):,} rows." * (len(scored.rows) < len(labels))
    return Content(figure, note=f"The mean is {scored.mean:.2f}. {MEANINGS['Silhouette']}{sampled}")


def _rows(analysis: Analysis) -> Content:
    export, n_own = analysis.export(), len(analysis.table.columns)
    first = export[:LISTED_ROWS, [n_own, *range(min(n_own, LISTED_COLUMNS))]]
    return Content(table=first, note="The first rows and columns are shown.", download=lambda: export)


MAP = Panel(OVERVIEW, "Map", _map, width=2)
SIZES = Panel(OVERVIEW, "Rows per cluster", lambda s: Content(bars.size_bars(s.sizes, s.n_noise)), column=1)
STEPS = Panel(OVERVIEW, "What was done to the table", lambda s: Content(lines=s.steps), column=1)
ROWS = Panel("Rows", "Every row with its cluster", _rows, needs_rows=True)
PANELS = (
    MAP,
    SIZES,
    STEPS,
    Panel(
        "What sets them apart",
        "Columns that separate the clusters",
        partial(_separation, features=True),
        width=2,
    ),
    Panel("What sets them apart", "Mean per cluster", _heat_map, column=1, width=3),
    Panel("Centres", "Means, in your own units", _means),
    Panel("Columns", "Column to look at", _each_column, width=3),
    Panel(
        "Columns",
        "Columns that were not clustered on",
        partial(_separation, features=False),
        column=1,
        width=2,
    ),
    Panel("Levels", "From coarse to fine", _levels),
    Panel(
        "How many clusters?",
        "Elbow",
        _elbow,
        needs_rows=True,
        slow_part=lambda analysis, progress: analysis.workspace.sweep(analysis.recipe, progress),
    ),
    Panel("How many clusters?", "Silhouette by k", _silhouette_by_k, column=1, needs_rows=True),
    Panel("How many clusters?", "Silhouettes of these clusters", _silhouettes, column=2, needs_rows=True),
    ROWS,
    Panel("Methods", "How the file was read", lambda s: Content(lines=s.receipt)),
    Panel("Methods", "Methods paragraph", lambda s: Content(lines=(s.methods,))),
)
