"""Totals, sub-totals and averages among the rows: known by their labels, and checked by adding up."""

import re
from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from clusterlab.dashboard.tables.blocks import Block, stacked
from clusterlab.dashboard.tables.layout import Layout
from clusterlab.dashboard.tables.numbers import Mark, take_apart, value_of
from clusterlab.dashboard.tables.receipt import Receipt
from clusterlab.dashboard.tables.table import ReadOptions

Floats = NDArray[np.float64]

_TOTAL = (
    r"(?:grand |sub[- ]?)?total[es]?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|ergebnis"
    r"|sous-total|total g[ée]n[ée]ral|totaal|totalt|suma|summa|somme|razem|итого|всего|合计|总计|小计|合計"
)
_STATISTIC = r"average|avg|mean|median|mittelwert|durchschnitt|moyenne|promedio|平均值?"
_BESIDE_A_STATISTIC = (
    r"min(?:imum)?|max(?:imum)?|sd|std\.?(?: ?dev\.?)?|stdev|standard deviation|count|n|se|sem|variance"
)
_ANY_LABEL = rf"(?i)^\W*(?:{_TOTAL}|{_STATISTIC}|all|overall)(?:$|[\s:(*])|\s(?:(?:sub-?)?total|ergebnis)\s*$"
_COLUMNS_ADDED = 6
_LABEL_COLUMNS = 3
_ROUNDING = 0.002  # totals are often worked out before their terms are rounded


class Totals:
    """Finds totals block by block, keeping running sums of a few columns."""

    def __init__(self, layout: Layout, options: ReadOptions, receipt: Receipt) -> None:
        self._layout, self._receipt, self._decimal = layout, receipt, options.decimal
        self._columns = [index for index, values in enumerate(layout.holds_values) if values][:_COLUMNS_ADDED]
        self._all = np.zeros(len(self._columns))
        self._since_total = np.zeros(len(self._columns))
        self._n_rows = 0

    def find(self, block: Block) -> list[int]:
        """The rows of the block that sum up other rows."""
        if not self._columns:
            return []
        columns, labels = self._values(block), self._labels(block)
        if not labels and not block.is_last:
            self._add(np.array([column.sum() for column in columns]), block.height)
            return []
        values = np.column_stack([column.to_numpy() for column in columns])
        foot = self._foot(block, labels, values)
        found = self._within(values[: foot[0]] if foot else values, labels) + foot
        if (
            block.is_last
            and not foot
            and block.height - 1 not in found
            and self._is_unlabelled_total(block, values)
        ):
            found.append(block.height - 1)
        for row in sorted({*found, *labels}):
            if row in found:
                self._receipt.set_aside(block.lines[row], "total or average", labels.get(row, ""))
            elif re.fullmatch(_TOTAL, _bare(labels[row])):
                self._receipt.remark(
                    block.lines[row],
                    "A row called a total was kept, as it is not the sum of the rows above it: see {}.",
                )
        return found

    def _add(self, sums: Floats, n_rows: int) -> None:
        self._all += sums
        self._since_total += sums
        self._n_rows += n_rows

    def _values(self, block: Block) -> list[pl.Series]:
        """The added columns, read roughly: the file's number style is not yet known."""
        found = {i: block.numbers[i].cast(pl.Float64) for i in self._columns if i in block.numbers}
        if text := {i: block.text[i] for i in self._columns if i in block.text}:
            cells = take_apart(stacked(text))
            if not self._decimal:
                point, comma = (
                    cells.select(value_of(pl.col("digits"), mark).count()).item() for mark in _MARKS
                )
                self._decimal = "," if comma > point else "."
            values = cells.select(value_of(pl.col("digits"), self._decimal)).to_series()
            for position, index in enumerate(text):
                piece = values.slice(position * block.height, block.height)
                found[index] = piece.fill_null(found[index]) if index in found else piece
        return [
            column if abs(column.sum()) < np.inf else column.set(~column.is_finite(), None)
            for column in map(found.__getitem__, self._columns)
        ]

    def _labels(self, block: Block) -> dict[int, str]:
        labels: dict[int, str] = {}
        for index in reversed(range(_LABEL_COLUMNS)):
            if index in block.text:
                rows = block.text[index].str.contains(_ANY_LABEL).arg_true()
                labels.update(zip(rows, block.text[index].gather(rows), strict=True))
        return labels

    def _foot(self, block: Block, labels: dict[int, str], values: Floats) -> list[int]:
        """The rows at the very end that are called a total or a statistic, where no other row is called so."""
        if not block.is_last:
            return []
        uses = Counter(map(_bare, labels.values()))
        foot: list[int] = []
        for row in range(block.height - 1, 0, -1):
            label = _bare(labels.get(row) or (block.text[0][row] if 0 in block.text else None) or "")
            if uses[label] > 1 or not re.fullmatch(f"{_TOTAL}|{_STATISTIC}|{_BESIDE_A_STATISTIC}", label):
                break
            foot.insert(0, row)
        if not any(row in labels for row in foot):
            return []
        while foot[0] not in labels and len(foot) == 2:  # Max may be somebody's name
            foot.pop(0)
        return [] if len(foot) == 1 and self._is_ordinary(block, values, labels[foot[0]]) else foot

    def _is_ordinary(self, block: Block, values: Floats, label: str) -> bool:
        """Whether a last row called Total is complete and like the others, as the company of that name is."""
        above, last = np.nan_to_num(values[:-1]), values[-1]
        is_complete = not np.isnan(last).any() and all(
            (cells[-1] or "").strip()
            for i, cells in block.text.items()
            if i not in block.numbers and i < self._layout.n_used
        )
        sums = self._all + above.sum(axis=0)
        sums_up = _close(last, sums).any() or _close(last, sums / (self._n_rows + len(above)), 0.02).any()
        return bool(
            is_complete and not sums_up and _bare(label) == "total" and (last <= above.max(axis=0)).all()
        )

    def _within(self, values: Floats, labels: dict[int, str]) -> list[int]:
        """The labelled rows that add up, leaving any label that mostly does not, as it is then a category."""
        found, start, terms = [], 0, np.nan_to_num(values)
        rows = sorted(row for row in labels if row < len(values))
        for row in rows:
            self._add(terms[start:row].sum(axis=0), row - start)
            below = (
                terms[[i for i in range(len(terms)) if i not in labels]].sum(axis=0)
                if not self._n_rows and not row
                else 0 * self._all
            )
            mean = self._all / max(self._n_rows, 1)
            is_mean = re.fullmatch(_STATISTIC, _bare(labels[row])) and row == len(values) - 1
            if any(
                _adds_up(values[row], sums)
                for sums in (self._since_total, self._all, below, mean if is_mean else below)
            ):
                found.append(row)
            self._since_total = np.zeros_like(self._all)
            start = row + 1
        self._add(terms[start:].sum(axis=0), len(terms) - start)
        uses, passes = Counter(labels[row] for row in rows), Counter(labels[row] for row in found)
        return [row for row in found if passes[labels[row]] >= 0.8 * uses[labels[row]]]

    def _is_unlabelled_total(self, block: Block, values: Floats) -> bool:
        """Whether the last row is the exact sum of the others, whatever it is called."""
        last = values[-1]
        filled = ~np.isnan(last)
        sums = self._all - np.nan_to_num(last)
        largest = np.nan_to_num(np.abs(values[:-1])).max(axis=0, initial=0)
        exact = _close(last, sums, 1e-9)
        has_blank = any(
            not (cells[-1] or "").strip()
            for i, cells in block.text.items()
            if i not in block.numbers and i < self._layout.n_used
        )
        # Small whole numbers add up by chance, so they need more rows or a blank beside them.
        is_telling = exact & (np.abs(last) > largest) & (has_blank | (np.abs(last) > 20) | (last % 1 > 0))
        return (
            self._n_rows > 3
            and is_telling.sum() >= (1 if has_blank else 2)
            and 2 * exact.sum() > filled.sum()
        )


_MARKS: tuple[Mark, Mark] = (".", ",")


def _bare(label: str) -> str:
    return re.sub(r"\(.*\)", "", label).strip(" :*\t").lower()


def _close(row: Floats, sums: Floats, tolerance: float = _ROUNDING) -> NDArray[np.bool_]:
    return np.isclose(row, sums, rtol=tolerance, atol=0) & (sums != 0)


def _adds_up(row: Floats, sums: Floats) -> bool:
    return 2 * _close(row, sums).sum() >= max(1, np.count_nonzero(np.nan_to_num(row)))
