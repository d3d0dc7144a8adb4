"""Where the table starts, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.receipt import BLANK, Receipt
from clusterlab.dashboard.tables.records import Record, look
from clusterlab.dashboard.tables.separators import usual_width

_ROWS_SAMPLED = 40
_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,8}[/%°²³^µμ$€£‰].{0,8}|[kmcdnuMG]?(?:m|g|s|l|L|Hz|Pa|W|Wh|V|A|J|N|mol|M|bar|eV|pc)[23]?"
    r"|(?i:deg(?:rees?)? ?[CF]?|units?|[hKCFt]|hPa|min|sec|hours?|days?|years?|yrs?|pp[mbt]|psu|ntu|mas|mag|rpm|bpm"
    r"|mmHg|lbs?|ft|in|ha|dB|kcal|mph|counts?|percent|pct|usd|eur|gbp|met(?:er|re)s|grams|seconds|a\.u\.)"
)


@dataclass(frozen=True)
class Layout:
    holds_values: tuple[bool, ...]  # for each column, whether its first cells are numbers or dates
    n_used: int  # the columns after these come from separators at the ends of lines
    first_line: int = 1  # of the rows
    header_line: int = 0
    names: tuple[str, ...] = ()  # as typed, with "" for none
    units: tuple[str, ...] = ()
    header_shortfall: int = 0  # how many fewer cells the header has than the rows

    @property
    def width(self) -> int:
        return len(self.holds_values)

    def count(self, row: Record) -> tuple[int, int]:
        """How many values and how many words the row has in the columns that hold values."""
        looks = [look(cell) for cell, values in zip(row.cells, self.holds_values, strict=False) if values]
        return looks.count("value"), looks.count("word")


def find_layout(head: list[Record], header_row: int | None, receipt: Receipt) -> Layout:
    """Work out the layout from the first records of a file or sheet."""
    rows = [row for row in head if row.filled and not row.is_rule]
    if not rows:
        raise UserError("The file is empty. Choose a file that holds a table.")
    layout = _sketch(rows)
    header = _find_header(rows, layout)
    if header_row is not None and header_row != (header[0].line if header else 0):
        header = _chosen_header(rows, header_row)
        layout = _sketch([row for row in rows if row.line > header_row] or rows)
        below = next((row for row in rows if row.line > header_row), None)
        if header and below and _is_units(below, layout):
            header.append(below)
    if header:
        layout = _with_header(layout, header, [row for row in rows if row.line > header[-1].line], receipt)
        first_line = next((row.line for row in head if row.line > header[-1].line), head[-1].line + 10**9)
    else:
        first_line = next((row.line for row in rows if not _is_title(row, layout)), rows[0].line)
        blank = ("",) * layout.width
        layout = replace(layout, names=blank, units=blank)
        receipt.note("The table has no header, so its columns are numbered.")
    for row in head:
        if row.line < first_line and row not in header:
            reason = BLANK if not row.filled else "comment" if row.is_comment else "above the table"
            receipt.set_aside(row.line, reason, row.text)
    return replace(layout, first_line=first_line)


def _sketch(rows: list[Record]) -> Layout:
    """The table's width and the sort of cell in each column, judged from rows well below any title."""
    rows = [
        row
        for row in rows
        if not row.is_comment or len(row.filled) > 1 < len(rows[-1].cells) == len(row.cells)
    ] or rows
    width = usual_width(rows)
    regular = [row for row in rows if len(row.cells) == width]
    regular = [row for row in regular if len(row.filled) > 1] or regular
    below = regular[1:] or regular
    sample = below[:: -max(1, len(below) // _ROWS_SAMPLED)]
    looks = [Counter(map(look, cells)) for cells in zip(*(row.cells for row in sample), strict=True)]
    used = [index for index, seen in enumerate(looks) if seen["blank"] <= len(sample) / 2]
    holds_values = tuple(seen["value"] >= max(1, seen["word"]) for seen in looks)
    return Layout(holds_values, max(used, default=width - 1) + 1)


def _chosen_header(rows: list[Record], line: int) -> list[Record]:
    header = [row for row in rows if row.line == line]
    if line and not header:
        raise UserError(
            f"Line {line} is blank or past the end, so it cannot be the header. Choose another line."
        )
    return header


def _is_title(row: Record, layout: Layout) -> bool:
    if row.is_comment and not _is_data(row, layout):
        return True
    lone_word = len(row.filled) == 1 and look(row.filled[0]) == "word"
    narrow = len(row.cells) < layout.n_used and look(row.cells[0]) == "word" and not layout.count(row)[0]
    return layout.n_used > 1 and (lone_word or narrow)


def _is_data(row: Record, layout: Layout) -> bool:
    values, words = layout.count(row)
    if row.is_comment and (layout.holds_values[0] or row.cells[0].startswith("# ")):
        return False
    return values > words and len(row.cells) >= layout.n_used / 2 and not row.cells[0].rstrip().endswith(":")


def _is_names(row: Record, layout: Layout) -> bool:
    """Whether the row could be a line of the header."""
    values, words = layout.count(row)
    if layout.n_used == 1:
        return not values and look(row.filled[0]) != "gap"
    if 2 * len(row.cells) < layout.n_used:
        return False
    if len(row.filled) == 1:  # a lone first cell is a title, unless it heads a column of row names
        return (
            words > 0
            and not row.cells[0].strip()
            and (layout.n_used == 2 or not any(map(str.strip, row.cells[:1])))
        )
    # Names such as x and NA look like gaps, but a row of gaps repeats one spelling.
    return words >= max(values, 1) or (not values and _names_like_gaps(row, layout))


def _names_like_gaps(row: Record, layout: Layout) -> bool:
    return any(
        values and cell.strip() in ("x", "X", "Na", "Nd")
        for cell, values in zip(row.cells, layout.holds_values, strict=False)
    )


def _is_series(row: Record) -> bool:
    """Whether the row's values run in order, as years, dates, wavelengths or 0, 1, 2 do in a header."""
    cells = [cell.strip() for cell in row.cells]
    values = [cell for cell in cells if look(cell) == "value"]
    if (
        len(values) > 1
        and len(set(values)) == len(values)
        and all(re.search(r"\d[-/. ]\d+[-/.]\d|^\d{4}-|[a-z]{3}.*\d{4}", v) for v in values)
    ):
        return True
    if values and all(re.fullmatch(r"(?:1[89]|2[01])\d\d(?:\.0)?", value) for value in values):
        return len(set(values)) > 1 or len(values) < len(row.filled)
    numbers = [float(v.replace(",", ".")) for v in values if re.fullmatch(r"-?\d+(?:[.,]\d+)?", v)]
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    if not steps or len(numbers) < len(values) or min(steps) * max(steps) <= 0:
        return False
    counts_up = steps == {1} and all(map(str.isdecimal, values))
    labelled = len(values) < len(cells)
    return (
        len(numbers) >= 10
        or (counts_up and numbers[0] == 0)
        or (len(steps) == 1 and len(numbers) >= (3 if labelled else 5))
    )


def _heads_with_values(row: Record, below: list[Record], layout: Layout) -> bool:
    """Whether a row that looks like data is a header of years or the like, since the rows below are unlike it."""
    below = [other for other in below[:10] if layout.count(other)[0]]
    if not below or not _is_series(row) or sum(map(_is_series, below)) > len(below) / 4:
        return False
    columns = [index for index, cell in enumerate(row.cells) if look(cell) == "value"]
    if len(columns) >= 10:
        return True

    def is_like(index: int) -> bool:
        """A cell in the range of those below it is more likely one of them."""
        others = [other.cells[index].strip() for other in below if index < len(other.cells)]
        form = re.sub(r"\d", "0", row.cells[index].strip())
        same_form = [cell for cell in others if re.sub(r"\d", "0", cell) == form]
        return (
            len(same_form) == len(others)
            and min(others, default="")[:2] <= row.cells[index].strip()[:2] <= max(others, default="")[:2]
        )

    return not all(map(is_like, columns))


def _find_header(rows: list[Record], layout: Layout) -> list[Record]:
    """The lines of the header: names first, then any second line of names or units."""
    if not any(layout.holds_values):
        return _header_of_words(rows, layout)
    start = _first_data_row(rows, layout)
    if start < len(rows) and _heads_with_values(rows[start], rows[start + 1 :], layout):
        return _with_years(rows, start, layout)
    above = [row for row in rows[:start] if _is_names(row, layout) or _names_row_names(row, layout)]
    plain = [row for row in above if not row.is_comment]
    if not plain or (above[-1].is_comment and above[-1].line > plain[-1].line):
        return [names for row in above[-1:] if (names := _uncommented(row, layout))]
    header = [plain[-1]]
    for row in reversed([row for row in above if row.line < plain[-1].line][-2:]):
        between = [other for other in rows if row.line < other.line < header[0].line]
        if between or not _continues(row, header[0], layout):
            break
        header.insert(0, row)
    if (
        len(header) > 1
        and sum(layout.holds_values) == 1
        and not _is_units(header[-1], layout)
        and len(header[0].filled) >= layout.n_used > 1
    ):
        header.pop()  # one word where a number belongs is only a bad cell
    return header


def _with_years(rows: list[Record], start: int, layout: Layout) -> list[Record]:
    """A header of values, with a line of group names above it if the values repeat, and a line below."""
    header = [rows[start]]
    if (
        start
        and len(set(rows[start].filled)) < len(rows[start].filled)
        and _is_names(rows[start - 1], layout)
    ):
        header.insert(0, rows[start - 1])
    if _is_names(rows[start + 1], layout) and not layout.count(rows[start + 1])[0]:
        header.append(rows[start + 1])
    return header


def _names_row_names(row: Record, layout: Layout) -> bool:
    """R's header for one column of values after the row names."""
    return (
        layout.width == 2
        and row.line == 1
        and len(row.cells) == 1
        and " " not in row.cells[0]
        and not row.is_comment
        and not layout.holds_values[0]
    )


def _first_data_row(rows: list[Record], layout: Layout) -> int:
    data = [index for index, row in enumerate(rows[:200]) if _is_data(row, layout)]
    if not data:
        return next((index for index, row in enumerate(rows) if _is_data(row, layout)), len(rows))
    # Settings above a table can look like data. A full line of names after a few of them starts the table.
    for index in range(data[0] + 1, min(data[0] + 60, len(rows) - 1)):
        row, before = rows[index], [rows[i] for i in data if i < index]
        if len(row.filled) < layout.n_used - 1 or (
            not _is_data(rows[index + 1], layout) and not _is_units(rows[index + 1], layout)
        ):
            continue
        is_names = layout.count(row)[1] == sum(layout.holds_values) and len(set(row.filled)) == len(
            row.filled
        )
        if not is_names and not (
            layout.n_used > 2 and all(len(other.filled) <= 2 for other in before) and _is_series(row)
        ):
            continue
        if any(other.filled == row.filled for other in rows[:index]):
            break
        settings = all(len(other.filled) <= 2 < len(row.filled) for other in before)
        after_blank = row.line > rows[index - 1].line + 1 and 2 * len(before) < len(data)
        if settings or after_blank:
            return next(i for i in range(index, len(rows)) if _is_data(rows[i], layout) or i == len(rows) - 1)
    return data[0]


def _header_of_words(rows: list[Record], layout: Layout) -> list[Record]:
    """Where all cells are words, the first full row is the header unless its cells come again below."""
    full = [
        row for row in rows if len(row.filled) >= layout.n_used - 1 and not _is_title(row, layout)
    ] or rows
    first, below = full[0], [row for row in full[1:] if row.cells != full[0].cells]
    again = sum(
        any(row.cells[i : i + 1] == [cell] for row in below) for i, cell in enumerate(first.cells) if cell
    )
    return [] if again > len(first.filled) / 2 else [first]


def _uncommented(row: Record, layout: Layout) -> Record | None:
    """The names in a line such as "# x y z", if there is one for each column."""
    first = (
        row.cells[0].strip().lstrip("#%/ ")
        if row.cells[0].lstrip()[0] != "%" or row.cells[0].startswith("% ")
        else row.cells[0]
    )
    surplus = not first and len(row.cells) > layout.width
    cells = row.cells[1:] if surplus else [first or row.cells[0], *row.cells[1:]]
    return (
        Record(row.line, cells)
        if layout.n_used <= len(cells) <= layout.width
        or (not first and len(cells) > layout.width and not cells[-1])
        else None
    )


def _is_units(row: Record, layout: Layout) -> bool:
    cells = [cell.strip() for cell, values in zip(row.cells, layout.holds_values, strict=False) if values]
    words = [cell for cell in cells if look(cell) == "word"]
    return not layout.count(row)[0] and 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in words) >= max(
        len(words), 1
    )


def _continues(upper: Record, lower: Record, layout: Layout) -> bool:
    """Whether two lines belong to one header. If not, the upper one is a title."""
    if (
        len(upper.cells) < layout.n_used - 1
        or upper.cells[0].rstrip().endswith(":")
        or upper.cells[0].startswith("# ")
    ):
        return False
    adjacent = lower.line - upper.line <= 1 + sum(cell.count("\n") for cell in upper.cells)
    is_sentence = (
        len(upper.cells) > 1 and upper.cells[1].startswith(" ") and not lower.cells[-1].startswith(" ")
    )
    if _is_units(lower, layout) and len(upper.filled) >= len(lower.filled) and not is_sentence:
        return True
    lower_suffices = len(set(lower.filled)) == len(lower.filled) >= layout.n_used - 1
    return (
        adjacent
        and not is_sentence
        and (not lower_suffices or len(upper.filled) >= max(layout.n_used, len(lower.filled)))
    )


def _with_header(layout: Layout, header: list[Record], below: list[Record], receipt: Receipt) -> Layout:
    longest = max(len(row.cells) for row in header)
    named = max(index + 1 for row in header for index, cell in enumerate(row.cells) if cell.strip())
    width = max(layout.width, named)
    lines = [
        [" ".join(cell.split()) if "\n" in cell or "\r" in cell else cell.strip() for cell in row.cells]
        for row in header
    ]
    shortfall = max(0, layout.n_used - longest)
    if shortfall == 1 and _starts_with_row_names(below):
        lines = [["", *cells] for cells in lines]
        named += 1
        receipt.note(
            "The header is one name short, so the first column was taken as row names, as R writes them."
        )
    elif shortfall:
        receipt.note(
            f"The header names only the first {longest} of {layout.n_used} columns. Check that each name is over its column."
        )
    lines = [(cells + [""] * width)[:width] for cells in lines]
    units = [""] * width
    if len(header) > 1 and _is_units(header[-1], layout):
        units = [
            re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell) if look(cell) != "gap" else "" for cell in lines.pop()
        ]
        receipt.set_aside(header[-1].line, "units", header[-1].text)
    names = lines[0]
    for row, cells in zip(header[1:], lines[1:], strict=False):
        if len(set(filter(None, names))) >= max(layout.n_used, sum(map(bool, cells))):
            receipt.set_aside(row.line, "second line of the header", row.text)
        else:
            names = _joined(names, cells)
            receipt.remark(row.line, "The names on {} were joined to those above them.")
    if not layout.count(header[0])[1] and layout.count(header[0])[0]:
        receipt.note(
            f"Line {header[0].line} was taken as the header, since its values run in order, unlike those below."
        )
    holds_values = layout.holds_values + (False,) * (width - layout.width)
    return Layout(
        holds_values, max(layout.n_used, named), 0, header[0].line, tuple(names), tuple(units), shortfall
    )


def _starts_with_row_names(rows: list[Record]) -> bool:
    first = [row.cells[0].strip() for row in rows]
    return len(set(first)) == len(first) and not any(re.fullmatch(r"-?\d*[.,]\d+", cell) for cell in first)


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """Put a group's name, which a merged cell gives only once, before each name under it."""
    joined, group = [], ""
    for upper, lower in zip(groups, names, strict=True):
        group = upper or (group if lower else "")
        joined.append(f"{group} {lower}".strip() if group != lower else lower)
        if not lower:
            group = ""
    return joined
