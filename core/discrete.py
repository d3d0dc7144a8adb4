"""The discrete variables in a matrix (categories, flags and ratings), and which depend on one another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Ints
from .distances import runs

MOST_RATINGS = 11  # a column with more values than a scale from 0 to 10 is a measurement
MOST_VARIABLES = 300  # more are pixels or genotypes, which add up to measurements
LEVELS_AT_ONCE = 200  # so that a strip of the cross tables stays in the cache
EXPLAINED = 0.95  # of a variable's entropy: another one that tells this much makes it a repeat


@dataclass(frozen=True, eq=False)
class Variable:
    """A row is at level i if its value in `columns[i]` lies above `lows[i]` and not above `highs[i]`."""

    columns: Ints
    lows: Floats
    highs: Floats
    is_ordered: bool

    def codes(self, X: Floats) -> Ints:
        """Each row's level, or -1 if it has none."""
        inside = (X[:, self.columns] > self.lows) & (X[:, self.columns] <= self.highs)
        return np.where(inside.any(axis=1), inside.argmax(axis=1), -1)


def find_variables(X: Floats, categorical: Flags) -> list[Variable]:
    """Neighbouring flags, or `categorical` columns, of which each row has one are one category.

    A value between a categorical column's two ends, such as the average row's, is missing.
    """
    low, high = X.min(axis=0), X.max(axis=0)
    slack = 1e-6 * (high - low)
    categorical = categorical | ((low == X) | (high == X)).all(axis=0)
    has_few = np.count_nonzero(np.diff(np.sort(X[:100], axis=0), axis=0), axis=0) < MOST_RATINGS
    variables, column = [], 0
    while column < X.shape[1]:
        width = 1
        if categorical[column] and slack[column]:
            block = _one_hot_block(X, column, categorical, low + slack, high - slack)
            if (width := len(block)) > 1:
                variables.append(Variable(block, (high - slack)[block], np.full(width, np.inf), False))
            else:
                lows, highs = np.array([[-np.inf, (high - slack)[column]], [(low + slack)[column], np.inf]])
                variables.append(Variable(block.repeat(2), lows, highs, True))
        elif has_few[column]:
            levels = np.unique(X[:, column])
            if 1 < len(levels) <= min(MOST_RATINGS, max(2, len(X) // 3)):
                edges = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
                variables.append(Variable(np.full(len(levels), column), edges[:-1], edges[1:], True))
        column += width
    return variables


def _one_hot_block(X: Floats, first: int, categorical: Flags, lows: Floats, highs: Floats) -> Ints:
    """The columns from `first` on that make one category, or that one alone."""
    is_missing = (X[:, first] > lows[first]) & (X[:, first] <= highs[first])
    counts = is_missing.astype(int)
    for last in range(first, X.shape[1]):
        counts += X[:, last] > highs[last]
        if not categorical[last] or counts.max() > 1:
            break
        if counts.all():
            return np.arange(first, last + 1)
    return np.array([first])


class Dependence:
    """How the columns of `codes` go together. Levels count from 0, and -1 is missing."""

    def __init__(self, codes: Ints) -> None:
        sizes = np.maximum(codes.max(axis=0), 0) + 1
        starts = np.cumsum(sizes) - sizes
        owners = np.arange(len(sizes)).repeat(sizes)
        marks = np.zeros((sizes.sum() + 1, len(codes)), np.float32)
        np.put_along_axis(marks, np.where(codes < 0, -1, starts + codes).T, 1, axis=0)
        marks, is_known = marks[:-1], (codes >= 0).astype(np.float32)
        # Margins are those of the rows that have both variables.
        margins, self.n_rows = marks @ is_known, np.maximum(is_known.T @ is_known, 1)
        shares = margins / self.n_rows[owners]
        # All cross tables lie side by side in marks @ marks.T, which is summed a strip at a time.
        sums = np.zeros((2, len(sizes), len(sizes)))
        for some in runs(len(sizes), LEVELS_AT_ONCE // int(sizes.max())):
            first = starts[some.start]  # the pairs with earlier variables are done
            levels, later = slice(first, first + sizes[some].sum()), slice(some.start, None)
            together = marks[levels] @ marks[first:].T
            expected = shares[levels, later].repeat(sizes[later], axis=1)
            expected *= margins[first:, some].T.repeat(sizes[some], axis=0)
            terms = (
                together * np.log(np.maximum(together, 1) / np.maximum(expected, 1e-9)),
                # The floor keeps a chance meeting of two rare levels from counting.
                (together - expected) ** 2 / np.maximum(expected, 2),
            )
            for own, cells in zip(sums, terms, strict=True):
                by_row = (owners[levels] == np.arange(some.start, some.stop)[:, None]) @ cells
                own[some, later] = np.add.reduceat(by_row, starts[later] - first, axis=1, dtype=float)
                own[later, some] = own[some, later].T
        self.information, self.chi_squares = sums[0] / self.n_rows, sums[1]
        self.freedom = np.maximum(np.outer(sizes - 1, sizes - 1), 1)

    @cached_property
    def is_repeat(self) -> Flags:
        """Whether another variable all but fixes it, as a town does its country. Of twins, one stays."""
        entropies = self.information.diagonal()
        order = np.argsort(-entropies.round(5), kind="stable").argsort()
        explained = (self.information > EXPLAINED * entropies[:, None]) & (order < order[:, None])
        # In a short or cleanly grouped table, most variables may fix one another.
        is_repeat = np.asarray(explained.any(axis=1))
        return is_repeat if 2 * is_repeat.sum() <= len(order) else np.zeros(len(order), bool)

    @cached_property
    def is_related(self) -> Flags:
        """Whether it depends on one other variable, or slightly on many, without being a repeat."""
        is_tested = np.outer(~self.is_repeat, ~self.is_repeat) & ~np.eye(len(self.freedom), dtype=bool)
        chi_squares, freedom = self.chi_squares * is_tested, self.freedom * is_tested
        # Its sum over the others varies the more, the more those depend on one another (Satterthwaite).
        own_freedom, summed_freedom = np.sqrt(self.freedom.diagonal()), np.maximum(freedom.sum(axis=1), 1)
        inflation = 1 + (chi_squares / self.n_rows).sum() * own_freedom / summed_freedom
        pooled = _normal_scores(chi_squares.sum(axis=1) / inflation, summed_freedom / inflation)
        scores = np.maximum(_normal_scores(chi_squares, self.freedom).max(axis=1), pooled)
        related: Flags = scores > 2 * np.sqrt(np.log(len(freedom) + 1))
        return related

    @property
    def forms_a_battery(self) -> bool:
        """Whether three or more are related. Fewer say no more than their own cross table does."""
        return bool(self.is_related.sum() >= 3)


def _normal_scores(chi_squares: Floats, freedom: Floats | Ints) -> Floats:
    """Wilson and Hilferty's cube root makes a chi-squared number normal."""
    spread = np.sqrt(2 / (9 * freedom))
    scores: Floats = (np.cbrt(chi_squares / freedom) - 1 + spread**2) / spread
    return scores
