"""The user's table with the results beside it, as a file that a spreadsheet opens safely.

XlsxWriter makes the workbook and its header. It takes minutes over a million rows, so the rows are
written as XML by polars and put into its sheet.
"""

import io
import zipfile
from collections.abc import Mapping, Sequence
from itertools import count
from typing import BinaryIO

import numpy as np
import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import LEFT_OUT, Features
from clusterlab.dashboard.reading.blocks import by_position
from clusterlab.dashboard.reading.table import ReadOptions, Table
from clusterlab.dashboard.reading.values import NUMBER, Mark, fits

NOISE_NAME = "Noise"
_STARTS_A_FORMULA = r"^(?:\s*[-+=@＝＋－＠]|[\t\r])"
_ONLY_SIGNS = r"^[-+]+$"

SHEET_ROWS = 1_048_575  # under the header
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_CELLS_AT_ONCE = 200_000
_SHEET = "xl/worksheets/sheet1.xml"
_EXACT_WHOLE = 10**15  # Excel keeps 15 digits
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def cluster_numbers(row_labels: Ints) -> pl.Series:
    """Clusters as users see them: from 1, with 0 for noise, and none for a row that was left out."""
    return pl.Series("cluster", row_labels + 1, dtype=pl.Int32).replace(LEFT_OUT + 1, None)


def result_columns(
    features: Features,
    labels: Ints,
    names: Sequence[str],
    memberships: Floats | None,
    flags: Mapping[str, Flags | None],
) -> pl.DataFrame:
    """One row per table row. `labels`, `memberships` and the named `flags` are per matrix row."""
    cluster = cluster_numbers(features.row_labels(labels))
    columns = [cluster, pl.Series("cluster_name", [NOISE_NAME, *names]).gather(cluster)]
    objects = pl.Series(features.object_of_row).replace(-1, None)
    if memberships is not None:
        for number, shares in enumerate(memberships.T, start=1):
            columns.append(
                pl.Series(f"membership_{number}", shares, dtype=pl.Float64).round(4).gather(objects)
            )
    notes = {
        "missing value imputed": features.imputed,
        "unusual value": features.clipped,
        "unseen category": features.unseen,
        **{
            note: np.append(flag, False)[features.object_of_row]
            for note, flag in flags.items()
            if flag is not None
        },
    }
    return pl.DataFrame([*columns, _notes(features.left_out, notes).alias("cluster_note")])


def _notes(left_out: pl.Series, flags: Mapping[str, Flags]) -> pl.Series:
    # Each set of flags is a number, so the sentences are made once and not once per row.
    codes = np.sum([flag.astype(np.uint16) << bit for bit, flag in enumerate(flags.values())], axis=0)
    sentences = [
        "; ".join(note for bit, note in enumerate(flags) if code >> bit & 1) or None
        for code in range(1 << len(flags))
    ]
    reasons = "left out: " + left_out.cast(pl.String)
    return reasons.fill_null(pl.Series(sentences, dtype=pl.String).gather(codes))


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


def to_xlsx(frame: pl.DataFrame, options: ReadOptions | None = None) -> bytes:
    """A workbook with no formula or link in it. Give the table's options, for its decimal mark."""
    rows = by_position(frame)
    _check_fits(rows)
    decimal = (options and options.decimal) or "."
    marks = [_mark_of(cells, decimal) for cells in rows]
    result = io.BytesIO()
    with (
        zipfile.ZipFile(_header_only(frame)) as book,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in book.namelist():
            if name != _SHEET:
                copy.writestr(name, book.read(name))
        before, end, after = book.read(_SHEET).partition(b"</sheetData>")
        last = xl_col_to_name(rows.width - 1)
        size = f'<dimension ref="A1:{last}{rows.height + 1}"/>'.encode()
        before = before.replace(f'<dimension ref="A1{f":{last}1" * (rows.width > 1)}"/>'.encode(), size)
        is_huge = 100 * rows.height * rows.width + 5 * rows.estimated_size() > zipfile.ZIP64_LIMIT
        with copy.open(_SHEET, "w", force_zip64=is_huge) as sheet:
            sheet.write(before)
            for part in rows.with_row_index("row", offset=2).iter_slices(
                max(1, _CELLS_AT_ONCE // rows.width)
            ):
                sheet.write(_rows_as_xml(part, marks))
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


def _header_only(frame: pl.DataFrame) -> io.BytesIO:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Table"), book.add_format({"bold": True})
        for index, name in enumerate(frame.columns):
            # XlsxWriter takes text within <r> and </r> for its own markup.
            sheet.write_string(0, index, name + " " * name.endswith("</r>"), bold)
            sheet.set_column(index, index, min(max(len(name) + 2, 11), 40))
        sheet.freeze_panes(1, 0)
    return file


def _mark_of(cells: pl.Series, decimal: Mark) -> Mark:
    """The file's decimal mark, unless this column's cells show the other one."""
    if cells.dtype != pl.String:
        return decimal
    other: Mark = "," if decimal == "." else "."
    text = pl.first().str.strip_chars()
    ours, theirs = (
        cells.head(10_000).to_frame().select(a=fits(text, decimal).sum(), b=fits(text, other).sum()).row(0)
    )
    return other if theirs > ours else decimal


def _rows_as_xml(part: pl.DataFrame, marks: list[Mark]) -> bytes:
    part = part.with_columns(pl.col("row").cast(pl.String))
    cells = [_cell(index, part.schema[str(index)], mark) for index, mark in enumerate(marks)]
    row = pl.concat_str(pl.lit('<row r="'), "row", pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    return str(part.lazy().select(row.str.join("")).collect().item()).encode()


def _cell(index: int, dtype: pl.DataType, decimal: Mark) -> pl.Expr:
    column = pl.col(str(index))
    text, start = column.cast(pl.String), f'<c r="{xl_col_to_name(index)}'
    if dtype.is_numeric():
        is_number, number = column.is_finite() if dtype.is_float() else column.abs() < _EXACT_WHOLE, text
    else:
        # No leading zeros and at most 15 digits before the mark; 2310009E13 is a gene's name.
        fraction = f"[{decimal}][0-9]+"
        fixed = f"(?:0|[1-9][0-9]{{0,14}})(?:{fraction})?"
        plain = f"^ *-?(?:{fixed}|[1-9](?:{fraction}[eE][-+]?|[eE][-+])[0-9]{{1,2}}) *$"
        is_number, number = text.str.contains(plain), text.str.strip_chars()
        number = number.str.replace(",", ".", literal=True) if decimal == "," else number
    words = (
        pl.when(~is_number)
        .then(text)
        .str.replace_all("_(x[0-9A-Fa-f]{4}_)", "_x005F_$1")
        .str.replace_many(_ESCAPES)
    )
    return pl.coalesce(
        pl.format(start + '{}" t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', "row", words),
        pl.format(start + '{}"><v>{}</v></c>', "row", number),
    )
