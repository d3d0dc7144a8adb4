"""The search's sample, cleaned of what would fake or hide a separation, and its views on chosen columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, sample_rows
from ..checks import InputError
from ..projection import pca
from ..rules import Projected, Rule
from .dips import SURE_DEPTH, deepest_dips, histogram

MOST_CELLS = 2_000_000
SEPARATION_DIMENSIONS = 12
SEGMENT_DIMENSIONS = 30
FAR_SHARE = 0.02  # at each end of a column
FAIR_SHARE_OF_EVEN = 0.3
LOPSIDED_SHARE = 0.85
LEAST_TIES = 5
MOST_CODES = 3  # a column with no more values than this is a flag or a code, not a measurement

MOST_ROWS = 2000
MOST_WAVES = 5
MOST_TERMS = 400  # columns times waves


def least_size(n_rows: int) -> int:
    """Fewer rows than this are outliers, not a group."""
    return max(min(10, n_rows // 10), n_rows // 200, 2)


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

    def rule(self, inner: Rule) -> Rule:
        """A rule for the rows of X, from one for `points`."""
        return Projected(self.origin, self.axes, inner)


def whole_view(X: Floats) -> Subspace:
    return Subspace(X, np.zeros(X.shape[1]), np.ones(X.shape[1]), np.ones(X.shape[1], bool))


class SearchSample:
    """Random rows of X without the far ones, and the views of them."""

    def __init__(self, X: Floats, most_rows: int, categorical: ArrayLike | None, seed: int) -> None:
        rng = np.random.default_rng(seed)
        size = min(len(X), most_rows, max(500, MOST_CELLS // X.shape[1]))
        rows = sample_rows(len(X), size, rng)
        # Sorted before they are shuffled, so that the order of a table that is taken whole changes nothing.
        rows = rng.permutation(rows[np.lexsort(X[rows, :8].T)])
        values = X[rows]
        ordered = np.sort(values.T, axis=1)
        n_far = min(max(least_size(size) - 1, int(FAR_SHARE * size)), (size - 1) // 2)
        inner = ordered[:, n_far : size - n_far]
        self.varying: Flags = ordered[:, 0] < ordered[:, -1]
        self.measured: Flags = np.count_nonzero(np.diff(inner), axis=1) >= MOST_CODES
        if categorical is not None:
            self.measured &= ~_check_flags(categorical, X.shape[1])
        margins = np.where(self.measured, (inner[:, -1] - inner[:, 0]) / 2, np.inf)
        clipped = np.clip(values, inner[:, 0] - margins, inner[:, -1] + margins)
        near = (clipped == values).all(axis=1)
        # In a wide table with long tails most rows are far in some column, and clipping has to do.
        kept = near if near.mean() > 0.8 else np.ones(size, bool)
        self.size, self.rows, self.values = size, rows[kept], clipped[kept]
        self.jittered = _jittered(self.values, rng)
        self.measured[self.measured] = _are_firsts(self.values[:, self.measured], rng)

    @cached_property
    def related(self) -> Flags:
        return is_related(self.jittered)

    def separation_columns(self) -> list[Flags]:
        """The columns to look for separation in: those that show some structure, then all measurements."""
        if self.measured.sum() < 3:
            return [self.measured] if self.measured.any() else []
        telling = self.measured & self.related
        lone = self.measured & ~self.related
        telling[lone] = has_two_peaks(self.jittered[:, lone])
        return [telling, self.measured] if 0 < telling.sum() < self.measured.sum() else [self.measured]

    def segment_columns(self) -> Flags:
        """All but the codes that say nothing about any other column, which k-means would cut first."""
        return self.measured | self.related if self.measured.sum() > 1 else self.varying

    def separation_view(self, columns: Flags) -> Subspace:
        """Jittered and scaled anew: a dip is a dip in any unit, and far rows may have set the old scale."""
        values = self.jittered[:, columns]
        most = min(SEPARATION_DIMENSIONS, max(2, len(values) // 10))
        return self._view(values, columns, values.std(axis=0), most)

    def segment_view(self, columns: Flags) -> Subspace:
        """On the caller's scale, since where to cut a cloud depends on how its columns are weighed."""
        return self._view(self.values[:, columns], columns, np.ones(columns.sum()), SEGMENT_DIMENSIONS)

    def _view(self, values: Floats, columns: Flags, units: Floats, most: int) -> Subspace:
        units = np.where(units > 0, units, 1)
        origin = np.zeros(len(columns))
        origin[columns] = values.mean(axis=0)
        scaled = (values - origin[columns]) / units
        main = _main_axes(scaled, most)
        axes = np.zeros((len(columns), main.shape[1]))
        axes[columns] = main / units[:, None]
        return Subspace(scaled @ main, origin, axes, columns)


def _check_flags(categorical: ArrayLike, n_columns: int) -> Flags:
    flags = np.asarray(categorical)
    if flags.shape != (n_columns,) or flags.dtype != bool:
        raise InputError(f"categorical must be {n_columns} true or false values, one for each column")
    return flags


def _are_firsts(values: Floats, rng: np.random.Generator) -> Flags:
    """False for a column that repeats another in any unit. Jittered apart, two ratings form lumps."""
    centred = values - values.mean(axis=0)
    marks = np.abs(rng.standard_normal((2, len(values))) @ centred) / (centred.std(axis=0) + 1e-300)
    return np.isin(np.arange(values.shape[1]), np.unique(marks.round(5), axis=1, return_index=True)[1])


def _jittered(values: Floats, rng: np.random.Generator) -> Floats:
    """Each value moved by up to half its column's usual step, which smooths ratings and counts.

    A pile of rows on one value, such as imputed values, is spread the wider the more rows it has.
    """
    jittered = rng.random(values.shape[::-1]) - 0.5
    for column, moves in zip(np.ascontiguousarray(values.T), jittered, strict=True):
        levels, counts = np.unique(column, return_counts=True)
        steps = np.sort(np.diff(levels))
        widths = np.full(len(levels), steps[(len(steps) - 1) // 2] if len(steps) else 0.0)
        if len(levels) < len(column):
            piles = counts - np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
            widths = np.maximum(widths, 3 * column.std() * piles / len(column))
            widths = np.where(counts >= LEAST_TIES, np.maximum(widths, _own_steps(levels)), widths)
        moves *= widths[np.searchsorted(levels, column)] if np.ptp(widths) else widths[0]
        moves += column
    return jittered.T


def _own_steps(levels: Floats) -> Floats:
    """The step around each value, as a log makes those of counts uneven. A sudden wide one is real."""
    steps = np.diff(levels)
    if len(steps) < MOST_CODES:
        return np.zeros(len(levels))
    below, above = np.append(steps[1], steps), np.append(steps, steps[-2])
    widths: Floats = np.minimum(np.maximum(below, above), 2 * np.minimum(below, above))
    return widths


def _main_axes(centred: Floats, most: int) -> Floats:
    """The first principal axes. A wide table is first narrowed by a few rounds of subspace iteration."""
    if centred.shape[1] <= most:
        return np.eye(centred.shape[1])
    if centred.shape[1] <= 4 * most:
        return pca(centred, most).axes
    basis = centred[: 2 * most].T
    for _ in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    return basis @ pca(centred @ basis, most).axes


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
