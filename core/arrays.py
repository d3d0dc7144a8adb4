"""Names for the array types, and the small array jobs that every method needs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# Told the share of the work that is done, from 0 to 1. It may raise to stop the work.
Progress = Callable[[float], None]


def no_progress(share: float) -> None:
    """The default `progress`: nobody is watching."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage, which fills the whole from `start` to `end`."""
    return lambda share: progress(start + (end - start) * share)


def sample_rows(n_rows: int, size: int, rng: np.random.Generator) -> Ints:
    """The sorted indices of at most `size` rows, drawn without replacement."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, size, replace=False))


def cluster_sizes(labels: Ints, n_clusters: int = 0) -> Ints:
    """Rows per cluster. Noise (-1) is not counted."""
    return np.bincount(labels + 1, minlength=n_clusters + 1)[1:]


def cluster_means(X: Floats, labels: Ints, n_clusters: int) -> Floats:
    """The mean row of each cluster, in float64. Noise is left out; an empty cluster gets zeros."""
    sums = np.zeros((n_clusters, X.shape[1]))
    clusters = np.arange(n_clusters)[:, None]
    step = max(1, 200_000 // max(n_clusters, 1))
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        sums += (labels[rows] == clusters).astype(np.float64) @ X[rows]
    means: Floats = sums / np.maximum(cluster_sizes(labels, n_clusters), 1)[:, None]
    return means


def sample_by_cluster(labels: Ints, size: int) -> tuple[Ints, Floats]:
    """About `size` rows, in order, and how many rows each stands for. Small clusters are kept in it.

    Each row has a fixed lottery number, so the sample barely changes when the clusters do.
    Rows below -1 are never drawn.
    """
    counts = np.bincount(labels + 2, minlength=2)
    least = size / (4 * len(counts))
    chance = (least / counts.clip(1)).clip(size / max(int(counts[1:].sum()), 1)).clip(max=1)
    chance[0] = 0
    lottery = np.random.default_rng(0).random(len(labels), dtype=np.float32)
    rows = np.flatnonzero(lottery < chance.astype(np.float32)[labels + 2])
    return rows, 1 / chance[labels[rows] + 2]
