"""Setting aside the lines within a table that are not rows of it."""

from collections.abc import Iterator

import polars as pl

from clusterlab.dashboard.tables.reading.blocks import Block, Source
from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.ragged import why_no_row
from clusterlab.dashboard.tables.reading.receipt import BLANK, Receipt
from clusterlab.dashboard.tables.reading.records import Record
from clusterlab.dashboard.tables.reading.totals import Totals


def tidy_blocks(source: Source, receipt: Receipt) -> Iterator[Block]:
    """The source's blocks, without blank lines, comments, repeated headers and totals."""
    totals = Totals(source.layout, source.options, receipt)
    for block in source.blocks(receipt):
        if not source.is_typed:
            block = block.without(_blank_rows(block, receipt))
            block = block.without(_other_lines(block, source.layout, receipt))
            block = block.without(totals.find(block)) if block.height else block
        if block.height:
            yield block


def _blank_rows(block: Block, receipt: Receipt) -> list[int]:
    if _has_number_on_every_row(block):
        return []
    rows = pl.int_range(block.height, eager=True)
    for cells in (*block.numbers.values(), *block.text.values()):
        if rows.is_empty():
            break
        left = cells.gather(rows)
        rows = rows.filter(
            left.str.contains(r"^\s*$").fill_null(True) if left.dtype == pl.String else left.is_null()
        )
    for line in block.lines.gather(rows):
        receipt.set_aside(line, BLANK)
    return rows.to_list()


def _other_lines(block: Block, layout: Layout, receipt: Receipt) -> list[int]:
    """Comments, rules and repeats of the header that happen to have as many cells as a row."""
    first = layout.usually_filled[0]
    named = next((index for index, name in enumerate(layout.names) if name), first)
    if _has_number_on_every_row(block):
        return []
    suspect = pl.repeat(False, block.height, eager=True)
    if first in block.text:
        suspect |= block.text[first].str.contains(r"^\s*(?:#|//|:?[-=_─]{3})").fill_null(False)
    if named in block.text:
        suspect |= block.text[named].str.strip_chars().eq_missing(layout.names[named])
    if not suspect.any():
        return []
    rows, found = suspect.arg_true(), []
    for row, line, cells in zip(rows, block.lines.gather(rows), block.typed()[rows].iter_rows(), strict=True):
        record = Record(line, [cell or "" for cell in cells])
        if reason := why_no_row(record, layout):
            receipt.set_aside(line, reason, record.text)
            found.append(row)
    return found


def _has_number_on_every_row(block: Block) -> bool:
    """If so, the block needs no closer look."""
    return any(not numbers.has_nulls() for numbers in block.numbers.values())
