"""Deciding what each column holds, and the file's number style, from counts over all of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from clusterlab.dashboard.tables.reading.blocks import Block
from clusterlab.dashboard.tables.reading.kinds import MOST_CATEGORIES, ColumnPlan, plan_column, remarks_on
from clusterlab.dashboard.tables.reading.numbers import Mark
from clusterlab.dashboard.tables.reading.shapes import Shape, Tally, count_shapes, shape_of_numbers
from clusterlab.dashboard.tables.reading.styles import decide_marks
from clusterlab.dashboard.tables.table import ReadOptions


@dataclass(frozen=True)
class Plan:
    columns: tuple[ColumnPlan, ...]
    decimal: Mark
    day_first: bool | None
    notes: tuple[str, ...]


class Survey:
    """Counts that add up over blocks, so that a file is judged alike whether held whole or streamed."""

    def __init__(self, width: int) -> None:
        self.tallies = [Tally() for _ in range(width)]
        self.distinct: list[set[str]] = [set() for _ in range(width)]  # until there are too many

    def add(self, block: Block) -> None:
        for index, numbers in block.numbers.items():
            self.tallies[index][shape_of_numbers(numbers, block.decimal)] += numbers.count()
        text = {index: cells for index, cells in block.text.items() if cells.count()}
        for index, cells in text.items():
            self.tallies[index][Shape()] += cells.count()
            if index in block.numbers:  # a sheet's column of both numbers and words
                cells = cells.fill_null(block.numbers[index].cast(pl.String))
            if len(self.distinct[index]) <= 2 * MOST_CATEGORIES:
                self.distinct[index].update(cells.unique().drop_nulls().head(2 * MOST_CATEGORIES + 1))
        for index, *shape, n in count_shapes(text).iter_rows() if text else ():
            self.tallies[index][Shape(*shape)] += n
            self.tallies[index][Shape()] -= n

    def is_blank(self, index: int) -> bool:
        """Whether the column has nothing in it, not even a word for a gap."""
        return not self.tallies[index].count(lambda shape: not shape.gap) and not any(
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
        columns, ordered = [], []
        for name, tally, distinct, mark in zip(names, tallies, self.distinct, marks, strict=True):
            columns.append(plan_column(tally, distinct, mark, day_first))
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
