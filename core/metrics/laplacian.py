"""The Laplacian score of He, Cai and Niyogi: how smoothly a column varies between neighbouring rows."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, sample_rows
from ..checks import check_matrix
from ..neighbours import nearest_neighbours

N_NEIGHBOURS = 5
SAMPLE_SIZE = 2000


def laplacian_scores(X: ArrayLike, *, seed: int = 0) -> Floats:
    """One score per column: near 0 if neighbours agree on it, near 1 if it is noise, and NaN if constant.

    Neighbours are found in X as it is, so scale it first.
    """
    X = check_matrix(X)
    X = X[sample_rows(len(X), SAMPLE_SIZE, np.random.default_rng(seed))]
    X -= X[0].copy()  # so that a constant column has exactly no variance
    scores = np.full(X.shape[1], np.nan)
    if not X.any():
        return scores
    neighbours, distances = nearest_neighbours(X, N_NEIGHBOURS)
    ends = np.sort([np.repeat(np.arange(len(X)), neighbours.shape[1]), neighbours.ravel()], axis=0)
    (first, second), kept = np.unique(ends, axis=1, return_index=True)
    squares = distances.ravel()[kept] ** 2
    # The median sets the heat kernel's width, because one far row would decide the mean.
    links = np.exp(-squares / (np.median(squares[squares > 0]) if squares.any() else 1))
    degrees = np.bincount(first, links, len(X)) + np.bincount(second, links, len(X))
    roughness = links @ (X[first] - X[second]) ** 2
    spread = degrees @ (X - degrees @ X / degrees.sum()) ** 2
    np.divide(roughness, spread, out=scores, where=spread > 0)
    return scores
