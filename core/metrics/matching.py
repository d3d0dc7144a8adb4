"""Pairing the clusters of two labelings one to one, so that they share as many rows as possible."""

import numpy as np

from ..arrays import Floats, Ints


def contingency(a: Ints, b: Ints) -> Ints:
    """How many rows lie in cluster i of `a` and cluster j of `b`. Noise (-1) on either side is left out."""
    height, width = int(a.max(initial=-1)) + 2, int(b.max(initial=-1)) + 2
    cells = (a.astype(np.intp) + 1) * width + b + 1
    return np.bincount(cells, minlength=height * width).reshape(height, width)[1:, 1:]


def match_clusters(labels: Ints, reference: Ints) -> Ints:
    """For each cluster of `labels`, the cluster of `reference` that it is paired with, or -1 if surplus."""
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
