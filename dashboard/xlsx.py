"""A workbook in which what was read as a number, a date or a duration is one, and all else is text.

XlsxWriter makes the workbook and its header. It takes minutes over a million rows, so the rows are
written as XML by polars and put into its sheet.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import partial

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from clusterlab.core.parallel import in_parallel
from clusterlab.dashboard.columns.types import type_of
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import MILLISECONDS_PER_DAY
from clusterlab.dashboard.reading.blocks import by_position
from clusterlab.dashboard.reading.table import Column, Table

SHEET_ROWS = 1_048_575  # under the header
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_CELLS_AT_ONCE = 200_000
_SHEET = "xl/worksheets/sheet1.xml"
_DAYS_TO_1970 = 25_569
_FIRST_DAY = 61  # Excel has no dates before 1900, and is a day out until that March
# A number cannot hold an error, a limit, a time zone or a sixteenth digit.
_SAYS_MORE = r"[±<>≤≥~]|\+/?-|\d\(\d|:\d\d(?:\.\d+)? ?(?:[-+]\d|Z$|[A-Z]{3})|^\D*\d{16}"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def to_xlsx(parts: Sequence[tuple[Table, pl.DataFrame]], segments: pl.DataFrame | None = None) -> bytes:
    """A workbook with no formula or link in it. Each part is a table, and its cells with the results."""
    table, first = parts[0]
    rows = by_position(pl.concat(frame for _, frame in parts))
    _check_fits(rows)
    formats = [_format_of(own, cells) for own, cells in zip(table.columns.values(), rows, strict=False)]
    hidden = [own.is_hidden for own in table.columns.values()]
    result = io.BytesIO()
    with (
        zipfile.ZipFile(_header_only(first.columns, formats, hidden, segments)) as book,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in book.namelist():
            if name != _SHEET:
                copy.writestr(name, book.read(name))
        before, end, after = book.read(_SHEET).partition(b"</sheetData>")
        before, _, blanks = before.partition(b'<row r="2"')
        styles = dict(re.findall(r'<c r="([A-Z]+)2"( s="\d+")', blanks.decode()))
        size = f'<dimension ref="A1:{xl_col_to_name(rows.width - 1)}{rows.height + 1}"/>'.encode()
        is_huge = 100 * rows.height * rows.width + 5 * rows.estimated_size() > zipfile.ZIP64_LIMIT
        with copy.open(_SHEET, "w", force_zip64=is_huge) as sheet:
            sheet.write(re.sub(rb"<dimension [^>]*>", size, before, count=1))
            start = 2
            for table, frame in parts:
                cells = _with_numbers(table, by_position(frame), formats).with_row_index("row", offset=start)
                slices = cells.iter_slices(max(1, _CELLS_AT_ONCE // rows.width))
                sheet.writelines(in_parallel(partial(_rows_as_xml, width=rows.width, styles=styles), slices))
                start += frame.height
            sheet.write(end + after)
    return result.getvalue()


def _check_fits(rows: pl.DataFrame) -> None:
    if rows.height > SHEET_ROWS or rows.width > _MOST_COLUMNS:
        raise UserError(
            f"A sheet holds {SHEET_ROWS:,} rows of {_MOST_COLUMNS:,} columns, and this table has "
            f"{rows.height:,} of {rows.width:,}. Save it as CSV."
        )
    if any((cells.str.len_chars() > _LONGEST_TEXT).any() for cells in rows if cells.dtype == pl.String):
        raise UserError(
            f"A cell has more than the {_LONGEST_TEXT:,} characters that Excel allows. Save the table as CSV."
        )


def _format_of(column: Column, cells: pl.Series) -> tuple[float, str] | None:
    """What the column's numbers are divided by, and Excel's format for them. None if it stays text."""
    if column.kind == "date":
        has_times = column.values.dt.time().to_physical().ne(0).any()
        return 1.0, "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"
    some, unit = cells.drop_nulls().head(1000), column.unit
    if column.kind != "number" or column.code_like or not some.str.contains(r"\d").any():
        return None
    plain = type_of(column).in_sheet
    if plain is None or not unit or not some.str.contains(unit, literal=True).any():
        return plain
    if unit == "%":
        return 100.0, "0.0##%"
    quoted = '"' + unit.replace('"', "") + '"'
    return 1.0, f"{quoted}General" if some.str.starts_with(unit).any() else f"General\\ {quoted}"


def _header_only(
    names: Sequence[str],
    formats: Sequence[tuple[float, str] | None],
    hidden: Sequence[bool],
    segments: pl.DataFrame | None,
) -> io.BytesIO:
    """With a blank row under it, from which each column's style is known."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Table"), book.add_format({"bold": True})
        for index, name in enumerate(names):
            sheet.write_string(0, index, _as_text(name), bold)
            style = own[1] if index < len(formats) and (own := formats[index]) else "General"
            width = min(max(len(name) + 2, len(style) + 1, 11), 40)
            sheet.set_column(index, index, width, options={"hidden": index < len(hidden) and hidden[index]})
            if style != "General":
                sheet.write_blank(1, index, None, book.add_format({"num_format": style}))
        sheet.freeze_panes(1, 0)
        if segments is not None:
            _write_segments(book, segments)
    return file


def _as_text(text: str) -> str:
    """XlsxWriter takes text within <r> and </r> for its own markup."""
    return text + " " * text.endswith("</r>")


def _write_segments(book: xlsxwriter.Workbook, segments: pl.DataFrame) -> None:
    sheet, heading = book.add_worksheet("Segments"), book.add_format({"bold": True, "text_wrap": True})
    share = book.add_format({"num_format": "0.0%"})
    for index, cells in enumerate(segments):
        is_text = cells.dtype == pl.String
        sheet.set_column(index, index, 50 if is_text else 14, share if cells.dtype.is_float() else None)
        sheet.write_string(0, index, _as_text(cells.name), heading)
        for row, cell in enumerate(cells, start=1):
            if is_text:
                sheet.write_string(row, index, _as_text(cell))
            elif cell is not None:
                sheet.write_number(row, index, cell)


def _with_numbers(
    table: Table, cells: pl.DataFrame, formats: Sequence[tuple[float, str] | None]
) -> pl.DataFrame:
    """Beside the cells, "number 3" for each column that has numbers, and which rows are "hidden"."""
    added = [pl.int_range(table.n_rows).is_in(table.hidden_rows).alias("hidden")]
    for index, (column, own) in enumerate(zip(table.columns.values(), formats, strict=True)):
        if own is None or column.kind not in ("number", "date"):
            continue
        number = (pl.lit(column.values) / own[0]).round_sig_figs(15) if own[0] != 1 else pl.lit(column.values)
        if column.kind == "date":
            days = number.dt.epoch("ms") / MILLISECONDS_PER_DAY + _DAYS_TO_1970
            number = pl.when(days >= _FIRST_DAY).then(days)
        added.append(pl.when(~pl.nth(index).str.contains(_SAYS_MORE)).then(number).alias(f"number {index}"))
    for index, results in enumerate(cells):
        if results.dtype.is_numeric():
            added.append(pl.when(pl.nth(index).is_finite()).then(pl.nth(index)).alias(f"number {index}"))
    return cells.with_columns(added)


def _rows_as_xml(part: pl.DataFrame, width: int, styles: dict[str, str]) -> bytes:
    part = part.with_columns(pl.col("row").cast(pl.String))
    names = set(part.columns)
    cells = [_cell(index, f"number {index}" in names, styles) for index in range(width)]
    start = pl.when("hidden").then(pl.lit('" hidden="1">')).otherwise(pl.lit('">'))
    row = pl.concat_str(pl.lit('<row r="'), "row", start, *cells, pl.lit("</row>"), ignore_nulls=True)
    return str(part.lazy().select(row.str.join("")).collect().item()).encode()


def _cell(index: int, has_numbers: bool, styles: dict[str, str]) -> pl.Expr:
    letters = xl_col_to_name(index)
    number = pl.col(f"number {index}").cast(pl.String) if has_numbers else pl.lit(None, pl.String)
    words = (
        pl.when(number.is_null())
        .then(pl.col(str(index)).cast(pl.String))
        .str.replace_all("_(x[0-9A-Fa-f]{4}_)", "_x005F_$1")
        .str.replace_many(_ESCAPES)
    )
    start = f'<c r="{letters}{{}}"'
    return pl.coalesce(
        pl.format(start + ' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', "row", words),
        pl.format(start + styles.get(letters, "") + "><v>{}</v></c>", "row", number.str.strip_suffix(".0")),
    )
