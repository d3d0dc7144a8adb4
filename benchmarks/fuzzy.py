"""Fuzzy and rough-fuzzy c-means beside scikit-fuzzy."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import skfuzzy

from benchmarks.timing import Row, timed
from clusterlab.core.methods.fuzzy import fuzzy_cmeans
from clusterlab.core.methods.fuzzy.rough import rough_fuzzy_cmeans
from clusterlab.core.result import Clustering
from harness.matrices import SHAPES, make_matrix
from harness.measures import extra_megabytes

N_CLUSTERS = 8
ITERATIONS = 50


def per_iteration(name: str, fit: Callable[..., Clustering], X: np.ndarray, target: float) -> Row:
    """A whole call, with its checks and final memberships, over its iterations. Both sides use m = 2."""
    seconds, result = timed(lambda: fit(N_CLUSTERS, m=2.0, init="random", max_iter=ITERATIONS, tol=0))
    peer_seconds, peer = timed(lambda: skfuzzy.cmeans(X.T, N_CLUSTERS, 2, 0, ITERATIONS, seed=0))
    work = f"{name}, one iteration, {len(X):,} x {X.shape[1]}, k = {N_CLUSTERS}"
    return Row(work, seconds / result.n_iter, "scikit-fuzzy", peer_seconds / peer[5], target_ratio=target)


def to_convergence(shape: str, m: float | None = None) -> Row:
    """scikit-fuzzy is told the m that we end with, and stops at its documented 0.005, earlier than we do."""
    X = make_matrix(shape, 100_000, 16, N_CLUSTERS)
    seconds, result = timed(lambda: fuzzy_cmeans(X, N_CLUSTERS, m=m))
    m = result.chosen["m"]
    peer_seconds, peer = timed(lambda: skfuzzy.cmeans(X.T, N_CLUSTERS, m, 0.005, 300, seed=0))
    work = f"Fuzzy c-means to convergence, m = {m:.3g}, {shape}, 100,000 x 16"
    note = (
        f"objective {result.objective / peer[4][-1] - 1:+.3%}; {result.n_iter} iterations against {peer[5]}"
    )
    if "collapsed" in result.caveats:
        note += "; neither finds clusters, and scikit-fuzzy starts collapsed"
    return Row(work, seconds, "scikit-fuzzy", peer_seconds, target_ratio=10, note=note)


def at_scale(name: str, fit: Callable[[], Clustering]) -> Row:
    seconds, result = timed(fit)
    note = f"{result.n_iter} iterations" + ("" if result.converged else ", not converged")
    return Row(f"{name}, 1,000,000 x 8", seconds, megabytes=extra_megabytes(fit), note=note)


def run() -> Iterator[Row]:
    X = make_matrix("overlapping", 100_000, 16, N_CLUSTERS)
    yield per_iteration("Fuzzy c-means", partial(fuzzy_cmeans, X, accelerate=False), X, 10)
    yield per_iteration("Rough-fuzzy c-means", partial(rough_fuzzy_cmeans, X), X, 4)
    yield from map(to_convergence, SHAPES)
    yield to_convergence("blobs", m=2)
    yield to_convergence("overlapping", m=2)
    large = make_matrix("overlapping", 1_000_000, 8)
    yield at_scale("Fuzzy c-means", partial(fuzzy_cmeans, large, 5))
    yield at_scale("Rough-fuzzy c-means", partial(rough_fuzzy_cmeans, large, 5))
