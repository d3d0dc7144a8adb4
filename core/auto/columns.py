"""Which columns show structure. A column that tells groups apart goes with another one, or has two peaks."""

import numpy as np

from ..arrays import Flags, Floats
from .dips import SURE_DEPTH
from .valleys import deepest_dips, histogram

MOST_ROWS = 2000
MOST_WAVES = 5
MOST_TERMS = 400  # columns times waves


def is_related(values: Floats) -> Flags:
    """The columns that depend on another one, in any smooth way. Values must not tie.

    Each column's ranks are turned into a few cosine waves. For two unrelated columns, the squared
    correlations of their waves add up to a chi-squared number.
    """
    values = values[:MOST_ROWS]
    n_rows, n_columns = values.shape
    n_waves = int(np.clip(min(MOST_TERMS // n_columns, n_rows // 30), 1, MOST_WAVES))
    angles = np.empty((n_columns, n_rows), np.float32)
    np.put_along_axis(angles, values.T.argsort(axis=1), np.pi * (np.arange(n_rows) + 0.5) / n_rows, axis=1)
    waves = np.concatenate([np.cos(order * angles) for order in range(1, n_waves + 1)])
    products = np.square(waves @ waves.T).reshape(n_waves, n_columns, n_waves, n_columns)
    chi_squares = products.sum(axis=(0, 2)) * 4 / n_rows
    np.fill_diagonal(chi_squares, 0)
    # Laurent and Massart's bound: a pair passes by chance less often than exp(-rarity).
    rarity = 2 * np.log(n_columns)
    related: Flags = chi_squares.max(axis=1) > n_waves**2 + 2 * n_waves * np.sqrt(rarity) + 2 * rarity
    return related


def has_two_peaks(values: Floats) -> Flags:
    low, high = np.quantile(values, [0.02, 0.98], axis=0)
    places = (values - low) / np.where(high > low, high - low, 1) * 1.2 - 0.1
    return deepest_dips([histogram(column) for column in places.T]) >= SURE_DEPTH
