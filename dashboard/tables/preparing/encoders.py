"""How one column of the table becomes columns of the matrix, and back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.core.scaling import soft_exp, soft_log, soft_log_slope

MILLISECONDS_PER_DAY = 86_400_000


@dataclass(frozen=True)
class Fences:
    """Values beyond a fence are pulled in to the edge on that side. All are in the column's units."""

    low_fence: float
    low_edge: float
    high_edge: float
    high_fence: float


@dataclass(frozen=True)
class ErrorSource:
    """Where a feature's errors are, and what to assume where there is none."""

    columns: tuple[str, ...]  # none if they are in the cells themselves, as in 1.2 ± 0.1
    are_bounds: bool = False  # the two columns are the ends of an interval
    in_percent: bool = False  # of the value
    divisor: float = 1.0  # turns them into standard errors
    typical: float = 0.0  # the median standard error, in the matrix's units


@dataclass(frozen=True)
class NumberEncoder:
    column: str
    name: str  # the column's, unless the value is a midpoint
    fill: float
    is_date: bool = False
    two_valued: bool = False
    upper_column: str | None = None  # if set, the value lies midway between the two columns
    fences: Fences | None = None
    log_knee: float | None = None
    center: float = 0.0
    spread: float = 1.0
    weight: float = 1.0
    errors: ErrorSource | None = None
    kind: Literal["number"] = "number"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,) if self.upper_column is None else (self.column, self.upper_column)

    def reshape(self, values: Floats) -> tuple[Floats, Flags]:
        """Values filled, pulled in and logged, but not yet scaled; and which were pulled in."""
        shaped = np.where(np.isnan(values), self.fill, values)
        pulled = np.zeros(len(values), dtype=bool)
        if self.fences:
            pulled = (shaped < self.fences.low_fence) | (shaped > self.fences.high_fence)
            shaped[pulled] = shaped[pulled].clip(self.fences.low_edge, self.fences.high_edge)
        return (soft_log(shaped, self.log_knee) if self.log_knee else shaped), pulled

    def encode(self, values: Floats) -> tuple[Floats, Flags]:
        shaped, pulled = self.reshape(values)
        shaped -= self.center
        shaped /= self.spread / self.weight
        return shaped, pulled

    def encode_errors(self, values: Floats, errors: Floats | float) -> Floats:
        """Errors, stretched as much as their values are. That of a gap is infinite."""
        slopes = soft_log_slope(values, self.log_knee) if self.log_knee else 1.0
        return np.where(np.isnan(values), np.inf, errors * slopes * (self.weight / self.spread))

    def decode(self, block: Floats) -> pl.Series:
        values = block[:, 0] * (self.spread / self.weight) + self.center
        series = pl.Series(self.name, soft_exp(values, self.log_knee) if self.log_knee else values)
        if self.is_date:
            return (series * MILLISECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return series


@dataclass(frozen=True)
class CategoryEncoder:
    column: str
    levels: tuple[str, ...]  # each has a matrix column; rarer ones share one more
    shares: tuple[float, ...]  # of the rows, per matrix column
    rare_levels: tuple[str, ...] | None  # None if there are too many to remember
    height: float  # what stands in the matrix for "yes"
    kind: Literal["category"] = "category"

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.levels, "(any other)")[: len(self.shares)]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.column} = {label}" for label in self.labels)

    def encode(self, positions: Ints) -> Floats:
        """One row per position among the labels. Position -1, for unknown, gives the average row."""
        rows: Floats = self.height * np.vstack([np.eye(len(self.shares)), self.shares])
        return rows[positions]

    def decode(self, block: Floats) -> pl.Series:
        return pl.Series(self.column, self.labels).gather(block.argmax(axis=1))


Encoder = NumberEncoder | CategoryEncoder
