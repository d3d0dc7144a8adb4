"""Delimited text, read in blocks.

Polars parses a block that is regular. Any other block, and the two ends of the file, where titles
and notes stand, are split line by line, so that an odd line can be mended or named.
"""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.blocks import Block, Opener, Source
from clusterlab.dashboard.tables.encoding import find_encoding, needs_recoding, recode, undecodable
from clusterlab.dashboard.tables.footer import without_footer
from clusterlab.dashboard.tables.forms import START_BYTES, refuse_other_text, refuse_prose
from clusterlab.dashboard.tables.header import find_layout
from clusterlab.dashboard.tables.layout import Layout
from clusterlab.dashboard.tables.ragged import even_rows
from clusterlab.dashboard.tables.receipt import Receipt
from clusterlab.dashboard.tables.records import NO_SEPARATOR, SPACES, WIDE_SPACES, Record, split_records
from clusterlab.dashboard.tables.regular import Shortcut, find_shortcut, numbers_among, parse_regular
from clusterlab.dashboard.tables.separators import find_separator
from clusterlab.dashboard.tables.sizes import check_shape
from clusterlab.dashboard.tables.table import ReadOptions

BLOCK_BYTES = 8_000_000
END_BYTES = 32_000  # the size of the first and the last block
_HEAD_LINES = 1000  # from which the layout is worked out, not counting comments
_HEAD_BYTES = 200_000
_LONGEST_LINE = 2_000_000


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
        lines, offsets = _read_head(file, options.header_row or 0)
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
    return Source(layout, options, partial(_Body(opener, layout, separator).blocks, start, options))


def _read_head(file: BinaryIO, header_row: int) -> tuple[list[str], list[int]]:
    """The first lines, and the offset at which each starts, followed by the offset after the last."""
    lines: list[str] = []
    offsets = [file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)]
    n_lines = n_bytes = 0
    while (
        len(lines) < 100_000 + header_row
        and n_lines < _HEAD_LINES
        and (n_bytes < _HEAD_BYTES or n_lines < 20)
    ):
        if not (raw := _rest_of_line(file)):
            break
        for piece in _LINE.findall(raw):
            lines += _decode(piece, len(lines) + 1)
            offsets.append(offsets[-1] + len(piece))
        if len(lines) > header_row and raw.strip(b",; \t\r\n") and not raw.startswith((b"# ", b"##", b"@")):
            n_lines, n_bytes = n_lines + 1, n_bytes + len(raw)
    return lines, offsets


_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")


def _rest_of_line(file: BinaryIO) -> bytes:

    line = file.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        check_shape(0, max(map(line.count, b",;\t|")))
        raise UserError("A line of the file is over 2 MB long. Choose a file with one row on each line.")
    return line


def _decode(raw: bytes, first_line: int) -> list[str]:
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        line = first_line + raw.count(b"\n", 0, error.start)
        raise undecodable(f"Line {line}", "UTF-8") from None
    if "\r" in text:
        text = re.sub(r"\r*\n|\r", "\n", text)
    # Joined files have marks of their own, and old programs end a file with control characters.
    return text.replace("\ufeff", "").rstrip("\x1a\0").removesuffix("\n").split("\n") if raw else []


def _refuse_split_numbers(lines: list[str], layout: Layout, separator: str) -> None:
    """Rows longer than their header may be numbers that were cut in two at their commas."""
    rows = "\n".join(lines[layout.first_line - 1 :])
    could_be_cut = separator == "," and re.search(r"\d,\d", rows) and not re.search(r"\d\.\d", rows)
    if layout.header_shortfall and could_be_cut and '"' not in lines[layout.header_line - 1]:
        raise UserError(
            f"The header on line {layout.header_line} has {layout.n_used - layout.header_shortfall} names, but line "
            f"{layout.first_line} and others have {layout.n_used} cells. If numbers hold commas, save the file with "
            "semicolons between cells. Otherwise give every column a name."
        )


@dataclass(frozen=True)
class _Body:
    opener: Opener
    layout: Layout
    separator: str

    def blocks(self, start: int, options: ReadOptions, receipt: Receipt) -> Iterator[Block]:
        line, shortcut = self.layout.first_line, None
        with self.opener() as file:
            end = file.seek(0, io.SEEK_END)
            file.seek(start)
            while (left := end - file.tell()) > 0:
                if left <= 2 * END_BYTES:
                    size = left
                else:
                    size = END_BYTES if shortcut is None else min(BLOCK_BYTES, left - END_BYTES)
                block, line = self._read(file, size, end, line, shortcut or Shortcut(), receipt)
                if shortcut is None and block.height and not block.is_last:
                    shortcut = find_shortcut(block, options)
                yield block

    def _read(
        self, file: BinaryIO, size: int, end: int, line: int, shortcut: Shortcut, receipt: Receipt
    ) -> tuple[Block, int]:
        """The next block, and the number of the line after it."""
        start = file.tell()
        frame, lines, next_line = self._parse(file, size, end, line, shortcut, receipt)
        columns = dict(enumerate(frame))
        for index, dtype in shortcut.types.items() if file.tell() < end else ():
            if columns[index].dtype == pl.String:
                numbers = numbers_among(columns[index], dtype, shortcut.decimal)
                columns[index] = columns[index] if numbers is None else numbers
        block = Block(
            lines,
            {index: cells for index, cells in columns.items() if cells.dtype == pl.String},
            partial(self._typed, start, size, end, line),
            {index: cells for index, cells in columns.items() if cells.dtype != pl.String},
            shortcut.decimal,
            is_last=file.tell() == end,
        )
        return block, next_line

    def _typed(self, start: int, size: int, end: int, line: int) -> pl.DataFrame:
        with self.opener() as file:
            file.seek(start)
            return self._parse(file, size, end, line, Shortcut(), Receipt())[0]

    def _parse(
        self, file: BinaryIO, size: int, end: int, line: int, shortcut: Shortcut, receipt: Receipt
    ) -> tuple[pl.DataFrame, pl.Series, int]:
        start = file.tell()
        file.seek(start + size - 1)
        size += len(_rest_of_line(file)) - 1
        file.seek(start)
        raw = file.read(size)
        if file.tell() < end:
            frame = parse_regular(raw, self.separator, self.layout.width, shortcut)
            if frame is not None:
                return frame, pl.int_range(line, line + frame.height, eager=True), line + frame.height
        lines = _decode(raw, line)
        records = split_records(
            lines, self.separator, line, lambda: _decode(_rest_of_line(file), line + len(lines))
        )
        kept = without_footer(list(records), self.layout, receipt) if file.tell() == end else records
        rows = even_rows(kept, self.layout, self.separator, receipt)
        return (
            _frame(rows, self.layout.width),
            pl.Series([row.line for row in rows], dtype=pl.Int64),
            line + len(lines),
        )


def _frame(rows: list[Record], width: int) -> pl.DataFrame:
    cells = pl.Series([cell or None for row in rows for cell in row.cells], dtype=pl.String)
    positions = pl.int_range(0, len(cells), width, eager=True)
    return pl.DataFrame({str(index): cells.gather(positions + index) for index in range(width)})
