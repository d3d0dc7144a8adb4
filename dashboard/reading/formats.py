"""The formats of file, known by their first bytes and never by their names. A new one needs one row here."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import MEGABYTE, check_unpacked
from clusterlab.dashboard.reading.blocks import SAVE_AS_TABLE, START_BYTES, File, Source
from clusterlab.dashboard.reading.delimited import open_text
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions

OTHER_ARCHIVES = {
    "content.xml": "an OpenDocument file. Save the table as xlsx or CSV.",
    "xl/workbook.bin": "a binary workbook (xlsb). Save it as xlsx or CSV.",
    "word/document.xml": "a Word document. Copy the table's cells and paste them.",
}
BESIDE_A_TABLE = r"(?i)/$|^__MACOSX/|(^|/)(\.|readme|licen[cs]e)"
Open = Callable[[File, ReadOptions, Receipt], Source]


@dataclass(frozen=True)
class Format:
    name: str
    signature: bytes  # a pattern for the file's start
    open: Open | None = None  # without it, the file is refused by name
    remedy: str = SAVE_AS_TABLE


def _open_parquet(file: File, options: ReadOptions, receipt: Receipt) -> Source:
    from clusterlab.dashboard.reading.parquet import open_parquet  # a CSV should not wait for its libraries

    return open_parquet(file, options, receipt)


def _open_workbook(file: File, options: ReadOptions, receipt: Receipt, *, zipped: bool) -> Source:
    from clusterlab.dashboard.reading.workbook import open_workbook

    return open_workbook(file, options, receipt, zipped=zipped)


FORMATS = (
    Format("a PDF", rb"%PDF-"),
    Format("an image", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00\x00"),
    Format(
        "compressed in a way that is not read",
        rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        remedy="Unpack it first.",
    ),
    Format("a SQLite database", rb"SQLite format 3"),
    Format("an SPSS file", rb"\$FL[23]@"),
    Format("a Stata file", rb"<stata_dta>"),
    Format("a binary data file", rb"ARROW1|\x93NUMPY|\x89HDF|MATLAB \d|RD[XA][23]\n"),
    Format("zip", rb"PK\x03\x04", lambda *arguments: _open_zip(*arguments)),  # as xlsx is too
    Format(
        "gz", rb"\x1f\x8b", lambda file, *more: _open_packed(gzip.GzipFile(fileobj=file.open()), file, *more)
    ),
    Format("Parquet", rb"PAR1\x15", _open_parquet),
    Format("Excel", rb"\xd0\xcf\x11\xe0", partial(_open_workbook, zipped=False)),
    Format("CSV, TSV, text", rb"", open_text),  # whatever no other format claims
)
READABLE = ", ".join(dict.fromkeys(entry.name for entry in reversed(FORMATS) if entry.open))


def open_file(file: File, options: ReadOptions, receipt: Receipt) -> Source:
    found = _format_of(file.read(START_BYTES))
    if found.open is None:
        raise UserError(f"This file is {found.name}. {found.remedy}")
    return found.open(file, options, receipt)


def is_readable(data: bytes) -> bool:
    return _format_of(data[:START_BYTES]).open is not None


def _format_of(start: bytes) -> Format:
    return next(entry for entry in FORMATS if re.match(entry.signature, start, re.DOTALL))


def _open_zip(file: File, options: ReadOptions, receipt: Receipt) -> Source:
    with _refusing_damage(), zipfile.ZipFile(file.open()) as archive:
        names = [name for name in archive.namelist() if not re.search(BESIDE_A_TABLE, name)]
        if "xl/workbook.xml" in names:
            return _open_workbook(file, options, receipt, zipped=True)
        if what := next((OTHER_ARCHIVES[name] for name in names if name in OTHER_ARCHIVES), None):
            raise UserError(f"This file is {what}")
        if len(names) != 1:
            raise UserError(f"This zip archive holds {len(names)} files. Unpack it, and choose one table.")
        return _open_packed(archive.open(names[0]), file, options, receipt)


def _open_packed(
    stream: IO[bytes] | gzip.GzipFile, file: File, options: ReadOptions, receipt: Receipt
) -> Source:
    def pieces() -> Iterator[bytes]:
        while piece := stream.read(MEGABYTE):
            check_unpacked(stream.tell())
            yield piece

    if file.is_unpacked:
        raise UserError("This file is an archive within an archive. Unpack it first.")
    with _refusing_damage(), stream:
        inner = replace(file, open=file.keep(pieces()), is_unpacked=True)
    return open_file(inner, options, receipt)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError:
        raise UserError(
            "This file is damaged, cut short or protected by a password. Save it again."
        ) from None
