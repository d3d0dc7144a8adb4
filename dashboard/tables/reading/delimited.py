"""Opening delimited text: its encoding, separator and header."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.blocks import Opener, Source
from clusterlab.dashboard.tables.reading.body import Body
from clusterlab.dashboard.tables.reading.encoding import find_encoding, needs_recoding, recode
from clusterlab.dashboard.tables.reading.forms import START_BYTES, refuse_other_text, refuse_prose
from clusterlab.dashboard.tables.reading.header import find_layout
from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.lines import read_head
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.records import NO_SEPARATOR, SPACES, WIDE_SPACES, split_records
from clusterlab.dashboard.tables.reading.separators import find_separator
from clusterlab.dashboard.tables.reading.sizes import check_shape
from clusterlab.dashboard.tables.table import ReadOptions


def open_text(
    opener: Opener, options: ReadOptions, receipt: Receipt, keep: Callable[[Iterable[bytes]], Opener]
) -> Source:
    """Open delimited text. If it has to be recoded as UTF-8, `keep` stores the copy."""
    with opener() as file:
        start = file.read(START_BYTES)
        file.seek(0)
        encoding = find_encoding(file, options.encoding)
    if needs_recoding(start, encoding):
        opener = keep(recode(opener(), encoding))
    return _open_utf8(opener, replace(options, encoding=encoding), receipt)


def _open_utf8(opener: Opener, options: ReadOptions, receipt: Receipt) -> Source:
    if options.separator is not None and (len(options.separator) != 1 or options.separator in '"\r\n'):
        raise UserError(
            f"The separator must be one character, such as ; or a tab, not {options.separator!r}."
        )
    with opener() as file:
        lines, offsets = read_head(file, options.header_row or 0)
    refuse_other_text("\n".join(lines[:20])[:1000])
    if not any(line.strip(",;\t ") for line in lines):
        lines = []
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0]) if lines else None
    if declared:
        lines[0] = f"# {lines[0]}"
    chosen = options.separator or (declared[1] if declared else None)
    if not chosen:
        refuse_prose(lines)
    separator = find_separator(lines[max(0, (options.header_row or 0) - 1) :], chosen)
    head = list(split_records(lines, separator))
    check_shape(0, min((len(row.cells) for row in head[-3:]), default=0))
    layout = find_layout(head, options.header_row, receipt)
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
