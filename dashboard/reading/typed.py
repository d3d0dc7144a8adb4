"""Parquet files and DataFrames, whose columns come with names and types."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape, check_unpacked
from clusterlab.dashboard.reading.blocks import Block, File, Opener, Source, by_position
from clusterlab.dashboard.reading.layout import Layout
from clusterlab.dashboard.reading.names import clean_name, unique_names
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions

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
        ValueError,
    ):
        raise UserError("This Parquet file is damaged or cut short. Save or download it again.") from None


def check_parquet_size(data: bytes) -> int:
    """Refuse a file that is past a limit once unpacked. Gives about how many bytes it then takes."""
    with _refusing_damage():
        about = pq.read_metadata(pa.BufferReader(data))
        check_shape(about.num_rows, about.num_columns)
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        n_values = sum(
            group.column(index).num_values for group in groups for index in range(group.num_columns)
        )
        n_bytes = max(8 * n_values, sum(group.total_byte_size for group in groups))
        check_unpacked(n_bytes)
        # A long text is stored once however often it repeats, and polars can measure it without repeating it.
        lengths = (
            pl.scan_parquet(data).select(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum()).collect()
        )
        n_bytes = max(n_bytes, sum(column.item() for column in lengths))
        check_unpacked(n_bytes)
    return int(n_bytes)


def open_parquet(file: File, options: ReadOptions, receipt: Receipt) -> Source:
    if not file.is_streamed:
        check_parquet_size(file.read())
    with _refusing_damage(), file.open() as stream:
        schema = pq.read_schema(stream)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
    source = _source(tuple(map(clean_name, schema.names)), partial(_batches, file.open, len(schema)), options)
    return replace(source, index_columns=[place for place, name in enumerate(schema.names) if name in index])


def frame_source(frame: pl.DataFrame, options: ReadOptions) -> Source:
    return _source(tuple(frame.columns), lambda: iter([by_position(frame)]), options)


def _source(
    names: tuple[str, ...], batches: Callable[[], Iterator[pl.DataFrame]], options: ReadOptions
) -> Source:
    def blocks(receipt: Receipt) -> Iterator[Block]:
        line = 1
        for frame in batches():
            columns = dict(enumerate(frame))
            numbers = {index: cells for index, cells in columns.items() if cells.dtype.is_numeric()}
            text = {index: _as_text(cells) for index, cells in columns.items() if index not in numbers}
            lines = pl.int_range(line, line + frame.height, eager=True)
            yield Block(lines, text, partial(_typed, frame), numbers)
            line += frame.height

    layout = Layout((False,) * len(names), len(names), names=names, units=("",) * len(names))
    options = replace(options, encoding=None, separator=None, header_row=None, sheet=None)
    return Source(layout, options, blocks, is_typed=True)


def _batches(opener: Opener, width: int) -> Iterator[pl.DataFrame]:
    with _refusing_damage(), opener() as file:
        reader = pq.ParquetFile(file, buffer_size=65_536, pre_buffer=False)
        for batch in reader.iter_batches(max(1, BLOCK_CELLS // max(width, 1))):
            yield by_position(pl.Series(array) for array in batch.columns)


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


def is_pandas(data: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series)


def as_polars(data: Any) -> pl.DataFrame:
    """A pandas or polars DataFrame, or rows of values, under names that are text and never repeat."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        frame = data.lazy().collect()
        names, columns = frame.columns, [_plain(cells) for cells in frame]
    else:
        import pandas as pd  # it takes half a second, which the command should not wait for

        if (
            not is_pandas(data)
            and (data if isinstance(data, np.ndarray) else np.array(data, object)).ndim != 2
        ):
            raise UserError("Give a pandas or polars DataFrame, an array of rows, or the path of a file.")
        table = pd.DataFrame(data).infer_objects()
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in table.columns]
        columns = [_from_pandas(cells) for _, cells in table.items()]
    if not columns or not len(columns[0]):
        raise UserError("The table is empty. Give one that has rows and columns.")
    check_shape(len(columns[0]), len(columns))
    names = unique_names([clean_name(name) for name in names])
    return pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])


def _plain(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.Object:
        return cells
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _from_pandas(cells: Any) -> pl.Series:
    """Columns that Arrow has no type for, such as numbers mixed with words, are read from their text."""
    if cells.dtype.kind in "biufMm" and not hasattr(cells, "sparse"):
        return pl.Series(pa.array(cells, from_pandas=True))
    text = pl.Series(pa.array(cells.astype("str"), pa.large_string(), from_pandas=True))
    return text.cast(pl.Categorical) if cells.dtype == "category" else text


def as_parquet(frame: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    frame.write_parquet(file, compression="lz4", statistics=False)
    return file.getvalue()
