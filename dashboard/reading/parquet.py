"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape, check_unpacked
from clusterlab.dashboard.reading.blocks import File, Opener, Source, by_position
from clusterlab.dashboard.reading.names import clean_name
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reading.typed import typed_source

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
    source = typed_source(
        tuple(map(clean_name, schema.names)), partial(_batches, file.open, len(schema)), options
    )
    return replace(source, index_columns=[place for place, name in enumerate(schema.names) if name in index])


def _batches(opener: Opener, width: int) -> Iterator[pl.DataFrame]:
    with _refusing_damage(), opener() as file:
        reader = pq.ParquetFile(file, buffer_size=65_536, pre_buffer=False)
        for batch in reader.iter_batches(max(1, BLOCK_CELLS // max(width, 1))):
            yield by_position(pl.Series(array) for array in batch.columns)
