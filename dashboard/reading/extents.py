"""Measuring a workbook's sheets before one is loaded, and finding how their cells are shown."""

import io
import posixpath
import re
import string
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import IO
from xml.etree import ElementTree

import numpy as np
import polars as pl
import xlrd

from clusterlab.core.parallel import in_parallel
from clusterlab.dashboard.limits import check_time, check_unpacked

PIECE_BYTES = 4_000_000
_CELL = r"<(?:\w+:)?c(?:\s[^>]*[^/>])?>"  # one that is not empty
_ADDRESS = r"""\sr=["'][A-Za-z]+\d+"""
_SHARED = r"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>\s*\d+"""
_UNCALCULATED = r"</f>(?:<v ?/>|<v></v>)?</c>"
_BUILT_IN = {"9": "0%", "10": "0%", **dict.fromkeys(["20", "21", "45", "46", "47"], "h:mm")}
_MERGED = r"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)"""
_HIDDEN = r"""<(?:\w+:)?(?:row|col)\s[^>]*hidden=["'](?:1|true)[^>]*"""
_LITERALS = r'"[^"]*"|\\.|\[[^]]*]'  # in a number format, a % inside these does not multiply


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

    def __add__(self, other: Extent) -> Extent:
        """That of two pieces of one sheet."""
        return Extent(
            self.n_cells + other.n_cells,
            self.n_numbers + other.n_numbers,
            max(self.last_row, other.last_row),
            max(self.last_column, other.last_column),
            self.n_uncalculated + other.n_uncalculated,
            self.text_bytes + other.text_bytes,
            styled=self.styled + other.styled,
            merged=self.merged + other.merged,
            hidden_rows=self.hidden_rows + other.hidden_rows,
            hidden_columns=tuple({*self.hidden_columns, *other.hidden_columns}),
        )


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
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {
            link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            for link in links
        }
        unread = set(archive.infolist())
        extents, styles, lengths = {}, _styles(archive), _shared_lengths(archive)
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.attrib.items() if key.endswith("}id")), None)
            extent = _measure_sheet(archive, paths[link], styles, lengths)
            extents[sheet.attrib["name"]] = replace(
                extent, is_hidden=sheet.get("state", "visible") != "visible"
            )
            unread.discard(archive.getinfo(paths[link]))
        for member in unread:  # its checksum shows a member that is larger than it says
            with archive.open(member) as file:
                while file.read(PIECE_BYTES):
                    pass
        return extents


def _shared_lengths(archive: zipfile.ZipFile) -> np.ndarray:
    """The bytes of each text that the workbook stores once, however many cells have it."""
    names = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    texts = re.split(rb"<(?:\w+:)?si[\s/>]", archive.read(names[0]))[1:] if names else []
    return np.array([*map(len, texts), 0])


def _measure_sheet(
    archive: zipfile.ZipFile, path: str, styles: dict[str, str], lengths: np.ndarray
) -> Extent:
    extent, measure = Extent(), partial(_measure_piece, styles=styles, lengths=lengths)
    with archive.open(path) as file:
        for part in in_parallel(measure, _pieces(file)):
            check_time()
            extent += part
    return extent


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    """Each ends before a tag."""
    carried = b""
    while piece := file.read(PIECE_BYTES):
        whole, bracket, rest = (carried + piece).rpartition(b"<")
        carried = bracket + rest[-10_000:]
        yield whole


def _measure_piece(piece: bytes, styles: dict[str, str], lengths: np.ndarray) -> Extent:
    xml = pl.Series([piece.decode(errors="replace")])
    tags = xml.str.extract_all(_CELL).explode().drop_nulls()
    places = _places(tags)
    styled = places.clear()
    if styles:
        shown = tags.str.extract(r"""\ss=["'](\d+)""").replace_strict(
            styles, default=None, return_dtype=pl.String
        )
        styled = places.with_columns(shown=shown).drop_nulls()
    merged = re.findall(_MERGED, xml[0]) if b"mergeCell" in piece else []
    hidden = [dict(re.findall(r"""(\w+)=["'](\d+)""", tag)) for tag in xml.str.extract_all(_HIDDEN)[0]]
    spans = [range(int(own["min"]) - 1, min(int(own["max"]), 16_384)) for own in hidden if "min" in own]
    shared = xml.str.extract_all(_SHARED).explode().str.extract(r"(\d+)$").cast(pl.Int64, strict=False)
    last_row, last_column = (places.max().fill_null(-1) + 1).row(0)
    return Extent(
        len(tags),
        int((~tags.str.contains(r"""\st=["'][^n]""")).sum()),
        last_row,
        last_column,
        xml.str.count_matches(_UNCALCULATED).item(),
        int(lengths.take(shared.drop_nulls().to_numpy(), mode="clip").sum()),
        styled=(styled,) if len(styled) else (),
        merged=tuple((_column_number(column) - 1, int(top) - 1, int(end) - 1) for column, top, end in merged),
        hidden_rows=tuple(int(own["r"]) - 1 for own in hidden if "r" in own),
        hidden_columns=tuple(set[int]().union(*spans)),
    )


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
