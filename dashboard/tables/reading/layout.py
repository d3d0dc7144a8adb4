"""The shape of a table, as its first rows show it."""

from collections import Counter
from dataclasses import dataclass

from clusterlab.dashboard.tables.reading.records import Record, look

_ROWS_SAMPLED = 30
_ROWS_JUDGED = 300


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
        looks = [look(cell) for cell in self.among_values(row)]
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
    looks = [Counter(map(look, cells)) for cells in zip(*(row.cells for row in sample), strict=True)]
    filled = [index for index, seen in enumerate(looks) if seen["blank"] <= len(sample) / 2]
    filled = filled or [index for index, seen in enumerate(looks) if seen["blank"] < len(sample)]
    holds_values = tuple(seen["value"] >= max(1, seen["word"]) for seen in looks)
    return Layout(holds_values, filled[-1] + 1, tuple(filled))
