"""The rows of delimited text, read in blocks.

Polars parses a block that is regular. An irregular stretch, and the end of the file, where notes and
totals stand, are split line by line, so that an odd line can be mended or named.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.reading.blocks import Block, Opener
from clusterlab.dashboard.tables.reading.footer import without_footer
from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.lines import decode_lines, rest_of_line
from clusterlab.dashboard.tables.reading.ragged import even_rows
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.records import Record, split_records
from clusterlab.dashboard.tables.reading.regular import Shortcut, as_block, find_shortcut, parse_regular
from clusterlab.dashboard.tables.table import ReadOptions

BLOCK_BYTES = 16_000_000
ODD_BYTES = 500_000  # the most that is split line by line at once
END_BYTES = 32_000  # the size of the first and the last block


@dataclass(frozen=True)
class Body:
    opener: Opener
    layout: Layout
    separator: str
    start: int  # the offset of the first row
    options: ReadOptions

    def blocks(self, receipt: Receipt) -> Iterator[Block]:
        line, shortcut, odd_until = self.layout.first_line, None, 0
        with self.opener() as file:
            end, start = file.seek(0, io.SEEK_END), self.start
            while start < end:
                most = END_BYTES if shortcut is None else ODD_BYTES if start < odd_until else BLOCK_BYTES
                size = end - start if end - start <= 2 * END_BYTES else min(most, end - start - END_BYTES)
                raw = _whole_lines(file, start, size)
                frame = self._regular(raw, shortcut or Shortcut()) if file.tell() < end else None
                if frame is not None:
                    lines = pl.int_range(line, line + frame.height, eager=True)
                    typed, line = partial(self._regular_again, start, size), line + frame.height
                elif size > ODD_BYTES:
                    odd_until = start + size
                    continue
                else:
                    typed = partial(self._by_line_again, start, size, line, end)
                    frame, lines, line = self._by_line(file, raw, line, end, receipt)
                start = file.tell()
                block = as_block(frame, lines, typed, shortcut or Shortcut(), is_last=start == end)
                if shortcut is None and block.height and not block.is_last:
                    shortcut = find_shortcut(block, self.options)
                yield block

    def _regular(self, raw: bytes, shortcut: Shortcut) -> pl.DataFrame | None:
        return parse_regular(raw, self.separator, self.layout.width, shortcut)

    def _by_line(
        self, file: BinaryIO, raw: bytes, line: int, end: int, receipt: Receipt
    ) -> tuple[pl.DataFrame, pl.Series, int]:
        """The rows' cells, their lines, and the line after them. A quoted cell may read on in the file."""
        lines = decode_lines(raw, line)
        records = list(
            split_records(
                lines, self.separator, line, lambda: decode_lines(rest_of_line(file), line + len(lines))
            )
        )
        if file.tell() == end:
            records = without_footer(records, self.layout, receipt)
        rows = even_rows(records, self.layout, self.separator, receipt)
        starts = pl.Series([row.line for row in rows], dtype=pl.Int64)
        return _frame(rows, self.layout.width), starts, line + len(lines)

    def _regular_again(self, start: int, size: int) -> pl.DataFrame:
        with self.opener() as file:
            frame = self._regular(_whole_lines(file, start, size), Shortcut())
        if frame is None:
            raise UserError("The file changed while it was being read. Try again.")
        return frame

    def _by_line_again(self, start: int, size: int, line: int, end: int) -> pl.DataFrame:
        with self.opener() as file:
            return self._by_line(file, _whole_lines(file, start, size), line, end, Receipt())[0]


def _whole_lines(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start + size - 1)
    overhang = len(rest_of_line(file)) - 1
    file.seek(start)
    return file.read(size + overhang)


def _frame(rows: list[Record], width: int) -> pl.DataFrame:
    cells = pl.Series([row.cells[index] or None for index in range(width) for row in rows], dtype=pl.String)
    return pl.DataFrame({str(index): cells.slice(index * len(rows), len(rows)) for index in range(width)})
