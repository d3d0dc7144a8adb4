"""From the bytes of a file to a Table.

A file is opened as a Source of blocks of rows. Lines that are not rows are set aside, a survey of all
the cells decides what each column holds, and the blocks are converted and joined.
"""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.blocks import Block, Source
from clusterlab.dashboard.tables.reading.columns import convert, join_pieces
from clusterlab.dashboard.tables.reading.delimited import open_text
from clusterlab.dashboard.tables.reading.forms import START_BYTES, find_form
from clusterlab.dashboard.tables.reading.names import unique_names
from clusterlab.dashboard.tables.reading.parquet import check_parquet_size, open_parquet
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.sizes import check_bytes, check_shape
from clusterlab.dashboard.tables.reading.survey import Plan, Survey
from clusterlab.dashboard.tables.reading.tidy import tidy_blocks
from clusterlab.dashboard.tables.reading.workbook import open_workbook
from clusterlab.dashboard.tables.table import NeedsChoice, ReadOptions, Table

__all__ = ["NeedsChoice", "Reading", "read_table", "survey_source"]


def read_table(data: bytes, name: str, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    """Read delimited text, a workbook or Parquet. `name` is only a label."""
    check_bytes(len(data))
    receipt = Receipt()
    source = _open(data, options, receipt)
    blocks, n_rows = [], 0
    for block in tidy_blocks(source, receipt):
        n_rows += block.height
        check_shape(n_rows, source.layout.n_used)
        blocks.append(block)
    return survey_source(source, blocks, receipt).table(name, blocks)


def _open(data: bytes, options: ReadOptions, receipt: Receipt) -> Source:
    form = find_form(data[:START_BYTES])
    if form == "parquet":
        check_parquet_size(data)
        return open_parquet(partial(io.BytesIO, data), options)
    if form != "text":
        return open_workbook(data, options, receipt, zipped=form == "xlsx")
    return open_text(
        partial(io.BytesIO, data), options, receipt, lambda pieces: partial(io.BytesIO, b"".join(pieces))
    )


@dataclass(frozen=True)
class Reading:
    """All that was decided about a file. It makes a Table of all the blocks, or of some."""

    source: Source
    plan: Plan
    names: dict[int, str]  # of the columns that are kept, by position
    receipt: Receipt

    def table(self, name: str, blocks: Sequence[Block]) -> Table:
        plan, layout = self.plan, self.source.layout
        pieces = [convert(block, plan.columns) for block in blocks]
        columns = {
            column: join_pieces(
                column, layout.units[index], plan.columns[index], [row[index] for row in pieces]
            )
            for index, column in self.names.items()
        }
        return Table(
            name,
            sum(block.height for block in blocks),
            columns,
            partial(_cells, [_typed(block, plan) for block in blocks], self.names),
            replace(self.source.options, decimal=plan.decimal, day_first=plan.day_first),
            self.source.sheets,
            self.receipt.runs(),
            self.receipt.notes() + plan.notes,
        )


def survey_source(source: Source, blocks: Iterable[Block], receipt: Receipt) -> Reading:
    layout, n_rows = source.layout, 0
    survey = Survey(layout.width)
    for block in blocks:
        survey.add(block)
        n_rows += block.height
    if not n_rows:
        raise UserError(
            "The table has a header but no rows. Add rows under it, or choose another header line."
        )
    # Separators at the start or end of every line make columns with no name and no cells.
    used = [index for index, name in enumerate(layout.names) if name or not survey.is_blank(index)] or [0]
    kept = range(used[0], used[-1] + 1)
    names = dict(zip(kept, unique_names([layout.names[index] for index in kept]), strict=True))
    plan = survey.decide([names.get(index, "") for index in range(layout.width)], source.options)
    return Reading(source, plan, names, receipt)


def _typed(block: Block, plan: Plan) -> Callable[[], pl.DataFrame]:
    """A workbook's stored numbers were typed with no mark, so they take that of the text beside them."""
    if block.decimal is not None or plan.decimal == ".":
        return block.typed
    return lambda: block.typed().with_columns(
        pl.when(numbers.is_not_null())
        .then(pl.nth(index).str.replace(".", ",", literal=True))
        .otherwise(pl.nth(index))
        for index, numbers in block.numbers.items()
    )


def _cells(typed: list[Callable[[], pl.DataFrame]], names: dict[int, str]) -> pl.DataFrame:
    frame = pl.concat([read() for read in typed])
    return pl.DataFrame([frame.to_series(index).alias(name) for index, name in names.items()])
