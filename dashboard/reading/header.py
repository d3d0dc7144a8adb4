"""Which lines are the header, and where the rows start."""

from dataclasses import replace

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.layout import Layout, sketch
from clusterlab.dashboard.reading.lines import Record, look
from clusterlab.dashboard.reading.names import is_header_of_values, is_units, with_grouped_names, with_names
from clusterlab.dashboard.reading.receipt import BLANK, Receipt
from clusterlab.dashboard.reading.table import ReadOptions

_MOST_ROWS_ABOVE = 15  # of a small table of settings that stands above the real one
_TYPES = {
    "continuous",
    "discrete",
    "numeric",
    "number",
    "real",
    "float",
    "double",
    "int",
    "integer",
    "c",
    "d",
}


def find_layout(head: list[Record], options: ReadOptions, receipt: Receipt) -> Layout:
    """Work out the layout from the first records of a file or sheet."""
    rows = [row for row in head if row.filled and not row.is_rule]
    if not rows:
        raise UserError("The file is empty. Choose a file that holds a table.")
    layout = sketch(rows)
    _refuse_unsplit(rows, layout)
    header, header_row = _find_header(rows, layout), options.header_row
    if options.edition > 1 and len(header) == 1:
        header = _above_a_typo(rows, header[0], layout)
    if options.edition > 1 and not header and _is_over_categories(rows[0], rows[1:], layout):
        header = rows[:1]
    if header_row is not None and header_row != (header[0].line if header else 0):
        header = _chosen_header(rows, header_row)
        layout = sketch([row for row in rows if row.line >= header_row])
    below = [row for row in rows if not header or row.line > header[-1].line]
    if header:
        if below and is_units(below[0], layout) and not any(is_units(row, layout) for row in header[1:]):
            header.append(below.pop(0))
        if below and len(below[0].filled) == 1 and layout.starts_with_values and _is_title(below[0], layout):
            below.pop(0)  # the name of the index, which pandas puts on a line of its own
        layout = with_names(layout, header, below, receipt)
        layout = layout if options.edition < 2 else with_grouped_names(layout)
        first_line = below[0].line if below else head[-1].last_line + 1
    else:
        first_line = next((row.line for row in rows if not _is_title(row, layout)), rows[0].line)
        layout = replace(layout, names=("",) * layout.width, units=("",) * layout.width)
        receipt.note("The table has no header, so its columns are numbered.")
    header_lines = {row.line for row in header}
    for row in head:
        if row.line < first_line and row.line not in header_lines:
            reason = "comment" if row.starts_as_comment else "rule" if row.is_rule else "above the table"
            receipt.set_aside(row.line, reason if row.filled else BLANK, row.text)
    return replace(layout, first_line=first_line)


def _refuse_unsplit(rows: list[Record], layout: Layout) -> None:
    """Refuse whole rows packed into one cell each, as when Excel opens a CSV with the wrong separator."""
    for mark in ",;" if layout.n_filled == 1 and len(rows) > 1 and look(rows[0].text) == "word" else "":
        counts = {row.filled[0].count(mark) for row in rows}
        if len(counts) == 1 and counts != {0} and "value" in map(look, rows[-1].filled[0].split(mark)):
            raise UserError(
                f"Each row is a single cell, with {mark} between its values. Choose that separator, remove "
                "any quotes round whole lines, or split the cells with Excel's Text to Columns."
            )


def _chosen_header(rows: list[Record], line: int) -> list[Record]:
    header = [row for row in rows if row.line == line]
    if line and not header:
        raise UserError(
            f"Line {line} is blank or past the end, so it cannot be the header. Choose another line."
        )
    return header


def _find_header(rows: list[Record], layout: Layout) -> list[Record]:
    """The line of names, and any further lines of names or units that follow it."""
    if not any(layout.holds_values):
        return _header_of_words(rows, layout)
    start = _first_data_row(rows, layout)
    if start < len(rows) and is_header_of_values(rows[start], rows[start + 1 :], layout):
        return _around_values(rows, start, layout)
    candidates = [index for index in range(start) if _is_names(rows[index], layout)]
    if not candidates:
        return [row for row in rows[start - 1 : start] if _names_only_words(row, rows[start:], layout)]
    last = candidates[-1]
    while last - 1 in candidates and _is_bad_row(rows[last], rows[last - 1], rows[start:], layout):
        last -= 1
    if rows[last].starts_as_comment:
        plain = [rows[index] for index in candidates if not rows[index].starts_as_comment]
        return [row for row in plain[-1:] if _is_full(row, layout)] or _uncommented(rows[last], layout)
    first = last
    while first > max(0, last - 2) and _continues(rows[first - 1], rows[first], layout):
        has_repeats = len(set(rows[first].filled)) < len(rows[first].filled)  # then years may stand above
        if first - 1 not in candidates and not (has_repeats and len(rows[first - 1].filled) > 1):
            break
        first -= 1
    return rows[first : last + 1]


def _above_a_typo(rows: list[Record], found: Record, layout: Layout) -> list[Record]:
    """A line of values and one word is the first row, and no header, if full names stand right above it."""
    above = [row for row in rows if row.last_line == found.line - 1 and _suffices(row, layout)]
    values, words = layout.count(found)
    return above if above and words == 1 <= values and layout.count(above[0]) == (0, values + 1) else [found]


def _is_over_categories(row: Record, below: list[Record], layout: Layout) -> bool:
    """Numbers may be names, as of patients. Then the row has a new word over every column of categories."""
    columns = zip(
        row.cells, layout.holds_values, zip(*(other.cells for other in below), strict=False), strict=False
    )
    are_new = [
        cell not in under
        for cell, values, under in columns
        if not values and 5 * len(set(under)) <= len(under)
    ]
    return len(are_new) >= 3 and all(are_new) and _is_full(row, layout)


def _is_title(row: Record, layout: Layout) -> bool:
    if layout.n_filled == 2 and len(row.cells) == layout.width and not layout.first_cell(row):
        return False
    is_narrow = len(row.filled) == 1 or (len(row.cells) < layout.n_used and not layout.count(row)[0])
    return layout.is_comment(row) or (layout.n_filled > 1 and is_narrow and look(row.filled[0]) == "word")


def _is_full(row: Record, layout: Layout) -> bool:
    """Whether the row has a cell for nearly every column. A header may leave its corner blank."""
    return len(row.filled) >= max(layout.n_filled - 1, min(layout.n_filled, 2))


def _is_data(row: Record, layout: Layout) -> bool:
    values, words = layout.count(row)
    is_setting = row.filled[0].endswith(":") or 2 * len(row.cells) < layout.n_used
    return values > words and not is_setting and not layout.is_comment(row)


def _is_names(row: Record, layout: Layout) -> bool:
    """Whether the row could be a line of the header."""
    values, words = layout.count(row)
    if layout.n_filled == 1:
        return words > 0
    if len(row.filled) > 1:
        return words >= max(values, 1) and 2 * len(row.cells) >= layout.n_used
    # A lone cell is a title, unless it stands over a later column, or is R's name for the only column.
    is_from_r = layout.width == 2 and row.line == 1 and len(row.cells) == 1 and row.cells[0].isidentifier()
    return (is_from_r and not layout.starts_with_values) or (words > 0 and not layout.first_cell(row))


def _first_data_row(rows: list[Record], layout: Layout) -> int:
    start = _next_data_row(rows, _after_settings(rows, layout), layout)
    for index in range(start + 1, min(start + _MOST_ROWS_ABOVE, len(rows))):
        is_mostly_below = 2 * (index - start) < len(rows) - index
        if is_mostly_below and _starts_afresh(rows[index], rows[:index], layout):
            return _next_data_row(rows, index, layout)
    return start


def _after_settings(rows: list[Record], layout: Layout) -> int:
    """Settings such as "Runs,3" look like data, but are not if the first full line is a header."""
    for index, row in enumerate(rows if layout.n_filled > 2 else ()):
        if len(row.filled) > 2 and _is_full(row, layout) and not row.starts_as_comment:
            is_header = _is_names(row, layout) or is_header_of_values(row, rows[index + 1 :], layout)
            return index if is_header else 0
    return 0


def _starts_afresh(row: Record, above: list[Record], layout: Layout) -> bool:
    """Whether the row is a new header, set apart from a small table above it."""
    is_apart = row.line > above[-1].last_line + 1 or len(above[-1].cells) != len(row.cells)
    if not is_apart or len(row.cells) > layout.width or any(other.filled == row.filled for other in above):
        return False
    return _suffices(row, layout) and layout.count(row)[1] == sum(layout.holds_values)


def _suffices(row: Record, layout: Layout) -> bool:
    """Whether the row could name the columns all by itself."""
    return _is_full(row, layout) and len(set(row.filled)) == len(row.filled) and not row.starts_as_comment


def _next_data_row(rows: list[Record], start: int, layout: Layout) -> int:
    return next((index for index in range(start, len(rows)) if _is_data(rows[index], layout)), len(rows))


def _is_bad_row(row: Record, above: Record, below: list[Record], layout: Layout) -> bool:
    """Whether words where values belong, under a full header, are only a first row with bad cells."""
    cells = {cell for cell in layout.among_values(row) if cell}
    if is_units(row, layout) or _TYPES.issuperset(map(str.lower, cells)):
        return False
    is_ragged = len(row.filled) > layout.width == len(above.cells) and layout.count(row)[0] > 0
    if not _suffices(above, layout) or not (is_ragged or _continues(above, row, layout)):
        return False
    is_used_again = any(
        cells & set(layout.among_values(other)) for other in below if other.cells != row.cells
    )
    has_label = bool(layout.first_cell(row))
    return has_label and (len(cells) == 1 or is_used_again or layout.count(row)[0] > 0)


def _continues(upper: Record, lower: Record, layout: Layout) -> bool:
    """Whether two lines belong to one header. If not, the upper one is a title."""
    is_sentence = (
        len(upper.cells) > 1 and upper.cells[1].startswith(" ") and not lower.cells[-1].startswith(" ")
    )
    if len(upper.cells) < layout.n_used - 1 or upper.filled[0].endswith(":") or is_sentence:
        return False
    if is_units(lower, layout) and len(upper.filled) >= len(lower.filled):
        return True
    upper_is_as_full = len(upper.filled) >= max(layout.n_filled, len(lower.filled))
    is_adjacent = lower.line == upper.last_line + 1 and not upper.starts_as_comment
    return is_adjacent and (upper_is_as_full or not _suffices(lower, layout))


def _around_values(rows: list[Record], index: int, layout: Layout) -> list[Record]:
    """A header of values, with a line of names above it if the values repeat, and any line of names below."""
    header = [rows[index]]
    if index and len(set(header[0].filled)) < len(header[0].filled) and _is_names(rows[index - 1], layout):
        header.insert(0, rows[index - 1])
    below = rows[index + 1]
    if _is_names(below, layout) and not layout.count(below)[0] and not _suffices(header[0], layout):
        header.append(below)
    return header


def _names_only_words(row: Record, below: list[Record], layout: Layout) -> bool:
    """Whether a row with nothing over the values is a header, as over R's row numbers and categories."""
    return not layout.first_cell(row) and not any(layout.among_values(row)) and not _comes_again(row, below)


def _comes_again(row: Record, below: list[Record]) -> bool:
    """Whether most of the row's cells are found again in their columns, as names would not be."""
    below = [other for other in below if other.cells != row.cells]
    again = sum(
        any(other.cells[i : i + 1] == [cell] for other in below) for i, cell in enumerate(row.cells) if cell
    )
    return again > len(row.filled) / 2


def _header_of_words(rows: list[Record], layout: Layout) -> list[Record]:
    """Where all cells are words, the first full row is the header, unless it is like the others."""
    full = [
        row for row in rows if not _is_title(row, layout) and len(row.filled) >= layout.n_filled - 1
    ] or rows
    return [] if _comes_again(full[0], full[1:]) else full[:1]


def _uncommented(row: Record, layout: Layout) -> list[Record]:
    """A comment such as "# x y z" as a header, if it has a name for each column."""
    first, *rest = row.cells
    if first.strip() in ("#", "%", "//") and len(row.filled) > layout.n_used:
        cells = rest
    else:
        cells = [first if first.startswith("# of ") else first.strip().lstrip("#/ ") or first, *rest]
    names = Record(row.line, cells)
    return [names] if len(names.filled) <= layout.width and len(cells) >= layout.n_used else []
