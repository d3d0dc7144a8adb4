"""Taking lines from a file of UTF-8 text."""

import codecs
import re
from typing import BinaryIO

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.encoding import undecodable
from clusterlab.dashboard.tables.reading.sizes import check_shape

_HEAD_LINES = 1000  # from which the layout is worked out, not counting comments
_HEAD_BYTES = 200_000
_FEWEST_LINES = 20
_MOST_COMMENTS = 100_000
_LONGEST_LINE = 2_000_000
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")


def read_head(file: BinaryIO, header_row: int) -> tuple[list[str], list[int]]:
    """The first lines, and the offset at which each starts, followed by the offset after the last."""
    lines: list[str] = []
    offsets = [file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)]
    n_lines = n_bytes = 0
    while len(lines) < _MOST_COMMENTS + header_row and (raw := rest_of_line(file)):
        for piece in _LINE.findall(raw):
            lines += decode_lines(piece, len(lines) + 1)
            offsets.append(offsets[-1] + len(piece))
        if len(lines) > header_row and raw.strip(b",; \t\r\n") and not raw.startswith((b"# ", b"##", b"@")):
            n_lines, n_bytes = n_lines + 1, n_bytes + len(raw)
        if n_lines >= _HEAD_LINES or (n_bytes > _HEAD_BYTES and n_lines >= _FEWEST_LINES):
            break
    return lines, offsets


def rest_of_line(file: BinaryIO) -> bytes:
    line = file.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        check_shape(0, max(map(line.count, b",;\t|")))
        raise UserError("A line of the file is over 2 MB long. Choose a file with one row on each line.")
    return line


def decode_lines(raw: bytes, first_line: int) -> list[str]:
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        line = first_line + raw.count(b"\n", 0, error.start)
        raise undecodable(f"Line {line}", "UTF-8") from None
    if "\r" in text:
        text = re.sub(r"\r*\n|\r", "\n", text)
    # Joined files have marks of their own, and old programs end a file with control characters.
    return text.replace("\ufeff", "").rstrip("\x1a\0").removesuffix("\n").split("\n") if raw else []
