"""From bytes in any usual encoding to UTF-8."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

import chardet

from clusterlab.dashboard.errors import UserError

# With every encoding allowed, short Western files are taken for rarer ones.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_PIECE = 65_536


def find_encoding(file: BinaryIO, chosen: str | None) -> str:
    if chosen:
        try:
            io.TextIOWrapper(io.BytesIO(), chosen)
        except (LookupError, ValueError):
            raise UserError(
                f"There is no text encoding called {chosen!r}. Try utf-8, cp1252 or utf-16."
            ) from None
        return chosen
    encoding = chardet.detect(_evidence(file), include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if not encoding:
        raise UserError("This file is not text, a workbook or Parquet. Save the table as CSV or xlsx.")
    return encoding


def _evidence(file: BinaryIO) -> bytes:
    """The first lines that are not plain ASCII. Thousands of digits beside them would only mislead."""
    start = file.read(_PIECE)
    if b"\0" in start:  # UTF-16, or no text at all
        return start
    for piece in chain([start], iter(partial(file.read, _PIECE), b"")):
        if not piece.isascii():
            lines = (piece + file.readline(_PIECE)).splitlines(keepends=True)
            return b"".join(line for line in lines if not line.isascii())
    return b""


def needs_recoding(start: bytes, encoding: str) -> bool:
    """Whether a file that starts so is anything but UTF-8 with line feeds."""
    return not codecs.lookup(encoding).name.startswith("utf-8") or start.count(b"\r") > 2 * start.count(b"\n")


def recode(file: BinaryIO, encoding: str) -> Iterator[bytes]:
    with io.TextIOWrapper(file, encoding) as text:
        try:
            while piece := text.read(16 * _PIECE):
                yield piece.encode()
        except UnicodeError:
            raise undecodable("The file", encoding) from None


def undecodable(where: str, encoding: str) -> UserError:
    return UserError(
        f"{where} is not valid {encoding} text. Choose the file's encoding, or save it again as UTF-8."
    )
