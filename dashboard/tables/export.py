"""The user's table with the results beside it, as a file that a spreadsheet opens safely."""

import io
from itertools import count
from typing import BinaryIO

import polars as pl

from clusterlab.dashboard.tables.reading.blocks import by_position
from clusterlab.dashboard.tables.reading.numbers import NUMBER
from clusterlab.dashboard.tables.table import ReadOptions, Table
from clusterlab.dashboard.tables.xlsx import to_xlsx

__all__ = ["append_csv", "to_csv", "to_xlsx", "with_results"]

_STARTS_A_FORMULA = r"^(?:\s*[-+=@＝＋－＠]|[\t\r])"
_ONLY_SIGNS = r"^[-+]+$"


def with_results(table: Table, added: pl.DataFrame) -> pl.DataFrame:
    """Every cell as typed, then the added columns. One whose name the table has already gets a suffix."""
    theirs = {name.casefold() for name in table.columns}
    taken = theirs | {name.casefold() for name in added.columns}
    columns = []
    for column in added:
        name = column.name
        if name.casefold() in theirs:
            name = next(new for n in count(2) if (new := f"{column.name}_{n}").casefold() not in taken)
            taken.add(name.casefold())
        columns.append(column.alias(name))
    return pl.DataFrame([*table.cells(), *columns])


def to_csv(frame: pl.DataFrame, options: ReadOptions | None = None) -> bytes:
    """CSV for Excel. Give the table's options, so that decimal commas come with semicolons."""
    file = io.BytesIO()
    append_csv(frame, file, options, first=True)
    return file.getvalue()


def append_csv(
    frame: pl.DataFrame, file: BinaryIO, options: ReadOptions | None = None, *, first: bool
) -> None:
    """Write one part of a CSV file. The first part brings the header."""
    commas = options is not None and options.decimal == ","
    separator = ";" if commas else ","
    if first:
        header = _defused(pl.Series(frame.columns, dtype=pl.String).to_frame()).transpose()
        header.write_csv(
            file, include_bom=True, include_header=False, separator=separator, line_terminator="\r\n"
        )
    _defused(frame).write_csv(
        file,
        include_header=False,
        separator=separator,
        line_terminator="\r\n",
        decimal_comma=commas,
        datetime_format="%Y-%m-%d %H:%M:%S%.f",
    )


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run. Signed numbers stay as they are."""
    frame = by_position(frame).cast({pl.Categorical: pl.String, pl.Enum: pl.String})
    columns = [cells for cells in frame if cells.dtype == pl.String]
    if not columns:
        return frame
    # End to end, the columns take one pass of each pattern however many they are.
    cells = pl.concat(columns)
    places = cells.str.contains(_STARTS_A_FORMULA).arg_true()
    text = cells.gather(places).str.strip_chars(" ")
    harmless = (text.str.contains(NUMBER) & ~text.str.starts_with("=")) | text.str.contains(_ONLY_SIGNS)
    places = places.filter(~harmless)
    if places.is_empty():
        return frame
    parts = cells.scatter(places, "'" + cells.gather(places)).to_frame().iter_slices(frame.height)
    return frame.with_columns(
        part.to_series().alias(old.name) for part, old in zip(parts, columns, strict=True)
    )
