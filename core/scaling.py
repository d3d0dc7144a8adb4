"""Putting columns on one footing: centre and spread, and a log that takes zeros and negatives."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .checks import check_choice, check_matrix

Scale = Literal["zscore", "minmax", "robust", "none"]


def scale_columns(X: ArrayLike, *, method: Scale = "zscore") -> Floats:
    """A copy of `X` with each column scaled. A constant column becomes zeros, unless `method` is "none".

    Parameters
    ----------
    X : (rows, columns) of finite numbers.
    method : "zscore" (standardised), "minmax" (0 to 1), "robust" (median and interquartile range) or "none".
    """
    matrix = check_matrix(X)
    centers, spreads = np.array([center_and_spread(column, method) for column in matrix.T]).T
    scaled: Floats = (matrix - centers) / spreads
    return scaled


def standardised(X: Floats) -> Floats:
    """All columns at once, for a matrix that is checked and of an ordinary size."""
    centred: Floats = X - X.mean(axis=0)
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X)) + 1e-300
    return centred


def center_and_spread(values: Floats, method: Scale) -> tuple[float, float]:
    """What to take from a column and what to divide it by. A constant column scales to zeros."""
    check_choice("method", method, get_args(Scale))
    if method == "none":
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if low == high:
        return low, 1.0
    if method == "minmax":
        return low, high - low
    if method == "zscore":
        return _mean_and_deviation(values, high - low)
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    # The quartiles of a mostly constant column coincide.
    return median, upper - lower or _mean_and_deviation(values, high - low)[1]


def _mean_and_deviation(values: Floats, span: float) -> tuple[float, float]:
    mean = float(values.mean())
    offsets = values - mean
    offsets /= span  # so that squares neither overflow nor vanish, whatever the unit
    return mean, span * float(np.sqrt(offsets @ offsets / len(values)))


def soft_log(values: Floats, knee: float) -> Floats:
    """1 + ln(x / knee) above the knee, x / knee below it, and the mirror image for negative x."""
    sizes = np.abs(values)
    sizes /= knee
    logs: Floats = np.maximum(sizes, 1.0)
    np.log(logs, out=logs)
    logs += np.minimum(sizes, 1.0, out=sizes)
    return np.copysign(logs, values, out=logs)


def soft_exp(logs: Floats, knee: float) -> Floats:
    """The inverse of `soft_log`."""
    sizes = np.abs(logs)
    values: Floats = np.copysign(knee * np.where(sizes > 1, np.exp(sizes - 1), sizes), logs)
    return values


def soft_log_slope(values: Floats, knee: float) -> Floats:
    """The derivative of `soft_log`, by which it multiplies a small error."""
    slopes: Floats = 1 / np.maximum(np.abs(values), knee)
    return slopes
