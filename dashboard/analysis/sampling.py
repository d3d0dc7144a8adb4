"""A sample of the rows in which no cluster goes missing."""

import numpy as np

from clusterlab.core.arrays import Floats, Ints


def sample_by_cluster(labels: Ints, size: int) -> tuple[Ints, Floats]:
    """About `size` rows, in order, and how many rows each stands for. Rows below -1 are never drawn.

    Each row has a fixed lottery number, so the sample barely changes when the clusters do.
    """
    counts = np.bincount(labels + 2, minlength=2)
    least = size / (4 * len(counts))
    chance = np.minimum(1, np.maximum(size / max(counts[1:].sum(), 1), least / np.maximum(counts, 1)))
    chance[0] = 0
    lottery = np.random.default_rng(0).random(len(labels), dtype=np.float32)
    rows = np.flatnonzero(lottery < chance.astype(np.float32)[labels + 2])
    return rows, 1 / chance[labels[rows] + 2]
