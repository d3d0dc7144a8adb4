"""How a column of the table becomes columns of the matrix, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.core.scaling import soft_exp, soft_log, soft_log_slope
from clusterlab.dashboard.columns.types import options_in

MILLISECONDS_PER_DAY = 86_400_000

Values = Mapping[str, pl.Series]


@dataclass(frozen=True)
class Fences:
    """Values beyond a fence are clipped to the edge on that side. All are in the column's units."""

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

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.column,)

    def reshape(self, values: Floats) -> tuple[Floats, Flags]:
        """Values imputed, clipped and logged, but not yet scaled; and which were clipped."""
        shaped = np.where(np.isnan(values), self.fill, values)
        clipped = np.zeros(len(values), dtype=bool)
        if self.fences:
            clipped = (shaped < self.fences.low_fence) | (shaped > self.fences.high_fence)
            shaped[clipped] = shaped[clipped].clip(self.fences.low_edge, self.fences.high_edge)
        return (soft_log(shaped, self.log_knee) if self.log_knee else shaped), clipped

    def encode(self, values: Floats) -> tuple[Floats, Flags]:
        shaped, clipped = self.reshape(values)
        shaped -= self.center
        shaped /= self.spread / self.weight
        return shaped, clipped

    def encode_errors(self, values: Floats, errors: Floats | float) -> Floats:
        """Errors, stretched as much as their values are. That of a missing value is infinite."""
        slopes = soft_log_slope(values, self.log_knee) if self.log_knee else 1.0
        return np.where(np.isnan(values), np.inf, errors * slopes * (self.weight / self.spread))

    def decode(self, block: Floats) -> list[pl.Series]:
        values = block[:, 0] * (self.spread / self.weight) + self.center
        series = pl.Series(self.name, soft_exp(values, self.log_knee) if self.log_knee else values)
        if self.is_date:
            series = (series * MILLISECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return [series]


@dataclass(frozen=True)
class CategoryEncoder:
    column: str
    levels: tuple[str, ...]  # each has a matrix column; rarer ones share one more
    shares: tuple[float, ...]  # of the rows, per matrix column
    rare_levels: tuple[str, ...] | None  # None if there are too many to remember
    height: float  # what stands in the matrix for "yes"
    separator: str | None = None  # if a cell holds several of them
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

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.column,) * len(self.shares)

    def encode(self, positions: Ints) -> Floats:
        """One row per position among the labels. Position -1, for unknown, gives the average row."""
        rows: Floats = self.height * np.vstack([np.eye(len(self.shares)), self.shares])
        return rows.take(positions, axis=0)

    def decode(self, block: Floats) -> list[pl.Series]:
        if self.separator is None:
            return [pl.Series(self.column, self.labels).gather(block.argmax(axis=1))]
        labels = np.array(self.labels)
        return [pl.Series(self.column, [self.separator.join(labels[row > self.height / 2]) for row in block])]


@dataclass(frozen=True)
class AngleEncoder:
    """A value that wraps, as a point on a circle; with a latitude, as a point on a sphere."""

    column: str
    period: float
    lowest: float  # where the column's own cycle starts: 0 or -180
    latitude: str | None
    center: tuple[float, ...]  # the mean point, which a missing value takes
    spread: float  # one for all axes, so that distances keep their proportions
    kind: Literal["angle"] = "angle"

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,) if self.latitude is None else (self.column, self.latitude)

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.column, *self.needs)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{source} ({axis})" for source, axis in zip(self.sources, "xyz", strict=False))

    def points(self, values: Values) -> Floats:
        """Of length 1, or all NaN."""
        angles = as_numbers(values[self.column]) * (2 * np.pi / self.period)
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        if self.latitude is None:
            return points
        heights = np.where(np.isnan(angles), np.nan, np.radians(as_numbers(values[self.latitude])))
        return np.column_stack([points * np.cos(heights)[:, None], np.sin(heights)])

    def encode(self, values: Values) -> Floats:
        encoded: Floats = np.nan_to_num((self.points(values) - self.center) / self.spread)
        return encoded

    def decode(self, block: Floats) -> list[pl.Series]:
        x, y, *z = (block * self.spread + self.center).T
        turned = (np.arctan2(y, x) * (self.period / (2 * np.pi)) - self.lowest) % self.period + self.lowest
        heights = [pl.Series(self.latitude, np.degrees(np.arctan2(up, np.hypot(x, y)))) for up in z]
        return [pl.Series(self.column, turned), *heights]


Encoder = NumberEncoder | CategoryEncoder | AngleEncoder


def as_numbers(values: pl.Series) -> Floats:
    """Numbers as they are and dates as days since 1970, NaN where missing. Do not write to the result."""
    if values.dtype.is_temporal():
        values = values.dt.epoch("ms") / MILLISECONDS_PER_DAY
    return (values if values.dtype == pl.Float64 else values.cast(pl.Float64)).to_numpy()


def numbers_for(encoder: NumberEncoder, values: Values) -> Floats:
    numbers = as_numbers(values[encoder.column])
    if encoder.upper_column is None:
        return numbers
    return (numbers + as_numbers(values[encoder.upper_column])) / 2


def scaled_errors(
    encoder: NumberEncoder, source: ErrorSource, values: Values, in_cells: pl.Series | None
) -> Floats:
    """A feature's standard errors in the matrix's units; NaN where blank, negative or not in the table."""
    numbers = numbers_for(encoder, values)
    if source.columns and all(name in values for name in source.columns):
        errors = _half_widths([as_numbers(values[name]) for name in source.columns], source.are_bounds)
        if source.in_percent:
            errors = errors * np.abs(numbers) / 100
    else:
        errors = np.full(len(numbers), np.nan) if in_cells is None else as_numbers(in_cells)
    return encoder.encode_errors(numbers, np.where(errors >= 0, errors, np.nan) / source.divisor)


def _half_widths(sides: list[Floats], are_bounds: bool) -> Floats:
    if len(sides) == 1:
        return sides[0]
    # A downward error is often written with a minus sign.
    widths: Floats = np.abs(sides[1] - sides[0]) if are_bounds else np.abs(sides[0]) + np.abs(sides[1])
    return widths / 2


def as_labels(values: pl.Series) -> pl.Series:
    """Any column as text, with whole numbers written without a decimal point."""
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def tally_of(labels: pl.Series) -> dict[str, int]:
    """How often each label occurs, from the commonest."""
    counts = labels.alias("label").value_counts().rows()
    return dict(sorted((row for row in counts if row[0] is not None), key=lambda row: (-row[1], row[0])))


def places_among(labels: pl.Series, known: Sequence[str]) -> Ints:
    """Each label's place in `known`, or -1."""
    places = labels.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    return (places.fill_null(-1) if places.has_nulls() else places).to_numpy()


def category_positions(encoder: CategoryEncoder, values: pl.Series) -> tuple[Ints, Flags]:
    """Each row's place among the encoder's labels (-1 if missing or unseen), and which are unseen."""
    labels, other = as_labels(values), len(encoder.levels)
    known = [*encoder.levels, *(encoder.rare_levels or ())]
    places, strange = places_among(labels, known), np.zeros(len(labels), bool)
    if np.count_nonzero(places < 0) > labels.null_count():
        loose = _loosely(pl.Series(known, dtype=pl.String))
        firsts = loose.is_first_distinct().arg_true()
        alike = np.array([*firsts, -1])[places_among(_loosely(labels), loose[firsts].to_list())]
        places = np.where(places < 0, alike, places)
        strange = (places < 0) & labels.is_not_null().to_numpy()
    positions = np.minimum(places, other)
    if encoder.rare_levels is None:
        return np.where(strange, other, positions), np.zeros_like(strange)
    return positions, strange


def encode_categories(encoder: CategoryEncoder, values: pl.Series) -> tuple[Floats, Flags]:
    """A matrix row for each cell, and which cells hold a category that the fit never saw."""
    if encoder.separator is None:
        positions, unseen = category_positions(encoder, values)
        return encoder.encode(positions), unseen
    lists = options_in(as_labels(values), encoder.separator)
    rows = np.repeat(np.arange(len(values)), lists.list.len().fill_null(0).to_numpy())
    positions, strange = category_positions(encoder, lists.explode(empty_as_null=False, keep_nulls=False))
    ticks = np.zeros((len(values), len(encoder.shares) + 1))  # position -1 falls in the last column
    ticks[rows, positions] = 1
    ticks[values.is_null().to_numpy(), :-1] = encoder.shares
    return encoder.height * ticks[:, :-1], np.bincount(rows, strange, len(values)) > 0


def _loosely(labels: pl.Series) -> pl.Series:
    """Labels in a form in which "North " equals "north", and "01" equals "1.0"."""
    text = labels.str.strip_chars().str.to_lowercase()
    return text.cast(pl.Float64, strict=False).cast(pl.String).fill_null(text)
