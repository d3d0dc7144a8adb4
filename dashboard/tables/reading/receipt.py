"""The running account of what was set aside or mended while a file is read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from clusterlab.dashboard.tables.table import SetAside

BLANK = "blank"
_RUNS_LISTED = 100  # for each reason
_LINES_NAMED = 10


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

    def set_aside(self, line: int, reason: str, text: str = "") -> None:
        runs = self._runs[reason]
        if runs and runs[-1].last_line == line - 1:
            runs[-1] = replace(runs[-1], last_line=line)
        elif len(runs) < _RUNS_LISTED:
            runs.append(SetAside(line, line, reason, text[:80]))
        else:
            self._unlisted[reason] += 1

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
