"""How well a clustering separates uncertain objects."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, cluster_means
from ..checks import InputError
from ..distances import Points
from ..uncertain import UncertainObjects, check_objects
from .internal import squares_to_centers

TILE = 256
# The search for the largest distance is exact unless more objects than this lie on the rim.
MOST_RIM_OBJECTS = 20_000


def separation_q(objects: UncertainObjects | ArrayLike, labels: ArrayLike) -> float:
    """Mean expected squared distance between clusters, less that within them, over the largest one.

    It lies from -1 to 1, and higher is better. Means are over pairs of different objects, and noise (-1) is
    left out. It is NaN for fewer than two clusters.
    """
    objects, labels = check_objects(objects), np.asarray(labels)
    if labels.shape != (len(objects),) or labels.dtype.kind not in "iu":
        raise InputError("labels must hold one whole number per object")
    X, spreads = objects.values[labels >= 0], objects.spreads[labels >= 0]
    _, labels, sizes = np.unique(labels[labels >= 0], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.nan
    # Over the ordered pairs of a set of n, the distances sum to 2n x its scatter + 2(n - 1) x its spreads.
    means = cluster_means(X, labels, len(sizes))
    scatters = np.bincount(labels, squares_to_centers(X, labels, means))
    within = 2 * (sizes @ scatters + (sizes - 1) @ np.bincount(labels, spreads))
    squares = squares_to_centers(X, np.zeros_like(labels), X.mean(axis=0, keepdims=True))
    between = 2 * (len(X) * squares.sum() + (len(X) - 1) * spreads.sum()) - within
    gap = between / (sizes @ (len(X) - sizes)) - within / max(sizes @ (sizes - 1), 1)
    largest = _largest_distance(X, spreads, squares)
    return float(gap / largest) if largest > 0 else 0.0


def _largest_distance(X: Floats, spreads: Floats, squares: Floats) -> float:
    """The largest expected squared distance between two objects. `squares` are measured from the mean."""
    # No pair is farther apart than the sum of its two bounds, so the search runs from the rim inwards.
    bounds = 2 * squares + spreads
    rim = np.argsort(-bounds)[:MOST_RIM_OBJECTS]
    points, spreads, bounds = Points(X[rim], precise=True), spreads[rim], bounds[rim]
    largest = 0.0
    for first in range(0, len(rim), TILE):
        end = int(np.count_nonzero(bounds + bounds[first] > largest))
        if end <= first:
            break
        rows = slice(first, first + TILE)
        block = points.probes(points.X[rows]) @ points.data[:, first:end]
        block += spreads[first:end]
        np.fill_diagonal(block, -np.inf)
        largest = max(largest, float((block.max(axis=1) + spreads[rows]).max()))
    return largest
