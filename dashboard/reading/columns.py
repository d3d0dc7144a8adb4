"""From blocks of cells to columns of values: a census of all the cells decides how each column is read."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import call
from typing import NamedTuple

import polars as pl

from clusterlab.core.parallel import in_parallel
from clusterlab.dashboard.reading.blocks import Block, is_ascii, stacked
from clusterlab.dashboard.reading.kinds import (
    MOST_CATEGORIES,
    ColumnPlan,
    Shape,
    Tally,
    count_shapes,
    plan_column,
    remarks_on,
    shape_of_numbers,
)
from clusterlab.dashboard.reading.table import Column, NeedsChoice, ReadOptions
from clusterlab.dashboard.reading.values import (
    MARKS,
    MISSING,
    MISSING_AMONG_WORDS,
    Mark,
    parse_dates,
    take_apart,
    value_of,
)

CELLS_LISTED = 20
WORD = Shape()


@dataclass(frozen=True)
class Plan:
    columns: tuple[ColumnPlan, ...]
    decimal: Mark
    day_first: bool | None
    notes: tuple[str, ...]


class Census:
    """Counts that add up over blocks, so that a file is judged alike whether held whole or streamed."""

    def __init__(self, width: int) -> None:
        self.tallies = [Tally() for _ in range(width)]
        self.distinct: list[set[str]] = [set() for _ in range(width)]  # until there are too many

    def add(self, block: Block) -> None:
        for index, numbers in block.numbers.items():
            self.tallies[index][shape_of_numbers(numbers, block.decimal)] += (
                block.height - numbers.null_count()
            )
        text = {index: cells for index, cells in block.text.items() if cells.null_count() < block.height}
        for index, cells in text.items():
            self.tallies[index][WORD] += block.height - cells.null_count()
            if index in block.numbers:  # a sheet's column of both numbers and words
                cells = cells.fill_null(block.numbers[index].cast(pl.String))
            if len(self.distinct[index]) <= 2 * MOST_CATEGORIES:
                some = (
                    cells if block.height <= MOST_CATEGORIES else cells.unique().head(2 * MOST_CATEGORIES + 2)
                )
                self.distinct[index].update(cell for cell in some.to_list() if cell is not None)
        varied = {
            index: text.pop(index)
            for index in list(text)
            if len(self.distinct[index]) > 2 * MOST_CATEGORIES and text[index].head(1000).n_unique() > 900
        }
        for shapes in in_parallel(
            lambda own: count_shapes(own, repeat=own is text), filter(None, (text, varied))
        ):
            for index, *shape, n in shapes.iter_rows():
                self.tallies[index][Shape(*shape)] += n
                self.tallies[index][WORD] -= n

    def is_blank(self, index: int) -> bool:
        """Whether the column has nothing in it, not even a word for a missing value."""
        return not self.tallies[index].count(lambda shape: not shape.missing) and not any(
            map(str.strip, self.distinct[index])
        )

    def decide(self, names: Sequence[str], options: ReadOptions) -> Plan:
        tallies = [Tally(+tally) for tally in self.tallies]
        decimal, marks, notes = decide_marks(tallies, self.distinct, names, options)
        days = sum(tally.count(lambda shape: shape.day_first) for tally in tallies)
        months = sum(tally.count(lambda shape: shape.month_first) for tally in tallies)
        by_custom = decimal == "," or options.separator == ";"
        day_first = by_custom if days == months else days > months
        day_first = day_first if options.day_first is None else options.day_first
        columns, ordered, planned = [], [], dict[object, ColumnPlan]()
        for name, tally, distinct, mark in zip(names, tallies, self.distinct, marks, strict=True):
            # The columns of a wide table are alike, and numbers are planned from their tally alone.
            key = (mark, frozenset(tally.items()))
            columns.append(planned.get(key) or plan_column(tally, distinct, mark, day_first))
            if columns[-1].kind == "number":
                planned[key] = columns[-1]
            notes += remarks_on(name, columns[-1], tally)
            if columns[-1].kind == "date" and tally.count(lambda shape: shape.order_matters):
                ordered.append(name)
        if ordered and options.day_first is None and days == months:
            notes.append(
                f"Nothing shows whether the dates in {ordered[0]} have the day or the month first. 01/02 was "
                f"read as {'1 February' if day_first else '2 January'}; "
                "choose the other order if that is wrong."
            )
        return Plan(tuple(columns), decimal, day_first if ordered else None, tuple(notes))


def decide_marks(
    tallies: list[Tally], samples: list[set[str]], names: Sequence[str], options: ReadOptions
) -> tuple[Mark, list[Mark], list[str]]:
    """The file's decimal mark, each column's, and what the user should know about them."""
    tallies = [
        t if t.is_mostly(t.count(lambda shape: shape.point or shape.comma)) else Tally() for t in tallies
    ]
    shown = list(map(_mark_shown, tallies))
    styles = Counter(filter(None, shown))
    doubtful = [
        i for i, tally in enumerate(tallies) if not shown[i] and any(shape.is_doubtful for shape in tally)
    ]
    notes = []
    if options.decimal:
        decimal = options.decimal
    elif styles and (len(styles) == 1 or not doubtful):
        decimal = styles.most_common(1)[0][0]
    else:
        written = {shape.mark for i in doubtful for shape in tallies[i] if shape.is_doubtful}
        custom = _mark_by_custom(written, options.separator)
        if not custom or (styles and options.separator != ","):
            raise _question(names[doubtful[0]], samples[doubtful[0]], min(written))
        decimal = custom
        if "," in written:
            notes.append(
                f"Numbers like 1,234 were read as {'1.234' if decimal == ',' else '1234'}, as is usual "
                "with this separator. Choose the other decimal mark if that is wrong."
            )
    if len(styles) < 2:
        return decimal, [decimal] * len(tallies), notes
    others = ", ".join(name for name, mark in zip(names, shown, strict=True) if mark not in (None, decimal))
    notes.append(f"The file mixes decimal marks. These columns were read with the other one: {others}.")
    return decimal, [mark or decimal for mark in shown], notes


def _mark_shown(tally: Tally) -> Mark | None:
    """The decimal mark that a column's cells show. One 1,5 among many like 1.234 is only a slip."""
    point, comma = tally.only("."), tally.only(",")
    if point == comma:
        return None
    decimal: Mark = "." if point > comma else ","
    grouped = [
        (shape, n) for shape, n in tally.items() if shape.fits(decimal) and shape.mark not in ("", decimal)
    ]
    is_certain = any(not shape.is_doubtful for shape, _ in grouped)
    return decimal if is_certain or 3 * max(point, comma) >= sum(n for _, n in grouped) else None


def _mark_by_custom(written: set[str], separator: str | None) -> Mark | None:
    """The decimal mark that goes with the separator, given the marks in the doubtful cells."""
    if not written or separator == "," or (written == {"."} and separator in (None, " ", "|")):
        return "."
    return "," if separator == ";" and written == {","} else None


def _question(name: str, cells: set[str], mark: str) -> NeedsChoice:
    found = re.search(r"([1-9]\d*)([.,])(\d{3})", " ".join(sorted(cells)))
    whole, mark, rest = found.groups() if found else ("1", mark, "234")
    written, thousands, fraction = whole + mark + rest, whole + rest, f"between {whole} and {int(whole) + 1}"
    as_point, as_comma = (fraction, thousands) if mark == "." else (thousands, fraction)
    return NeedsChoice(
        f"In {name}, {written} could be {thousands} or a number {fraction}, and nothing in the file settles "
        "it. Choose the decimal mark: point or comma.",
        "decimal",
        {".": f"Decimal point: {written} is {as_point}", ",": f"Decimal comma: {written} is {as_comma}"},
    )


class Piece(NamedTuple):
    """One block's part of a column."""

    values: pl.Series
    errors: pl.Series | None = None
    bad: pl.Series | None = None  # the text of each cell that was not understood, and null elsewhere


def convert(block: Block, plans: Sequence[ColumnPlan]) -> list[Piece]:
    jobs = [
        partial(
            _numbers,
            block,
            {i: own for i, own in enumerate(plans) if own.kind == "number" and own.decimal == mark},
            mark,
        )
        for mark in MARKS
    ]
    parts = in_parallel(call, [*jobs, partial(_others, block, plans)])
    pieces = {index: piece for part in parts for index, piece in part.items()}
    return [pieces[index] for index in range(len(plans))]


def _others(block: Block, plans: Sequence[ColumnPlan]) -> dict[int, Piece]:
    others = [index for index, plan in enumerate(plans) if plan.kind != "number"]
    text = dict(enumerate(block.typed())) if any(index in block.numbers for index in others) else block.text
    pieces = {i: _dates(text[i].str.strip_chars(), plans[i]) for i in others if plans[i].kind == "date"}
    pieces |= {i: Piece(text[i].clear(block.height)) for i in others if plans[i].kind == "empty"}
    for plan in {plans[index] for index in others if index not in pieces}:
        pieces |= _words({index: text[index] for index in others if plans[index] == plan}, plan)
    return pieces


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
        pl.when(~failed.str.contains(MISSING)).then("text").alias("bad"),
    )
    all_values, errors, bad = cells.get_columns()
    for position, index in enumerate(text):
        part = position * block.height, block.height
        values = all_values.slice(*part)
        if index in pieces:
            values = values.zip_with(values.is_not_null(), pieces[index].values)
        has_bad = bad.null_count() < len(bad) and bad.slice(*part).null_count() < block.height
        pieces[index] = Piece(
            values,
            errors.slice(*part) if plans[index].has_errors else None,
            bad.slice(*part) if has_bad else None,
        )
    return pieces


def _finite(numbers: pl.Series) -> Piece:
    numbers = numbers if numbers.dtype == pl.Float64 else numbers.cast(pl.Float64)
    if math.isfinite(numbers.sum()):  # one pass finds both NaN and infinity
        return Piece(numbers)
    value = pl.first()
    values, bad = numbers.to_frame().select(
        value=pl.when(value.is_finite()).then(value),
        bad=pl.when(value.is_infinite()).then(value.cast(pl.String)),
    )
    return Piece(values, bad=bad)


def _dates(cells: pl.Series, plan: ColumnPlan) -> Piece:
    cells = cells.set(cells.str.contains(MISSING), None)
    values = parse_dates(cells, plan.day_first)
    return Piece(
        values, bad=cells.set(values.is_not_null(), None) if values.count() < cells.count() else None
    )


def _words(columns: dict[int, pl.Series], plan: ColumnPlan) -> dict[int, Piece]:
    def tidied(cells: pl.Series) -> pl.Series:
        cells = cells.str.strip_chars()
        if not is_ascii(cells):
            cells = cells.str.normalize("NFC")  # an accent may be typed as part of its letter or after it
        missing = cells.str.contains(MISSING_AMONG_WORDS + "|^(?-i:NA)$" * plan.na_is_missing)
        return cells.set(missing, None) if missing.any() else cells

    cells = pl.concat(columns.values())
    if plan.kind != "category" or not tidied(distinct := cells.unique()).equals(distinct):
        cells = tidied(cells)
    height = len(cells) // len(columns)
    return {index: Piece(cells.slice(place * height, height)) for place, index in enumerate(columns)}


def join_pieces(name: str, unit: str, plan: ColumnPlan, pieces: Sequence[Piece]) -> Column:
    # Polars takes a name like ^a$ for a pattern, even in the methods of a series.
    label = "values" if name.startswith("^") and name.endswith("$") else name
    values = pieces[0].values.alias(label)
    for piece in pieces[1:]:
        values.append(piece.values)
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
        tuple(islice(_bad_cells(pieces), CELLS_LISTED)),
    )


def _bad_cells(pieces: Sequence[Piece]) -> Iterable[tuple[int, str]]:
    start = 0
    for piece in pieces:
        if piece.bad is not None:
            yield from ((start + row, piece.bad[row]) for row in piece.bad.is_not_null().arg_true())
        start += len(piece.values)
