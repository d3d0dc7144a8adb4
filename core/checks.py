"""Input is checked once, at the door of each public function."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats, Ints


class InputError(ValueError):
    """The data or an option is one that the function cannot work with."""


class TooFewRowsError(InputError):
    """More clusters were asked for than there are distinct rows."""

    def __init__(self, n_clusters: int, n_distinct: int) -> None:
        super().__init__(f"n_clusters is {n_clusters}, but X has only {n_distinct} distinct rows")
        self.n_clusters = n_clusters
        self.n_distinct = n_distinct


def check_matrix(X: ArrayLike, *, n_columns: int | None = None) -> Floats:
    """X as a finite float64 array of rows by columns. It is not copied if it is one already."""
    try:
        matrix = np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers only: {error}") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"X must have rows and columns, but its shape is {matrix.shape}")
    if n_columns is not None and matrix.shape[1] != n_columns:
        raise InputError(f"X has {matrix.shape[1]} columns, but the fit had {n_columns}")
    # One product finds missing values, infinities and values whose squares overflow.
    flat = matrix.ravel(order="K")
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(flat @ flat):
            raise InputError("X holds a missing value, an infinity or a value too large to square")
    return matrix


def check_n_clusters(X: Floats, n_clusters: int) -> None:
    """Refuse a count that is not a whole number from 1 to the number of distinct rows."""
    check_count("n_clusters", n_clusters)
    if np.abs(X[0]).max() < 1e-140 and 0 < np.abs(X).max() < 1e-140:
        raise InputError("the values of X are too small to square")
    n_distinct = count_distinct_rows(X, enough=n_clusters)
    if n_distinct < n_clusters:
        raise TooFewRowsError(n_clusters, n_distinct)


def check_labels(labels: ArrayLike, n_rows: int) -> Ints:
    numbers = np.asarray(labels)
    if numbers.shape != (n_rows,) or numbers.dtype.kind not in "iu" or numbers.min() < -1:
        raise InputError(f"labels must be {n_rows} whole numbers from -1 up, one for each row")
    return numbers.astype(np.intp, copy=False)


def check_count(name: str, value: int, least: int = 1) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_share(name: str, value: float) -> None:
    if not 0 < value <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {value!r}")


def check_stopping(max_iter: int, tol: float) -> None:
    check_count("max_iter", max_iter)
    if not isinstance(tol, Real) or not 0 <= tol < np.inf:
        raise InputError(f"tol must be a number of at least 0, not {tol!r}")


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def count_distinct_rows(X: Floats, *, enough: int) -> int:
    """How many distinct rows X has, counting no further than `enough`."""
    seen: set[bytes] = set()
    start, step = 0, 2 * enough
    while start < len(X) and len(seen) < enough:
        block = np.ascontiguousarray(X[start : start + step]) + 0.0  # adding zero makes -0.0 equal 0.0
        seen.update(block.view(f"V{block.itemsize * block.shape[1]}").ravel().tolist())
        start, step = start + step, min(4 * step, 65_536)
    return min(len(seen), enough)


def check_flags(categorical: ArrayLike | None, n_columns: int) -> Flags:
    flags = np.zeros(n_columns, bool) if categorical is None else np.asarray(categorical)
    if flags.shape != (n_columns,) or flags.dtype != bool:
        raise InputError(f"categorical must be {n_columns} true or false values, one for each column")
    return flags
