"""Setting aside the lines within a table that are not rows of it."""

from collections.abc import Iterator

import polars as pl

from clusterlab.dashboard.tables.blocks import Block, Source
from clusterlab.dashboard.tables.layout import Layout
from clusterlab.dashboard.tables.receipt import BLANK, Receipt
from clusterlab.dashboard.tables.records import Record
from clusterlab.dashboard.tables.totals import Totals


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
    if any(not numbers.has_nulls() for numbers in block.numbers.values()):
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
    if any(not numbers.has_nulls() for numbers in block.numbers.values()) or 0 not in block.text:
        return []
    names = [name for name in layout.names if name]
    suspect = block.text[0].str.contains(r"^\s*(?:#|//|[-=_─]{3})").fill_null(False)
    for index in [index for index, name in enumerate(layout.names) if name and index in block.text][:1]:
        suspect |= (block.text[index].str.strip_chars() == layout.names[index]).fill_null(False)
    if not suspect.any():
        return []
    rows, found = suspect.arg_true(), []
    for row, line, cells in zip(rows, block.lines.gather(rows), block.typed()[rows].iter_rows(), strict=True):
        record = Record(line, [cell or "" for cell in cells])
        is_comment = record.is_comment and (
            layout.holds_values[0] or (record.cells[0].startswith("# ") and not layout.count(record)[0])
        )
        reason = (
            "comment"
            if is_comment
            else "rule"
            if record.is_rule
            else "header again"
            if record.filled == names
            else None
        )
        if reason:
            receipt.set_aside(line, reason, record.text)
            found.append(row)
    return found
