"""What the search does to the columns first: find the codes, straighten skew, and shortlist a wide table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...arrays import Flags, Floats, Ints, Progress
from ...distances import BLOCK_CELLS, runs
from ...rules import Rule
from ...scaling import scale_columns

MOST_CODE_LEVELS = 10
# No group counts as tighter than this share of its column's variance.
VARIANCE_FLOOR = 0.001
N_BINS = 24


@dataclass(frozen=True, eq=False)
class Warped(Rule):
    """A rule that was fitted on some of the columns, each as `asinh((x - pivot) / width)`.

    That is a straight line within a width of the pivot, and a logarithm beyond.
    """

    kind = "warped"
    columns: Ints
    pivots: Floats
    widths: Floats
    inner: Rule

    def assign(self, X: Floats) -> Ints:
        blocks = (X[rows, self.columns] for rows in runs(len(X), BLOCK_CELLS))
        return np.concatenate([self.inner.assign(warp(block, self.pivots, self.widths)) for block in blocks])

    def reordered(self, order: Ints) -> Self:
        return replace(self, inner=self.inner.reordered(order))


def warp(X: Floats, pivots: Floats, widths: Floats) -> Floats:
    return np.arcsinh((X - pivots) / widths)


def is_code(X: Floats) -> Flags:
    """The columns that repeat a handful of values: flags, ratings and category numbers."""
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    coded: Flags = n_levels <= min(MOST_CODE_LEVELS, len(X) / 3)
    return coded


def has_spike(X: Floats) -> Flags:
    """The columns in which one value, often zero, fills over a quarter of the rows."""
    ordered, run = np.sort(X, axis=0), max(len(X) // 4, 3)
    spiked: Flags = (ordered[run:] == ordered[:-run]).any(axis=0)
    return spiked


def rounding_variance(X: Floats) -> Floats:
    """Per column, the variance that rounding to its usual step has hidden."""
    return np.array([np.median(np.diff(np.unique(column))) ** 2 / 12 for column in X.T])


def choose_warps(X: Floats, progress: Progress) -> tuple[Floats, Floats, Floats]:
    """Each column's pivot and width, and how strongly the column splits on its own once it is warped.

    A warp must make the column likelier both as one bell curve and as up to three equally wide ones. The
    first alone would mistake a small far group for a long tail; the second would crush wide groups into one.
    """
    candidates = np.array(list(_candidate_warps(X)))
    least_widths: Floats = 1e-100 * np.ptp(X, axis=0)  # or a ratio may overflow
    candidates[:, 1] = candidates[:, 1].clip(least_widths)
    as_one, gains = np.empty((2, len(candidates), X.shape[1]))
    for i, (pivots, widths) in enumerate(candidates):
        progress(i / len(candidates))
        warped = warp(X, pivots, widths)
        as_one[i] = -np.log(np.hypot(X - pivots, widths)).mean(axis=0) - np.log(warped.std(axis=0))
        gains[i] = _split_gains(warped)
    advantages = as_one - as_one[0] + np.minimum(gains - gains[0], 0)
    # The first candidate is the straight line, and any other must pay for its two parameters.
    advantages[0] = np.where(is_code(X), np.inf, np.log(len(X)) / len(X))
    best, columns = advantages.argmax(axis=0), np.arange(X.shape[1])
    return candidates[best, 0, columns], candidates[best, 1, columns], gains[best, columns]


def shortlist(X: Floats, split_gains: Floats, count: int, progress: Progress) -> Ints:
    """The `count` most promising columns.

    Groups either split a column on its own or tie it to another column, so the best of both kinds are taken.
    """
    n_columns = X.shape[1]
    if n_columns <= count:
        return np.arange(n_columns)
    Z, ties = scale_columns(X).astype(np.float32), np.empty(n_columns)
    for columns in runs(n_columns, 256):
        progress(columns.start / n_columns)
        products = np.abs(Z[:, columns].T @ Z)
        np.fill_diagonal(products[:, columns], 0)
        ties[columns] = products.max(axis=1)
    places = np.argsort(np.argsort([-ties, -split_gains], kind="stable")).min(axis=0)
    return np.sort(np.argsort(places, kind="stable")[:count])


def _candidate_warps(X: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Pivots and widths for: no change, logarithms from below and from above, and both tails compressed."""
    low, early, median, late, high = np.quantile(X, [0, 0.1, 0.5, 0.9, 1], axis=0)
    yield median, 1e6 * (high - low)
    for end, outward in ((low, -1), (high, 1)):
        reach = np.where(median != end, np.abs(median - end), np.abs(X - end).mean(axis=0))
        for margin in (1 / 16, 1 / 4, 1, 4):
            yield end + outward * margin * reach, reach / 64
    body = np.where(late > early, late - early, high - low)
    for width in (1 / 2, 2):
        yield median, width * body


def _split_gains(X: Floats) -> Floats:
    """Per column, the most log-likelihood per row that cutting it into up to three groups gains."""
    n_rows, n_columns = X.shape
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    bins = np.minimum((Z - Z.min(axis=0)) / np.ptp(Z, axis=0) * N_BINS, N_BINS - 1).astype(np.intp)
    cells = ((bins + 1) * n_columns + np.arange(n_columns)).ravel()
    shares_below = np.bincount(cells, minlength=(N_BINS + 1) * n_columns).reshape(-1, n_columns).cumsum(0)
    sums_below = np.bincount(cells, Z.ravel(), (N_BINS + 1) * n_columns).reshape(-1, n_columns).cumsum(0)
    first, second = np.triu_indices(N_BINS)
    edges = np.stack([np.zeros_like(first), first, second, np.full_like(first, N_BINS)])
    shares = np.maximum(np.diff(shares_below[edges], axis=0) / n_rows, 1e-12)
    between = ((np.diff(sums_below[edges], axis=0) / n_rows) ** 2 / shares).sum(axis=0)
    gains = -np.log1p(VARIANCE_FLOOR - between) / 2 + (shares * np.log(shares)).sum(axis=0)
    best: Floats = gains.max(axis=0)
    return best
