"""What every format of file is turned into: a source of blocks of rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO

import numpy as np
import polars as pl

from clusterlab.dashboard.reading.layout import Layout
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reading.values import FULL_WIDTH, Mark

Opener = Callable[[], BinaryIO]  # gives a new handle each time, so that a block can be read again
START_BYTES = 65_536  # enough to tell a file's format and line ends
SAVE_AS_TABLE = "Save the table as CSV or xlsx."


@dataclass(frozen=True)
class File:
    """The bytes to read: in memory, or left on disk if there may be any number of them."""

    open: Opener
    keep: Callable[[Iterable[bytes]], Opener]  # stores a converted copy, in the same kind of place
    is_streamed: bool = False
    is_unpacked: bool = False

    def read(self, n_bytes: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(n_bytes)


@dataclass(frozen=True)
class Block:
    """Consecutive rows, with columns keyed by position. A cell is in `text` or in `numbers`, never both."""

    lines: pl.Series  # where each row starts in the file
    text: Mapping[int, pl.Series]
    typed: Callable[[], pl.DataFrame]  # every cell as text; may read the file again
    numbers: Mapping[int, pl.Series] = field(default_factory=dict)  # those that needed no interpreting
    decimal: Mark | None = None  # the mark with which the floats in `numbers` were written, if any
    is_last: bool = False

    @cached_property
    def height(self) -> int:
        return len(self.lines)

    def without(self, rows: list[int]) -> Block:
        if not rows:
            return self
        keep, typed = pl.repeat(True, self.height, eager=True).scatter(rows, False), self.typed
        return Block(
            self.lines.filter(keep),
            {index: cells.filter(keep) for index, cells in self.text.items()},
            lambda: typed().filter(keep),
            {index: numbers.filter(keep) for index, numbers in self.numbers.items()},
            self.decimal,
            self.is_last,
        )


@dataclass(frozen=True)
class Source:
    layout: Layout
    options: ReadOptions  # with what the form of the file has settled
    blocks: Callable[[Receipt], Iterator[Block]]
    sheets: tuple[str, ...] = ()
    is_typed: bool = False  # the form keeps rows apart from titles and totals by itself
    hidden_lines: Sequence[int] = ()
    hidden_columns: Collection[int] = ()
    index_columns: Collection[int] = ()


def stacked(columns: Mapping[int, pl.Series], *, counted: bool = False) -> pl.DataFrame:
    """The cells of equally long columns, end to end: `column` and stripped `text`.

    One long column takes one pass of each pattern, however wide the table is. If `counted`, a column's equal
    cells come once, with their number `n`.
    """
    height = len(next(iter(columns.values())))
    positions = np.repeat(np.fromiter(columns, np.int32), height)
    cells = pl.DataFrame({"column": positions, "text": pl.concat(columns.values())})
    cells = cells.group_by("column", "text").len("n") if counted else cells
    text = cells["text"].str.strip_chars()
    return cells.with_columns(text if is_ascii(text) else text.str.replace_many(FULL_WIDTH))


def is_ascii(text: pl.Series) -> bool:
    return (text.str.len_bytes() == text.str.len_chars()).all()


def by_position(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """A frame whose columns are named by position, so that no name of the user's reaches an expression."""
    return pl.DataFrame([cells.alias(str(index)) for index, cells in enumerate(columns)])
