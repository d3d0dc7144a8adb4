"""Where the table ends."""

import re

from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.receipt import BLANK, Receipt
from clusterlab.dashboard.tables.reading.records import Record, look

_NOTE = re.compile(
    r"(?i)(?:(?:data )?sources?|notes?|footnotes?|n\.?b\.?|quelle|fuente|fonte|bron"
    r"|anmerkung\w*|注|(?:数据|资料)?来源"
    r"|data from database|legend|last updated?|generated|exported|printed)\s*(?:[:：]|$)"
    r"|(?:generated|exported|printed|downloaded|extracted|created) (?:on|at|by|from)\b|copyright\b|©"
    r"|[*†‡¹²³]+ ?\w|[(\[]\d+ rows?\b|[(\[]?\w[)\]] \w+ \w|```"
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
    n_needed = min(layout.n_filled, 3) if filled[0][0].isalpha() else 2  # a starred name may have gaps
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
    if any(look(cell) == "gap" for cell in filled):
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
