"""A model from which no row can be read, for a file that is saved without its data.

Nothing is copied from the exact model unless it is named here. A median, a minimum or a maximum is some
row's own value, so the mean of the values around it takes its place.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clusterlab.core import Clustering
from clusterlab.core.arrays import Floats, Ints, cluster_sizes, sample_by_cluster, sample_rows
from clusterlab.core.distances import Points
from clusterlab.core.neighbors.nearest_row import NearestRow
from clusterlab.core.rules import Projected, Rule
from clusterlab.core.scaling import Scale, center_and_spread, soft_exp, soft_log
from clusterlab.dashboard.columns.types import labels_in
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.preprocessing.encoders import (
    AngleEncoder,
    CategoryEncoder,
    Encoder,
    Fences,
    NumberEncoder,
    numbers_for,
)
from clusterlab.dashboard.preprocessing.features import Features, FittedPreparation
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.scoring.cells import cells_of, common_levels, ordinary_range, top_coded
from clusterlab.dashboard.scoring.model import Model, reach_of
from clusterlab.dashboard.wording import rounded

# The rules that hold only means and covariances of whole clusters.
SUMMARY_RULES = {"nearest_center", "fuzzy", "expected_fuzzy", "gaussians", "error_mixture", "projected"}
SAMPLE_ROWS = 20_000
CELL_SIZES = (SAMPLE_ROWS * 2, 640, 160, 40, 18, 9)
NOISE_RADII = (1.0, 1.25, 1.5, 2.0, 3.0)  # of a cell, beyond which a row is noise
NEAR_ENOUGH = 0.001  # finer cells must agree this much more


def summarised(
    exact: Model, table: Table, features: Features, result: Clustering, scale: Scale
) -> Model | None:
    """The method's own rule if that is made of summaries; otherwise the nearest of some cells' means.

    None if no cluster is large enough to summarise.
    """
    is_large = np.append(cluster_sizes(result.labels, result.n_clusters) >= LEAST_ROWS, False)
    labels = np.where(is_large[result.labels], result.labels, -1)
    if not is_large.any():
        return None
    keeps_rule = bool(is_large[:-1].all()) and _tells_no_row(features, result, scale)
    encoders = tuple(_encoder(own, features, None if keeps_rule else scale) for own in exact.fitted.encoders)
    place = {name: index for index, name in enumerate(features.names)}
    kept = [place.get(name, 0) for encoder in encoders for name in encoder.names]
    fitted = FittedPreparation(
        encoders,
        roles=exact.fitted.roles,
        missing_codes=exact.fitted.missing_codes,
        gaps=exact.fitted.gaps,
        grouping=exact.fitted.grouping,
        has_errors=exact.fitted.has_errors,
        keep_hidden=exact.fitted.keep_hidden,
        shared_unit=exact.fitted.shared_unit,
        reading_variances=tuple(rounded(own[j], 2) for j in kept)
        if (own := exact.fitted.reading_variances)
        else (),
    )
    again = apply_preparation(fitted, table)
    coded = replace(again, matrix=top_coded(again.matrix), clipped=np.zeros_like(again.clipped))
    weights = None if result.feature_weights is None else result.feature_weights[kept]
    reach = reach_of(coded, labels, weights if weights is None or weights.any() else None)

    rows = sample_rows(len(labels), SAMPLE_ROWS, np.random.default_rng(1))
    X, objects = again.matrix[rows], again.objects and again.objects.take(rows)
    best = None
    for rule in [exact.rule] if keeps_rule else _cell_rules(coded.matrix, labels, reach.scales, result):
        model = Model(
            fitted=fitted,
            rule=rule,
            reach=reach,
            n_clusters=exact.n_clusters,
            has_memberships=keeps_rule and exact.has_memberships,
            boundary_width=exact.boundary_width if keeps_rule else None,
            overrides=exact.overrides,
            decided=exact.decided,
            reshaped=exact.reshaped,
        )
        agreement = float(np.mean(model.assign(X, objects)[0] == result.labels[rows]))
        if best is None or agreement > (best.agreement or 0) + NEAR_ENOUGH:
            best = replace(model, agreement=agreement)
        if agreement >= 1 - NEAR_ENOUGH:
            break
    return best


def _tells_no_row(features: Features, result: Clustering, scale: Scale) -> bool:
    """Whether the rule, and the scaling that it was fitted under, rest on whole clusters alone."""
    rule: Rule | None = result.rule
    while rule is not None:
        if rule.kind not in SUMMARY_RULES:
            return False
        rule = getattr(rule, "inner", None)
    X, (low, high) = features.matrix, ordinary_range(features.matrix)
    if scale not in ("zscore", "none") or (X.min(axis=0) < low).any() or (X.max(axis=0) > high).any():
        return False
    categories = [own for own in features.fitted.encoders if isinstance(own, CategoryEncoder)]
    if any(_category(own, features).levels != own.levels for own in categories):
        return False
    # A centre that stopped early, or that fuzziness drew onto a row, is that row.
    nearest, squares = Points(X, precise=True).nearest(result.centers)
    copies = np.bincount(nearest[squares < 1e-10 * squares.mean()], minlength=result.n_clusters)
    return not ((copies > 0) & (copies < LEAST_ROWS)).any()


def _cell_rules(X: Floats, labels: Ints, scales: Floats, result: Clustering) -> Iterator[Rule]:
    """From one mean per cluster down to means of the fewest rows allowed."""
    rows = sample_by_cluster(labels, SAMPLE_ROWS)[0]
    frame = Projected(np.zeros(len(scales)), scales, result.rule)
    points, has_noise = frame.project(X[rows]), getattr(result.rule, "reach", None) is not None
    for size in CELL_SIZES:
        found = cells_of(points, labels[rows], size)
        if not (cells := [cell for cell in found if cell.n_rows >= LEAST_ROWS]):
            continue
        means, clusters = np.array([cell.mean for cell in cells]), np.array([cell.cluster for cell in cells])
        radii = np.array([rounded(cell.radius, 1) for cell in cells])
        radii = np.maximum(radii, np.median(radii)) + 1e-9
        for reach in [times * radii for times in NOISE_RADII] if has_noise else [None]:
            yield replace(frame, inner=NearestRow(means, clusters, reach))


def _encoder(encoder: Encoder, features: Features, scale: Scale | None) -> Encoder:
    """With a `scale`, the column is scaled anew, and otherwise as it was."""
    if isinstance(encoder, CategoryEncoder):
        return _category(encoder, features)
    if isinstance(encoder, AngleEncoder):  # it holds a mean and a spread of all rows, and nothing else
        return encoder
    values = features.per_object(numbers_for(encoder, features.values))
    values = np.sort(values[~np.isnan(values)])
    if fences := encoder.fences:
        values = values[(fences.low_fence <= values) & (values <= fences.high_fence)]
    knee = encoder.log_knee and rounded(encoder.log_knee, 2)
    shaped = soft_log(values, knee) if knee else values
    low, high = ordinary_range(shaped)
    shaped = shaped[(low <= shaped) & (shaped <= high)]
    blank = NumberEncoder(
        encoder.column, encoder.name, 0.0, encoder.is_date, encoder.two_valued, encoder.upper_column
    )
    if len(shaped) < LEAST_ROWS:  # every value is then clipped to nothing
        return replace(blank, fences=Fences(0.0, 0.0, 0.0, 0.0))
    start = (len(shaped) - LEAST_ROWS) // 2
    middle = float(shaped[start : len(shaped) - start].mean())
    edges = np.array([shaped[:LEAST_ROWS].mean(), shaped[-LEAST_ROWS:].mean()])

    def in_units(points: Floats) -> list[float]:
        """To two digits of their distance from the middle."""
        coarse = middle + np.array([rounded(point - middle, 2) for point in points])
        with np.errstate(over="ignore"):
            return list(map(float, np.nan_to_num(soft_exp(coarse, knee) if knee else coarse)))

    if fences:
        limits = np.array([fences.low_fence, fences.high_fence])
        with np.errstate(over="ignore"):
            low, high = in_units(soft_log(limits, knee) if knee else limits)
        low_edge, high_edge = in_units(edges)
        fences = Fences(low, low_edge, high_edge, high)
    center, spread = encoder.center, encoder.spread
    if scale is not None:
        center, spread = middle, rounded(center_and_spread(shaped.clip(*edges), scale)[1], 2)
    elif knee and encoder.log_knee:
        center += float(np.log(encoder.log_knee / knee))
    return replace(
        blank,
        fill=in_units(np.array([middle]))[0],
        fences=fences,
        log_knee=knee,
        center=center,
        spread=spread,
        weight=encoder.weight,
        errors=encoder.errors and replace(encoder.errors, typical=rounded(encoder.errors.typical, 2)),
    )


def _category(encoder: CategoryEncoder, features: Features) -> CategoryEncoder:
    """Without its rare categories, which then count as unseen."""
    labels = labels_in(features.values[encoder.column].gather(features.first_rows()), encoder.separator)
    common = set(common_levels(encoder.column, labels))
    kept = [place for place, level in enumerate(encoder.levels) if level in common]
    shares = [encoder.shares[place] for place in kept] + list(encoder.shares[len(encoder.levels) :])
    is_listed = encoder.rare_levels is not None and kept
    return CategoryEncoder(
        encoder.column,
        levels=tuple(encoder.levels[place] for place in kept),
        shares=tuple(shares or [1.0]),
        rare_levels=tuple(level for level in encoder.rare_levels or () if level in common)
        if is_listed
        else None,
        height=encoder.height,
        separator=encoder.separator,
    )
