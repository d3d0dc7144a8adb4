"""The formats of file, known by their first bytes and never by their names. A new one needs one row here."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.blocks import SAVE_AS_TABLE, START_BYTES, File, Source
from clusterlab.dashboard.reading.delimited import open_text
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reading.typed import open_parquet
from clusterlab.dashboard.reading.workbook import open_workbook

Open = Callable[[File, ReadOptions, Receipt], Source]


@dataclass(frozen=True)
class Format:
    name: str
    signature: bytes  # a pattern for the file's start
    open: Open | None = None  # without it, the file is refused by name
    remedy: str = SAVE_AS_TABLE


FORMATS = (
    Format("a PDF", rb"%PDF-"),
    Format("an image", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00\x00"),
    Format(
        "compressed",
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        remedy="Unpack it first.",
    ),
    Format("a SQLite database", rb"SQLite format 3"),
    Format("an SPSS file", rb"\$FL[23]@"),
    Format("a Stata file", rb"<stata_dta>"),
    Format("a binary data file", rb"ARROW1|\x93NUMPY|\x89HDF|MATLAB \d|RD[XA][23]\n"),
    Format("Parquet", rb"PAR1\x15", open_parquet),
    Format("Excel", rb"\xd0\xcf\x11\xe0", partial(open_workbook, zipped=False)),
    Format("Excel", rb"PK\x03\x04", partial(open_workbook, zipped=True)),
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
