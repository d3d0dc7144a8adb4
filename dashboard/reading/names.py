"""The names and units of columns, from a header of words or of values such as years."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, pairwise

from clusterlab.dashboard.reading.layout import Layout
from clusterlab.dashboard.reading.lines import Record, look
from clusterlab.dashboard.reading.receipt import Receipt
from clusterlab.dashboard.reading.values import DATE

_FRACTION = re.compile(r"-?\d*[.,]\d+")
NAME_OF_ROW_NAMES = (
    r"(?i)(?:id|name|label|sample|subject|gene|well|date|time|country|region)(?:[ _]?(?:id|name))?"
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|(?:[^#].{0,8})?[%°²³^µμ$€£‰].{0,8}|[\w ]{1,5}/\w{1,4}|[hKCFt]"
    r"|[kmcdnuMG]?(?:m|g|s|l|L|Hz|Pa|W|Wh|V|A|J|N|mol|M|bar|eV|pc)[23]?"
    r"|(?i:deg(?:rees?)? ?[CF]?|units?|hPa|min|sec|hours|days|years|yrs?|pp[mbt]|psu|ntu|mas|mag|rpm|bpm|mmHg"
    r"|lbs?|ft|in|ha|dB|kcal|mph|counts|percent|pct|usd|eur|gbp|met(?:er|re)s|grams|seconds|a\.u\.)"
)

_ROWS_COMPARED = 12
_BARE = r"[-+]?[\d.,]+$"
_WHOLE = r"\d+$"
_YEAR = r"(?:1[89]|2[01])\d\d(?:\.0)?$"


def is_units(row: Record, layout: Layout) -> bool:
    """Whether the row has units where values belong, or nothing but dashes for "no unit"."""
    cells = layout.among_values(row)
    words = [cell for cell in cells if look(cell) == "word"]
    if not words:
        return bool(cells) and set(row.filled) == {"-"}
    return not layout.count(row)[0] and 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= len(words)


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*", " ", name.strip()))


def unique_names(typed: Sequence[str]) -> list[str]:
    """Names that are never empty and never repeat. A name that the user gave only once stays as it is."""
    taken, seen, names = set(typed), set[str](), []
    for position, name in enumerate(typed, 1):
        if not name or name in seen:
            base = name or f"Column {position}"
            name = (
                base
                if base not in taken
                else next(new for n in count(2) if (new := f"{base} ({n})") not in taken)
            )
        names.append(name)
        seen.add(name)
        taken.add(name)
    return names


def with_names(layout: Layout, header: list[Record], below: list[Record], receipt: Receipt) -> Layout:
    """The layout with the header's names and units, widened if the header is wider than the rows."""
    lines = [[clean_name(cell) for cell in row.cells] for row in header]
    shortfall = max(0, layout.n_used - max(map(len, lines)))
    if shortfall == 1 and _starts_with_row_names(lines[0][0], below):
        lines = [["", *cells] for cells in lines]
        receipt.note(
            "The header is one name short, so the first column was taken as row names, as R writes them."
        )
    elif shortfall:
        receipt.note(
            "The header has fewer names than the rows have cells. Check that each name is over its column."
        )
    n_named = max(index + 1 for cells in lines for index, cell in enumerate(cells) if cell)
    width = max(layout.width, n_named)
    lines = [(cells + [""] * width)[:width] for cells in lines]
    units = [""] * width
    if len(header) > 1 and is_units(header[-1], layout):
        units = [_bare_unit(cell) for cell in lines.pop()]
        receipt.set_aside(header[-1].line, "units", header[-1].text)
    names = lines[0]
    for row, cells in zip(header[1:], lines[1:], strict=False):
        if len(set(names) - {""}) >= max(layout.n_filled - (not names[0]), sum(map(bool, cells))):
            receipt.set_aside(row.line, "second line of the header", row.text)
        else:
            names = _joined(names, cells)
            receipt.remark(row.line, "The names on {} were joined to those above them.")
    values, words = layout.count(header[0])
    if values > words:
        receipt.note(f"Line {header[0].line} was taken as the header, although it holds numbers or dates.")
    return replace(
        layout,
        holds_values=layout.holds_values + (False,) * (width - layout.width),
        n_used=max(layout.n_used, n_named),
        header_line=header[0].line,
        names=tuple(names),
        units=tuple(units),
        header_shortfall=shortfall,
    )


def with_grouped_names(layout: Layout) -> Layout:
    """A survey tool writes a question once, over the first of its items. Two or more blanks follow it."""
    names = list(layout.names)
    for run in re.finditer("n_{2,}", "".join("n" if name else "_" for name in names[: layout.n_used])):
        if len(question := names[run.start()].split()) >= 4:
            names[run.start() : run.end()] = [f"{' '.join(question)} [{n + 1}]" for n in range(len(run[0]))]
    return replace(layout, names=tuple(names))


def _bare_unit(cell: str) -> str:
    unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell)
    return "" if look(unit) == "missing" else unit


def _starts_with_row_names(first_name: str, rows: list[Record]) -> bool:
    """Whether the first column is unnamed row names. It is not if that puts "id" over fractions."""
    first = [row.cells[0].strip() for row in rows]
    second = [cell.strip() for row in rows for cell in row.cells[1:2]]
    is_named = re.fullmatch(NAME_OF_ROW_NAMES, first_name) and any(map(_FRACTION.fullmatch, second))
    return len(set(first)) == len(first) and not any(map(_FRACTION.fullmatch, first)) and not is_named


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """Put a group's name, which a merged cell gives only once, before each name under it."""
    joined, group = [], ""
    for upper, lower in zip(groups, names, strict=True):
        group = upper or (group if lower else "")
        joined.append(f"{group} {lower}".strip() if group != lower else lower)
        group = group if lower else ""
    return joined


def is_header_of_values(row: Record, below: list[Record], layout: Layout) -> bool:
    """Whether the row's values are names, since they are unlike those of the rows below."""
    below = [r for r in below[:_ROWS_COMPARED] if layout.count(r)[0] and len(r.cells) >= layout.n_used]
    columns = [index for index, seen in enumerate(row.looks[: layout.n_used]) if seen == "value"]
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
    if len(numbers := _numbers(cells)) < len(cells) or not (
        _is_ordered(numbers) or _share(_YEAR, cells) == 1
    ):
        return False
    rows = [_numbers(other) for other in others]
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
