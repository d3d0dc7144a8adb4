"""Missing values predicted from the rest of their row, by probabilistic PCA (Tipping and Bishop, 1999).

A column's median lies between the groups, so it would pull every row that takes it towards the middle one.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats, Ints, sample_rows
from .distances import runs
from .projection import main_axes

FIT_ROWS = 2000
MOST_FACTORS = 10
LEAST_NOISE = 0.05  # of a column's variance
N_ROUNDS = 3  # of fitting the factors and predicting from them
CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Imputer:
    """In the `columns`, `(row - means) / units` is `loadings @ factors + noise`, both standard normal."""

    columns: Ints
    means: Floats
    units: Floats
    loadings: Floats

    def fill(self, X: Floats, missing: Flags) -> None:
        """Give each missing cell of the `columns` its expected value, in place. No row affects another."""
        missing, n_factors = missing[:, self.columns], self.loadings.shape[1]
        products = (self.loadings[:, :, None] * self.loadings[:, None]).reshape(-1, n_factors**2)
        incomplete, marks = (
            np.flatnonzero(missing.any(axis=1)),
            np.random.default_rng(0).random(len(products)),
        )
        for some in runs(len(incomplete), 1 + CELLS_AT_ONCE // max(products.shape)):
            is_known, cells = ~missing[incomplete[some]], np.ix_(incomplete[some], self.columns)
            # Rows that lack the same columns share the inverse, which is most of the work.
            _, firsts, pattern = np.unique(is_known @ marks, return_index=True, return_inverse=True)
            precisions = (is_known[firsts] @ products).reshape(-1, n_factors, n_factors) + np.eye(n_factors)
            values = X[cells]
            evidence = ((values - self.means) / self.units * is_known) @ self.loadings
            factors = np.matvec(np.linalg.inv(precisions)[pattern], evidence)
            X[cells] = np.where(is_known, values, factors @ self.loadings.T * self.units + self.means)


def fit_imputer(X: Floats, missing: Flags, columns: Ints) -> Imputer | None:
    """For these columns of X, whose missing cells hold any typical value. None if no cell can gain."""
    if not missing[:, columns].any():
        return None
    rows = sample_rows(len(X), FIT_ROWS, np.random.default_rng(0))
    values, missing = X[rows], missing[rows]
    columns = columns[np.ptp(values[:, columns], axis=0) > 0]
    if len(columns) < 2:
        return None
    for _ in range(N_ROUNDS - 1):
        _fitted(values[:, columns], columns).fill(values, missing)
    return _fitted(values[:, columns], columns)


def _fitted(values: Floats, columns: Ints) -> Imputer:
    means, spreads = values.mean(axis=0), values.std(axis=0)
    scaled = (values - means) / spreads
    # With few rows for each factor, a cell would mostly predict itself.
    axes = main_axes(scaled, min(MOST_FACTORS, len(columns) - 1, max(len(values) // 10, 1)))
    variances = (scaled @ axes).var(axis=0)
    noise = max((len(columns) - variances.sum()) / (len(columns) - len(variances)), LEAST_NOISE)
    return Imputer(columns, means, spreads * np.sqrt(noise), axes * np.sqrt((variances / noise - 1).clip(0)))
