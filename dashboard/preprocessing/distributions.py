"""The distribution of each column, from one sort, on which every later decision is made."""

import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.columns.types import type_of
from clusterlab.dashboard.preprocessing.encoders import as_numbers, tally_of
from clusterlab.dashboard.reading.table import Column

# The share of a column, at each end, that may be outliers. More than this is a group.
OUTLIER_SHARE = 0.02
SKETCH_SIZE = 401

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_NEGATIVE = [-1, -9, -200, -777, -888, -8888, -32768, -99.9, -99.99, -999.9, -999.25, -999.99, -9999.9]
# Surveys tell "don't know" from "refused". These count only far from whole numbers.
SURVEY_CODES = {
    66,
    77,
    88,
    96,
    97,
    98,
    777,
    888,
    996,
    997,
    998,
    9997,
    9998,
    -7,
    -8,
    -55,
    -66,
    -77,
    -88,
    -97,
    -98,
}
CANDIDATES = np.sort([*_NINES, *np.negative(_NINES), *_NEGATIVE, *SURVEY_CODES, 999.9, 9999.9, 65535])
# With fewer distinct values than this, a column's range says little about what else could occur.
MANY_VALUES = 10

# In shorter codes, and in mixed ones such as AaBb, the case may be the meaning.
LEAST_LETTERS = 3


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Distribution:
    column: Column
    values: pl.Series  # with missing codes made null
    n_present: int
    n_distinct: int
    codes: tuple[float, ...] = ()
    whole: bool = False  # whole numbers only
    median: float = 0.0
    bulk: Floats = field(default_factory=_nothing)  # evenly spaced sorted values, without the two tails
    low_tail: Floats = field(default_factory=_nothing)  # from the bulk's lowest value down to the minimum
    high_tail: Floats = field(default_factory=_nothing)  # from the bulk's highest value up to the maximum

    @property
    def low(self) -> float:
        return float(self.low_tail[-1])

    @property
    def high(self) -> float:
        return float(self.high_tail[-1])

    @property
    def is_number(self) -> bool:
        return self.column.kind == "number" and self.n_present > 0

    @property
    def mostly_distinct(self) -> bool:
        return self.n_distinct > 0.9 * self.n_present


def distribution_of(column: Column, *, missing_codes: bool) -> Distribution:
    is_category = column.kind == "category" and not column.form.separator
    values = with_one_spelling(column.values) if is_category else column.values
    n_present = len(values) - values.null_count()
    if column.kind not in ("number", "date") or not n_present:
        counted = column if values is column.values else replace(column, values=values)
        return Distribution(column, values, n_present, counted.n_distinct)
    ordered = np.sort(as_numbers(values))[:n_present]
    may_have_codes = missing_codes and column.kind == "number" and type_of(column).encoder == "number"
    codes = find_missing_codes(ordered) if may_have_codes else ()
    if codes:
        ordered = ordered[~np.isin(ordered, codes)]
    n = len(ordered)
    n_tail, places = _bulk_places(n)
    bulk = ordered[places]
    return Distribution(
        column,
        without_codes(values, codes),
        n_present=n,
        n_distinct=1 + int(np.count_nonzero(ordered[1:] != ordered[:-1])),
        codes=codes,
        whole=_is_whole(bulk) and _is_whole(ordered),
        median=float(ordered[(n - 1) // 2] / 2 + ordered[n // 2] / 2),
        bulk=bulk,
        low_tail=ordered[n_tail::-1].copy(),
        high_tail=ordered[n - 1 - n_tail :].copy(),
    )


@lru_cache(maxsize=100)  # most columns are equally long
def _bulk_places(n: int) -> tuple[int, Ints]:
    """The length of each tail, and evenly spaced places between them."""
    n_tail = max(int(OUTLIER_SHARE * n), min(3, n // 10))
    return n_tail, np.linspace(n_tail, n - 1 - n_tail, min(n - 2 * n_tail, SKETCH_SIZE)).round().astype(int)


def _is_whole(ordered: Floats) -> bool:
    # Past 2**53 every float is whole.
    return bool(max(-ordered[0], ordered[-1]) < 2**53 and (ordered == np.rint(ordered)).all())


def find_missing_codes(ordered: Floats) -> tuple[float, ...]:
    """The usual codes that occur in a sorted column and stand apart from its other values."""
    starts, ends = ordered.searchsorted(CANDIDATES), ordered.searchsorted(CANDIDATES, side="right")
    (found,) = (ends > starts).nonzero()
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
    n_tail = len(others) // 200  # a few typos must not hide a code
    low, high = others[n_tail], others[-1 - n_tail]
    if low <= code <= high:
        return False
    place = int(np.searchsorted(others, code))
    distance = np.abs(others[max(place - 1, 0) : place + 1] - code).min()
    levels = np.unique(others[:: max(1, len(others) // 1000)])
    if code > 0 and (np.mean(levels % 10 == 9) > 0.5 or (code == 99 and count == 1)):
        return False  # one price among others that end in 9, or one high value
    are_whole = _is_whole(levels)
    if code in SURVEY_CODES:
        return bool(
            are_whole
            and distance > max(1.5 * (high - low), 4 * high * (code > 0))
            and (count > 1 or high <= 10)
        )
    if 0 < code < 5 * high and (count > len(others) / 9 or not are_whole):
        return False  # a common price, of the same order as the others
    if distance > 1.5 * (high - low) and len(levels) > 1:
        return True
    if len(levels) < MANY_VALUES:
        return False
    if code < 0 <= low:
        return bool(distance > 5 * np.median(np.diff(levels[:MANY_VALUES])) and (code < -1 or count > 2))
    return bool(count > 2 and distance > 0.5 * (high - low))


def without_codes(values: pl.Series, codes: tuple[float, ...]) -> pl.Series:
    return values.set(values.is_in(codes).fill_null(False), None) if codes else values


def with_one_spelling(values: pl.Series) -> pl.Series:
    """Each category under its commonest spelling. It is the same series if none has two."""
    commonest: dict[str, str] = {}
    spelling = {text: commonest.setdefault(_key(text), text) for text in tally_of(values)}
    return values.replace(spelling) if len(commonest) < len(spelling) else values


@lru_cache(maxsize=1000)  # the columns of a survey share their answers
def _key(text: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", text).split())
    bare = words.removesuffix(".")
    is_plain = bare in (bare.lower(), bare.upper(), bare.title(), bare.capitalize())
    is_word = sum(map(str.isalpha, bare)) >= LEAST_LETTERS or bare.lower() == "no"
    return bare.casefold() if is_plain and is_word else words
