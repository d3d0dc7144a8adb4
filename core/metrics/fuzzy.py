"""How crisp a fuzzy clustering is. Memberships are (rows, clusters)."""

import numpy as np
from numpy.typing import ArrayLike

from ..checks import InputError, check_matrix
from ..distances import Points, squared_distances


def partition_coefficient(memberships: ArrayLike) -> float:
    """From 1 / clusters, when every row is shared evenly, to 1, when none is shared."""
    shares = check_matrix(memberships)
    return float(np.einsum("ij,ij", shares, shares) / len(shares))


def partition_entropy(memberships: ArrayLike) -> float:
    """From 0, when no row is shared, to ln(clusters), when every row is shared evenly."""
    shares = check_matrix(memberships)
    return abs(float(np.einsum("ij,ij", shares, np.log(np.where(shares > 0, shares, 1))) / len(shares)))


def xie_beni(X: ArrayLike, centers: ArrayLike, memberships: ArrayLike, m: float = 2) -> float:
    """The mean fuzzy cost over the squared gap between the closest centres. Lower is better.

    It is NaN for one cluster, and infinite if two centres coincide.
    """
    X, shares = check_matrix(X), check_matrix(memberships)
    centers = check_matrix(centers, n_columns=X.shape[1])
    if shares.shape != (len(X), len(centers)):
        raise InputError(f"memberships must have the shape {len(X), len(centers)}, not {shares.shape}")
    if len(centers) < 2:
        return np.nan
    blocks = Points(X, precise=True).distance_blocks(centers)
    cost = sum(np.vdot(shares[rows].T ** m, block) for rows, block in blocks)
    gap = squared_distances(centers, centers)[np.triu_indices(len(centers), 1)].min()
    return float(cost / (len(X) * gap)) if gap else np.inf
