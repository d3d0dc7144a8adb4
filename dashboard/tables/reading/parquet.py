"""Parquet files, whose columns come with names and types."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import polars as pl
import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped,unused-ignore]

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.blocks import Block, Opener, Source, by_position
from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.names import clean_name
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.sizes import check_shape, check_unpacked
from clusterlab.dashboard.tables.table import ReadOptions

BLOCK_CELLS = 1_000_000


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        pa.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        UnicodeError,
    ):
        raise UserError("This Parquet file is damaged or cut short. Save or download it again.") from None


def check_parquet_size(data: bytes) -> None:
    with _refusing_damage():
        about = pq.read_metadata(pa.BufferReader(data))
        check_shape(about.num_rows, about.num_columns)
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        n_values = sum(
            group.column(index).num_values for group in groups for index in range(group.num_columns)
        )
        check_unpacked(max(8 * n_values, sum(group.total_byte_size for group in groups)))
        # A long text is stored once however often it repeats, and polars can measure it without repeating it.
        lengths = (
            pl.scan_parquet(data).select(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum()).collect()
        )
        check_unpacked(sum(column.item() for column in lengths))


def open_parquet(opener: Opener, options: ReadOptions) -> Source:
    with _refusing_damage(), opener() as file:
        names = tuple(clean_name(name) for name in pq.read_schema(file).names)
    layout = Layout((False,) * len(names), len(names), names=names, units=("",) * len(names))
    options = replace(options, encoding=None, separator=None, header_row=None, sheet=None)
    return Source(layout, options, partial(_blocks, opener, len(names)), is_typed=True)


def _blocks(opener: Opener, width: int, receipt: Receipt) -> Iterator[Block]:
    line = 1
    with _refusing_damage(), opener() as file:
        reader = pq.ParquetFile(file, buffer_size=65_536, pre_buffer=False)
        for batch in reader.iter_batches(max(1, BLOCK_CELLS // max(width, 1))):
            frame = by_position(pl.Series(array) for array in batch.columns)
            columns = dict(enumerate(frame))
            numbers = {index: cells for index, cells in columns.items() if cells.dtype.is_numeric()}
            text = {index: _as_text(cells) for index, cells in columns.items() if index not in numbers}
            lines = pl.int_range(line, line + frame.height, eager=True)
            yield Block(lines, text, partial(_typed, frame), numbers)
            line += frame.height


def _typed(frame: pl.DataFrame) -> pl.DataFrame:
    return by_position(map(_as_text, frame))


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        return pl.Series([None if cell is None else str(cell) for cell in cells.to_list()], dtype=pl.String)
    if cells.dtype == pl.Binary:
        return pl.Series(
            [(cell and cell.decode(errors="backslashreplace")) or None for cell in cells], dtype=pl.String
        )
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("polars")
    if cells.dtype == pl.Datetime:
        return cells.cast(pl.String).str.replace(r"\.0+($|[-+])", "$1")
    return cells.cast(pl.String)
