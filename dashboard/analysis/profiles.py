"""How each column differs between the clusters. Every figure is a group-by of the table's rows."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats, Ints, cluster_means, cluster_sizes
from clusterlab.core.discrete import MOST_RATINGS
from clusterlab.core.distances import runs
from clusterlab.dashboard.analysis.ordered import places_along_curve
from clusterlab.dashboard.columns.types import TYPES, options_in
from clusterlab.dashboard.preprocessing.encoders import (
    AngleEncoder,
    as_labels,
    as_numbers,
    places_among,
    tally_of,
)
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.wording import number

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

MOST_LEVELS = 12
MOST_QUESTIONS = 200
MOST_DISTINCT_CODES = 12  # a describing code with more values is not listed


@dataclass(frozen=True)
class NumberProfile:
    column: str
    unit: str | None
    is_feature: bool
    separation: float  # the share of its variance that lies between the clusters
    contrasts: tuple[float, ...]  # per cluster, standard deviations from the overall mean
    mean: float
    median: float
    spread: float  # the standard deviation
    means: tuple[float | None, ...]
    medians: tuple[float | None, ...]
    type: str = "number"
    levels: tuple[tuple[float, str], ...] = ()  # the words that its numbers stand for
    wraps: bool = False  # so its means are taken round the circle, and none is high or low
    counts: tuple[int, ...] = ()  # per cluster, the rows that have a value
    place: float | None = None  # along a curve, if it is one of several ordered columns
    spreads: tuple[float | None, ...] = ()  # per cluster, the standard deviation of such a column
    answers: tuple[str, ...] = ()  # from the lowest, if it is a feature with only a few
    tallies: tuple[tuple[int, ...], ...] = ()  # per cluster, the rows with each answer

    @property
    def is_flag(self) -> bool:
        """Whether it holds only 0 and 1, as its variance then tells."""
        n_rows = sum(self.counts)
        variance = self.mean * (1 - self.mean) * n_rows / max(n_rows - 1, 1)
        return (
            variance > 0
            and {0, 0.5, 1, None} >= set(self.medians)
            and abs(self.spread**2 / variance - 1) < 0.02
        )

    def shown(self, value: float | None, step: float | None = None) -> str:
        """As the column's own cells would say it."""
        return number(None) if value is None else TYPES[self.type].describe(value, step, self.levels)


@dataclass(frozen=True)
class CategoryProfile:
    column: str
    is_feature: bool
    separation: float  # Cramér's V squared, which is on the same scale as a number's
    levels: tuple[str, ...]  # the commonest
    overall: tuple[float, ...]  # per level, its share of the rows that have a value
    shares: tuple[tuple[float, ...], ...]  # the same per cluster
    separator: str | None = None  # if a cell holds several levels


Profile = NumberProfile | CategoryProfile


def profile_columns(
    analysis: Analysis, features: Features, labels: Ints, row_labels: Ints
) -> tuple[Profile, ...]:
    """Of the features and the describing columns, the numbers first. A feature without weight describes."""
    table, n_clusters, dropped = analysis.table, len(analysis.sizes), set(analysis.dropped_columns)
    numeric, as_categories = [], []
    for name, assignment in features.roles.items():
        kind, values = table.columns[name].kind, features.values[name]
        if assignment.role not in ("feature", "describe", "class") or values.null_count() == len(values):
            continue
        if kind == "category" or (kind == "number" and _names_things(features, name)):
            as_categories.append(name)
        elif (kind == "number" and not assignment.is_code) or (kind, assignment.role) == ("date", "describe"):
            numeric.append(name)
        elif kind == "text" and assignment.role == "feature":
            as_categories.append(name)
    numbers = _number_profiles(table, features, numeric, labels, row_labels, n_clusters)
    categories: list[Profile] = [
        _category_profile(features, table.columns[name], row_labels, n_clusters) for name in as_categories
    ]
    return tuple(
        replace(own, is_feature=False) if own.column in dropped else own for own in [*numbers, *categories]
    )


def _names_things(features: Features, name: str) -> bool:
    assignment = features.roles[name]
    if assignment.role == "feature":
        return assignment.is_code
    few_values = features.values[name].head(5000).n_unique() <= MOST_DISTINCT_CODES
    return assignment.role == "class" or (assignment.is_code and few_values)


def _number_profiles(
    table: Table, features: Features, names: list[str], labels: Ints, row_labels: Ints, n_clusters: int
) -> tuple[NumberProfile, ...]:
    if not names:
        return ()
    figures = _figures([features.values[name] for name in names], row_labels, n_clusters)
    mean, median, spread, _ = np.nan_to_num(figures[:, -1])
    (means, medians, spreads), counts = figures[:3, :-1], np.nan_to_num(figures[3, :-1]).astype(int)

    contrasts = np.nan_to_num((means - mean) / np.where(spread > 0, spread, np.inf))
    prepared = _prepared_contrasts(features.matrix, labels, n_clusters)
    place = {source: index for index, source in enumerate(features.sources)}
    curved = {name for own in features.fitted.encoders if isinstance(own, AngleEncoder) for name in own.needs}
    shares = cluster_sizes(labels, n_clusters) / len(labels)
    profiles, along = [], places_along_curve(features)
    for i, name in enumerate(names):
        # A feature is judged as it was clustered, so that a long tail or a typo cannot hide a difference.
        column = table.columns[name]
        contrast = prepared[:, place[name]] if name in place and name not in curved else contrasts[:, i]
        profile = NumberProfile(
            column=name,
            unit=column.unit,
            is_feature=name in place,
            separation=min(1.0, float(shares @ contrast**2)),
            contrasts=tuple(contrast.tolist()),
            mean=float(mean[i]),
            median=float(median[i]),
            spread=float(spread[i]),
            means=_or_none(means[:, i]),
            medians=_or_none(medians[:, i]),
            type=column.form.type or column.kind,
            levels=column.levels,
            counts=tuple(counts[:, i].tolist()),
            place=along.get(name),
            spreads=_or_none(spreads[:, i]) if name in along else (),
        )
        if name in place and len(place) <= MOST_QUESTIONS:
            profile = _with_answers(profile, features.values[name], row_labels)
        if period := column.form.period:
            values = features.values[name].to_numpy()
            if np.nanmax(values) - np.nanmin(values) > period / 2:
                profile = _round_the_circle(profile, values, period, row_labels, shares)
        profiles.append(profile)
    return tuple(profiles)


def _figures(columns: list[pl.Series], row_labels: Ints, n_clusters: int) -> Floats:
    """The means, medians, standard deviations and counts: (4, clusters and then all rows, columns)."""
    order = np.argsort(row_labels.astype(np.min_scalar_type(-n_clusters - 2)), kind="stable")
    starts = np.searchsorted(row_labels[order], np.arange(-1, n_clusters + 1))
    parts = [*map(slice, starts[1:-1], starts[2:], strict=True), slice(starts[0], None)]
    figures = np.full((4, len(parts), len(columns)), np.nan)
    for some in runs(len(columns), 200_000 // len(order) + 1):
        block = np.array([as_numbers(own)[order] for own in columns[some]])
        for place, rows in enumerate(parts):
            if not (values := block[:, rows]).size:
                continue
            values.sort(axis=1)  # missing values go last
            is_known = ~np.isnan(values) if np.isnan(values[:, -1]).any() else np.True_
            counts = np.broadcast_to(is_known, values.shape).sum(axis=1)
            middles = np.take_along_axis(values, np.column_stack([(counts - 1) // 2, counts // 2]), axis=1)
            with np.errstate(all="ignore"):
                means = values.sum(axis=1, where=is_known) / counts
                units = (
                    np.abs(middles[:, :1] - values[:, :1]) + np.abs(means[:, None]) + 1e-300
                )  # squares may overflow
                squares = np.square((values - means[:, None]) / units).sum(axis=1, where=is_known)
                figures[:, place, some] = (
                    means,
                    middles.mean(axis=1),
                    units[:, 0] * np.sqrt(squares / (counts - 1)),
                    counts,
                )
    return figures


def _with_answers(profile: NumberProfile, values: pl.Series, row_labels: Ints) -> NumberProfile:
    """Worded answers, and ratings: a few whole numbers without a hole."""
    scores = [score for score, _ in profile.levels]
    if not scores and values.head(200).n_unique() <= MOST_RATINGS + 1:
        scores = values.drop_nulls().unique().sort().head(MOST_RATINGS + 1).to_list()
        scores *= bool(len(scores) <= MOST_RATINGS and (np.diff(scores) == 1).all())
    if not 1 < len(scores) <= MOST_LEVELS:
        return profile
    numbers, k = values.to_numpy(), len(profile.means)
    is_counted = (row_labels >= 0) & np.isin(numbers, scores)
    cells = row_labels[is_counted] * len(scores) + np.searchsorted(scores, numbers[is_counted])
    tallies = np.bincount(cells, minlength=k * len(scores)).reshape(k, len(scores))
    answers = [word for _, word in profile.levels] or map(profile.shown, scores)
    return replace(profile, answers=tuple(answers), tallies=tuple(map(tuple, tallies.tolist())))


def _round_the_circle(
    profile: NumberProfile, values: Floats, period: float, row_labels: Ints, shares: Floats
) -> NumberProfile:
    """The mean of 350° and 10° is 0°."""
    lowest, radians = -period / 2 * (np.nanmin(values) < 0), 2 * np.pi / period
    parts = [row_labels == cluster for cluster in range(len(shares))] + [row_labels >= -1]
    figures = np.full((len(parts), 3), np.nan, dtype=complex)
    for place, part in enumerate(parts):
        if len(points := np.exp(1j * radians * values[part & ~np.isnan(values)])):
            mean = np.angle(points.mean())
            figures[place] = mean, mean + np.median(np.angle(points / np.exp(1j * mean))), points.mean()
    means, medians = (figures[:, :2].real.T / radians - lowest) % period + lowest
    centers, whole = figures[:-1, 2], figures[-1, 2]
    spread = max(1 - abs(whole) ** 2, 1e-12) ** 0.5
    contrasts = np.nan_to_num(np.copysign(abs(centers - whole), (centers * whole.conjugate()).imag) / spread)
    return replace(
        profile,
        separation=min(1.0, float(shares @ contrasts**2)),
        contrasts=tuple(contrasts.tolist()),
        mean=float(means[-1]),
        median=float(medians[-1]),
        spread=float(spread / radians),
        means=_or_none(means[:-1]),
        medians=_or_none(medians[:-1]),
        wraps=True,
    )


def quantiles(values: pl.Series, row_labels: Ints, n_clusters: int) -> Floats:
    """Each cluster's 5%, 25%, 50%, 75% and 95% points."""
    rows = pl.DataFrame({"cluster": row_labels, "value": values}).filter(pl.col("cluster") >= 0)
    points = [pl.quantile("value", at, "linear").alias(str(at)) for at in (0.05, 0.25, 0.5, 0.75, 0.95)]
    return _by_cluster(rows.group_by("cluster").agg(points).to_numpy().astype(float), n_clusters)


def _by_cluster(grouped: Floats, n_clusters: int) -> Floats:
    """The rows of a group-by, whose first column is the cluster, in the clusters' order and without noise."""
    ordered = np.full((n_clusters + 1, grouped.shape[1] - 1), np.nan)
    ordered[grouped[:, 0].astype(int)] = grouped[:, 1:]
    return ordered[:-1]


def _or_none(values: Floats) -> tuple[float | None, ...]:
    return tuple(None if math.isnan(value) else value for value in values.tolist())


def _prepared_contrasts(X: Floats, labels: Ints, n_clusters: int) -> Floats:
    thinned = X[:: max(1, len(X) // 50_000)]
    spread = thinned.std(axis=0)
    offsets = cluster_means(X, labels, n_clusters) - np.ones(len(X)) @ X / len(X)
    is_held = cluster_sizes(labels, n_clusters)[:, None] > 0
    shifts: Floats = np.where(is_held, offsets / np.where(spread > 0, spread, np.inf), 0)
    return shifts


def _category_profile(
    features: Features, column: Column, row_labels: Ints, n_clusters: int
) -> CategoryProfile:
    name, separator = column.name, column.form.separator
    cells, clusters = as_labels(features.values[name]), row_labels
    if cells.has_nulls() or row_labels.min() < -1:
        is_counted = cells.is_not_null().to_numpy() & (row_labels >= -1)
        cells, clusters = cells.filter(is_counted), row_labels[is_counted]
    sizes = np.roll(np.bincount(clusters + 1, minlength=n_clusters + 1), -1)[:, None]
    if separator:
        ticks = options_in(cells, separator).list.unique()
        cells, clusters = ticks.explode(empty_as_null=False), clusters.repeat(ticks.list.len().to_numpy())
    levels = list(tally_of(cells))[: MOST_LEVELS * (2 if separator else 1)]
    shape = n_clusters + 1, len(levels) + 1
    flat = np.bincount(
        (clusters + 1) * shape[1] + places_among(cells, levels) + 1, minlength=shape[0] * shape[1]
    )
    counts = np.roll(flat.reshape(shape), -1, axis=(0, 1))  # noise and the other levels come last
    # Each tick is a question of its own.
    tables = [np.hstack([own[:, None], sizes - own[:, None]]) for own in counts.T[:-1]] if separator else []
    return CategoryProfile(
        column=name,
        is_feature=features.roles[name].role == "feature",
        separation=float(np.mean([_association(own[:-1]) for own in tables or [counts]])),
        levels=tuple(levels),
        overall=tuple((counts.sum(axis=0)[:-1] / max(int(sizes.sum()), 1)).tolist()),
        shares=tuple(tuple(row) for row in (counts / np.maximum(sizes, 1))[:-1, :-1].tolist()),
        separator=separator,
    )


def _association(counts: Ints) -> float:
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return 0.0
    phi_squared = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return max(0.0, float(phi_squared / (min(counts.shape) - 1)))
