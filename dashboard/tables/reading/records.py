"""Lines of text as lists of cells, and what a single cell looks like."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from clusterlab.dashboard.tables.reading.dates import DATE
from clusterlab.dashboard.tables.reading.gaps import GAP
from clusterlab.dashboard.tables.reading.numbers import FULL_WIDTH, INFINITY, NUMBER

Look = Literal["blank", "gap", "value", "word"]

SPACES = " "  # any run of white space
WIDE_SPACES = "  "  # two spaces or more, as between aligned columns whose cells hold single ones
NO_SEPARATOR = "\x1f"  # a control character, so that a line is one cell

_GAP, _NUMBER, _DATE, _INFINITY = map(re.compile, (GAP, NUMBER, DATE, INFINITY))
_FULL_WIDTH = str.maketrans(FULL_WIDTH)
_TIME = re.compile(r"[0-9]{1,2}:[0-9]{2}[0-9:.]*$")
_RULE = re.compile(r"[-=_+|: ─]*[-=_─]{3}[-=_+|: ─]*")
_COMMENT = re.compile(
    r"#(?!N/?[AV]\b|[A-Z/0]+[!?])|//|%(?![0-9])|@(?i:relation|attribute|inputs|outputs?|data)\b"
)


class Record(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    @property
    def text(self) -> str:
        return ", ".join(self.filled[:20])

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)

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
    if _NUMBER.match(cell) or _DATE.match(cell) or _TIME.match(cell):
        return "value"
    return "gap" if _GAP.match(cell) or _INFINITY.match(cell) else "word"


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
