"""Numbers such as -999 that stand for "missing"."""

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_NEGATIVE = [-1, -9, -200, -777, -888, -8888, -32768, -99.9, -99.99, -999.9, -999.25, -999.99, -9999.9]
CANDIDATES = np.sort([*_NINES, *np.negative(_NINES), *_NEGATIVE, 999.9, 9999.9, 65535])
# With fewer distinct values than this, a column's range says little about what else could occur.
MANY_VALUES = 10


def find_missing_codes(ordered: Floats) -> tuple[float, ...]:
    """The usual codes that occur in a sorted column and stand apart from its other values."""
    starts, ends = np.searchsorted(ordered, CANDIDATES), np.searchsorted(ordered, CANDIDATES, side="right")
    found = np.flatnonzero(ends > starts)
    if not len(found):
        return ()
    between = zip([0, *ends[found]], [*starts[found], len(ordered)], strict=True)
    others = np.concatenate([ordered[start:end] for start, end in between])
    if len(others) < 3 or others[0] == others[-1]:
        return ()
    return tuple(
        float(CANDIDATES[i]) for i in found if _stands_apart(CANDIDATES[i], ends[i] - starts[i], others)
    )


def _stands_apart(code: float, count: int, others: Floats) -> bool:
    stray = len(others) // 200  # a few typos must not hide a code
    low, high = others[stray], others[-1 - stray]
    if low <= code <= high:
        return False
    place = int(np.searchsorted(others, code))
    gap = np.abs(others[max(place - 1, 0) : place + 1] - code).min()
    levels = np.unique(others[:: max(1, len(others) // 1000)])
    if code > 0 and (np.mean(levels % 10 == 9) > 0.5 or (code == 99 and count == 1)):
        return False  # one price among others that end in 9, or one high value
    if gap > 1.5 * (high - low) and len(levels) > 1:
        return True
    if len(levels) < MANY_VALUES:
        return False
    if code < 0 <= low:
        return bool(gap > 5 * np.median(np.diff(levels[:MANY_VALUES])) and (code < -1 or count > 2))
    return bool(count > 2 and gap > 0.5 * (high - low))


def without_codes(values: pl.Series, codes: tuple[float, ...]) -> pl.Series:
    return values.set(values.is_in(codes).fill_null(False), None) if codes else values
