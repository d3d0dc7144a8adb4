"""The names and units of columns, from the lines of the header."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from clusterlab.dashboard.tables.reading.layout import Layout
from clusterlab.dashboard.tables.reading.receipt import Receipt
from clusterlab.dashboard.tables.reading.records import Record, look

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


def _bare_unit(cell: str) -> str:
    unit = re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell)
    return "" if look(unit) == "gap" else unit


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
