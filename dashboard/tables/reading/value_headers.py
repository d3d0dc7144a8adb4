"""Headers made of values: years, dates, wavelengths, doses, or 0, 1, 2."""

import re
from itertools import pairwise

from clusterlab.dashboard.tables.reading.dates import DATE
from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.names import NAME_OF_ROW_NAMES
from clusterlab.dashboard.tables.reading.records import Record, look

_ROWS_COMPARED = 12
_BARE = r"[-+]?[\d.,]+$"
_WHOLE = r"\d+$"
_YEAR = r"(?:1[89]|2[01])\d\d(?:\.0)?$"


def is_header_of_values(row: Record, below: list[Record], layout: Layout) -> bool:
    """Whether the row's values are names, since they are unlike those of the rows below."""
    below = [r for r in below[:_ROWS_COMPARED] if layout.count(r)[0] and len(r.cells) >= layout.n_used]
    columns = [index for index, cell in enumerate(row.cells[: layout.n_used]) if look(cell) == "value"]
    if not below or not columns:
        return False
    cells, *others = ([other.cells[index].strip() for index in columns] for other in (row, *below))
    under = [cell for other in others for cell in other if cell]
    corner, labels = layout.first_cell(row), [layout.first_cell(other) for other in below]
    if _share(DATE, cells) == 1:
        return _share(DATE, under) == 0
    if re.fullmatch(NAME_OF_ROW_NAMES, corner) and corner not in labels and len(set(cells)) == len(cells) > 1:
        return True
    if len(cells) > 1 and _share(_BARE, cells) == 0 and _share(_BARE, under) == 1:
        return True  # such as 6h, 24h or <18, 18+
    has_word_over_values = layout.count(row)[1] > 0 and not any(layout.count(other)[1] for other in below)
    has_blank_corner = not corner and all(labels)
    numbers, rows = _numbers(cells), [_numbers(other) for other in others]
    if len(numbers) < len(cells):
        return False
    is_far = _is_far(numbers, [other for other in rows if len(other) == len(numbers)])
    is_labelled = len(cells) < len(row.filled)
    if _share(_YEAR, cells) == 1 and _share(_YEAR, under) <= 0.5:
        steps = _steps(sorted(set(numbers)))
        return (min(steps) <= 10 or is_far) if steps else (is_labelled and is_far)
    if not _is_ordered(numbers):
        return False
    is_whole_over_fractions = _share(_WHOLE, cells) == 1 and _share(_WHOLE, under) < 0.5
    counts_up = _steps(numbers) == {1} and (numbers[0] == 0 or (numbers[0] == 1 and is_labelled))
    if has_word_over_values or (counts_up and is_whole_over_fractions):
        return True
    if len(numbers) >= 5 and len(_steps(numbers)) == 1:
        return sum(len(_steps(other)) == 1 for other in rows) <= len(rows) / 4
    stands_out = has_blank_corner or (is_labelled and is_far and is_whole_over_fractions)
    return len(numbers) >= (3 if stands_out else 10) and sum(map(_is_ordered, rows)) <= len(rows) / 2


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
