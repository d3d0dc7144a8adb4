"""The rows of delimited text, read in blocks.

Polars parses a block that is regular. An irregular stretch, and the end of the file, where notes and
totals stand, are split line by line, so that an odd line can be mended or named.
"""

import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO

import numpy as np
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_time
from clusterlab.dashboard.reading.blocks import Block, Opener
from clusterlab.dashboard.reading.columns import Census
from clusterlab.dashboard.reading.layout import Layout, even_rows, without_footer
from clusterlab.dashboard.reading.lines import (
    SPACES,
    WIDE_SPACES,
    Record,
    decode_lines,
    rest_of_line,
    split_records,
)
from clusterlab.dashboard.reading.receipt import BLANK, Receipt
from clusterlab.dashboard.reading.table import NeedsChoice, ReadOptions
from clusterlab.dashboard.reading.values import MISSING, Mark

BLOCK_BYTES = 16_000_000
ODD_BYTES = 500_000  # the most that is split line by line at once
END_BYTES = 32_000  # the size of the first and the last block


@dataclass(frozen=True)
class NumberColumns:
    """The columns that can be parsed straight into numbers, without being held as text."""

    types: Mapping[int, type[pl.DataType]] = field(default_factory=dict)
    decimal: Mark = "."


def find_number_columns(first: Block, options: ReadOptions) -> NumberColumns:
    """The first block's columns of plain numbers. Whole numbers stay whole, so a late mark is seen."""
    census = Census(len(first.text))
    census.add(first)
    try:
        plan = census.decide([""] * len(first.text), options)
    except NeedsChoice:
        return NumberColumns()
    types: dict[int, type[pl.DataType]] = {
        index: pl.Float64 if column.has_marks else pl.Int64
        for index, column in enumerate(plan.columns)
        if column.kind == "number" and column.is_plain and column.decimal == plan.decimal
    }
    return NumberColumns(types, plan.decimal)


def parse_regular(raw: bytes, separator: str, width: int, plain: NumberColumns) -> pl.DataFrame | None:
    """One row for each line, or None if the block has anything in it that polars might misread."""
    n_lines = _count(raw, "\n")
    if n_lines * width > len(raw) or not raw.endswith(b"\n") or not separator.isascii():
        return None
    if raw.endswith(b"\r\r\n"):
        raw = raw.replace(b"\r\r\n", b"\n")
    try:
        if separator in (SPACES, WIDE_SPACES):
            raw, separator = _with_tabs(raw, separator), "\t"
        if b'"' in raw and not _is_well_quoted(raw, separator):
            return None
        frame = _with_numbers(raw, separator, width, plain)
        if frame is None:
            frame = _read(raw, separator, width, NumberColumns())
    except pl.exceptions.PolarsError, OSError, UnicodeDecodeError:
        return None
    # Polars refuses a long row but pads a short one, which leaves the last cell null.
    if frame.height != n_lines or (
        frame[:, -1].has_nulls() and _outside_text(raw, frame, separator) != n_lines * (width - 1)
    ):
        return None
    return frame.with_columns(pl.col(pl.String).replace("", None)) if b'"' in raw else frame


def as_block(
    frame: pl.DataFrame,
    lines: pl.Series,
    typed: Callable[[], pl.DataFrame],
    plain: NumberColumns,
    *,
    is_last: bool,
) -> Block:
    """The last block stays text, so that both ends of the file are searched for zero-padded codes."""
    text, numbers = {}, {}
    for index, cells in enumerate(frame):
        found = None if cells.dtype == pl.String else cells
        if found is None and index in plain.types and not is_last:
            found = _numbers_among(cells, plain.types[index], plain.decimal)
        if found is None:
            text[index] = cells
        else:
            numbers[index] = found
    return Block(lines, text, typed, numbers, plain.decimal, is_last)


def _numbers_among(cells: pl.Series, dtype: type[pl.DataType], decimal: Mark) -> pl.Series | None:
    """The numbers in a column that had to be read as text, if all its other cells are missing."""
    text = cells.str.strip_chars()
    if decimal == ",":
        text = text.set(text.str.contains(".", literal=True), None).str.replace(",", ".", literal=True)
    numbers = text.cast(dtype, strict=False)
    return numbers if cells.filter(numbers.is_null()).str.strip_chars().str.contains(MISSING).all() else None


def _with_numbers(raw: bytes, separator: str, width: int, plain: NumberColumns) -> pl.DataFrame | None:
    if not plain.types or plain.decimal == separator:
        return None
    try:
        frame = _read(raw, separator, width, plain)
    except pl.exceptions.PolarsError:
        return None
    # With decimal commas polars still takes a point as a decimal mark, where we take it to group thousands.
    return None if plain.decimal == "," and b"." in raw and _outside_text(raw, frame, ".") else frame


def _read(raw: bytes, separator: str, width: int, plain: NumberColumns) -> pl.DataFrame:
    return pl.read_csv(
        raw,
        has_header=False,
        separator=separator,
        quote_char='"' if b'"' in raw else None,
        schema={str(index): plain.types.get(index, pl.String) for index in range(width)},
        decimal_comma=plain.decimal == ",",
    )


def _count(raw: bytes, character: str) -> int:
    """As bytes.count, but several times quicker. Small pieces keep the comparison in the cache."""
    codes, piece = np.frombuffer(raw, np.uint8), 250_000
    return sum(
        int(np.count_nonzero(codes[i : i + piece] == ord(character))) for i in range(0, len(raw), piece)
    )


def _outside_text(raw: bytes, frame: pl.DataFrame, character: str) -> int:
    """How often a character stands in the block other than inside a cell of text."""
    inside = frame.select(pl.col(pl.String).str.count_matches(character, literal=True).sum())
    return _count(raw, character) - sum(counts.item() for counts in inside)


def _is_well_quoted(raw: bytes, separator: str) -> bool:
    """Whether quotes come in pairs that start and end cells. A doubled quote joins two pairs."""
    codes = np.frombuffer(raw, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    is_edge = np.isin(np.arange(256), list(f'{separator}"\r\n'.encode()))
    # The block ends in a line feed, which so also stands before its first byte.
    before, after = codes[quotes[::2] - 1], codes[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and bool(is_edge[before].all() and is_edge[after].all())


def _with_tabs(raw: bytes, separator: str) -> bytes:
    """The block with one tab between cells. A quoted cell with a space in it comes out ill quoted."""
    lines = pl.Series(raw.decode().split("\n")).str.strip_chars(" \t\r")
    between = r"[ \t]+" if separator == SPACES else r"[ \t]{2,}"
    tabbed = lines.str.replace_all(between, "\t")
    if tabbed.str.contains(r'(?:^|\t)"[^"]*\t').any():
        raise pl.exceptions.ComputeError("a quoted cell holds a space")
    return str(tabbed.str.join("\n").item()).encode()


@dataclass(frozen=True)
class Body:
    opener: Opener
    layout: Layout
    separator: str
    start: int  # the offset of the first row
    options: ReadOptions

    def blocks(self, receipt: Receipt) -> Iterator[Block]:
        line, plain, odd_until = self.layout.first_line, None, 0
        with self.opener() as file:
            end, start = file.seek(0, io.SEEK_END), self.start
            file.seek(start)
            tail = max(END_BYTES, 2 * len(rest_of_line(file)))  # or one long line would reach the end
            while start < end:
                most = END_BYTES if plain is None else ODD_BYTES if start < odd_until else BLOCK_BYTES
                size = end - start if end - start <= 2 * tail else min(most, end - start - tail)
                raw = _whole_lines(file, start, size)
                check_time()
                if raw.isspace() and file.tell() < end:  # line by line, millions would take minutes
                    receipt.set_aside(line, BLANK, n_lines=(n_lines := _count(raw, "\n")))
                    start, line = file.tell(), line + n_lines
                    continue
                frame = self._regular(raw, plain or NumberColumns()) if file.tell() < end else None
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
                block = as_block(frame, lines, typed, plain or NumberColumns(), is_last=start == end)
                if plain is None and block.height and not block.is_last:
                    plain = find_number_columns(block, self.options)
                yield block

    def _regular(self, raw: bytes, plain: NumberColumns) -> pl.DataFrame | None:
        return parse_regular(raw, self.separator, self.layout.width, plain)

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
            frame = self._regular(_whole_lines(file, start, size), NumberColumns())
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
