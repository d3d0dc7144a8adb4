"""What is shown of a set of clusters: one list for the Cluster page, a link and the report.

A new panel is a function and a row in PANELS. If it draws on the rows it says `needs_rows`, and is then left
out wherever they are.
"""

from collections.abc import Callable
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
from clusterlab.dashboard.analysis.segments import segment_summary, shares_of_total
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import FAMILIES, STABILITY_HELP, level_in_short
from clusterlab.dashboard.analysis.views import NEIGHBOUR_AXES
from clusterlab.dashboard.charts import bars, curves, maps
from clusterlab.dashboard.charts.row_maps import MOST_DOTS, analysis_map
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.report import patterns
from clusterlab.dashboard.report.content import Choices, Content
from clusterlab.dashboard.wording import percent

MOST_COLUMNS = 20
MOST_ANSWERS = 7  # on the scale of a survey
MOST_SHARES = 6
NEIGHBOURS = "Near dots are alike. The distances between groups, and their sizes, mean nothing on this map."
LISTED_ROWS, LISTED_COLUMNS = 10, 6
OVERVIEW = "Overview"  # the section that stands above the cards


@dataclass(frozen=True)
class Panel:
    section: str  # a tab on the page, and a heading in the report
    title: str
    make: Callable[[Any], Content | Choices | None]
    column: int = 0  # on a wide page, a section's panels stand in columns
    width: int = 1  # of that column
    needs_rows: bool = False
    suits: Callable[[Summary], object] = lambda summary: True
    slow_part: Callable[[Analysis, Progress], object] | None = None  # run first, under a progress bar


def sections_for(summary: Summary) -> dict[str, list[Panel]]:
    """The view that suits the table leads the overview. If that is not the map, the map gets a section."""
    lead = _lead(summary)
    sections = {OVERVIEW: [lead]}
    for panel in PANELS:
        is_possible = (isinstance(summary, Analysis) or not panel.needs_rows) and panel.suits(summary)
        if is_possible and panel is not lead and (summary.sizes or panel.section in (OVERVIEW, "Methods")):
            sections.setdefault(panel.section, []).append(panel)
    return sections


def _lead(summary: Summary) -> Panel:
    n_features = sum(own.is_feature for own in summary.profiles)
    if not summary.sizes:
        return MAP
    if CURVES.suits(summary):
        return CURVES
    short = [own for scale, own in patterns.scales_of(summary).items() if len(scale) <= MOST_ANSWERS]
    if ANSWERS.suits(summary) and 3 * sum(map(len, short)) >= 2 * n_features:
        return ANSWERS
    return HEAT_MAP if isinstance(summary, Analysis) and n_features > max(summary.n_rows, 50) else MAP


def _map(summary: Summary) -> Content | None:
    if isinstance(summary, Analysis):
        view = summary.view()
        sampled = f"About {MOST_DOTS:,} of {len(view.positions):,} rows are drawn."
        figure = analysis_map(summary, summary.numbered_names, view).update_layout(dragmode="zoom")
        notes = [NEIGHBOURS * view.is_of_neighbours, sampled * (len(view.positions) > MOST_DOTS)]
        return Content(figure, note=" ".join(filter(None, notes)))
    note = f"Each mark is the mean of {LEAST_ROWS} or more neighbouring rows. No single row is drawn."
    note += f" {NEIGHBOURS}" * (summary.bubbles.titles == NEIGHBOUR_AXES)
    bubbles = maps.bubble_map(summary.bubbles, summary.numbered_names)
    return bubbles and Content(bubbles, note=note)


def _most_separating(summary: Summary, *, features: bool) -> list[Profile]:
    """The features, or else the describing columns, with those that differ most between clusters first."""
    return sorted((c for c in summary.profiles if c.is_feature == features), key=lambda c: -c.separation)


def _separation(summary: Summary, *, features: bool) -> Content | None:
    if not (columns := _most_separating(summary, features=features)[:MOST_COLUMNS]):
        return None
    figure = bars.bars(
        [summary.short_names[profile.column] for profile in columns],
        [profile.separation for profile in columns],
        title="Share of variation explained",
        texts=[f"{profile.separation:.0%}" for profile in columns],
    )
    note = "The clusters were made without these, so a difference here is a finding of its own."
    return Content(figure.update_xaxes(range=[0, 1.2]), note="" if features else note)


def _segments(summary: Summary) -> Content:
    whole = segment_summary(summary)
    shares = [
        pl.Series(own.name, [None if share is None else percent(share) for share in own])
        for own in whole[:, 3:]
    ]
    names, sizes = (
        pl.Series("Cluster", summary.numbered_names),
        pl.Series("Rows", [f"{size:,}" for size in summary.sizes]),
    )
    notes = [
        f"The download has {len(shares) - MOST_SHARES} more columns." * (len(shares) > MOST_SHARES),
        "Totals are without their few largest values, which would give rows away."
        * (not isinstance(summary, Analysis) and any(own.name.startswith("Share of") for own in shares[1:])),
    ]
    return Content(
        table=pl.DataFrame([names, sizes, *shares[:MOST_SHARES]]),
        note=" ".join(filter(None, notes)),
        download=lambda: whole,
    )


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
    parts = shares_of_total(profile)
    total = (
        ""
        if parts is None or len(parts) > 8
        else "Shares of its total: " + ", ".join(map(percent, parts)) + "."
    )
    if not isinstance(summary, Analysis) or profile.type == "date":
        figures = {"Median": profile.medians, "Mean": profile.means}
        texts = {
            title: [profile.shown(x, profile.spread / 10) for x in own] for title, own in figures.items()
        }
        return Content(table=pl.DataFrame({"Cluster": summary.numbered_names, **texts}), note=total)
    spread = quantiles(summary.features.values[profile.column], summary.row_labels, len(summary.sizes))
    long_tailed = bool(np.nanmin(spread, initial=np.inf) > 0 and profile.mean > 1.5 * profile.median)
    figure = bars.box_plots(profile.column, names, spread[: len(names)], log=long_tailed)
    return Content(
        figure,
        note=f"A box holds the middle half of a cluster's rows; its whiskers reach from 5% to 95%. {total}",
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


MAP = Panel("Map", "Map", _map, width=2)
CURVES = Panel("Curves", "Mean curve of each cluster", patterns.curves, width=2, suits=patterns.curve_of)
ANSWERS = Panel("Answers", "Answers", patterns.answers, width=2, suits=patterns.answers)
HEAT_MAP = Panel(
    "Heat map",
    "Every row by column",
    patterns.heat_map,
    width=2,
    needs_rows=True,
    suits=lambda summary: len(patterns.numeric_features(summary)) > 2,
)
SIZES = Panel(OVERVIEW, "Rows per cluster", lambda s: Content(bars.size_bars(s.sizes, s.n_noise)), column=1)
STEPS = Panel(OVERVIEW, "What was done to the table", lambda s: Content(lines=s.steps), column=1)
ROWS = Panel("Rows", "Every row with its cluster", _rows, needs_rows=True)
PANELS = (
    SIZES,
    STEPS,
    MAP,
    Panel("Summary", "Segment summary", _segments),
    Panel("Summary", "Means, in your own units", _means),
    CURVES,
    ANSWERS,
    Panel(
        "What sets them apart",
        "Columns that separate the clusters",
        partial(_separation, features=True),
        width=2,
    ),
    Panel("What sets them apart", "Mean per cluster", patterns.means, column=1, width=3),
    HEAT_MAP,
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
