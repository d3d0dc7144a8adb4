"""Excel workbooks: choosing the sheet, and taking its cells."""

import zipfile
import zlib
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import fastexcel
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import current_limits, variable_for
from clusterlab.dashboard.tables.reading.blocks import Block, Source, by_position
from clusterlab.dashboard.tables.reading.footer import without_footer
from clusterlab.dashboard.tables.reading.header import find_layout
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.records import Record
from clusterlab.dashboard.tables.reading.sheets import Extent, measure_xls, measure_xlsx
from clusterlab.dashboard.tables.reading.sizes import check_shape
from clusterlab.dashboard.tables.table import ReadOptions

_END_ROWS = 200  # looked at for the header and for the footer
_MOSTLY_AIR = 100  # a sheet that spans this many times more cells than it fills


def open_workbook(data: bytes, options: ReadOptions, receipt: Receipt, *, zipped: bool) -> Source:
    try:
        extents = measure_xlsx(data) if zipped else measure_xls(data)
        sheet = _choose_sheet(extents, options.sheet, receipt)
        _check_extent(sheet, extents[sheet])
        typed, numbers = _load(data, sheet, extents[sheet])
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        KeyError,
        EOFError,
        RuntimeError,
        pl.exceptions.PolarsError,
    ):
        raise UserError(
            "This file is damaged, protected by a password, or no Excel workbook. "
            "Save the table again as xlsx or CSV."
        ) from None
    if n_uncalculated := extents[sheet].n_uncalculated:
        receipt.note(
            f"{n_uncalculated:,} formulas have no stored result and were read as gaps. "
            "Open the workbook in Excel and save it."
        )
    filled = typed.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true()
    first, last = (filled[0], filled[-1] + 1) if len(filled) else (0, 0)
    head_end = min(last, max(first, options.header_row or 0) + _END_ROWS)
    layout = find_layout(_records(typed, first, head_end), options.header_row, receipt)
    start = min(layout.first_line - 1, last)
    tail_start = max(start, last - _END_ROWS)
    end = tail_start + len(without_footer(_records(typed, tail_start, last), layout, receipt))
    block = _block(typed[start:end], numbers[start:end], start + 1)
    options = replace(options, encoding=None, separator=None, header_row=layout.header_line, sheet=sheet)
    return Source(layout, options, lambda _: iter([block]), tuple(extents))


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


def _load(data: bytes, sheet: str, extent: Extent) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Every cell as text, and the cells that are stored as numbers.

    The library rounds numbers when it gives them as text (1e-12 becomes 0), so they are loaded apart.
    """
    load = partial(fastexcel.read_excel(data).load_sheet, sheet, header_row=None, skip_rows=0)
    words, floats = (by_position(load(dtypes=kind).to_polars()) for kind in ("string", "float"))
    if not words.width:
        raise UserError(f"The sheet {sheet} is empty. Choose a sheet that holds a table.")
    # As floats the library also gives truth values and text that it can parse, such as 0412 and 1.200.
    is_stored = by_position((loaded := load(dtypes="boolean")).to_polars())
    text, value = pl.col("text"), pl.col("value")
    cells = pl.DataFrame(
        {"text": pl.concat(words), "value": pl.concat(floats), "stored": pl.concat(is_stored)}
    )
    cells = cells.with_columns(
        value=pl.when(pl.col("stored").is_not_null() & ~text.is_in(["true", "false"])).then(value)
    )
    shown = text.str.replace(r"^1899-12-31 (\d\d:)", "$1").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    sign = pl.lit("")
    if extent.percentages:  # 12% is 12, as it is in the same table saved as CSV
        rows, columns = pl.concat(extent.percentages)
        places = (columns - loaded.available_columns()[0].absolute_index) * words.height + rows
        is_percent = pl.int_range(pl.len()).is_in(places.filter(rows < words.height).implode())
        cells = cells.with_columns(
            pl.when(is_percent).then((value * 100).round_sig_figs(15)).otherwise(value)
        )
        sign = pl.when(is_percent).then(pl.lit("%")).otherwise(sign)
    cells = cells.with_columns(text=pl.coalesce(value.cast(pl.String).str.strip_suffix(".0") + sign, shown))
    parts = list(cells.iter_slices(words.height))
    return by_position(part["text"] for part in parts), by_position(part["value"] for part in parts)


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
    span = extent.last_row * extent.last_column
    if span > max(current_limits().max_cells / _MOSTLY_AIR, _MOSTLY_AIR * extent.n_cells):
        raise UserError(
            f"The sheet {sheet} reaches row {extent.last_row:,} and column {extent.last_column:,} but is "
            "almost empty. Delete the cells that lie far from the table (Ctrl+End finds them), or raise "
            f"{variable_for('max_cells')}."
        )
    check_shape(max(0, extent.last_row - _END_ROWS), extent.last_column)
