"""How well clusters agree with known classes or other clusters, and the Hungarian pairing of the two.

Pass only rows whose class is known, and was not given to the method.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from ..checks import InputError


def matched_accuracy(classes: ArrayLike, labels: ArrayLike) -> float:
    """The share of rows in the right cluster, under the best one-to-one pairing of clusters and classes.

    `classes` (numbers or names) and `labels` hold one value per row. Noise (-1 in `labels`) counts as wrong.
    """
    shared, _, class_sizes = _overlaps(classes, labels)
    return _ratio(_paired_sum(shared, hungarian(shared)), int(class_sizes.sum()))


def matched_f1(classes: ArrayLike, labels: ArrayLike) -> float:
    """The mean F1 of the classes under the most accurate pairing. A class left without a cluster scores 0.

    `classes` (numbers or names) and `labels` hold one value per row. Noise (-1 in `labels`) counts as wrong.
    """
    shared, f1, class_sizes = _overlaps(classes, labels)
    # F1 settles ties between equally accurate pairings, or the numbering of the clusters would.
    pairing = hungarian(shared + f1 / (len(class_sizes) + 1))
    return _ratio(_paired_sum(f1, pairing), len(class_sizes))


def f_measure(classes: ArrayLike, labels: ArrayLike) -> float:
    """Each class's best F1 over the clusters, averaged by class size: from 0 to 1.

    `classes` (numbers or names) and `labels` hold one value per row. Noise (-1 in `labels`) counts as wrong.
    """
    _, f1, class_sizes = _overlaps(classes, labels)
    return _ratio(class_sizes @ f1.max(axis=1, initial=0), int(class_sizes.sum()))


def adjusted_rand(classes: ArrayLike, labels: ArrayLike) -> float:
    """Agreement on which pairs of rows belong together: 1 is perfect, and 0 is what chance gives.

    `classes` (numbers or names) and `labels` hold one value per row. Noise (-1) is one more group.
    """
    sizes = _group_sizes(classes, labels)
    n_rows = int(sizes[0].sum())
    if n_rows == 0:
        return math.nan
    # Python's integers, because the products overflow 64 bits from about 100,000 rows.
    in_class, in_cluster, in_both = (int(counts @ (counts - 1)) for counts in sizes)
    if in_class == in_cluster == in_both:
        return 1.0
    pairs, chance = n_rows * (n_rows - 1), in_class * in_cluster
    return 2 * (in_both * pairs - chance) / ((in_class + in_cluster) * pairs - 2 * chance)


def normalized_mutual_information(classes: ArrayLike, labels: ArrayLike) -> float:
    """The information that classes and clusters share, over the mean of their entropies: from 0 to 1.

    `classes` (numbers or names) and `labels` hold one value per row. Noise (-1) is one more group.
    """
    sizes = _group_sizes(classes, labels)
    if len(sizes[0]) == 0:
        return math.nan
    if len(sizes[0]) == len(sizes[1]) == len(sizes[2]):
        return 1.0
    of_classes, of_clusters, of_both = map(entropy, sizes)
    return max(0.0, 2 - 2 * of_both / (of_classes + of_clusters))


def entropy(counts: Ints) -> float:
    """The entropy, in nats, of groups of these sizes."""
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _overlaps(classes: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats, Ints]:
    """The shared rows and the F1 of every (class, cluster) pair, and the class sizes."""
    class_codes, cluster_codes = _codes(classes, labels)
    shared = contingency(class_codes, np.where(np.asarray(labels) == -1, -1, cluster_codes))
    class_sizes = np.bincount(class_codes)
    return shared.astype(np.float64), 2 * shared / (class_sizes[:, None] + shared.sum(axis=0)), class_sizes


def _group_sizes(classes: ArrayLike, labels: ArrayLike) -> tuple[Ints, Ints, Ints]:
    """The sizes of the classes, of the clusters, and of those of their overlaps that hold a row."""
    class_codes, cluster_codes = _codes(classes, labels)
    cells = class_codes * len(cluster_codes) + cluster_codes
    return np.bincount(class_codes), np.bincount(cluster_codes), np.unique_counts(cells).counts


def _codes(classes: ArrayLike, labels: ArrayLike) -> tuple[Ints, Ints]:
    """Both labelings, renumbered consecutively from 0."""
    a, b = np.asarray(classes), np.asarray(labels)
    if a.ndim != 1 or a.shape != b.shape:
        raise InputError(f"classes and labels must hold one value per row, not {a.shape} and {b.shape}")
    return np.searchsorted(np.unique(a), a), np.searchsorted(np.unique(b), b)


def _paired_sum(table: Floats, pairing: Ints) -> float:
    rows = np.flatnonzero(pairing >= 0)
    return float(table[rows, pairing[rows]].sum())


def _ratio(total: float, count: float) -> float:
    return float(total / count) if count else math.nan


def contingency(a: Ints, b: Ints) -> Ints:
    """How many rows lie in cluster i of `a` and cluster j of `b`. Noise (-1) on either side is left out."""
    height, width = int(a.max(initial=-1)) + 2, int(b.max(initial=-1)) + 2
    cells = (a.astype(np.intp) + 1) * width + b + 1
    return np.bincount(cells, minlength=height * width).reshape(height, width)[1:, 1:]


def match_clusters(labels: Ints, reference: Ints) -> Ints:
    """For each cluster of `labels`, the cluster of `reference` that it is paired with, or -1 if surplus.

    Both are integer arrays, one value per row. The pairing shares the most rows, noise (-1) left out.
    """
    return hungarian(contingency(labels, reference).astype(np.float64))


def hungarian(gains: Floats) -> Ints:
    """Each row's column in the one-to-one pairing of the largest total gain; -1 for a row left over."""
    n_rows, n_columns = gains.shape
    if n_rows > n_columns:
        return _owners(-gains.T)
    owners = _owners(-gains)
    columns = np.flatnonzero(owners >= 0)
    return columns[np.argsort(owners[columns])]


def _owners(costs: Floats) -> Ints:
    """Each column's row in the cheapest pairing, for a table with no more rows than columns.

    Rows join one at a time, each along the cheapest chain of swaps that ends in a free column. The prices
    keep every `cost - row price - column price` non-negative, so that Dijkstra's search finds the chain.
    """
    n_rows, n_columns = costs.shape
    owners = np.full(n_columns, -1)
    row_prices, column_prices = np.zeros(n_rows), np.zeros(n_columns)
    for new_row in range(n_rows):
        distances = np.full(n_columns, np.inf)
        came_from = np.full(n_columns, -1)
        reached = np.zeros(n_columns, bool)
        row, column, distance = new_row, -1, 0.0
        while row >= 0:
            onward = distance + costs[row] - row_prices[row] - column_prices
            shorter = (onward < distances) & ~reached
            distances[shorter], came_from[shorter] = onward[shorter], column
            ahead = np.where(reached, np.inf, distances)
            distance = ahead.min()
            nearest = np.flatnonzero(ahead == distance)
            column = int(nearest[owners[nearest].argmin()])  # among equals, a free column ends the search
            reached[column] = True
            row = owners[column]

        reached[column] = False
        savings = distance - distances[reached]
        row_prices[new_row] += distance
        row_prices[owners[reached]] += savings
        column_prices[reached] -= savings
        while (previous := int(came_from[column])) >= 0:
            owners[column], column = owners[previous], previous
        owners[column] = new_row
    return owners
