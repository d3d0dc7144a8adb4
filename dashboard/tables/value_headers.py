"""Headers made of values: years, dates, wavelengths, doses, or 0, 1, 2."""

import re
from itertools import pairwise

from clusterlab.dashboard.tables.dates import DATE
from clusterlab.dashboard.tables.layout import Layout
from clusterlab.dashboard.tables.records import Record, look

_ROWS_COMPARED = 12
_YEAR = r"(?:1[89]|2[01])\d\d(?:\.0)?$"


def is_header_of_values(row: Record, below: list[Record], layout: Layout) -> bool:
    """Whether the row's values run in order, in a way that those of the rows below do not."""
    below = [
        other
        for other in below[:_ROWS_COMPARED]
        if layout.count(other)[0] and len(other.cells) >= layout.n_used
    ]
    columns = [index for index, cell in enumerate(row.cells[: layout.n_used]) if look(cell) == "value"]
    if not below or not columns:
        return False
    cells, *others = ([other.cells[index].strip() for index in columns] for other in (row, *below))
    under = [cell for other in others for cell in other if cell]
    if _share(DATE, cells) == 1:
        return _share(DATE, under) == 0
    numbers, rows = _numbers(cells), [_numbers(other) for other in others]
    if len(numbers) < len(cells):
        return False
    is_labelled = len(cells) < len(row.filled)
    is_far = _is_far(numbers, [other for other in rows if len(other) == len(numbers)])
    if _share(_YEAR, cells) == 1 and _share(_YEAR, under) <= 0.5:
        steps = _steps(sorted(set(numbers)))
        return min(steps) <= 10 or is_far if steps else is_labelled and is_far
    if not _is_ordered(numbers):
        return False
    is_unusual = sum(map(_is_ordered, rows)) <= len(rows) / 2
    if len(numbers) >= 3 and is_unusual and not layout.first_cell(row) and all(map(layout.first_cell, below)):
        return True  # a blank corner over row names
    if numbers == list(range(len(numbers))) and _share(r"\d+$", cells) == 1 and _share(r"\d+$", under) < 0.5:
        return True  # as pandas names the columns of an array
    if len(numbers) >= 5 and len(_steps(numbers)) == 1:
        return sum(len(_steps(other)) == 1 for other in rows) <= len(rows) / 4
    has_word_over_values = layout.count(row)[1] > 0 and not any(layout.count(other)[1] for other in below)
    is_unlike = len(numbers) >= 10 or (
        len(numbers) >= 3 and is_labelled and is_far and _share(r"\d+$", cells) > _share(r"\d+$", under)
    )
    return has_word_over_values or (is_unlike and is_unusual)


def _share(pattern: str, cells: list[str]) -> float:
    return sum(bool(re.match(pattern, cell)) for cell in cells) / max(len(cells), 1)


def _numbers(cells: list[str]) -> list[float]:
    found = (
        re.fullmatch(r"(-?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?) ?[a-zµ%]*", cell) for cell in cells
    )
    return [float(match[1].replace(",", ".")) for match in found if match]


def _steps(numbers: list[float]) -> set[float]:
    return {round(after - before, 6) for before, after in pairwise(numbers)}


def _is_ordered(numbers: list[float]) -> bool:
    steps = _steps(numbers)
    return bool(steps) and min(steps) * max(steps) > 0


def _is_far(numbers: list[float], rows: list[list[float]]) -> bool:
    """Whether most of the numbers lie further from their columns than the columns are wide."""
    far = [
        not 2 * min(column) - max(column) <= number <= 2 * max(column) - min(column)
        for number, *column in zip(numbers, *rows, strict=True)
        if column
    ]
    return sum(far) > len(far) / 2
