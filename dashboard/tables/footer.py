"""Where the table ends."""

import re

from clusterlab.dashboard.tables.layout import Layout
from clusterlab.dashboard.tables.receipt import BLANK, Receipt
from clusterlab.dashboard.tables.records import Record, look

_NOTE = re.compile(
    r"(?i)(?:(?:data )?sources?|notes?|footnotes?|n\.?b\.?|quelle|fuente|fonte|bron|anmerkung\w*|注|(?:数据|资料)?来源"
    r"|legend|key|last updated?|generated|exported|printed)\s*[:：]"
    r"|(?:generated|exported|printed|downloaded|extracted|created) (?:on|at|by|from)\b|copyright\b|©"
    r"|[*†‡¹²³]+ ?\w|\(\d+ rows?\b|\[\d+ rows\b|[(\[]?\w[)\]] \w+ \w"
)


def without_footer(tail: list[Record], layout: Layout, receipt: Receipt) -> list[Record]:
    """The last records of a file or sheet, less the notes or further tables under the table."""
    end = _second_table(tail, layout)
    if end < len(tail):
        receipt.note(
            f"Another table seems to start on line {tail[end].line}, and was not read. To read it, give it a file or sheet of its own."
        )
    last_row = next((index for index in reversed(range(end)) if _is_row(tail[index], layout)), -1)
    notes_start = next(
        (i for i in range(last_row + 1, end) if _starts_notes(tail[i], tail[i - 1] if i else None, layout)),
        end,
    )
    for index, row in enumerate(tail[notes_start:], notes_start):
        reason = BLANK if not row.filled else "note under the table" if index < end else "another table"
        receipt.set_aside(row.line, reason, row.text)
    return tail[:notes_start]


def _is_row(row: Record, layout: Layout) -> bool:
    filled = row.filled
    if not filled:
        return False
    values, words = layout.count(row)
    is_whole = len(row.cells) >= layout.n_used and len(filled) > max(2, layout.n_used / 2)
    if _NOTE.match(filled[0]) or row.is_comment:
        return (
            (is_whole or not re.search(r"[:： ]", filled[0]))
            and (values > words or not any(layout.holds_values))
            and len(filled) > 1
        )
    if not any(layout.holds_values):
        return len(filled) > 1 or layout.n_used == 1
    return values > 0 and (values > words or len(row.cells) == layout.width or len(filled[0].split()) < 3)


def _starts_notes(row: Record, above: Record | None, layout: Layout) -> bool:
    """Whether a record with no values is a note. If not, it is a row whose values are missing."""
    filled = row.filled
    if not filled:
        return False
    if _NOTE.match(filled[0]) or row.is_comment or row.is_rule:
        return True
    if any(look(cell) == "gap" for cell in filled[1:]) or look(filled[0]) == "gap":
        return False
    is_apart = above is not None and not above.filled
    is_sentence = len(filled[0].split()) >= (6 if layout.n_used > 1 and not layout.holds_values[0] else 2)
    if len(row.cells) < layout.n_used:
        return len(filled) == 1 or is_apart or len(filled[0].split()) >= 3
    return (is_apart and len(filled) <= 2) or (len(filled) == 1 and is_sentence and any(layout.holds_values))


def _second_table(tail: list[Record], layout: Layout) -> int:
    """The index of a new header that follows a blank line and has values under it, or else the length."""
    names = [name for name in layout.names if name]
    apart = False
    for index, row in enumerate(tail[:-1]):
        if apart and len(filled := row.filled) > 1 and filled != names and not row.is_comment:
            values, words = layout.count(row)
            distinct_words = len(set(filled)) == len(filled) and all(look(cell) != "value" for cell in filled)
            is_header = distinct_words and (words > 1 or (words == 1 and len(row.cells) != layout.width))
            if (
                is_header
                and not values
                and not _NOTE.match(filled[0])
                and any(look(cell) == "value" for cell in tail[index + 1].cells)
            ):
                return index
        n_filled = len(row.filled) if apart or not any(row.cells[:2]) or row.cells[0].isspace() else 2
        apart = n_filled == 0 or (apart and n_filled == 1)
    return len(tail)
