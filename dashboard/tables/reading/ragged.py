"""Rows with too many or too few cells: mended where only one reading is possible, else refused."""

from collections.abc import Iterable

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.receipt import BLANK, Receipt, name_lines
from clusterlab.dashboard.tables.reading.records import NO_SEPARATOR, SPACES, WIDE_SPACES, Record, look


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
