"""A table as it was read: the original cells, their values, and how they were understood."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.reshaped import Reshaped

Kind = Literal["number", "category", "date", "text", "empty"]
# A "matrix" column is a feature that shares its unit with the others; a "carried" one comes from the file.
Made = Literal["identifier", "feature", "matrix", "describe", "carried"]


EDITION = 2


@dataclass(frozen=True)
class Form:
    """How one column is written. What is left out is worked out from its cells."""

    type: str | None = None  # a key of the table of column types
    decimal: Literal[".", ","] | None = None
    order: tuple[str, ...] = ()  # of its categories, from the lowest
    period: float | None = None  # after which its values start again; 0 if they do not
    scale: tuple[float, ...] = ()  # the strengths of the worded answers that are numbered 1, 2, 3
    separator: str | None = None  # between several ticks


@dataclass(frozen=True)
class ReadOptions:
    """The user's overrides. None means: work it out from the file."""

    encoding: str | None = None
    separator: str | None = None  # one character; " " stands for any run of white space
    decimal: Literal[".", ","] | None = None
    header_row: int | None = None  # the header's line, from 1; 0 if there is none
    sheet: str | None = None
    day_first: bool | None = None  # whether 01/02/2024 is in February
    forms: Mapping[str, Form] = field(default_factory=dict)  # by column
    edition: int = EDITION  # of the rules: 1 for analyses of release 0.1.0, which must score as they did


class NeedsChoice(UserError):
    """The file can be read in several ways, and only the user knows which is meant."""

    def __init__(self, message: str, option: str, choices: Mapping[str, str]) -> None:
        super().__init__(message)
        self.option = option  # the field of ReadOptions that settles it
        self.choices = choices  # each value of that field, and what it means in words


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # never empty, and unique in its table
    kind: Kind
    values: pl.Series  # Float64 and finite, Datetime, or String; null where a value is missing
    reading: str  # how it was read, in words: "numbers with decimal commas"
    unit: str | None = None  # from a units row or a sign in the cells: "m", "$", "%"
    errors: pl.Series | None = None  # from cells like 1.2 ± 0.1
    code_like: bool = False  # digits with leading zeros, or more of them than a float keeps
    n_not_understood: int = 0  # cells that became missing although they were not blank
    not_understood: tuple[tuple[int, str], ...] = ()  # the first of them, as (row from 0, text)
    form: Form = field(default_factory=Form)
    levels: tuple[tuple[float, str], ...] = ()  # if its numbers stand for words, each with its word
    is_hidden: bool = False  # in its workbook
    is_index: bool = False  # of the DataFrame that was saved as Parquet
    role: Made | None = None  # if reshaping made it

    @cached_property
    def n_distinct(self) -> int:
        return self.values.n_unique() - self.values.has_nulls()


@dataclass(frozen=True)
class SetAside:
    """A run of lines that are not rows of the table."""

    first_line: int
    last_line: int
    reason: str
    text: str  # the start of the first line


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # the file's name
    n_rows: int
    columns: Mapping[str, Column]  # in the file's order
    cells: Callable[[], pl.DataFrame]  # every cell as typed, as text, under the columns' names
    options: ReadOptions  # as they were decided; None where one does not apply
    sheets: tuple[str, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    notes: tuple[str, ...] = ()
    hidden_rows: tuple[int, ...] = ()  # from 0
    reshaped: Reshaped | None = None
