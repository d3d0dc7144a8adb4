"""The shape of a table, and the lines that do not fit it: ragged rows and notes at the foot."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.lines import NO_SEPARATOR, SPACES, WIDE_SPACES, Record, look
from clusterlab.dashboard.reading.receipt import BLANK, Receipt, name_lines

_ROWS_SAMPLED = 30
_ROWS_JUDGED = 300

_NOTE = re.compile(
    r"(?i)(?:(?:data )?sources?|notes?|footnotes?|n\.?b\.?|quelle|fuente|fonte|bron"
    r"|anmerkung\w*|注|(?:数据|资料)?来源"
    r"|data from database|legend|last updated?|generated|exported|printed)\s*(?:[:：]|$)"
    r"|(?:generated|exported|printed|downloaded|extracted|created) (?:on|at|by|from)\b|copyright\b|©"
    r"|[*†‡¹²³]+ ?\w|[(\[]\d+ rows?\b|[(\[]?\w[)\]] \w+ \w|```"
)


@dataclass(frozen=True)
class Layout:
    holds_values: tuple[bool, ...]  # for each column, whether its first cells are numbers or dates
    n_used: int  # the columns after these are unnamed and mostly blank, as from separators that end lines
    usually_filled: tuple[int, ...] = (0,)  # the positions of the columns that are mostly not blank
    first_line: int = 1  # of the rows
    header_line: int = 0
    names: tuple[str, ...] = ()  # as typed, with "" for none
    units: tuple[str, ...] = ()
    header_shortfall: int = 0  # how many fewer cells the header has than the rows

    @property
    def width(self) -> int:
        return len(self.holds_values)

    @property
    def n_filled(self) -> int:
        return len(self.usually_filled)

    @property
    def starts_with_values(self) -> bool:
        return self.holds_values[self.usually_filled[0]]

    def first_cell(self, row: Record) -> str:
        """The row's cell in the table's first column, which may be indented."""
        return "".join(row.cells[self.usually_filled[0] :][:1]).strip()

    def among_values(self, row: Record) -> list[str]:
        """The row's cells in the columns that hold values."""
        return [cell.strip() for cell, values in zip(row.cells, self.holds_values, strict=False) if values]

    def count(self, row: Record) -> tuple[int, int]:
        """How many values and how many words the row has in the columns that hold values."""
        looks = list(compress(row.looks, self.holds_values))
        return looks.count("value"), looks.count("word")

    def is_comment(self, row: Record) -> bool:
        """Whether the row starts as a comment does and is no data, as "#ff0000,12" would be."""
        if not row.starts_as_comment:
            return False
        if self.starts_with_values or len(row.filled) == 1 < self.n_filled:
            return True
        if row.cells[0].startswith("# ") and (len(row.cells) != self.width or not any(self.holds_values)):
            return True
        return any(self.holds_values) and not self.count(row)[0]

    def repeats_header(self, row: Record) -> bool:
        return self.header_line > 0 and row.filled == [name for name in self.names if name]

    def has_other_separator(self, row: Record) -> bool:
        """Whether a line of one cell is a whole row, written with another separator."""
        if len(row.filled) > 1 or self.n_used == 1 or ": " in row.filled[0]:
            return False
        tries = (Record(row.line, row.filled[0].split(mark)) for mark in (",", ";", "\t", "|", None))
        counts = (self.count(other) for other in tries if len(other.cells) >= self.n_used)
        return any(values and not words for values, words in counts)


def usual_width(rows: list[Record]) -> int:
    """The commonest number of cells. Titles and settings have few, so short lines count for less."""
    counts = Counter(len(row.cells) for row in rows)
    return max(
        counts, key=lambda width: (counts[width] * (min(width, 4) if width > 1 else 0.3), width), default=0
    )


def sketch(rows: list[Record]) -> Layout:
    """The table's width and the sort of cell in each column, judged from rows well below any title."""
    rows = rows[-_ROWS_JUDGED:]
    plain = [row for row in rows if not row.starts_as_comment]
    rows = plain if len(plain) > 1 else rows
    width = usual_width(rows)
    regular = [row for row in rows if len(row.cells) == width]
    several = [row for row in regular if len(row.filled) > 1]
    regular = several if len(several) > 1 else regular
    below = regular[1:] or regular
    sample = below[:: -max(1, len(below) // _ROWS_SAMPLED)]
    looks = list(zip(*(row.looks for row in sample), strict=True))
    filled = [index for index, seen in enumerate(looks) if seen.count("blank") <= len(sample) / 2]
    filled = filled or [index for index, seen in enumerate(looks) if seen.count("blank") < len(sample)]
    holds_values = tuple(seen.count("value") >= max(1, seen.count("word")) for seen in looks)
    return Layout(holds_values, filled[-1] + 1, tuple(filled))


def even_rows(records: Iterable[Record], layout: Layout, separator: str, receipt: Receipt) -> list[Record]:
    """The records that are rows, each with one cell for every column."""
    rows, ragged, width = [], [], layout.width
    for record in records:
        if len(record.cells) == width:
            rows.append(record)
        elif reason := why_no_row(record, layout):
            receipt.set_aside(record.line, reason, record.text)
        elif cells := _mended(record, layout, separator, receipt):
            rows.append(Record(record.line, (cells + [""] * width)[:width]))
        else:
            ragged.append(record)
    if ragged:
        raise UserError(_refusal(ragged, layout.n_used))
    return rows


def why_no_row(record: Record, layout: Layout) -> str | None:
    """Why a line within the table is not one of its rows, if it is not."""
    if record.is_blank:
        return BLANK
    if record.is_rule:
        return "rule"
    if layout.repeats_header(record):
        return "header again"
    if layout.is_comment(record):
        return "comment"
    is_lone_word = len(record.cells) == 1 < layout.n_used and look(record.cells[0]) == "word"
    return "heading or note" if is_lone_word and not layout.has_other_separator(record) else None


def _mended(record: Record, layout: Layout, separator: str, receipt: Receipt) -> list[str] | None:
    cells, n_used = record.cells, layout.n_used
    if len(cells) < n_used:
        # Words can be left off the end unnoticed by the values, since each value is still in its column.
        missing = layout.holds_values[len(cells) : n_used]
        if any(missing) or not layout.holds_values[len(cells) - 1] or not _suits(cells, layout):
            return None
        receipt.remark(record.line, "The last cells are missing on {}, and were taken as blank.")
        return cells
    if len(cells) < layout.width:
        return (
            cells
            if not any(map(str.strip, cells[n_used:])) and _suits(cells, layout, strictly=False)
            else None
        )
    if not any(map(str.strip, cells[n_used:])) and _suits(cells, layout, strictly=False):
        receipt.remark(record.line, "Extra separators at the end of {} were ignored.")
        return cells
    if separator == "\t" and len(record.filled) == n_used and _suits(record.filled, layout):
        receipt.remark(record.line, "Doubled tabs on {} were taken as one.")
        return record.filled
    if len(readings := _rejoined(cells, layout, separator)) == 1:
        receipt.remark(
            record.line, "A text cell on {} holds the separator without quotes, and was put together again."
        )
        return readings[0]
    return None


def _suits(cells: list[str], layout: Layout, *, strictly: bool = True) -> bool:
    """Whether no word stands among values and, strictly, no value among words."""
    return not any(
        look(cell) == ("word" if values else "value") and (values or strictly)
        for cell, values in zip(cells, layout.holds_values, strict=False)
    )


def _rejoined(cells: list[str], layout: Layout, separator: str) -> list[list[str]]:
    """Every way to make the row fit by joining neighbouring words in a column of words."""
    n_pieces = len(cells) - layout.width + 1
    glue = SPACES if separator == WIDE_SPACES else separator
    readings = []
    for start, values in enumerate(layout.holds_values[: layout.n_used]):
        pieces = cells[start : start + n_pieces]
        if not values and separator != NO_SEPARATOR and all(look(piece) == "word" for piece in pieces):
            readings.append([*cells[:start], glue.join(pieces), *cells[start + n_pieces :]])
    return [reading for reading in readings if _suits(reading, layout)]


def _refusal(ragged: list[Record], width: int) -> str:
    first = ragged[0]
    return (
        f"The table has {width} columns, but not on {name_lines([record.line for record in ragged])}: "
        f"line {first.line} has {len(first.cells)} ({first.text[:60]}). Put quotes round any "
        "cell that holds the separator, and give a missing value an empty cell. "
        "If the separator or header is wrong, choose it yourself."
    )


def without_footer(tail: list[Record], layout: Layout, receipt: Receipt) -> list[Record]:
    """The last records of a file or sheet, less the notes or further tables under the table."""
    end = _second_table(tail, layout)
    if end < len(tail):
        receipt.note(
            f"Another table seems to start on line {tail[end].line}, and was not read. "
            "To read it, give it a file or sheet of its own."
        )
    start = end
    for index in reversed(range(end)):
        if _is_row(tail[index], layout):
            break
        if _starts_notes(tail[index], layout, is_apart=index > 0 and not tail[index - 1].filled):
            start = index
    for index, row in enumerate(tail[start:], start):
        reason = "note under the table" if index < end else "another table"
        receipt.set_aside(row.line, reason if row.filled else BLANK, row.text)
    return tail[:start]


def _is_row(row: Record, layout: Layout) -> bool:
    """Whether the record has values where a row would, or is ragged and must be named as such."""
    filled = row.filled
    if not filled or layout.is_comment(row):
        return False
    values, words = layout.count(row)
    n_needed = min(layout.n_filled, 3) if filled[0][0].isalpha() else 2  # a starred name may lack values
    is_whole = len(row.cells) >= layout.n_used and len(filled) >= n_needed and not words
    if _NOTE.match(filled[0]) and (not is_whole or re.search("[:：]", filled[0])):
        return False
    if not any(layout.holds_values):
        return len(filled) > 1 or layout.n_filled == 1
    is_sentence = len(filled[0].split()) >= 3 and len(row.cells) != layout.width and words > 0
    return (values > 0 and not is_sentence) or layout.has_other_separator(row)


def _starts_notes(row: Record, layout: Layout, *, is_apart: bool) -> bool:
    """Whether a record with no values is a note. If not, it is a row whose values are missing."""
    filled = row.filled
    if not filled:
        return False
    if _NOTE.match(filled[0]) or row.starts_as_comment or row.is_rule:
        return True
    if any(look(cell) == "missing" for cell in filled):
        return False
    n_words = len(filled[0].split())
    if len(row.cells) < layout.n_used:
        return is_apart or len(filled) == 1 or n_words >= 3
    is_sentence = (
        len(filled) == 1 and any(layout.holds_values) and n_words >= (2 if layout.starts_with_values else 5)
    )
    return is_sentence or (is_apart and len(filled) <= 2)


def _second_table(tail: list[Record], layout: Layout) -> int:
    """The index of a new header that follows a blank line and has values under it, or else the length."""
    is_apart = False
    for index, row in enumerate(tail[:-1]):
        if is_apart and _is_new_header(row, layout) and "value" in map(look, tail[index + 1].cells):
            return index
        is_apart = row.is_blank or (is_apart and len(row.filled) == 1)  # a title may come between
    return len(tail)


def _is_new_header(row: Record, layout: Layout) -> bool:
    filled = row.filled
    if len(set(filled)) < max(len(filled), 2) or layout.repeats_header(row) or row.starts_as_comment:
        return False
    n_words = layout.count(row)[1] + (len(row.cells) != layout.width)
    return n_words > 1 and "value" not in map(look, filled) and not _NOTE.match(filled[0])
