"""What a workbook's sheets hold, learnt before any is loaded."""

import io
import posixpath
import re
import zipfile
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import fastexcel
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.sizes import check_unpacked

_CELL = r"<(?:\w+:)?c(?:\s[^>]*[^/>])?>"  # one that is not empty
_ADDRESS = r"""\sr=["'](?<letters>[A-Za-z]+)(?<row>\d+)"""
_UNCALCULATED = r"</f>(?:<v ?/>|<v></v>)?</c>"
_BUILT_IN_PERCENT = ("9", "10")
_LITERALS = r'"[^"]*"|\\.|\[[^]]*]'  # in a number format, a % inside these does not multiply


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
