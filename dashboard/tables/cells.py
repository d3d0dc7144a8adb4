"""The values that an encoder needs, taken from the columns of any table."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.tables.encoders import CategoryEncoder, ErrorSource, NumberEncoder
from clusterlab.dashboard.tables.profiles import as_numbers

Values = Mapping[str, pl.Series]


def numbers_for(encoder: NumberEncoder, values: Values) -> Floats:
    numbers = as_numbers(values[encoder.column])
    if encoder.upper_column is None:
        return numbers
    return (numbers + as_numbers(values[encoder.upper_column])) / 2


def reported_errors(name: str, source: ErrorSource, values: Values, in_cells: Values) -> Floats | None:
    """A column's standard errors, NaN where blank or negative. None if the table has none for it."""
    if source.columns and all(column in values for column in source.columns):
        sides = [as_numbers(values[column]) for column in source.columns]
    elif name in in_cells:
        return _without_negatives(as_numbers(in_cells[name])) / source.divisor
    else:
        return None
    if source.are_bounds:
        return np.abs(sides[-1] - sides[0]) / (2 * source.divisor)
    if len(sides) == 2:  # the downward error is often written with a minus sign
        return (np.abs(sides[0]) + np.abs(sides[1])) / (2 * source.divisor)
    return _without_negatives(sides[0]) / source.divisor


def _without_negatives(errors: Floats) -> Floats:
    return np.where(errors >= 0, errors, np.nan)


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
