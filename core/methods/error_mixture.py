"""The error-aware mixture: the noisier a cell, the less it says about its object's cluster."""

from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Progress, no_progress, part_of, sample_rows
from ..checks import check_choice, check_n_clusters, check_stopping, count_distinct_rows
from ..distances import Points
from ..uncertain import UncertainClustering, UncertainObjects, check_objects
from .error_em import Fitter
from .error_search import Form, Search

# The search sees as many objects as make this many cells, within these limits.
SEARCH_CELLS = 16_000
SEARCH_ROWS = (400, 3000)
FIT_ROWS = 100_000
FARTHEST_ROWS = 30


def error_aware_mixture(
    objects: UncertainObjects | ArrayLike,
    n_clusters: int | None = None,
    *,
    variances: Literal["auto", "shared", "per-cluster"] = "auto",
    tails: Literal["auto", "normal", "heavy"] = "auto",
    max_iter: int = 200,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> UncertainClustering:
    """Fit clusters whose scatter is their own variance plus each cell's squared error.

    What is left on "auto", and the number of clusters if it is None, is chosen by BIC on a sample. The
    objective is the negative log-likelihood, and the fit stops once a step gains under `tol` per object.
    """
    objects = check_objects(objects)
    if n_clusters is not None:
        check_n_clusters(objects.values, n_clusters)
    check_stopping(max_iter, tol)
    forms, rng, count = _forms(variances, tails), np.random.default_rng(seed), n_clusters or 1

    size = max(20 * count, int(np.clip(SEARCH_CELLS // objects.values.shape[1], *SEARCH_ROWS)))
    sample, weights = _sample(objects, size, count, rng)
    floor = _variance_floor(sample.values)
    search, searching = (
        Search(Fitter(sample, weights / weights.mean(), floor), forms, rng),
        part_of(progress, 0, 0.5),
    )
    best = search.with_count(n_clusters, searching) if n_clusters else search.with_best_count(searching)

    fitted, weights = _sample(objects, FIT_ROWS, count, rng)
    # A small table is fitted from the winner's start, so that the history shows the whole way.
    start = best.start if sample is objects else best.mixture
    mixtures, path = Fitter(fitted, weights, floor).fit(
        start, max_iter=max_iter, tol=tol, progress=part_of(progress, 0.5, 1)
    )
    mixture = mixtures[-1]
    labels, memberships = mixture.assign_objects(objects)
    return UncertainClustering(
        labels=labels,
        centers=mixture.means,
        objective=float(path.costs[-1]),
        n_iter=len(path.costs),
        converged=path.converged,
        rule=mixture,
        memberships=memberships,
        history=path.costs,
        center_history=np.array([step.means for step in mixtures]),
        sample_size=None if fitted is objects else len(fitted),
        chosen={
            "bic": mixture.bic(path.costs[-1], len(objects)),
            "per_cluster_variances": float(len(mixture.variances) > 1),
            "heavy_tails": float(mixture.heavy_tails),
        },
    ).numbered_by_size()


def _forms(variances: str, tails: str) -> list[Form]:
    """The forms that the options allow, the most flexible last."""
    per_cluster = {"auto": (False, True), "shared": (False,), "per-cluster": (True,)}
    heavy = {"auto": (False, True), "normal": (False,), "heavy": (True,)}
    check_choice("variances", variances, tuple(per_cluster))
    check_choice("tails", tails, tuple(heavy))
    return [Form(*pair) for pair in product(per_cluster[variances], heavy[tails])]


def _sample(
    objects: UncertainObjects, size: int, n_distinct: int, rng: np.random.Generator
) -> tuple[UncertainObjects, Floats]:
    """`size` objects, the farthest ones and the rest at random, with how many objects each stands for."""
    X = objects.values
    if len(X) <= size:
        return objects, np.ones(len(X))
    points, rows = Points(X), sample_rows(len(X), size, rng)
    certain = np.argpartition(points.distances(points.origin[None])[0], -FARTHEST_ROWS)[-FARTHEST_ROWS:]
    if count_distinct_rows(X[rows], enough=2 * n_distinct) < 2 * n_distinct:
        certain = np.union1d(certain, np.unique(X, axis=0, return_index=True)[1][:n_distinct])
    drawn = rng.choice(np.setdiff1d(rows, certain), size - len(certain), replace=False)
    weights = np.r_[np.ones(len(certain)), np.full(len(drawn), (len(X) - len(certain)) / len(drawn))]
    rows = np.r_[certain, drawn]
    return UncertainObjects(X[rows], objects.variances[rows], objects.spreads[rows]), weights


def _variance_floor(X: Floats) -> Floats:
    """The variance of rounding to each column's usual step, so that ties do not pass for a tight cluster."""
    steps = [np.diff(np.unique(column)) for column in X.T]
    return np.array([np.quantile(step**2 / 12, 0.5, method="lower") if len(step) else 1 for step in steps])
