"""How reliably clusters come back on other rows: each one (Hennig, 2007), or all of them on either half."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Progress, cluster_sizes, no_progress, sample_rows
from .checks import TooFewRowsError, check_count, check_labels, check_matrix
from .metrics.external import adjusted_rand, contingency
from .result import Clustering

# A bootstrap sample holds this share of the distinct rows. Its repeats are left out: they would pass for
# dense spots with the methods that look at neighbours.
BOOTSTRAP_SHARE = 0.632
UNRELIABLE, STABLE = 0.6, 0.75  # Hennig's bands
N_HALVINGS = 3
STABLE_AGREEMENT = 0.7


def cluster_stability(
    X: ArrayLike,
    labels: ArrayLike,
    refit: Callable[[Floats], Clustering],
    *,
    n_rounds: int = 10,
    max_rows: int = 2000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Floats:
    """How reliably each cluster comes back. Below 0.6 a cluster is unreliable, and from 0.75 it is stable.

    Parameters
    ----------
    X, labels : (rows, columns) of finite numbers, and each row's cluster from 0, or -1 for noise.
    refit : takes some rows of X, and returns the same method's `Clustering` of them.
    n_rounds, max_rows : each round refits a fresh 63% of the rows, but no more than `max_rows`.
    seed, progress : fixes the samples; is called with the share done.

    Returns
    -------
    Per cluster, its mean Jaccard overlap with the most similar one of a refit; 0 if it was in no sample.

    References
    ----------
    Hennig (2007).
    """
    X = check_matrix(X)
    labels = check_labels(labels, len(X))
    check_count("n_rounds", n_rounds)
    check_count("max_rows", max_rows)
    rng = np.random.default_rng(seed)
    n_clusters = int(labels.max()) + 1
    size = min(max_rows, int(np.ceil(BOOTSTRAP_SHARE * len(X))))
    totals, rounds = np.zeros(n_clusters), np.zeros(n_clusters)
    for done in range(n_rounds):
        progress(done / n_rounds)
        rows = sample_rows(len(X), size, rng)
        rounds += cluster_sizes(labels[rows], n_clusters) > 0
        try:
            overlaps = best_overlaps(labels[rows], refit(X[rows]).labels)
        except TooFewRowsError:  # the sample cannot hold that many clusters, so none of them came back
            continue
        totals[: len(overlaps)] += overlaps
    progress(1.0)
    return totals / np.maximum(rounds, 1)


def halves_agree(labels: Ints, relabel: Callable[[Ints], Ints], seed: int = 0) -> bool:
    """Whether fits to either half of the rows give much the same labels. `relabel` fits some, labels all."""
    rng, shortfall = np.random.default_rng(seed), 0.0
    for _ in range(N_HALVINGS):
        halves = np.array_split(rng.permutation(len(labels)), 2)
        shortfall += 1 - min(adjusted_rand(labels + 1, relabel(half)) for half in halves)
        if shortfall > N_HALVINGS * (1 - STABLE_AGREEMENT):
            return False
    return True


def best_overlaps(labels: Ints, others: Ints) -> Floats:
    """The Jaccard overlap of each cluster of `labels` with its best match in `others`, noise aside."""
    shared = contingency(labels, others)
    either = cluster_sizes(labels)[:, None] + cluster_sizes(others) - shared
    overlaps: Floats = (shared / np.maximum(either, 1)).max(axis=1, initial=0)
    return overlaps
