"""A small summary of each column, from one sort, on which every later decision is made."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats
from clusterlab.dashboard.tables.preparing.encoders import MILLISECONDS_PER_DAY
from clusterlab.dashboard.tables.preparing.missing_codes import find_missing_codes, without_codes
from clusterlab.dashboard.tables.preparing.spellings import with_one_spelling
from clusterlab.dashboard.tables.table import Column

# The share of a column, at each end, that may be stray values. More than this is a group.
STRAY_SHARE = 0.02
SKETCH_SIZE = 401


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Profile:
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


def as_numbers(values: pl.Series) -> Floats:
    """Numbers as they are and dates as days since 1970, with NaN for gaps. Do not write to the result."""
    if values.dtype.is_temporal():
        values = values.dt.epoch("ms") / MILLISECONDS_PER_DAY
    return values.cast(pl.Float64).to_numpy()


def profile_column(column: Column, *, missing_codes: bool) -> Profile:
    values = with_one_spelling(column.values) if column.kind == "category" else column.values
    n_present = len(values) - values.null_count()
    if column.kind not in ("number", "date") or not n_present:
        return Profile(column, values, n_present, values.n_unique() - values.has_nulls())
    ordered = np.sort(as_numbers(values))[:n_present]
    codes = find_missing_codes(ordered) if missing_codes and column.kind == "number" else ()
    if codes:
        ordered = ordered[~np.isin(ordered, codes)]
    n = len(ordered)
    n_stray = max(int(STRAY_SHARE * n), min(3, n // 10))
    bulk = ordered[
        np.linspace(n_stray, n - 1 - n_stray, min(n - 2 * n_stray, SKETCH_SIZE)).round().astype(int)
    ]
    return Profile(
        column,
        without_codes(values, codes),
        n_present=n,
        n_distinct=1 + int(np.count_nonzero(ordered[1:] != ordered[:-1])),
        codes=codes,
        whole=_is_whole(bulk) and _is_whole(ordered),
        median=float(ordered[(n - 1) // 2] / 2 + ordered[n // 2] / 2),
        bulk=bulk,
        low_tail=ordered[n_stray::-1].copy(),
        high_tail=ordered[n - 1 - n_stray :].copy(),
    )


def _is_whole(ordered: Floats) -> bool:
    # Past 2**53 every float is whole.
    return bool(max(-ordered[0], ordered[-1]) < 2**53 and (ordered == np.rint(ordered)).all())
