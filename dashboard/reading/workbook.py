"""Excel workbooks: measuring the sheets, choosing one, and taking its cells."""

import io
import posixpath
import re
import string
import zipfile
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl
import xlrd

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import (
    check_bytes,
    check_shape,
    check_time,
    check_unpacked,
    current_limits,
    variable_for,
)
from clusterlab.dashboard.reading.blocks import Block, File, Source, by_position
from clusterlab.dashboard.reading.header import find_layout
from clusterlab.dashboard.reading.layout import without_footer
from clusterlab.dashboard.reading.lines import Record
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions

_CELL = r"<(?:\w+:)?c(?:\s[^>]*[^/>])?>"  # one that is not empty
_ADDRESS = r"""\sr=["'][A-Za-z]+\d+"""
_SHARED = r"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>\s*\d+"""
_UNCALCULATED = r"</f>(?:<v ?/>|<v></v>)?</c>"
_BUILT_IN = {"9": "0%", "10": "0%", **dict.fromkeys(["20", "21", "45", "46", "47"], "h:mm")}
_MERGED = r"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)"""
_HIDDEN = r"""<(?:\w+:)?(?:row|col)\s[^>]*hidden=["'](?:1|true)[^>]*"""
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
    text_bytes: int = 0  # of the texts that it shares with other cells, once for each cell
    is_hidden: bool = False
    styled: tuple[pl.DataFrame, ...] = ()  # the `row` and `column` of cells `shown` as "%" or as a "time"
    merged: tuple[tuple[int, int, int], ...] = ()  # the column, first row and last row of each, from 0
    hidden_rows: tuple[int, ...] = ()
    hidden_columns: tuple[int, ...] = ()


def measure_xls(data: bytes) -> dict[str, Extent]:
    """The old format holds at most 65,536 rows of 256 columns, so its sheets can be loaded to be measured."""
    book, extents = (
        xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()),
        {},
    )
    codes = {key: own.format_str or "" for key, own in book.format_map.items()}
    styles = [_shown_as(codes.get(style.format_key, "")) for style in book.xf_list]
    for sheet in book.sheets():
        cells = [
            (row, column, cell)
            for row, own in enumerate(sheet.get_rows())
            for column, cell in enumerate(own)
            if cell.value != ""
        ]
        styled = [
            (row, column, styles[cell.xf_index]) for row, column, cell in cells if styles[cell.xf_index]
        ]
        extents[sheet.name] = Extent(
            len(cells),
            sum(cell.ctype == xlrd.XL_CELL_NUMBER for _, _, cell in cells),
            sheet.nrows,
            sheet.ncols,
            text_bytes=sum(len(cell.value) for _, _, cell in cells if cell.ctype == xlrd.XL_CELL_TEXT),
            is_hidden=bool(sheet.visibility),
            styled=(pl.DataFrame(styled, ["row", "column", "shown"], orient="row"),) if styled else (),
            merged=tuple((column, top, end - 1) for top, end, column, _ in sheet.merged_cells),
            hidden_rows=tuple(row for row, own in sheet.rowinfo_map.items() if own.hidden),
            hidden_columns=tuple(column for column, own in sheet.colinfo_map.items() if own.hidden),
        )
    return extents


def measure_xlsx(data: bytes) -> dict[str, Extent]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()))
        if archive.testzip():  # also catches a member that is larger than it says
            raise zipfile.BadZipFile
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {
            link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            for link in links
        }
        extents, styles, lengths = {}, _styles(archive), _shared_lengths(archive)
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), None)
            extent = _measure_sheet(archive, paths[link], styles, lengths)
            extents[sheet.attrib["name"]] = replace(
                extent, is_hidden=sheet.get("state", "visible") != "visible"
            )
        return extents


def _shared_lengths(archive: zipfile.ZipFile) -> np.ndarray:
    """The bytes of each text that the workbook stores once, however many cells have it."""
    names = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    texts = re.split(rb"<(?:\w+:)?si[\s/>]", archive.read(names[0]))[1:] if names else []
    return np.array([*map(len, texts), 0])


def _measure_sheet(
    archive: zipfile.ZipFile, path: str, styles: dict[str, str], lengths: np.ndarray
) -> Extent:
    extent, carried = Extent(), b""
    with archive.open(path) as file:
        while piece := file.read(4_000_000):
            check_time()
            whole, bracket, rest = (carried + piece).rpartition(b"<")
            xml, carried = pl.Series([whole.decode(errors="replace")]), bracket + rest[-10_000:]
            tags = xml.str.extract_all(_CELL).explode().drop_nulls()
            places = _places(tags)
            styled = places.clear()
            if styles:
                shown = tags.str.extract(r"""\ss=["'](\d+)""").replace_strict(
                    styles, default=None, return_dtype=pl.String
                )
                styled = places.with_columns(shown=shown).drop_nulls()
            merged = (
                [(_column_number(c) - 1, int(a) - 1, int(b) - 1) for c, a, b in re.findall(_MERGED, xml[0])]
                if b"mergeCell" in whole
                else []
            )
            hidden = [
                dict(re.findall(r"""(\w+)=["'](\d+)""", tag)) for tag in xml.str.extract_all(_HIDDEN)[0]
            ]
            spans = [
                range(int(own["min"]) - 1, min(int(own["max"]), 16_384)) for own in hidden if "min" in own
            ]
            shared = (
                xml.str.extract_all(_SHARED).explode().str.extract(r"(\d+)$").cast(pl.Int64, strict=False)
            )
            extent = Extent(
                extent.n_cells + len(tags),
                extent.n_numbers + int((~tags.str.contains(r"""\st=["'][^n]""")).sum()),
                max([extent.last_row, *(places["row"].drop_nulls() + 1).top_k(1)]),
                max([extent.last_column, *places["column"].drop_nulls().top_k(1) + 1]),
                extent.n_uncalculated + xml.str.count_matches(_UNCALCULATED).item(),
                extent.text_bytes + int(lengths.take(shared.drop_nulls().to_numpy(), mode="clip").sum()),
                styled=(*extent.styled, styled) if len(styled) else extent.styled,
                merged=(*extent.merged, *merged),
                hidden_rows=(*extent.hidden_rows, *(int(own["r"]) - 1 for own in hidden if "r" in own)),
                hidden_columns=tuple(set(extent.hidden_columns).union(*spans)),
            )
    return extent


def _column_number(letters: str) -> int:
    return sum(
        (ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper()))
    )


def _shown_as(code: str) -> str | None:
    """Whether a number format shows 0.12 as 12%, or as a time without a date."""
    bare = re.sub(_LITERALS, "", re.sub(r"(?i)\[([hms]+)]", r"\1", code)).lower()
    return (
        "%"
        if "%" in bare
        else "time"
        if re.search("[hm]:[ms]", bare) and not re.search("[dy]", bare)
        else None
    )


def _styles(archive: zipfile.ZipFile) -> dict[str, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN | {
        own.get("numFmtId", ""): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    shown = [_shown_as(codes.get(own.get("numFmtId", ""), "")) for own in styles.iterfind("{*}cellXfs/{*}xf")]
    return {str(index): own for index, own in enumerate(shown) if own}


def _places(tags: pl.Series) -> pl.DataFrame:
    """The row and the column of each cell, from 0."""
    addresses = tags.str.extract(_ADDRESS, 0).str.slice(4)  # capturing its parts takes twice as long
    letters, rows = (
        addresses.str.strip_chars_end(string.digits),
        addresses.str.strip_chars_start(string.ascii_letters),
    )
    columns = letters.replace_strict(
        {name: _column_number(name) for name in letters.drop_nulls().unique()},
        default=None,
        return_dtype=pl.Int64,
    )
    return pl.DataFrame({"row": rows.cast(pl.Int64) - 1, "column": columns.cast(pl.Int64) - 1})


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

    def load(kind: Literal["string", "float", "boolean"]) -> tuple[pl.DataFrame, int]:
        loaded = fastexcel.read_excel(data).load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind)
        first = next((own.absolute_index for own in loaded.available_columns()), 0)
        return by_position(loaded.to_polars()), first

    with ThreadPoolExecutor(2) as pool:
        (words, left), (floats, _) = pool.map(load, ("string", "float"))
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
