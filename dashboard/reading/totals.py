"""Setting aside the lines within a table that are not rows: blanks, comments, totals and averages."""

import math
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats
from clusterlab.dashboard.reading.blocks import Block, Source, stacked
from clusterlab.dashboard.reading.layout import Layout, why_no_row
from clusterlab.dashboard.reading.lines import Record
from clusterlab.dashboard.reading.receipt import BLANK, Receipt
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reading.values import DATE, MARKS, take_apart, value_of

_TOTAL = (
    r"(?:grand |sub[- ]?)?total[es]?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|ergebnis"
    r"|sous-total|total g[ée]n[ée]ral|totaal|totalt|suma|summa|somme|razem|итого|всего|合计|总计|小计|合計"
)
_STATISTIC = r"average|avg|mean|median|mittelwert|durchschnitt|moyenne|promedio|平均值?"
_BESIDE_A_STATISTIC = (
    r"min(?:imum)?|max(?:imum)?|sd|std\.?(?: ?dev\.?)?|stdev|standard deviation|count|n|se|sem|variance"
)
_LABEL = (
    rf"(?i)^[ *]*(?:(?:{_TOTAL})(?:$|[ :(*])|(?:{_STATISTIC}|all|overall) *(?:$|[:(*]))"
    r"| (?:(?:sub-?)?total|ergebnis) *$"
)
_COLUMNS_ADDED = 6
_LABEL_COLUMNS = 3
_ROUNDING = 0.002  # totals are often worked out before their terms are rounded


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


class Totals:
    """Finds totals block by block, keeping running sums of a few columns."""

    def __init__(self, layout: Layout, options: ReadOptions, receipt: Receipt) -> None:
        self._layout, self._receipt, self._decimal = layout, receipt, options.decimal
        self._edition = options.edition
        self._columns = [index for index, values in enumerate(layout.holds_values) if values][:_COLUMNS_ADDED]
        # The columns that may hold a label: the first few, and the first few of words.
        of_words = [index for index in layout.usually_filled if not layout.holds_values[index]]
        self._label_columns = sorted({0, layout.usually_filled[0], *of_words[:_LABEL_COLUMNS]})
        self._sums = np.zeros(len(self._columns))  # of the rows so far that have no label
        self._sums_at_label = np.zeros(len(self._columns))
        self._n_rows = 0

    def find(self, block: Block) -> list[int]:
        """The rows of the block that sum up other rows."""
        if not self._columns:
            return []
        columns, labels = self._values(block), self._labels(block)
        if not labels and not block.is_last:
            self._sums += np.array([column.sum() for column in columns])
            self._n_rows += block.height
            return []
        values = np.column_stack([column.to_numpy() for column in columns])
        foot = self._foot(block, labels) if block.is_last else []
        found = self._adding_up(values[: block.height - len(foot)], labels)
        if len(foot) != 1 or not self._is_ordinary(block, values, labels[foot[0]]):
            found += foot
        if block.is_last and block.height - 1 not in labels and not foot and self._is_sum(block, values):
            found.append(block.height - 1)
        if block.is_last and self._edition > 1:
            found += self._summing_up(block, values, found)
        self._report(block, labels, set(found))
        return found

    def _report(self, block: Block, labels: dict[int, str], found: set[int]) -> None:
        totals = {label for label in set(labels.values()) if re.fullmatch(_TOTAL, _bare(label))}
        rows = sorted({*found, *labels})
        for row, line in zip(rows, block.lines.gather(rows), strict=True):
            if row in found:
                self._receipt.set_aside(line, "total or average", labels.get(row, ""))
            elif labels[row] in totals:
                self._receipt.remark(line, "Rows called a total were kept where they do not add up: see {}.")

    def _values(self, block: Block) -> list[pl.Series]:
        """The added columns, read roughly: the file's number style is not yet known."""
        found = {i: block.numbers[i].cast(pl.Float64) for i in self._columns if i in block.numbers}
        text = {i: block.text[i] for i in self._columns if i in block.text}
        for index in [
            i for i, cells in text.items() if cells.head(100).str.contains(DATE).all(ignore_nulls=False)
        ]:
            found.setdefault(index, pl.Series(dtype=pl.Float64).clear(len(text.pop(index))))
        if text:
            cells, digits = take_apart(stacked(text)), pl.col("digits")
            self._decimal = self._decimal or max(
                MARKS, key=lambda mark: cells.select(value_of(digits, mark).count()).item()
            )
            values = cells.select(value_of(digits, self._decimal)).to_series()
            for position, index in enumerate(text):
                piece = values.slice(position * block.height, block.height)
                found[index] = piece.fill_null(found[index]) if index in found else piece
        columns = [found[index] for index in self._columns]
        return [c if math.isfinite(c.sum()) else c.set(~(c.abs() < 1e300), None) for c in columns]

    def _labels(self, block: Block) -> dict[int, str]:
        labels: dict[int, str] = {}
        for index in reversed(self._label_columns):
            if index in block.text:
                rows = block.text[index].str.contains(_LABEL).arg_true()
                labels.update(zip(rows, block.text[index].gather(rows), strict=True))
        return labels

    def _foot(self, block: Block, labels: dict[int, str]) -> list[int]:
        """The rows at the very end that are called a total or a statistic, as no other row is."""
        uses = Counter(map(_bare, labels.values()))
        first = block.text.get(self._layout.usually_filled[0])
        foot: list[int] = []
        for row in range(block.height - 1, 0, -1):
            label = _bare(labels.get(row) or (first is not None and first[row]) or "")
            if uses[label] > 1 or not re.fullmatch(f"{_TOTAL}|{_STATISTIC}|{_BESIDE_A_STATISTIC}", label):
                break
            foot.insert(0, row)
        if len(foot) == 2 and foot[0] not in labels:  # Max may be somebody's name
            foot.pop(0)
        return foot if any(row in labels for row in foot) else []

    def _adding_up(self, values: Floats, labels: dict[int, str]) -> list[int]:
        """The labelled rows that are sums. A label that mostly is not one is a category, and stays."""
        rows = sorted(row for row in labels if row < len(values))
        terms = np.nan_to_num(values)
        terms[rows] = 0
        running = self._sums + terms.cumsum(axis=0)
        since_label = np.diff(running[rows], axis=0, prepend=[self._sums_at_label])
        is_sum = _adds_up(values[rows], running[rows]) | _adds_up(values[rows], since_label)
        if rows[:1] == [0] and not self._n_rows:  # statistical offices put the total first
            is_sum[0] = _adds_up(values[:1], running[-1:])[0]
        self._sums, self._n_rows = running[-1], self._n_rows + len(terms) - len(rows)
        self._sums_at_label = running[rows[-1]] if rows else self._sums_at_label
        found = [row for row, adds_up in zip(rows, is_sum, strict=True) if adds_up]
        uses, passes = Counter(labels[row] for row in rows), Counter(labels[row] for row in found)
        return [row for row in found if passes[labels[row]] >= 0.8 * uses[labels[row]]]

    def _is_ordinary(self, block: Block, values: Floats, label: str) -> bool:
        """Whether a last row is complete and like the others: a firm called Total, a grade of Average."""
        last, mean = values[-1], self._sums / max(self._n_rows, 1)
        if _bare(label) not in ("total", "average") or np.isnan(last).any() or self._has_blank_word(block):
            return False
        sums_up = _close(last, self._sums) | _close(last, mean, 0.05)
        return not sums_up.any() and bool((last <= 1.5 * np.nan_to_num(values[:-1]).max(axis=0)).all())

    def _is_sum(self, block: Block, values: Floats) -> bool:
        """Whether the last row is the exact sum of the others, whatever it is called."""
        last = values[-1]
        exact = _close(last, self._sums - np.nan_to_num(last), 1e-9)
        telling = exact & (np.abs(last) > np.nan_to_num(np.abs(values[:-1])).max(axis=0, initial=0))
        if self._n_rows <= 3 or 2 * exact.sum() <= np.isfinite(last).sum():
            return False
        if self._has_blank_word(block):
            return bool(telling.any())
        # Small whole numbers add up by chance.
        return bool(telling.sum() >= 2 and (telling & ((np.abs(last) > 20) | (last % 1 > 0))).any())

    @np.errstate(over="ignore")
    def _summing_up(self, block: Block, values: Floats, found: list[int]) -> list[int]:
        """The last few rows, under any label, if each is the sum or the mean of the rows above them."""
        for start in range(max(3, len(values) - 3), len(values)):
            tail, above = (
                values[start:],
                np.delete(values[:start], [row for row in found if row < start], axis=0),
            )
            counted = [row for row in range(start, len(values)) if row not in found]
            sums, n_rows = self._sums - np.nansum(values[counted], axis=0), self._n_rows - len(counted)
            n_present = np.maximum(n_rows * np.isfinite(above).mean(axis=0), 1) if len(above) else 1
            half_digit = 0.5001 / 10 ** sum(tail.round(places) != tail for places in range(9))
            spreads = np.nan_to_num(above - sums / n_present).std(axis=0) + 1e-300 if len(above) else 1e-300
            # Every number must agree to its last digit, and be unlikely to by chance.
            agrees = [np.isnan(tail) | (np.abs(tail - own) <= half_digit) for own in (sums, sums / n_present)]
            chance = np.where(np.isnan(tail), 1, np.minimum(1, half_digit / spreads)).prod(axis=1)
            is_sum = agrees[0].all(axis=1) & (
                np.nan_to_num(np.abs(tail)) > np.nan_to_num(np.abs(above)).max(axis=0, initial=20)
            ).any(axis=1)
            is_labelled = len(self._layout.usually_filled) > sum(self._layout.holds_values) or is_sum.any()
            is_mean = agrees[1].all(axis=1) & (chance < (0.05 if is_sum.any() else 1e-3)) & is_labelled
            if n_rows > 3 and (is_sum | is_mean | np.isin(range(start, len(values)), found)).all():
                return counted
        return []

    def _has_blank_word(self, block: Block) -> bool:
        words = (block.text[i] for i in self._layout.usually_filled if i not in block.numbers)
        return any(not (cells[-1] or "").strip() for cells in words)


def _bare(label: str) -> str:
    return re.sub(r"\(.*\)", "", label).strip(" :*\t").lower()


def _close(values: Floats, sums: Floats, tolerance: float = _ROUNDING) -> Flags:
    return np.asarray(np.isclose(values, sums, rtol=tolerance, atol=0) & (sums != 0))


def _adds_up(rows: Floats, sums: Floats) -> Flags:
    """For each row, whether half of its numbers or more equal the sums. The rest may be rates."""
    n_numbers = np.count_nonzero(np.nan_to_num(rows), axis=1)
    return np.asarray(2 * _close(rows, sums).sum(axis=1) >= np.maximum(n_numbers, 1))
