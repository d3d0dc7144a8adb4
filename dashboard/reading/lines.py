"""From bytes in any encoding to lines of text, and from lines to cells."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import BinaryIO, Literal

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reading.values import DATE, FULL_WIDTH, INFINITY, MISSING, NUMBER

_FIRST_EDITION = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_SIGNS = "£€±µ°²".encode("cp1252")
_POUNDS = re.compile(rb"\A[-(]?\xa3 ?[0-9][^\0]*\Z")  # no other code page starts an amount so
_PIECE = 65_536

_HEAD_LINES = 1000  # from which the layout is worked out, not counting comments
_HEAD_BYTES = 200_000
_FEWEST_LINES = 20
_MOST_COMMENTS = 100_000
_LONGEST_LINE = 2_000_000
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")

Look = Literal["blank", "missing", "value", "word"]

SPACES = " "  # any run of white space
WIDE_SPACES = "  "  # two spaces or more, as between aligned columns whose cells hold single ones
NO_SEPARATOR = "\x1f"  # a control character, so that a line is one cell

_MISSING, _NUMBER, _DATE, _INFINITY = map(re.compile, (MISSING, NUMBER, DATE, INFINITY))
_FULL_WIDTH = str.maketrans(FULL_WIDTH)
_TIME = re.compile(r"[0-9]{1,2}:[0-9]{2}[0-9:.]*$")
_RULE = re.compile(r"[-=_+|: ─]*[-=_─]{3}[-=_+|: ─]*")
_COMMENT = re.compile(
    r"#(?!N/?[AV]\b|[A-Z/0]+[!?])|//|%(?![0-9])|@(?i:relation|attribute|inputs|outputs?|data)\b"
)


def find_encoding(file: BinaryIO, options: ReadOptions) -> str:
    if chosen := options.encoding:
        try:
            io.TextIOWrapper(io.BytesIO(), chosen)
        except LookupError, ValueError:
            raise UserError(
                f"There is no text encoding called {chosen!r}. Try utf-8, cp1252 or utf-16."
            ) from None
        return chosen
    cells = _foreign_cells(file)
    if not cells:
        return "utf-8"
    import chardet  # few files need it, and it is slow to load

    among: tuple[str, ...] | None = _FIRST_EDITION if options.edition < 2 else None
    among = ("cp1252",) if any(map(_POUNDS.search, cells)) else among
    found = chardet.detect(
        # Signs tell nothing of the language, and would be taken for Thai or Polish letters.
        b"".join(cell for cell in cells if not cell.translate(None, _SIGNS).isascii() or b"\0" in cell),
        empty_input_encoding="cp1252",
        # Among the code pages of DOS and old Macs, a Western file's € would be taken for a Hebrew letter.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=among,
        prefer_superset=not among,
        compat_names=False,
    )
    encoding = found["encoding"]
    if not encoding:
        raise UserError("This file is not text, a workbook or Parquet. Save the table as CSV or xlsx.")
    return encoding


def _foreign_cells(file: BinaryIO) -> list[bytes]:
    """The first cells that are not plain ASCII, each wording once. Digits and repeats would only mislead."""
    start = file.read(_PIECE)
    if b"\0" in start:  # UTF-16, or no text at all
        return [start]
    for piece in chain([start], iter(partial(file.read, _PIECE), b"")):
        if not piece.isascii():
            cells = re.split(rb'[\r\n\t,;"]', piece + file.readline(_PIECE))
            once = {cell.translate(None, b"0123456789"): cell for cell in cells if not cell.isascii()}
            return [cell + b"\n" for cell in once.values()]
    return []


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


@dataclass
class Record:
    line: int  # where it starts, from 1
    cells: list[str]

    @cached_property
    def looks(self) -> list[Look]:
        return list(map(look, self.cells))

    @cached_property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    @property
    def text(self) -> str:
        return ", ".join(self.filled[:20])

    @property
    def last_line(self) -> int:
        return self.line + "".join(self.cells).count("\n")

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def starts_as_comment(self) -> bool:
        return bool(self.cells and _COMMENT.match(self.cells[0].lstrip()))

    @property
    def is_rule(self) -> bool:
        """Whether it is a line drawn across the table."""
        filled = self.filled
        return bool(filled) and all(_RULE.fullmatch(cell) for cell in filled)


def look(cell: str) -> Look:
    """A first impression, for finding the table. Columns are read by stricter rules."""
    cell = cell.strip() if cell.isascii() else cell.strip().translate(_FULL_WIDTH)
    if not cell:
        return "blank"
    if cell.replace(".", "", 1).isdecimal() and cell.isascii():  # the usual cell of a wide table
        return "value"
    if _NUMBER.match(cell) or _DATE.match(cell) or _TIME.match(cell):
        return "value"
    return "missing" if _MISSING.match(cell) or _INFINITY.match(cell) else "word"


def split_records(
    lines: list[str], separator: str, first_line: int = 1, read_on: Callable[[], Sequence[str]] = tuple
) -> Iterator[Record]:
    """Split lines into cells. A quoted cell may run past the last line: `read_on` then adds to `lines`."""
    index = 0
    while index < len(lines):
        line, n_lines = lines[index], 1
        if separator in (SPACES, WIDE_SPACES):
            cells = _split_on_spaces(line, separator)
        elif '"' in line:
            cells, n_lines = _split_quoted(lines, index, separator, read_on)
        else:
            cells = line.split(separator)
        yield Record(first_line + index, cells)
        index += n_lines


def _split_on_spaces(line: str, separator: str) -> list[str]:
    word = r"[^ \t]+" if separator == SPACES else r"[^ \t]+(?: [^ \t]+)*"
    found = re.findall(rf'"((?:[^"]|"")*)"(?![^ \t])|({word})', line)
    return [bare or quoted.replace('""', '"') for quoted, bare in found]


def _split_quoted(
    lines: list[str], start: int, separator: str, read_on: Callable[[], Sequence[str]]
) -> tuple[list[str], int]:
    def onwards() -> Iterator[str]:
        index = start
        while index < len(lines):
            yield lines[index] + "\n"
            index += 1
            if index == len(lines):
                lines.extend(read_on())

    padded = f'{separator} "' in lines[start]
    reader = csv.reader(onwards(), delimiter=separator, strict=True, skipinitialspace=padded)
    try:
        cells = next(reader)
    except csv.Error:
        return _split_with_stray_quotes(lines[start], separator), 1
    if reader.line_num > 1 and len(cells) > 1:
        # Two stray quotes look like one long cell, but each line between them is a whole row.
        alone = [_split_with_stray_quotes(line, separator) for line in lines[start : start + reader.line_num]]
        if all(len(row) == len(cells) for row in alone if row != [""]):
            return alone[0], 1
    return cells, reader.line_num


def _split_with_stray_quotes(line: str, separator: str) -> list[str]:
    mark = re.escape(separator)
    found = re.findall(
        rf'(?: *"((?:[^"]|"")*|[^{mark}]*|(?:[^"]|\\")*)" *|([^{mark}]*)){mark}', line + separator
    )
    return [bare or quoted.replace('""', '"') for quoted, bare in found]
