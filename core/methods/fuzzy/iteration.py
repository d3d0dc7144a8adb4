"""The iteration that the c-means family shares: weigh each row for each centre, then take weighted means.

Distances and weights are (centres, rows) blocks, as the kernel gives them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, Progress
from ...checks import (
    InputError,
    check_choice,
    check_matrix,
    check_n_clusters,
    check_stopping,
    count_distinct_rows,
)
from ...distances import BLOCK_CELLS, Points, runs
from ...rules import NearestCenter
from ..fixed_point import Move, Path, Step
from ..kmeans import kmeans

Start = Literal["k-means", "random"]
Blocks = Iterator[tuple[slice, Floats]]
Distances = Callable[[Points, Floats], Blocks]
# From the points and the centres to the next centres, and the cost of these ones in squared units.
Update = Callable[[Points, Floats], tuple[Floats, float]]
# From a block of squared distances, which it may overwrite, to the rows' weights and their cost.
Weigh = Callable[[Floats], tuple[Floats, float]]

# Below this many cells float32 saves no time worth having.
SMALL_TABLE = 50_000


def check_options(X: Floats, n_clusters: int, m: float | None, max_iter: int, tol: float) -> None:
    check_n_clusters(X, n_clusters)
    check_stopping(max_iter, tol)
    if m is not None and not 1 < m <= 10:
        raise InputError(f"m must be above 1 and at most 10, not {m!r}")


def starting_centers(
    X: Floats, n_clusters: int, init: Start | ArrayLike, seed: int, progress: Progress
) -> Floats:
    if not isinstance(init, str):
        centers = check_matrix(init, n_columns=X.shape[1])
        if len(centers) != n_clusters:
            raise InputError(f"init has {len(centers)} centres, but n_clusters is {n_clusters}")
        return centers
    check_choice("init", init, ("k-means", "random"))
    if init == "k-means":
        return kmeans(X, n_clusters, seed=seed, progress=progress).centers
    return random_centers(X, n_clusters, np.random.default_rng(seed))


def random_centers(X: Floats, n_clusters: int, rng: np.random.Generator) -> Floats:
    """Random rows, all different: centres that start together never part."""
    centers = X[rng.choice(len(X), n_clusters, replace=False)]
    if count_distinct_rows(centers, enough=n_clusters) == n_clusters:
        return centers
    return rng.choice(np.unique(X, axis=0), n_clusters, replace=False)


def center_step(X: Floats, update: Update, tol: float) -> Step:
    """A step that settles once no centre moves by more than `tol` times a row's typical distance to it."""
    points = Points(X, precise=X.size < SMALL_TABLE)

    def step(centers: Floats) -> Move:
        target, cost = update(points, centers)
        if not points.resolves(cost):
            points.sharpen()
            target, cost = update(points, centers)
        eps = float(np.finfo(points.data.dtype).eps)
        rounding = 4 * (eps * np.abs(centers - points.origin).max(axis=1, keepdims=True))
        still = tol * np.sqrt(cost / len(X)) + rounding + 4 * np.spacing(np.abs(centers))
        return Move(cost, target, bool(np.all(np.abs(target - centers) <= still)), 8 * eps * cost)

    return step


def weighted_means(weigh: Weigh, distances: Distances = Points.distance_blocks) -> Update:
    def update(points: Points, centers: Floats) -> tuple[Floats, float]:
        sums, total = np.zeros((len(centers), points.n_columns + 2)), 0.0
        for rows, block in distances(points, centers):
            weights, cost = weigh(block)
            sums += points.weighted_sums(rows, weights)
            total += cost
        return points.means(sums, centers), total

    return update


def fuzzy_weights(squares: Floats, m: float) -> tuple[Floats, float]:
    """u^m, and the sum of u^m D."""
    nearest, ratios = _ratios(squares, m)
    affinities = ratios if m == 2 else ratios ** (1 / (m - 1))
    totals = affinities.sum(axis=0)
    scales = (1 / totals) ** m
    ratios *= affinities  # ratio^(m / (m - 1)), without a second power
    ratios *= scales
    return ratios, float((nearest * totals * scales).sum(dtype=np.float64))


def fuzzy_memberships(squares: Floats, m: float) -> Floats:
    affinities = _ratios(squares, m)[1]
    if m != 2:
        affinities **= 1 / (m - 1)
    affinities /= affinities.sum(axis=0)
    return affinities


def _ratios(squares: Floats, m: float) -> tuple[Floats, Floats]:
    """Each row's least distance, and that over each of its distances. Such ratios cannot overflow."""
    tiny = float(np.finfo(squares.dtype).tiny)
    nearest = squares.min(axis=0)
    if nearest.min() < tiny:  # a row on a centre belongs to it alone
        nearest = squares.clip(tiny, np.inf, out=squares).min(axis=0)
    np.divide(nearest, squares, out=squares)
    if m < 2:  # high powers underflow, which would make every product with them many times slower
        squares.clip(tiny ** (0.6 * (m - 1) / m), 1, out=squares)
    return nearest, squares


def suppress(memberships: Floats, winners: Ints, suppression: float) -> Floats:
    """Scale the memberships by `suppression`, in place, and give the rest to each row's winner."""
    if suppression < 1:
        memberships *= suppression
        wins = winners == np.arange(len(memberships), dtype=winners.dtype)[:, None]
        memberships += wins * memberships.dtype.type(1 - suppression)
    return memberships


def saturate(squares: Floats, beta: float) -> Floats:
    """1 - exp(-beta D): like beta D nearby, and never above 1 however far."""
    squares *= -beta
    return np.negative(np.expm1(squares, out=squares), out=squares)


@dataclass(frozen=True, eq=False)
class FuzzyRule(NearestCenter):
    kind = "fuzzy"
    m: float
    suppression: float = 1.0  # 1 leaves the memberships alone; 0 makes them all or nothing
    beta: float = 0.0  # above 0, distances saturate

    def graded(self, X: Floats, spreads: Floats | None = None) -> tuple[Ints, Floats]:
        """Each row's nearest centre, and the (rows, clusters) memberships. `spreads` add to the distances."""
        labels, memberships = np.empty(len(X), np.intp), np.empty((len(self.centers), len(X)))
        # A few rows at a time, so that the table is never held again in float64.
        for rows in runs(len(X), max(256, BLOCK_CELLS // max(self.centers.shape))):
            points = Points(X[rows], precise=True)
            labels[rows], squares = points.nearest(self.centers)[0], points.distances(self.centers)
            if spreads is not None:
                squares += spreads[rows]
            shares = fuzzy_memberships(saturate(squares, self.beta) if self.beta else squares, self.m)
            memberships[:, rows] = suppress(shares, labels[rows], self.suppression)
        return labels, memberships.T

    def memberships(self, X: Floats) -> Floats:
        return self.graded(X)[1]


def path_fields(path: Path) -> dict[str, Any]:
    """The fields of a `Clustering` that tell where its centres went."""
    return {
        "centers": path.states[-1],
        "objective": float(path.costs[-1]),
        "n_iter": len(path.costs),
        "converged": path.converged,
        "history": path.costs,
        "center_history": path.states,
    }
