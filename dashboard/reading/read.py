"""From the bytes of a file to a Table.

A file is opened as a Source of blocks of rows. Lines that are not rows are set aside, a census of all
the cells decides what each column holds, and the blocks are converted and joined.
"""

import io
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_bytes, check_shape
from clusterlab.dashboard.reading.blocks import Block, File, Source
from clusterlab.dashboard.reading.columns import Census, Plan, convert, join_pieces
from clusterlab.dashboard.reading.formats import open_file
from clusterlab.dashboard.reading.names import unique_names
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import Column, ReadOptions, Table
from clusterlab.dashboard.reading.totals import tidy_blocks
from clusterlab.dashboard.reading.typed import frame_source

WHOLE_CELLS = 1_000_000  # a streamed file of no more is one part


def read_file(data: bytes, name: str, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    """`name` is only a label."""
    check_bytes(len(data))
    file = File(partial(io.BytesIO, data), lambda pieces: partial(io.BytesIO, b"".join(pieces)))
    receipt = Receipt()
    source = open_file(file, options, receipt)
    blocks, n_rows = [], 0
    for block in tidy_blocks(source, receipt):
        n_rows += block.height
        check_shape(n_rows, source.layout.n_used)
        blocks.append(block)
    return _decide(source, blocks, receipt).table(name, blocks)


def read_frame(frame: pl.DataFrame, name: str, options: ReadOptions) -> Table:
    """A DataFrame, read as its Parquet file would be, except that its categorical columns stay categories."""
    source, receipt = frame_source(frame, options), Receipt()
    blocks = list(source.blocks(receipt))
    table = _decide(source, blocks, receipt).table(name, blocks)
    declared = {
        cells.name: Column(cells.name, "category", cells.cast(pl.String), "categories")
        for cells in frame
        if cells.dtype in (pl.Categorical, pl.Enum) and table.columns[cells.name].kind != "category"
    }
    return replace(table, columns={**table.columns, **declared})


@dataclass(frozen=True)
class Reading:
    """All that was decided about a file. It makes a Table of all the blocks, or of some."""

    source: Source
    plan: Plan
    names: dict[int, str]  # of the columns that are kept, by position
    receipt: Receipt
    n_rows: int

    def table(self, name: str, blocks: Sequence[Block]) -> Table:
        plan, layout = self.plan, self.source.layout
        pieces = [convert(block, plan.columns) for block in blocks]
        columns = {
            column: replace(
                join_pieces(column, layout.units[index], plan.columns[index], [row[index] for row in pieces]),
                is_hidden=index in self.source.hidden_columns,
                is_index=index in self.source.index_columns,
            )
            for index, column in self.names.items()
        }
        is_hidden = pl.concat([block.lines for block in blocks]).is_in(self.source.hidden_lines)
        return Table(
            name,
            sum(block.height for block in blocks),
            columns,
            partial(_cells, [_typed(block, plan) for block in blocks], self.names),
            replace(self.source.options, decimal=plan.decimal, day_first=plan.day_first),
            self.source.sheets,
            self.receipt.runs(),
            self.receipt.notes() + plan.notes,
            tuple(is_hidden.arg_true()),
        )


def _decide(source: Source, blocks: Iterable[Block], receipt: Receipt) -> Reading:
    layout, n_rows = source.layout, 0
    census = Census(layout.width)
    for block in blocks:
        census.add(block)
        n_rows += block.height
    if not n_rows:
        raise UserError(
            "The table has a header but no rows. Add rows under it, or choose another header line."
        )
    # Separators at the start or end of every line make columns with no name and no cells.
    used = [index for index, name in enumerate(layout.names) if name or not census.is_blank(index)] or [0]
    kept = range(used[0], used[-1] + 1)
    names = dict(zip(kept, unique_names([layout.names[index] for index in kept]), strict=True))
    plan = census.decide([names.get(index, "") for index in range(layout.width)], source.options)
    return Reading(source, plan, names, receipt, n_rows)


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


def read_in_parts(path: Path, options: ReadOptions = ReadOptions()) -> Iterator[Table]:  # noqa: B008
    """Consecutive tables that together equal the file read whole. Each carries the whole file's receipt.

    The file is passed over twice: first to decide its columns, so that any refusal comes before the
    first part, and then to convert them.
    """
    receipt = Receipt()
    try:
        source = open_file(File(lambda: path.open("rb"), _RecodedCopy, is_streamed=True), options, receipt)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its name and permissions.") from None
    reading = _decide(source, tidy_blocks(source, receipt), receipt)
    blocks = tidy_blocks(source, Receipt())
    if not source.is_typed and reading.n_rows * source.layout.width <= WHOLE_CELLS:
        yield reading.table(path.name, list(blocks))
    else:
        for block in blocks:
            yield reading.table(path.name, [block])


class _RecodedCopy:
    """Opens a UTF-8 copy of a file. The copy is on disk for as long as a part may still read its cells."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        descriptor, name = tempfile.mkstemp()
        self._path = Path(name)
        weakref.finalize(self, self._path.unlink)
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(pieces)

    def __call__(self) -> BinaryIO:
        return self._path.open("rb")
