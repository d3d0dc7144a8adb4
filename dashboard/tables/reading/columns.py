"""Turning blocks of cells into columns of values, as the survey decided."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import polars as pl

from clusterlab.dashboard.tables.reading.blocks import Block, is_ascii, stacked
from clusterlab.dashboard.tables.reading.dates import parse_dates
from clusterlab.dashboard.tables.reading.gaps import GAP, GAP_AMONG_WORDS
from clusterlab.dashboard.tables.reading.kinds import ColumnPlan
from clusterlab.dashboard.tables.reading.numbers import MARKS, Mark, take_apart, value_of
from clusterlab.dashboard.tables.table import Column

_CELLS_LISTED = 20


class Piece(NamedTuple):
    """One block's part of a column."""

    values: pl.Series
    errors: pl.Series | None = None
    bad: pl.Series | None = None  # the text of each cell that was not understood, and null elsewhere


def convert(block: Block, plans: Sequence[ColumnPlan]) -> list[Piece]:
    pieces: dict[int, Piece] = {}
    for decimal in MARKS:
        chosen = {
            i: plan for i, plan in enumerate(plans) if plan.kind == "number" and plan.decimal == decimal
        }
        pieces |= _numbers(block, chosen, decimal)
    others = [index for index in range(len(plans)) if index not in pieces]
    text = dict(enumerate(block.typed())) if any(index in block.numbers for index in others) else block.text
    for index in others:
        cells, plan = text[index].str.strip_chars(), plans[index]
        pieces[index] = _dates(cells, plan) if plan.kind == "date" else _words(cells, plan)
    return [pieces[index] for index in range(len(plans))]


def _numbers(block: Block, plans: dict[int, ColumnPlan], decimal: Mark) -> dict[int, Piece]:
    pieces = {index: _finite(block.numbers[index]) for index in plans if index in block.numbers}
    text = {index: block.text[index] for index in plans if index in block.text}
    if not text:
        return pieces
    value, error = pl.col("value"), value_of(pl.col("error"), decimal)
    cells = take_apart(stacked(text)).with_columns(value=value_of(pl.col("digits"), decimal))
    understood = value.is_finite()
    if (cells["unit"] != "").any():
        accepted = [f"{index} {unit}" for index in text for unit in plans[index].units]
        understood &= pl.concat_str("column", "unit", separator=" ").is_in(accepted)
    cells = cells.with_columns(value=pl.when(understood).then(value))
    failed = pl.when(value.is_null()).then("text")
    cells = cells.select(
        value,
        pl.when(value.is_not_null())
        .then(pl.when("relative").then(error * value.abs() / 100).otherwise(error))
        .alias("error"),
        pl.when(~failed.str.contains(GAP)).then("text").alias("bad"),
    )
    for position, index in enumerate(text):
        values, errors, bad = cells.slice(position * block.height, block.height)
        if index in pieces:
            values = values.zip_with(values.is_not_null(), pieces[index].values)
        pieces[index] = Piece(
            values, errors if plans[index].has_errors else None, bad if bad.count() else None
        )
    return pieces


def _finite(numbers: pl.Series) -> Piece:
    numbers = numbers.cast(pl.Float64)
    if math.isfinite(numbers.sum()):  # one pass finds both NaN and infinity
        return Piece(numbers)
    value = pl.first()
    values, bad = numbers.to_frame().select(
        value=pl.when(value.is_finite()).then(value),
        bad=pl.when(value.is_infinite()).then(value.cast(pl.String)),
    )
    return Piece(values, bad=bad)


def _dates(cells: pl.Series, plan: ColumnPlan) -> Piece:
    cells = cells.set(cells.str.contains(GAP), None)
    values = parse_dates(cells, plan.day_first)
    return Piece(
        values, bad=cells.set(values.is_not_null(), None) if values.count() < cells.count() else None
    )


def _words(cells: pl.Series, plan: ColumnPlan) -> Piece:
    if plan.kind == "empty":
        return Piece(cells.clear(len(cells)))
    if not is_ascii(cells):
        cells = cells.str.normalize("NFC")  # an accent may be typed as part of its letter or after it
    gaps = cells.str.contains(GAP_AMONG_WORDS + ("|^(?-i:NA)$" if plan.na_is_gap else ""))
    return Piece(cells.set(gaps, None) if gaps.any() else cells)


def join_pieces(name: str, unit: str, plan: ColumnPlan, pieces: Sequence[Piece]) -> Column:
    # Polars takes a name like ^a$ for a pattern, even in the methods of a series.
    label = "values" if name.startswith("^") and name.endswith("$") else name
    values = pl.concat([piece.values for piece in pieces]).alias(label)
    errors = None
    if plan.has_errors:
        errors = pl.concat(
            [p.values.clear(len(p.values)) if p.errors is None else p.errors for p in pieces]
        ).alias(label)
    return Column(
        name,
        plan.kind,
        values,
        plan.reading,
        plan.unit or unit or None,
        errors,
        plan.code_like,
        sum(piece.bad.count() for piece in pieces if piece.bad is not None),
        tuple(islice(_bad_cells(pieces), _CELLS_LISTED)),
    )


def _bad_cells(pieces: Sequence[Piece]) -> Iterable[tuple[int, str]]:
    start = 0
    for piece in pieces:
        if piece.bad is not None:
            yield from ((start + row, piece.bad[row]) for row in piece.bad.is_not_null().arg_true())
        start += len(piece.values)
