"""How a file was read, in sentences."""

from clusterlab.dashboard.tables.table import Column, SetAside, Table
from clusterlab.dashboard.wording import counted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "white space"}
MOST_LINES = 20


def receipt(table: Table, *, quoting: bool = True) -> list[str]:
    """Without `quoting`, the lines and cells at issue are counted but not shown."""
    lines = [_overview(table)]
    lines += [_set_aside(part, quoting) for part in table.set_aside[:MOST_LINES]]
    if len(table.set_aside) > MOST_LINES:
        lines.append(f"Set aside {len(table.set_aside) - MOST_LINES:,} more runs of lines.")
    lines += table.notes if quoting else ()
    return lines + [_not_understood(c, quoting) for c in table.columns.values() if c.n_not_understood]


def _overview(table: Table) -> str:
    options = table.options
    parts = [
        options.sheet and f'sheet "{options.sheet}"',
        options.encoding and f"{options.encoding} text",
        options.separator and f"separated by {SEPARATORS.get(options.separator, options.separator)}",
        options.decimal and f"decimal {'commas' if options.decimal == ',' else 'points'}",
        "no header"
        if options.header_row == 0
        else options.header_row and f"header on line {options.header_row}",
    ]
    how = ", ".join(part for part in parts if part)
    size = f"Read {counted(table.n_rows, 'row')} and {counted(len(table.columns), 'column')}"
    return f"{size}: {how}." if how else f"{size}."


def _set_aside(part: SetAside, quoting: bool) -> str:
    one = part.first_line == part.last_line
    lines = f"line {part.first_line:,}" if one else f"lines {part.first_line:,} to {part.last_line:,}"
    return f"Set aside {lines} ({part.reason}){f': {part.text}' if quoting and part.text.strip() else '.'}"


def _not_understood(column: Column, quoting: bool) -> str:
    examples = ", ".join(f'"{text}" in row {row + 1:,}' for row, text in column.not_understood[:3])
    count = counted(column.n_not_understood, "cell")
    return f"{column.name}: {count} not understood and left as gaps{f', such as {examples}' * quoting}."
