"""DataFrames, and other tables whose columns come with names and types."""

import io
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape
from clusterlab.dashboard.reading.blocks import Block, Source, by_position
from clusterlab.dashboard.reading.layout import Layout
from clusterlab.dashboard.reading.names import clean_name, unique_names
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions


def frame_source(frame: pl.DataFrame, options: ReadOptions) -> Source:
    return typed_source(tuple(frame.columns), lambda: iter([by_position(frame)]), options)


def typed_source(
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
    import pyarrow as pa  # as for pandas

    if cells.dtype.kind in "biufMm" and not hasattr(cells, "sparse"):
        return pl.Series(pa.array(cells, from_pandas=True))
    text = pl.Series(pa.array(cells.astype("str"), pa.large_string(), from_pandas=True))
    return text.cast(pl.Categorical) if cells.dtype == "category" else text


def as_parquet(frame: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    frame.write_parquet(file, compression="lz4", statistics=False)
    return file.getvalue()
