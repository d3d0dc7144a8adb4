"""Whether clusters are parted by gaps, are repeatable slices, or are neither."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, cluster_means, sample_rows
from ..checks import check_matrix
from .answer import Verdict


def judge(X: ArrayLike, labels: ArrayLike, *, categorical: Flags | None = None, seed: int = 0) -> Verdict:
    """The verdict on any method's clusters."""
    X = check_matrix(X)
    rows = sample_rows(len(X), 2000, np.random.default_rng(seed))
    X, labels = X[rows], np.asarray(labels)[rows]
    X, labels = X[labels >= 0], np.unique(labels[labels >= 0], return_inverse=True)[1]
    if len(labels) == 0 or labels.max() == 0:
        return "none"
    centers = cluster_means(X, labels, labels.max() + 1)
    for a, center in enumerate(centers):
        b = np.argsort(((centers - center) ** 2).sum(axis=1))[1]
        axis = centers[b] - center
        places = (X[(labels == a) | (labels == b)] - center) @ axis / (axis @ axis + 1e-300)
        low, valley, high = ((np.abs(places - middle) < 0.2).sum() for middle in (0, 0.5, 1))
        if min(low, high) - valley <= 3 * np.sqrt(min(low, high) + valley):
            return "slices"
    return "distinct"
