"""A search for the number of clusters and for the columns that hold them, both at once.

After the gravitational search of Zhang, Du, Wang and Wang.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, Progress, cluster_means, cluster_sizes, no_progress, part_of, sample_rows
from ...checks import check_choice, check_count, check_matrix, count_distinct_rows
from ...result import Clustering, remembers_columns
from ...rules import NearestCenter, Projected, Rule
from .fitness import LikelihoodGain, PenalizedIIndex, importance
from .optimizers import LEAST_CENTERS, OPTIMIZERS, OptimizerName, Population, Problem
from .warping import Warped, choose_warps, shortlist, warp

SAMPLE_SIZE = 2000
MOST_COLUMNS = 64
DEFAULT_MAX_CLUSTERS = 10


@remembers_columns
def search_clusters(
    X: ArrayLike,
    *,
    optimizer: OptimizerName = "gravitational",
    published: bool = False,
    max_clusters: int | None = None,
    n_agents: int = 30,
    n_iter: int = 100,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Find from 2 to `max_clusters` clusters, and the columns that set them apart.

    Parameters
    ----------
    X : (rows, columns) of finite numbers. At most 2,000 rows and 64 columns are searched.
    optimizer : "gravitational", "swarm", "harmony", "memetic" or "ants".
    published : use the paper's fitness and constants instead of the likelihood gain.
    max_clusters : by default the root of the number of rows searched, and at most 10 unless `published`.
    n_agents, n_iter : the size of the population, and the iterations that it runs.
    seed, progress : fixes the sample and the moves; is called with the share done.

    Returns
    -------
    A `Clustering` with `feature_weights` and `importance`. Its objective is the fitness, so higher is better.
    A table with nothing to split gives one cluster.

    References
    ----------
    Zhang, Du, Wang and Wang.
    """
    X = check_matrix(X)
    check_choice("optimizer", optimizer, tuple(OPTIMIZERS))
    check_count("n_agents", n_agents, least=2)
    check_count("n_iter", n_iter)
    rng = np.random.default_rng(seed)
    rows = sample_rows(len(X), SAMPLE_SIZE, rng)
    sample = X[rows]
    if max_clusters is None:
        root = max(LEAST_CENTERS, math.isqrt(len(rows)))
        max_clusters = root if published else min(root, DEFAULT_MAX_CLUSTERS)
    check_count("max_clusters", max_clusters)
    max_clusters = count_distinct_rows(sample, enough=max_clusters)

    if max_clusters < LEAST_CENTERS or not _variances(sample).any():
        found = _Found(NearestCenter(X[:1].copy()), np.arange(X.shape[1]), np.zeros(1), True)
    else:
        columns = _promising_columns(sample, part_of(progress, 0, 0.1))
        search = _Search(optimizer, max_clusters, n_agents, n_iter, rng, part_of(progress, 0.1, 0.95))
        found = search.as_published(sample, columns) if published else search.by_default(sample, columns)
    result = _clustering(X, rows, found, max_clusters)
    progress(1.0)
    return result


class _Columns(NamedTuple):
    """The columns to search, and how each is warped."""

    indices: Ints
    pivots: Floats
    widths: Floats
    n_offered: int


class _Found(NamedTuple):
    rule: Rule
    columns: Ints
    history: Floats
    converged: bool


@dataclass(frozen=True)
class _Search:
    optimizer: OptimizerName
    max_clusters: int
    n_agents: int
    n_iter: int
    rng: Generator
    progress: Progress

    def by_default(self, sample: Floats, columns: _Columns) -> _Found:
        warped = warp(sample[:, columns.indices], columns.pivots, columns.widths)
        means, deviations = warped.mean(axis=0), warped.std(axis=0)
        problem = LikelihoodGain((warped - means) / deviations, self.max_clusters, columns.n_offered)
        best, history = self._climb(problem, part_of(self.progress, 0, 0.8))
        converged = problem.polish(best, self.rng, part_of(self.progress, 0.8, 1))
        history[-1] = problem.record

        on = problem.best_columns
        axes = problem.best_axes / deviations[on, None]
        inner = Projected(means[on], axes, NearestCenter(problem.best_centers))
        rule = Warped(columns.indices[on], columns.pivots[on], columns.widths[on], inner)
        return _Found(rule, columns.indices[on], history, converged)

    def as_published(self, sample: Floats, columns: _Columns) -> _Found:
        origin = sample.mean(axis=0)
        problem = PenalizedIIndex((sample - origin)[:, columns.indices], self.max_clusters)
        best, history = self._climb(problem, self.progress)
        # The paper runs a fixed number of iterations. It has settled if the last tenth gained under 1%.
        converged = self.n_iter > 1 and history[-1] <= 1.01 * history[-2 - self.n_iter // 10]

        centers_on, on = problem.switched_on(best.best)
        inner = NearestCenter(problem.encoding.centers(best.best)[centers_on][:, on])
        used = np.isin(np.arange(len(origin)), columns.indices[on]).astype(np.float64)
        return _Found(Projected(origin, used, inner), columns.indices[on], history, bool(converged))

    def _climb(self, problem: Problem, progress: Progress) -> tuple[Population, Floats]:
        """The best agent ever seen, and the best fitness up to each iteration."""
        best = start = problem.evaluate(problem.start(self.n_agents, self.rng))
        history = np.empty(self.n_iter)
        for step, population in enumerate(OPTIMIZERS[self.optimizer](problem, start, self.n_iter, self.rng)):
            progress(step / self.n_iter)
            best = best.fittest(population, 1)
            history[step] = best.fitness[0]
        return best, history


def _variances(X: Floats) -> Floats:
    """Measured from the first row, so that a constant column has exactly none."""
    variances: Floats = (X - X[0]).var(axis=0)
    return variances


def _promising_columns(sample: Floats, progress: Progress) -> _Columns:
    varying = np.flatnonzero(_variances(sample))
    pivots, widths, gains = choose_warps(sample[:, varying], part_of(progress, 0, 0.8))
    kept = shortlist(warp(sample[:, varying], pivots, widths), gains, MOST_COLUMNS, part_of(progress, 0.8, 1))
    return _Columns(varying[kept], pivots[kept], widths[kept], len(varying))


def _clustering(X: Floats, rows: Ints, found: _Found, max_clusters: int) -> Clustering:
    """Assign every row by what was found on the sampled `rows`, leaving out centres that won none of them."""
    sample = X[rows]
    filled = np.flatnonzero(cluster_sizes(found.rule.assign(sample)))
    rule = found.rule.reordered(filled)
    labels = rule.assign(X)
    within = np.array([_variances(sample[labels[rows] == i]) for i in range(len(filled))])
    return Clustering(
        labels=labels,
        centers=cluster_means(X, labels, len(filled)),
        objective=float(found.history[-1]),
        n_iter=len(found.history),
        converged=found.converged,
        rule=rule,
        feature_weights=np.bincount(found.columns, minlength=X.shape[1]) / len(found.columns),
        importance=importance(within, _variances(sample)),
        history=found.history,
        sample_size=len(rows) if len(rows) < len(X) else None,
        chosen={"max_clusters": max_clusters},
    ).numbered_by_size()
