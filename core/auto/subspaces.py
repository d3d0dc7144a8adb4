"""Views of some columns, and the tests that tell which columns show any structure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..discrete import Variable
from ..distances import runs
from ..methods.latent import SEARCH_ROWS
from ..projection import main_axes
from ..rules import Projected, Rule
from ..scaling import standardised
from .dips import LOPSIDED_SHARE, SURE_DEPTH, deepest_dips, histograms

MOST_DIMENSIONS = 30
FEW_DIMENSIONS = 4  # with more, a covariance for each cluster bends to skew rather than to groups
FAIR_SHARE_OF_EVEN = 0.3

MOST_WAVES = 5
MOST_TERMS = 400  # columns times waves
MOST_PARTNERS = 2000  # that each column is tried with, so that the work grows only as the columns do


def least_size(n_rows: int) -> int:
    """Fewer rows than this are outliers, not a group."""
    return max(min(10, n_rows // 10), n_rows // 300, 2)


def least_far_size(n_rows: int) -> int:
    """A tight group far from all other rows may be smaller still."""
    return min(least_size(n_rows), int(np.clip(n_rows // 100, 5, 10)))


def evenness(sizes: Ints) -> float:
    """1 for fair sizes, less if a cluster is very small, and below 0 if one holds nearly all the rows."""
    shares = sizes / sizes.sum()
    if shares.max() > LOPSIDED_SHARE:
        return float(LOPSIDED_SHARE - shares.max())
    return min(float(shares.min()) * len(sizes) / FAIR_SHARE_OF_EVEN, 1)


@dataclass(frozen=True, eq=False)
class Subspace:
    """Rows of X in random order, so that the first few are a sample too, as `(X - origin) @ axes`."""

    points: Floats
    origin: Floats
    axes: Floats
    columns: Flags
    has_far_group: bool = False

    def rule(self, inner: Rule) -> Rule:
        """A rule for the rows of X, from one for `points`."""
        return Projected(self.origin, self.axes, inner)


def whole_view(X: Floats) -> Subspace:
    return Subspace(X, np.zeros(X.shape[1]), np.ones(X.shape[1]), np.ones(X.shape[1], bool))


def view_on(values: Floats, columns: Flags, units: Floats, most: int) -> Subspace:
    """`values` are those of the `columns`. They are divided by `units`, and put on at most `most` axes."""
    units = np.where(units > 0, units, 1)
    origin = np.zeros(len(columns))
    origin[columns] = values.mean(axis=0)
    scaled = (values - origin[columns]) / units
    main = main_axes(scaled, most)
    axes = np.zeros((len(columns), main.shape[1]))
    axes[columns] = main / units[:, None]
    return Subspace(scaled @ main, origin, axes, columns)


def is_related(values: Floats, variables: Sequence[Variable]) -> Flags:
    """The columns that depend on another one, in any smooth way. Values must not tie.

    Each column's ranks are turned into a few cosine waves. For two unrelated columns, the squared
    correlations of their waves add up to a chi-squared number.
    """
    values = values[:SEARCH_ROWS]
    n_rows, n_columns = values.shape
    n_waves = int(np.clip(min(MOST_TERMS // n_columns, n_rows // 30), 1, MOST_WAVES))
    angles = np.empty((n_columns, n_rows), np.float32)
    np.put_along_axis(angles, values.T.argsort(axis=1), np.pi * (np.arange(n_rows) + 0.5) / n_rows, axis=1)
    waves = np.concatenate([np.cos(order * angles) for order in range(1, n_waves + 1)])
    owners, largest = np.arange(n_columns), np.empty(n_columns)
    for variable in variables:  # the levels of one category exclude each other, which tells nothing
        owners[variable.columns] = variable.columns[0]
    step = (n_columns - 1) // MOST_PARTNERS + 1
    by_column = waves.reshape(n_waves, n_columns, n_rows)
    partners = by_column[:, ::step].reshape(-1, n_rows).copy()
    for some in runs(n_columns, 1_000_000 // len(partners) + 1):
        products = by_column[:, some].reshape(-1, n_rows) @ partners.T
        squares = np.square(products, out=products).reshape(n_waves, -1, n_waves, len(partners) // n_waves)
        chi_squares = squares.sum(axis=(0, 2)) if n_waves > 1 else squares[0, :, 0]
        chi_squares[owners[some, None] == owners[::step]] = 0
        largest[some] = chi_squares.max(axis=1) * 4 / n_rows
    # Laurent and Massart's bound: a pair passes by chance less often than exp(-rarity).
    rarity = 2 * np.log(n_columns)
    related: Flags = largest > n_waves**2 + 2 * n_waves * np.sqrt(rarity) + 2 * rarity
    for variable in variables:
        related[variable.columns] = related[variable.columns].any()
    return related


def are_noise(values: Floats) -> bool:
    """Whether no axis of these columns is longer than chance makes one (the Marchenko-Pastur edge).

    Among thousands of genes few pairs are related beyond doubt, yet all together carry the groups.
    """
    values = values[:SEARCH_ROWS]
    scaled = standardised(values)
    longest = (scaled @ main_axes(scaled, 2)).var(axis=0).max()
    return bool(longest < 1.25 * (1 + np.sqrt(values.shape[1] / len(values))) ** 2)


def has_two_peaks(values: Floats) -> Flags:
    low, high = np.quantile(values, [0.02, 0.98], axis=0)
    places = (values - low) / np.where(high > low, high - low, 1) * 1.2 - 0.1
    return deepest_dips(histograms(places, np.arange(len(low)), len(low))) >= SURE_DEPTH
