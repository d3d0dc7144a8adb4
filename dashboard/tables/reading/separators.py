"""Which character parts the cells of a text file.

The standard library's sniffer is misled by titles, ragged rows and decimal commas, so each
candidate is tried and judged by the table that it gives.
"""

from clusterlab.dashboard.tables.reading.layout import usual_width
from clusterlab.dashboard.tables.reading.records import (
    NO_SEPARATOR,
    SPACES,
    WIDE_SPACES,
    Record,
    look,
    split_records,
)

# The less often a character stands inside cells, the more its presence says.
_HEAD_START = {"\t": 0.04, ";": 0.03, "|": 0.02, ",": 0.01, WIDE_SPACES: -0.15, SPACES: -0.151}
_ROWS_JUDGED = 40
_ROWS_LOOKED_AT = 12


def find_separator(lines: list[str], chosen: str | None) -> str:
    """The separator of a file that starts with these lines."""
    if chosen not in (None, SPACES):
        return str(chosen)
    lines = lines[:_ROWS_JUDGED] + lines[_ROWS_JUDGED:][-2 * _ROWS_JUDGED :]
    text = "".join(lines)
    candidates = [SPACES, WIDE_SPACES] if chosen else [mark for mark in _HEAD_START if mark in text]
    rows = {mark: _rows(lines, mark) for mark in candidates}
    scores = {mark: _score(rows[mark], mark) + _HEAD_START[mark] for mark in candidates}
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    if chosen or (scores.get(best, 0) > 0.3 and not _is_one_column(lines, rows[best])):
        return best
    return NO_SEPARATOR


def _rows(lines: list[str], separator: str) -> list[Record]:
    rows = [row for row in split_records(lines, separator) if any(row.cells)]
    return [row for row in rows if not row.starts_as_comment] or rows


def _score(rows: list[Record], separator: str) -> float:
    """The share of rows of one width, and a bonus for the share of text that falls into whole values."""
    width = usual_width(rows)
    if width < 2:
        return 0
    first = next(index for index, row in enumerate(rows) if len(row.cells) == width)
    last = max(index for index, row in enumerate(rows) if len(row.cells) == width)
    regular = [row for row in rows if len(row.cells) == width]
    # Lines before and after the table count against it only a little.
    fit = (
        len(regular) / (0.7 * (last - first + 1) + 0.3 * len(rows)) * min(1, len(regular) / min(len(rows), 3))
    )
    cells = [cell for row in regular[len(regular) // 2 :][-_ROWS_LOOKED_AT:] for cell in row.cells[:50]]
    in_values = sum(len(cell) for cell in cells if look(cell) == "value") / max(1, sum(map(len, cells)))
    # Some lines of any text have equally many words.
    if separator in (SPACES, WIDE_SPACES) and fit < (1 if not in_values else 0.7 - in_values):
        return 0
    return fit + in_values / 2


def _is_one_column(lines: list[str], rows: list[Record]) -> bool:
    """Whether the supposed separator is part of each value, as in 1,5 or 1 200, under a single name."""
    last = [line for line in lines if line.strip()][1:][-_ROWS_JUDGED:]
    are_values = sum(look(line) != "word" for line in last) >= 0.9 * len(last) > 0
    has_names = any(len(row.cells) > 1 and look(row.cells[0]) == "word" for row in rows)
    return are_values and not has_names and any(len(row.cells) == 1 for row in rows)
