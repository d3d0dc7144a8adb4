"""Excel workbooks: choosing a sheet, and taking its cells."""

import zipfile
import zlib
from collections import defaultdict
from dataclasses import replace
from datetime import date
from typing import Literal
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl
import xlrd

from clusterlab.core.parallel import in_parallel
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import (
    check_bytes,
    check_shape,
    check_unpacked,
    current_limits,
    variable_for,
)
from clusterlab.dashboard.reading.blocks import Block, File, Source, by_position
from clusterlab.dashboard.reading.extents import Extent, measure_xls, measure_xlsx
from clusterlab.dashboard.reading.header import find_layout
from clusterlab.dashboard.reading.layout import without_footer
from clusterlab.dashboard.reading.lines import Record
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions

LoadedAs = Literal["string", "float", "boolean"]

_END_ROWS = 200  # looked at for the header and for the footer
_MOSTLY_AIR = 100  # a sheet that spans this many times more cells than it fills


def open_workbook(file: File, options: ReadOptions, receipt: Receipt, *, zipped: bool) -> Source:
    data = file.read()
    check_bytes(len(data))  # a workbook cannot be streamed
    try:
        extents = measure_xlsx(data) if zipped else measure_xls(data)
        sheet = _choose_sheet(extents, options.sheet, receipt)
        _check_extent(sheet, extent := extents[sheet])
        if options.edition < 2:
            percent = [own.filter(shown="%") for own in extent.styled if zipped]
            extent = replace(extent, styled=tuple(percent), merged=(), hidden_rows=(), hidden_columns=())
        typed, numbers, left = _load(data, sheet, extent)
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        KeyError,
        EOFError,
        RuntimeError,
        xlrd.XLRDError,
        xlrd.compdoc.CompDocError,
        IndexError,
        pl.exceptions.PolarsError,
    ):
        raise UserError(
            "This file is damaged, protected by a password, or no Excel workbook. "
            "Save the table again as xlsx or CSV."
        ) from None
    if n_uncalculated := extents[sheet].n_uncalculated:
        receipt.note(
            f"{n_uncalculated:,} formulas have no stored result and were read as missing. "
            "Open the workbook in Excel and save it."
        )
    filled = typed.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    first, last = (filled[0], filled[-1] + 1) if len(filled) else (0, 0)
    head_end = min(last, max(first, options.header_row or 0) + _END_ROWS)
    layout = find_layout(_records(typed, first, head_end), options, receipt)
    start = min(layout.first_line - 1, last)
    tail_start = max(start, last - _END_ROWS)
    end = tail_start + len(without_footer(_records(typed, tail_start, last), layout, receipt))
    merged = [(column - left, top, bottom) for column, top, bottom in extent.merged if start <= top < bottom]
    block = _block(_unmerged(typed, merged)[start:end], _unmerged(numbers, merged)[start:end], start + 1)
    options = replace(options, encoding=None, separator=None, header_row=layout.header_line, sheet=sheet)
    return Source(
        layout,
        options,
        lambda _: iter([block]),
        tuple(extents),
        hidden_lines=[row + 1 for row in extent.hidden_rows],
        hidden_columns={column - left for column in extent.hidden_columns},
    )


def _records(typed: pl.DataFrame, start: int, end: int) -> list[Record]:
    rows = typed[start:end].iter_rows()
    return [Record(line, [cell or "" for cell in cells]) for line, cells in enumerate(rows, start + 1)]


def _block(typed: pl.DataFrame, numbers: pl.DataFrame, first_line: int) -> Block:
    text, stored = {}, {}
    for index, (cells, values) in enumerate(zip(typed, numbers, strict=True)):
        if values.count():
            stored[index] = values
        if not values.count() or values.count() < cells.count():
            text[index] = cells.set(values.is_not_null(), None)
    lines = pl.int_range(first_line, first_line + typed.height, eager=True)
    return Block(lines, text, lambda: typed, stored, is_last=True)


def _load(data: bytes, sheet: str, extent: Extent) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """Every cell as text, the cells that are stored as numbers, and the sheet's column that comes first.

    The library rounds numbers when it gives them as text (1e-12 becomes 0), so they are loaded apart.
    """

    def load(kind: LoadedAs) -> tuple[pl.DataFrame, int]:
        loaded = fastexcel.read_excel(data).load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind)
        first = next((own.absolute_index for own in loaded.available_columns()), 0)
        return by_position(loaded.to_polars()), first

    kinds: list[LoadedAs] = ["string", "float"]
    (words, left), (floats, _) = in_parallel(load, kinds)
    if not words.width:
        raise UserError(f"The sheet {sheet} is empty. Choose a sheet that holds a table.")
    text, value = pl.col("text"), pl.col("value")
    cells = pl.DataFrame({"text": pl.concat(words), "value": pl.concat(floats)})
    is_stored = ~text.str.contains(r"^\d{4}-")  # and not as a date
    # As floats the library also gives truth values and text that it can parse, such as 0412 and 1.200.
    # If every cell of text was refused as a float there are none, and the third load is spared.
    if cells.select((is_stored & value.is_null()).sum()).item() != extent.n_cells - extent.n_numbers:
        is_stored = pl.lit(pl.concat(load("boolean")[0])).is_not_null() & ~text.is_in(["true", "false"])
    cells = cells.with_columns(value=pl.when(is_stored).then(value))
    shown = text.str.replace(r"^1899-12-31 (\d\d:)", "$1").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    sign = pl.lit("")
    if extent.styled:
        styled = pl.concat(extent.styled).filter(pl.col("row") < words.height)
        is_percent, is_time = (
            pl.int_range(pl.len()).is_in(((own["column"] - left) * words.height + own["row"]).implode())
            for own in (styled.filter(shown="%"), styled.filter(shown="time"))
        )
        # 12% is 12, as it is in the same table saved as CSV.
        cells = cells.with_columns(
            pl.when(is_percent).then((value * 100).round_sig_figs(15)).otherwise(value)
        )
        sign = pl.when(is_percent).then(pl.lit("%")).otherwise(sign)
        shown = pl.coalesce(pl.when(is_time).then(_elapsed(text)), shown)
    cells = cells.with_columns(text=pl.coalesce(value.cast(pl.String).str.strip_suffix(".0") + sign, shown))
    parts = list(cells.iter_slices(words.height))
    return by_position(part["text"] for part in parts), by_position(part["value"] for part in parts), left


def _elapsed(text: pl.Expr) -> pl.Expr:
    """The library gives 33:20:50 as a moment in 1900, or in 1904. Excel counts a 29 February 1900."""
    day, clock = text.str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False), text.str.slice(11)
    start = pl.when(day.dt.year() == 1904).then(date(1904, 1, 1)).otherwise(date(1899, 12, 31))
    days = (day - start).dt.total_days() + day.is_between(date(1900, 3, 1), date(1903, 12, 31))
    hours = 24 * days + clock.str.slice(0, 2).cast(pl.Int64, strict=False)
    return pl.when(day.dt.year() <= 1904).then(hours.cast(pl.String).str.zfill(2) + clock.str.slice(2))


def _unmerged(cells: pl.DataFrame, merged: list[tuple[int, int, int]]) -> pl.DataFrame:
    """A cell that is merged down over several rows holds for each."""
    sources: dict[int, np.ndarray] = defaultdict(lambda: np.arange(cells.height))
    for column, top, bottom in merged:
        if 0 <= column < cells.width:
            sources[column][top : bottom + 1] = top
    return cells.with_columns(cells.to_series(column).gather(rows) for column, rows in sources.items())


def _choose_sheet(extents: dict[str, Extent], chosen: str | None, receipt: Receipt) -> str:
    if chosen is not None:
        if chosen not in extents:
            raise UserError(
                f"The workbook has no sheet called {chosen}. Choose one of: {', '.join(extents)}."
            )
        return chosen
    filled = {name: extent for name, extent in extents.items() if extent.n_cells}
    if not filled:
        raise UserError("The workbook is empty. Choose a file that holds a table.")
    sheet = max(
        filled,
        key=lambda name: (not filled[name].is_hidden, filled[name].n_cells + 4 * filled[name].n_numbers),
    )
    if len(filled) > 1:
        receipt.note(f"Of the workbook's {len(extents)} sheets, {sheet} holds the most data and was read.")
    return sheet


def _check_extent(sheet: str, extent: Extent) -> None:
    """A sheet is loaded as a full rectangle, so one far-away cell could take all the memory."""
    check_unpacked(extent.text_bytes)
    span = extent.last_row * extent.last_column
    if span > max(current_limits().max_cells / _MOSTLY_AIR, _MOSTLY_AIR * extent.n_cells):
        raise UserError(
            f"The sheet {sheet} reaches row {extent.last_row:,} and column {extent.last_column:,} but is "
            "almost empty. Delete the cells that lie far from the table (Ctrl+End finds them), or raise "
            f"{variable_for('max_cells')}."
        )
    check_shape(max(0, extent.last_row - _END_ROWS), extent.last_column)
