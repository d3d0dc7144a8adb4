"""Excel workbooks: measuring the sheets, choosing one, and taking its cells."""

import io
import posixpath
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import partial
from xml.etree import ElementTree

import fastexcel
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_bytes, check_shape, check_unpacked, current_limits, variable_for
from clusterlab.dashboard.reading.blocks import Block, File, Source, by_position
from clusterlab.dashboard.reading.header import find_layout
from clusterlab.dashboard.reading.layout import without_footer
from clusterlab.dashboard.reading.lines import Record
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions

_CELL = r"<(?:\w+:)?c(?:\s[^>]*[^/>])?>"  # one that is not empty
_ADDRESS = r"""\sr=["'](?<letters>[A-Za-z]+)(?<row>\d+)"""
_UNCALCULATED = r"</f>(?:<v ?/>|<v></v>)?</c>"
_BUILT_IN_PERCENT = ("9", "10")
_LITERALS = r'"[^"]*"|\\.|\[[^]]*]'  # in a number format, a % inside these does not multiply

_END_ROWS = 200  # looked at for the header and for the footer
_MOSTLY_AIR = 100  # a sheet that spans this many times more cells than it fills


@dataclass(frozen=True)
class Extent:
    """What a sheet holds, as far as it can be known without loading it."""

    n_cells: int = 0
    n_numbers: int = 0
    last_row: int = 0
    last_column: int = 0
    n_uncalculated: int = 0
    is_hidden: bool = False
    percentages: tuple[pl.DataFrame, ...] = ()  # the places of the cells that are shown with a % sign


def measure_xls(data: bytes) -> dict[str, Extent]:
    """The old format holds at most 65,536 rows of 256 columns, so its sheets can be loaded to be measured."""
    book, extents = fastexcel.read_excel(data), {}
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, dtypes="float")
        n_numbers = sum(column.count() for column in sheet.to_polars())
        is_hidden = sheet.visible != "visible"
        extents[name] = Extent(sheet.height * sheet.width, n_numbers, sheet.height, sheet.width, 0, is_hidden)
    return extents


def measure_xlsx(data: bytes) -> dict[str, Extent]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise UserError(f"This file is {_what_archive(archive.namelist())}")
        check_unpacked(sum(member.file_size for member in archive.infolist()))
        if archive.testzip():  # also catches a member that is larger than it says
            raise zipfile.BadZipFile
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {
            link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            for link in links
        }
        extents, percent_styles = {}, _percent_styles(archive)
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), None)
            extent = _measure_sheet(archive, paths[link], percent_styles)
            extents[sheet.attrib["name"]] = replace(
                extent, is_hidden=sheet.get("state", "visible") != "visible"
            )
        return extents


def _what_archive(members: list[str]) -> str:
    kinds = {
        "content.xml": "an OpenDocument file. Save the table as xlsx or CSV.",
        "xl/workbook.bin": "a binary workbook (xlsb). Save it as xlsx or CSV.",
        "word/document.xml": "a Word document. Copy the table's cells and paste them.",
    }
    return next(
        (what for member, what in kinds.items() if member in members), "a zip archive. Unpack it first."
    )


def _measure_sheet(archive: zipfile.ZipFile, path: str, percent_styles: list[str]) -> Extent:
    extent, carried = Extent(), b""
    with archive.open(path) as file:
        while piece := file.read(4_000_000):
            whole, bracket, rest = (carried + piece).rpartition(b"<")
            xml, carried = pl.Series([whole.decode(errors="replace")]), bracket + rest[-10_000:]
            tags = xml.str.extract_all(_CELL).explode().drop_nulls()
            places = _places(tags)
            percent = tags.filter(tags.str.extract(r"""\ss=["'](\d+)""").is_in(percent_styles))
            extent = Extent(
                extent.n_cells + len(tags),
                extent.n_numbers + int((~tags.str.contains(r"""\st=["'][^n]""")).sum()),
                max([extent.last_row, *(places["row"] + 1).top_k(1)]),
                max([extent.last_column, *places["column"].top_k(1) + 1]),
                extent.n_uncalculated + xml.str.count_matches(_UNCALCULATED).item(),
                percentages=(*extent.percentages, _places(percent)) if len(percent) else extent.percentages,
            )
    return extent


def _column_number(letters: str) -> int:
    return sum(
        (ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper()))
    )


def _percent_styles(archive: zipfile.ZipFile) -> list[str]:
    """The numbers of the cell styles that show 0.12 as 12%."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = set(_BUILT_IN_PERCENT)
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        if "%" in re.sub(_LITERALS, "", custom.get("formatCode", "")):
            formats.add(custom.get("numFmtId", ""))
    cell_styles = styles.iterfind("{*}cellXfs/{*}xf")
    return [str(index) for index, style in enumerate(cell_styles) if style.get("numFmtId") in formats]


def _places(tags: pl.Series) -> pl.DataFrame:
    """The row and the column of each cell, from 0."""
    letters, rows = tags.str.extract_groups(_ADDRESS).struct.unnest().drop_nulls()
    columns = letters.replace_strict({name: _column_number(name) for name in letters.unique()})
    return pl.DataFrame({"row": rows.cast(pl.Int64) - 1, "column": columns.cast(pl.Int64) - 1})


def open_workbook(file: File, options: ReadOptions, receipt: Receipt, *, zipped: bool) -> Source:
    data = file.read()
    check_bytes(len(data))  # a workbook cannot be streamed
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
            f"{n_uncalculated:,} formulas have no stored result and were read as missing. "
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
