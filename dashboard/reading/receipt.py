"""The account of how a file was read: kept while reading, and then put in sentences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from clusterlab.dashboard.reading.table import Column, ReadOptions, SetAside, Table
from clusterlab.dashboard.wording import counted

BLANK = "blank"
_RUNS_LISTED = 100  # for each reason
_LINES_NAMED = 10

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "white space"}
MOST_LINES = 20


def name_lines(lines: Sequence[int]) -> str:
    """For example "line 3", or "lines 3, 5 and 8"."""
    words = [str(line) for line in lines[:_LINES_NAMED]]
    if len(lines) > _LINES_NAMED:
        words.append(f"{len(lines) - _LINES_NAMED:,} more")
    return f"line {words[0]}" if len(words) == 1 else f"lines {', '.join(words[:-1])} and {words[-1]}"


class Receipt:
    def __init__(self) -> None:
        self._runs: dict[str, list[SetAside]] = defaultdict(list)
        self._unlisted: Counter[str] = Counter()
        self._remarks: dict[str, list[int]] = defaultdict(list)
        self._notes: list[str] = []

    def set_aside(self, line: int, reason: str, text: str = "", n_lines: int = 1) -> None:
        runs, last = self._runs[reason], line + n_lines - 1
        if runs and runs[-1].last_line == line - 1:
            runs[-1] = replace(runs[-1], last_line=last)
        elif len(runs) < _RUNS_LISTED:
            runs.append(SetAside(line, last, reason, text[:80]))
        else:
            self._unlisted[reason] += n_lines

    def remark(self, line: int, sentence: str) -> None:
        """Say something about a row that was kept. The sentence has {} where the lines are named."""
        self._remarks[sentence].append(line)

    def note(self, sentence: str) -> None:
        self._notes.append(sentence)

    def runs(self) -> tuple[SetAside, ...]:
        return tuple(
            sorted((run for runs in self._runs.values() for run in runs), key=lambda run: run.first_line)
        )

    def notes(self) -> tuple[str, ...]:
        remarks = [sentence.format(name_lines(lines)) for sentence, lines in self._remarks.items()]
        unlisted = [
            f"{count:,} more lines were set aside ({reason})." for reason, count in self._unlisted.items()
        ]
        return (*self._notes, *remarks, *unlisted)


def receipt(table: Table, *, quoting: bool = True) -> list[str]:
    """Without `quoting`, the lines and cells at issue are counted but not shown."""
    lines = [_overview(table)]
    lines += [_set_aside(part, quoting) for part in table.set_aside[:MOST_LINES]]
    if len(table.set_aside) > MOST_LINES:
        lines.append(f"Set aside {len(table.set_aside) - MOST_LINES:,} more runs of lines.")
    return lines + doubts(table, quoting=quoting)


def doubts(table: Table, *, quoting: bool = True) -> list[str]:
    """What may have been read wrongly, or was not read."""
    unread = [_not_understood(own, quoting) for own in table.columns.values() if own.n_not_understood]
    return [*(table.notes if quoting else ()), *unread]


def _overview(table: Table) -> str:
    done = table.reshaped
    n_rows, n_columns = (done.n_lines, done.n_fields) if done else (table.n_rows, len(table.columns))
    size = f"Read {counted(n_rows, 'row')} and {counted(n_columns, 'column')}"
    return f"{size}: {how}." if (how := ways_of_reading(table.options)) else f"{size}."


def ways_of_reading(options: ReadOptions) -> str:
    parts = [
        options.sheet and f'sheet "{options.sheet}"',
        options.encoding and f"{options.encoding} text",
        options.separator and f"separated by {SEPARATORS.get(options.separator, options.separator)}",
        options.decimal and f"decimal {'commas' if options.decimal == ',' else 'points'}",
        "no header"
        if options.header_row == 0
        else options.header_row and f"header on line {options.header_row}",
        options.day_first is not None and f"the {'day' if options.day_first else 'month'} first",
    ]
    return ", ".join(part for part in parts if part)


def _set_aside(part: SetAside, quoting: bool) -> str:
    one = part.first_line == part.last_line
    lines = f"line {part.first_line:,}" if one else f"lines {part.first_line:,} to {part.last_line:,}"
    return f"Set aside {lines} ({part.reason}){f': {part.text}' if quoting and part.text.strip() else '.'}"


def _not_understood(column: Column, quoting: bool) -> str:
    examples = ", ".join(f'"{text}" in row {row + 1:,}' for row, text in column.not_understood[:3])
    count = counted(column.n_not_understood, "cell")
    return f"{column.name}: {count} not understood and taken as missing{f', such as {examples}' * quoting}."
