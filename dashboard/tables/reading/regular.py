"""The quick way through a block of text in which every line is a well-formed row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from clusterlab.dashboard.tables.reading.blocks import Block
from clusterlab.dashboard.tables.reading.gaps import GAP
from clusterlab.dashboard.tables.reading.numbers import Mark
from clusterlab.dashboard.tables.reading.records import SPACES, WIDE_SPACES
from clusterlab.dashboard.tables.reading.survey import Survey
from clusterlab.dashboard.tables.table import NeedsChoice, ReadOptions


@dataclass(frozen=True)
class Shortcut:
    """The columns that can be parsed straight into numbers, without being held as text."""

    types: Mapping[int, type[pl.DataType]] = field(default_factory=dict)
    decimal: Mark = "."


def find_shortcut(first: Block, options: ReadOptions) -> Shortcut:
    """The first block's columns of plain numbers. Whole numbers stay whole, so a late mark is seen."""
    survey = Survey(len(first.text))
    survey.add(first)
    try:
        plan = survey.decide([""] * len(first.text), options)
    except NeedsChoice:
        return Shortcut()
    types: dict[int, type[pl.DataType]] = {
        index: pl.Float64 if column.has_marks else pl.Int64
        for index, column in enumerate(plan.columns)
        if column.kind == "number" and column.is_plain and column.decimal == plan.decimal
    }
    return Shortcut(types, plan.decimal)


def parse_regular(raw: bytes, separator: str, width: int, shortcut: Shortcut) -> pl.DataFrame | None:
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
        frame = _with_numbers(raw, separator, width, shortcut)
        if frame is None:
            frame = _read(raw, separator, width, Shortcut())
    except (pl.exceptions.PolarsError, OSError, UnicodeDecodeError):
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
    shortcut: Shortcut,
    *,
    is_last: bool,
) -> Block:
    """The last block stays text, so that both ends of the file are searched for zero-padded codes."""
    text, numbers = {}, {}
    for index, cells in enumerate(frame):
        found = None if cells.dtype == pl.String else cells
        if found is None and index in shortcut.types and not is_last:
            found = _numbers_among(cells, shortcut.types[index], shortcut.decimal)
        if found is None:
            text[index] = cells
        else:
            numbers[index] = found
    return Block(lines, text, typed, numbers, shortcut.decimal, is_last)


def _numbers_among(cells: pl.Series, dtype: type[pl.DataType], decimal: Mark) -> pl.Series | None:
    """The numbers in a column that had to be read as text, if all its other cells are gaps."""
    text = cells.str.strip_chars()
    if decimal == ",":
        text = text.set(text.str.contains(".", literal=True), None).str.replace(",", ".", literal=True)
    numbers = text.cast(dtype, strict=False)
    return numbers if cells.filter(numbers.is_null()).str.strip_chars().str.contains(GAP).all() else None


def _with_numbers(raw: bytes, separator: str, width: int, shortcut: Shortcut) -> pl.DataFrame | None:
    if not shortcut.types or shortcut.decimal == separator:
        return None
    try:
        frame = _read(raw, separator, width, shortcut)
    except pl.exceptions.PolarsError:
        return None
    # With decimal commas polars still takes a point as a decimal mark, where we take it to group thousands.
    return None if shortcut.decimal == "," and b"." in raw and _outside_text(raw, frame, ".") else frame


def _read(raw: bytes, separator: str, width: int, shortcut: Shortcut) -> pl.DataFrame:
    return pl.read_csv(
        raw,
        has_header=False,
        separator=separator,
        quote_char='"' if b'"' in raw else None,
        schema={str(index): shortcut.types.get(index, pl.String) for index in range(width)},
        decimal_comma=shortcut.decimal == ",",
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
