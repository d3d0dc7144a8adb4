"""The values that an encoder needs, taken from the columns of any table."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.tables.preparing.encoders import CategoryEncoder, ErrorSource, NumberEncoder
from clusterlab.dashboard.tables.preparing.profiles import as_numbers

Values = Mapping[str, pl.Series]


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


def category_positions(encoder: CategoryEncoder, values: pl.Series) -> tuple[Ints, Flags]:
    """Each row's place among the encoder's labels (-1 for a gap or an unseen one), and which are unseen."""
    labels, other = as_labels(values), len(encoder.levels)
    known = pl.Series([*encoder.levels, *(encoder.rare_levels or ())], dtype=pl.String)
    places = pl.int_range(len(known), eager=True).clip(upper_bound=other)
    found = labels.replace_strict(known, places, default=None, return_dtype=pl.Int64)
    if found.null_count() > labels.null_count():
        loose = _loosely(known)
        first = loose.is_first_distinct()
        found = found.fill_null(
            _loosely(labels).replace_strict(
                loose.filter(first), places.filter(first), default=None, return_dtype=pl.Int64
            )
        )
    strange = (found.is_null() & labels.is_not_null()).to_numpy()
    positions = found.fill_null(-1).to_numpy()
    if encoder.rare_levels is None:
        return np.where(strange, other, positions), np.zeros_like(strange)
    return positions, strange


def _loosely(labels: pl.Series) -> pl.Series:
    """Labels in a form in which "North " equals "north", and "01" equals "1.0"."""
    text = labels.str.strip_chars().str.to_lowercase()
    return text.cast(pl.Float64, strict=False).cast(pl.String).fill_null(text)
