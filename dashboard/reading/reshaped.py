"""What the user says a row is, and what was decided from that. Plain data only."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Reshape:
    """What a row is. docs/reshaping.md has each field's meaning. By default, the file's rows stay."""

    one_row_per: str | None = None  # a column, or a period of a date column, such as "Time:day"
    summaries: Sequence[str] = ()  # such as "count" or "sum:Sales"; with none, the usual ones
    spread: str | None = None  # a column, or a part of a date column, such as "Time:hour"
    as_of: str | None = None  # the date that recency counts from, as 2026-12-31
    transpose: bool = False
    most_variable: int | None = None  # how many columns of numbers are kept; 0 for all
    log_values: bool | None = None  # of the whole matrix
    scale_rows: bool | None = None

    @property
    def makes_new_rows(self) -> bool:
        return bool(self.one_row_per or self.spread or self.transpose)


@dataclass(frozen=True)
class Reshaped:
    """All that it takes to tell what was done, and to do the same to another file."""

    asked: Reshape  # with its defaults filled in, except for the date
    n_lines: int  # the file's rows
    n_fields: int  # and its columns
    noun: str = "row"  # what a row now is
    key: str | None = None  # the column that names the rows
    carried: tuple[str, ...] = ()  # the summaries that only describe
    levels: tuple[str, ...] = ()  # the values that were spread
    kept: tuple[str, ...] = ()  # the columns of the matrix, if some were chosen, logged or scaled
    log_knee: float | None = None
    n_days: float | None = None  # that the summed rows cover
    steps: tuple[str, ...] = ()
