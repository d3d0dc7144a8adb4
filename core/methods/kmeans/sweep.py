"""k-means over a range of k, scored by silhouette."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, Progress, cluster_means, no_progress, part_of, sample_rows
from ...checks import InputError, TooFewRowsError, check_count, check_matrix, count_distinct_rows
from ...distances import Points, runs
from ...metrics.internal import squares_to_centers
from ...metrics.silhouette import affordable_rows, sampled_silhouettes
from ...projection import main_axes
from . import kmeans
from .lloyd import weighted_sample

# A table of over twice this size is fitted on a weighted sample. Inertias are still those of all rows.
FITTED_ROWS, FITTED_ROWS_PER_CLUSTER = 20_000, 500
# Between few centres only the longest axes matter, so a large wide table is fitted on those.
WIDE_COLUMNS, WIDE_CELLS, AXES_PER_CLUSTER = 150, 3_000_000, 4
AXIS_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Sweep:
    """The k-means fits of `sweep_k`.

    Attributes
    ----------
    ks, inertias, silhouettes, centers : per k, rising: k, inertia, mean silhouette (NaN for 1) and centres.
    best_k, best_at_edge : the k of the best silhouette; whether one just outside the range might beat it.
    sample_size : set if the silhouettes come from a sample.
    """

    ks: tuple[int, ...]
    inertias: Floats
    silhouettes: Floats
    centers: tuple[Floats, ...]
    best_k: int
    best_at_edge: bool
    sample_size: int | None


def sweep_k(
    X: ArrayLike, ks: Iterable[int] = range(2, 13), *, seed: int = 0, progress: Progress = no_progress
) -> Sweep:
    """Fit k-means for each k, and score it by its mean silhouette.

    Parameters
    ----------
    X, ks : (rows, columns), and the counts to try. Those above the number of distinct rows are dropped.
    seed, progress : fixes the starts and samples; is called with the share done.

    Returns
    -------
    A `Sweep`. Silhouettes come from at most 5,000 rows, fewer in a wide table, and inertias from all.
    """
    X = check_matrix(X)
    tried, n_distinct = _possible(X, ks)
    narrowed = _on_main_axes(X, tried[-1], seed)
    points = Points(narrowed)
    fitted = _rows_to_fit(points, tried[-1], seed)
    centers: list[Floats] = []
    inertias: list[float] = []

    def labelings() -> Iterator[Ints]:
        for i, k in enumerate(tried):
            stage = part_of(progress, 0.8 * i / len(tried), 0.8 * (i + 1) / len(tried))
            fit = kmeans(fitted.X, k, weights=fitted.weights, seed=seed, progress=stage)
            labels, inertia = (
                (fit.labels, fit.objective) if fitted is points else _assign(points, fit.centers)
            )
            centers.append(fit.centers if narrowed is X else cluster_means(X, labels, k))
            if narrowed is not X:
                inertia = float(squares_to_centers(X, labels, centers[-1]).sum())
            inertias.append(inertia)
            yield labels

    rows, scores = sampled_silhouettes(
        X, labelings(), size=affordable_rows(X), seed=seed, progress=part_of(progress, 0.8, 1)
    )
    silhouettes = scores.mean(axis=1)
    best_k = tried[np.nan_to_num(silhouettes, nan=-np.inf).argmax()]
    return Sweep(
        ks=tried,
        inertias=np.array(inertias),
        silhouettes=silhouettes,
        centers=tuple(centers),
        best_k=best_k,
        best_at_edge=best_k == tried[-1] < n_distinct or best_k == tried[0] > 2,
        sample_size=len(rows) if len(rows) < len(X) else None,
    )


def _possible(X: Floats, ks: Iterable[int]) -> tuple[tuple[int, ...], int]:
    """The ks that X has enough distinct rows for, and the number of those, counted to one past the last k."""
    asked = list(ks)
    if not asked:
        raise InputError("ks must hold at least one number of clusters")
    for k in asked:
        check_count("each of ks", k)
    n_distinct = count_distinct_rows(X, enough=max(asked) + 1)
    if min(asked) > n_distinct:
        raise TooFewRowsError(min(asked), n_distinct)
    return tuple(sorted({int(k) for k in asked if k <= n_distinct})), n_distinct


def _on_main_axes(X: Floats, most_clusters: int, seed: int) -> Floats:
    """X itself, unless it is large and wide."""
    n_axes = AXES_PER_CLUSTER * most_clusters
    if X.shape[1] <= max(WIDE_COLUMNS, n_axes) or X.size <= WIDE_CELLS:
        return X
    some = X[sample_rows(len(X), AXIS_ROWS, np.random.default_rng(seed))]
    origin = some.mean(axis=0)
    some -= origin
    axes = main_axes(some, n_axes)
    narrowed = np.vstack([(X[rows] - origin) @ axes for rows in runs(len(X), WIDE_CELLS // X.shape[1])])
    return narrowed if count_distinct_rows(narrowed, enough=most_clusters) == most_clusters else X


def _rows_to_fit(points: Points, most_clusters: int, seed: int) -> Points:
    size = max(FITTED_ROWS, FITTED_ROWS_PER_CLUSTER * most_clusters)
    if points.n_rows <= 2 * size:
        return points
    sample = weighted_sample(points, size, np.random.default_rng(seed))
    return sample if count_distinct_rows(sample.X, enough=most_clusters) == most_clusters else points


def _assign(points: Points, centers: Floats) -> tuple[Ints, float]:
    """The labels and inertia of all rows."""
    labels, squares = points.nearest(centers)
    inertia = float(squares.sum(dtype=np.float64))
    if points.resolves(inertia):
        return labels, inertia
    points.sharpen()
    return _assign(points, centers)
