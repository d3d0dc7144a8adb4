"""Opening delimited text: its encoding, separator and header.

The standard library's sniffer is misled by titles, ragged rows and decimal commas, so each
candidate is tried and judged by the table that it gives.
"""

import re
from collections import Counter
from dataclasses import replace

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape
from clusterlab.dashboard.reading.blocks import SAVE_AS_TABLE, START_BYTES, File, Opener, Source
from clusterlab.dashboard.reading.body import Body
from clusterlab.dashboard.reading.header import find_layout
from clusterlab.dashboard.reading.layout import Layout, usual_width
from clusterlab.dashboard.reading.lines import (
    NO_SEPARATOR,
    SPACES,
    WIDE_SPACES,
    Record,
    find_encoding,
    look,
    needs_recoding,
    read_head,
    recode,
    split_records,
)
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions

# The less often a character stands inside cells, the more its presence says.
_HEAD_START = {"\t": 0.04, ";": 0.03, "|": 0.02, ",": 0.01, WIDE_SPACES: -0.15, SPACES: -0.151}
_ROWS_JUDGED = 40
_ROWS_LOOKED_AT = 12
_OTHER_TEXT = {
    r"(?i)<(?:!doctype html|html|head|body|table|meta|div)[\s>]": "HTML. Copy the table and paste it.",
    r"<\?xml|<[\w:]+(?: [\w:]+=[^>]*)?>\s*<": f"XML. {SAVE_AS_TABLE}",
    r'\{\s*(?:"[^"\n]*"\s*:|\})|\[\s*(?:[\[{]|\]\s*$|"[^"\n]*"\s*[,\]]|-?[\d.]+\s*,)': (
        f"JSON. {SAVE_AS_TABLE}"
    ),
    r"\{\\rtf": f"a document (RTF). {SAVE_AS_TABLE}",
    r"version https://git-lfs": "a Git LFS pointer. Download the data file that it stands for.",
}
_NOT_IN_SENTENCES = r"[\t|]|[,;][^ ]|  |\d\S* +-?\d|\d$"


def open_text(file: File, options: ReadOptions, receipt: Receipt) -> Source:
    with file.open() as stream:
        start = stream.read(START_BYTES)
        stream.seek(0)
        encoding = find_encoding(stream, options)
    opener = file.keep(recode(file.open(), encoding)) if needs_recoding(start, encoding) else file.open
    return _open_utf8(opener, replace(options, encoding=encoding), receipt)


def _open_utf8(opener: Opener, options: ReadOptions, receipt: Receipt) -> Source:
    if options.separator is not None and (len(options.separator) != 1 or options.separator in '"\r\n'):
        raise UserError(
            f"The separator must be one character, such as ; or a tab, not {options.separator!r}."
        )
    with opener() as file:
        lines, offsets = read_head(file, options.header_row or 0)
    _refuse_other_text("\n".join(lines[:20])[:1000])
    if not any(line.strip(",;\t ") for line in lines):
        lines = []
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0]) if lines else None
    if declared:
        lines[0] = f"# {lines[0]}"
    chosen = options.separator or (declared[1] if declared else None)
    if not chosen:
        _refuse_prose(lines)
    separator = find_separator(lines[max(0, (options.header_row or 0) - 1) :], chosen)
    head = list(split_records(lines, separator))
    check_shape(0, min((len(row.cells) for row in head[-3:]), default=0))
    layout = find_layout(head, options, receipt)
    _refuse_split_numbers(lines, layout, separator)
    start = offsets[min(layout.first_line - 1, len(lines))]
    shown = {WIDE_SPACES: SPACES, NO_SEPARATOR: None}.get(separator, separator)
    options = replace(options, separator=shown, header_row=layout.header_line, sheet=None)
    return Source(layout, options, Body(opener, layout, separator, start, options).blocks)


def _refuse_split_numbers(lines: list[str], layout: Layout, separator: str) -> None:
    """Rows longer than their header may be numbers that were cut in two at their commas."""
    if not layout.header_shortfall or separator != "," or '"' in lines[layout.header_line - 1]:
        return
    rows = [line for line in lines[layout.first_line - 1 :] if line]
    cut = r"\d,\d{3}\b" if any(re.search(r"\d\.\d", row) for row in rows) else r"\d,\d"
    if sum(bool(re.search(cut, row)) for row in rows) > len(rows) / 2:
        raise UserError(
            f"The header on line {layout.header_line} has fewer names than line {layout.first_line} and "
            "others have cells. If numbers hold commas, save the file with semicolons between cells. "
            "Otherwise give every column a name."
        )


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


def _refuse_other_text(start: str) -> None:
    for signature, what in _OTHER_TEXT.items():
        if re.match(signature, start.lstrip()):
            raise UserError(f"This file is {what}")


def _refuse_prose(lines: list[str]) -> None:
    """Refuse lines that are sentences, which commas and spaces would cut into a table of sorts."""
    lines = [line.strip() for line in lines[-100:] if line.strip()]
    for mark in ",; ":
        counts = Counter(line.count(mark) for line in lines)
        if any(count and n > 0.9 * len(lines) and n * count > 8 for count, n in counts.items()):
            return
    sentences = [line for line in lines if len(line.split()) >= 5 and not re.search(_NOT_IN_SENTENCES, line)]
    # A short table may have a long title, so there must also be next to no cells that are numbers.
    is_wordy = sum(map(len, sentences)) > 0.6 * sum(map(len, lines))
    if (
        is_wordy
        and sum(bool(re.search(r"(?:^|[,;\t|] ?| )[-\d.]*\d(?:[,;\t|]|$)", line)) for line in lines) < 2
    ):
        raise UserError("This file is running text, not a table. Choose a file with one row on each line.")
