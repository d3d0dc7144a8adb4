"""The maps of an analysis: which rows are drawn, and what goes with each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from clusterlab.core import UncertainObjects
from clusterlab.core.arrays import Floats, Ints, sample_by_cluster
from clusterlab.core.rules import NearestCenter, Projected
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.membership import confidence
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.views import View, place
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.charts import maps
from clusterlab.dashboard.charts.theme import plain
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.preprocessing.features import Features

# Maps are SVG, which saves as vectors and, unlike WebGL, draws any number of charts. It slows above this.
MOST_DOTS = 3000
MOST_MARKED = 1500
MOST_LABELLED = 60
MOST_COLORS = 11  # categories; the others share one
CONFIDENCE = ""  # to colour by; no column has an empty name
MOST_REPLAYED = 1000
MOST_FRAMES = 25
MOST_CLOUD_POINTS, POINTS_PER_CLOUD = 8000, (4, 20)


def dots_of(workspace: Workspace, recipe: Recipe, view: View, rows: Ints) -> maps.Dots:
    names = workspace.name_rows(recipe, rows)
    is_named = bool(names) and not names[0].startswith("row ")
    return maps.Dots(
        view.positions[rows],
        view.titles,
        names,
        view.log_axes,
        view.ranges,
        view.aspect,
        is_named and len(view.positions) <= MOST_LABELLED,
    )


def analysis_map(
    analysis: Analysis,
    names: Sequence[str],
    view: View,
    *,
    most: int = MOST_DOTS,
    marks: maps.ErrorMarks | None = None,
    color_by: str | None = None,
    **options: Any,
) -> go.Figure:
    """`names` go into the legend as they are. `options` are those of `cluster_map`."""
    result, objects = analysis.clustering, analysis.features.objects
    rows = sample_by_cluster(result.labels, most)[0]
    centers = maps.map_centers(view.positions, result.labels, result.n_clusters)
    if result.center_history is None and not np.isnan(view.positions[rows]).all(axis=0).any():
        centers = maps.onto_own_rows(centers, view.positions[rows], result.labels[rows])
    dots = dots_of(analysis.workspace, analysis.recipe, view, rows)
    if color_by is not None:
        return _colored(analysis, dots, rows, color_by, centers)
    chart = maps.cluster_map(
        dots,
        result.labels[rows],
        names,
        centers=centers,
        certainty=None if result.memberships is None else result.memberships[rows].max(axis=1),
        **options,
    )
    if marks and objects is not None:
        rows = sample_by_cluster(result.labels, MOST_MARKED)[0]
        paths = error_marks(objects.take(rows), view, analysis.features, marks)
        looks = np.append(options.get("colors", np.arange(result.n_clusters)), -1)
        maps.add_error_marks(chart, paths, looks[result.labels[rows]], marks)
    return chart


def _colored(analysis: Analysis, dots: maps.Dots, rows: Ints, column: str, centers: Floats) -> go.Figure:
    features = analysis.features
    if column == CONFIDENCE:
        return maps.value_map(dots, confidence(analysis, rows), "Confidence", centers)
    values, role = features.values[column], features.roles[column]
    if (
        values.dtype != pl.String
        and role.role != "class"
        and not role.is_code
        and not analysis.table.columns[column].levels
        and values.n_unique() > 3
    ):
        return maps.value_map(
            dots, features.numbers(column)[rows], column, centers, are_dates=values.dtype.is_temporal()
        )
    codes, names = categories_of(analysis, column, rows)
    chart = maps.cluster_map(dots, codes, names, unassigned="Missing")
    chart.add_trace(maps.center_marks(centers[: maps.MOST_DRAWN_APART], plain_rings=True))
    return chart.update_layout(legend_title_text=plain(column, 40))


def categories_of(analysis: Analysis, column: str, rows: Ints) -> tuple[Ints, list[str]]:
    """For some matrix rows, each one's category or -1; and the categories, in their own order."""
    features, own = analysis.features, analysis.table.columns[column]
    values = features.values[column].gather(features.first_rows()[rows]).alias("value")
    tally = values.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
    common = tally["value"].head(MOST_COLORS + (tally.height == MOST_COLORS + 1)).sort()
    codes = values.replace_strict(common, range(len(common)), default=len(common), return_dtype=pl.Int64)
    words = dict(own.levels)
    names = [words.get(value, label) for value, label in zip(common, as_labels(common), strict=True)]
    return codes.set(values.is_null(), -1).to_numpy(), names + ["Other"] * (tally.height > len(common))


def error_marks(objects: UncertainObjects, view: View, features: Features, kind: maps.ErrorMarks) -> Floats:
    """(objects, points, 2): crosses of one standard error, boxes of that or around the samples, or clouds."""
    errors = np.sqrt(np.where(objects.missing, 0, objects.variances))
    if kind == "clouds":
        return place(view, features, _cloud(objects, errors)).reshape(len(objects), -1, 2)
    if kind == "boxes" and objects.samples is not None and objects.owners is not None:
        samples, starts = (
            place(view, features, objects.samples),
            np.unique(objects.owners, return_index=True)[1],
        )
        return _boxes(np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts))
    middle = place(view, features, objects.values)
    if view.projection is None:
        low, high = (place(view, features, objects.values + side * errors) for side in (-1, 1))
    else:
        reach = np.sqrt(errors**2 @ view.projection.axes**2)
        low, high = middle - reach, middle + reach
    if kind == "boxes":
        return _boxes(low, high)
    x, y = middle.T
    corners = [(low[:, 0], y), (high[:, 0], y), (x, y), (x, low[:, 1]), (x, high[:, 1])]
    return np.array(corners).transpose(2, 0, 1)


def _boxes(low: Floats, high: Floats) -> Floats:
    (left, bottom), (right, top) = low.T, high.T
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    return np.array(corners).transpose(2, 0, 1)


def _cloud(objects: UncertainObjects, errors: Floats) -> Floats:
    """The same number of points for each object, one object after another: its samples, or else draws."""
    each = int(np.clip(MOST_CLOUD_POINTS // len(objects), *POINTS_PER_CLOUD))
    if objects.samples is None or objects.owners is None:
        noise = np.random.default_rng(0).standard_normal((len(objects), each, errors.shape[1]))
        return (objects.values[:, None] + errors[:, None] * noise).reshape(-1, errors.shape[1])
    counts = np.bincount(objects.owners)[:, None]
    picks = counts.cumsum()[:, None] - counts + np.arange(each) * counts // each
    return np.asarray(objects.samples[picks.ravel()])


def replay_map(analysis: Analysis, view: View, path: Floats) -> go.Figure:
    """The centres' `path`, with each row in the colour of the centre then nearest to it."""
    features, rule = analysis.features, analysis.clustering.rule
    rows = sample_by_cluster(analysis.clustering.labels, MOST_REPLAYED)[0]
    steps = np.arange(len(path))
    if len(steps) > MOST_FRAMES:  # most of the movement is in the first steps
        steps = np.unique(np.geomspace(1, len(path), MOST_FRAMES).round().astype(int) - 1)
    project = rule.project if isinstance(rule, Projected) else lambda X: X
    labels = [NearestCenter(project(path[step])).assign(project(features.matrix[rows])) for step in steps]
    centers = np.array([place(view, features, path[step]) for step in steps])
    dots = dots_of(analysis.workspace, analysis.recipe, view, rows)
    return maps.replay(dots, centers, np.array(labels), steps.tolist())
