"""What rows are gathered or spread by: a column's values, or a period or part of its dates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from clusterlab.dashboard.columns.hints import IDS, NUMBERS, hints_of, loose_name, words_of
from clusterlab.dashboard.columns.types import in_words
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.distributions import with_one_spelling
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.preprocessing.replicates import object_ids
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.wording import listed, quoted

PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
# Each part's place in its cycle, and how it is written.
PARTS: dict[str, tuple[Callable[[pl.Series], pl.Series], str]] = {
    "hour": (lambda dates: dates.dt.hour(), "%H:00"),
    "time": (lambda dates: dates.dt.hour().cast(pl.Int32) * 60 + dates.dt.minute(), "%H:%M"),
    "weekday": (lambda dates: dates.dt.weekday(), "%a"),
    "month": (lambda dates: dates.dt.month(), "%b"),
    "year": (lambda dates: dates.dt.year(), "%Y"),
}
NOT_THE_THING = IDS | NUMBERS | {"code"}


def find_column(table: Table, name: str) -> Column | None:
    """Letter case and spacing may differ."""
    alike = (own for other, own in table.columns.items() if loose_name(other) == loose_name(name))
    return table.columns.get(name) or next(alike, None)


def no_column(table: Table, name: str) -> UserError:
    return UserError(
        f"The table has no column named {quoted(name)}. Choose among {listed(list(table.columns), 12)}."
    )


def date_columns(table: Table) -> list[Column]:
    return [column for column in table.columns.values() if column.kind == "date"]


def has_times(column: Column) -> bool:
    return column.kind == "date" and bool(column.values.head(5000).dt.time().to_physical().ne(0).any())


@dataclass(frozen=True, eq=False)
class Key:
    column: Column
    part: str | None = None  # of its dates

    def __str__(self) -> str:
        return self.column.name + (f":{self.part}" if self.part else "")

    @property
    def in_words(self) -> str:
        return f"{self.part} of " * bool(self.part) + quoted(self.column.name)

    @property
    def noun(self) -> str:
        """ "Customer ID" names customers."""
        words = [word for word in words_of(self.column.name) if word not in NOT_THE_THING]
        is_countable = len(words) == 1 and words[0].isascii() and words[0].isalpha() and len(words[0]) > 2
        return self.part or (words[0] if is_countable and words[0][-1] not in "syxh" else "ID")

    def ids(self, table: Table) -> pl.Series:
        """For each row of the table, the new row that it belongs to; null if it has none."""
        if self.part:
            return self.column.values.dt.truncate(PERIODS[self.part])
        if self.column.kind == "category":
            return with_one_spelling(self.column.values)
        return object_ids(table, self.column.name, None)

    def levels(self, table: Table) -> tuple[pl.Series, list[str]]:
        """For each row of the table, its new column's name or null; and all those names, in their order."""
        values = self.column.values
        if self.part:
            place, style = PARTS[self.part]
            places = place(values)
            firsts = places.arg_unique()
            names = values.gather(firsts).dt.strftime(style)
            labels = places.replace_strict(places.gather(firsts), names, default=None)
            return labels, names.gather(places.gather(firsts).arg_sort()).drop_nulls().to_list()
        labels = in_words(self.column) if self.column.levels else as_labels(self.ids(table))
        if self.column.kind == "date":
            labels = labels.str.replace(r"( 00:00:00)?\.0+$", "")
        firsts = labels.arg_unique()
        if values.dtype != pl.String:
            firsts = firsts.gather(values.gather(firsts).arg_sort())
        return labels, labels.gather(firsts).drop_nulls().to_list()


def find_key(table: Table, text: str, parts: Mapping[str, object]) -> Key:
    """From "Customer", "Time:hour" or, if the table has one column of dates, just "hour"."""
    if column := find_column(table, text):
        return Key(column, next(iter(parts)) if has_times(column) else None)
    name, _, part = text.rpartition(":")
    dates = date_columns(table)
    if not name and part.lower() in parts and len(dates) != 1:
        raise UserError(
            f"Say whose {part} is meant, as in {quoted(f'{dates[0].name}:{part}')}."
            if dates
            else f"The table has no dates to take the {part} of. Check how its dates were read."
        )
    column = dates[0] if not name and part.lower() in parts else find_column(table, name)
    if column is None:
        raise no_column(table, name if part.lower() in parts else text)
    if column.kind != "date" or part.lower() not in parts:
        raise UserError(
            f"{quoted(column.name)} has no {quoted(part)}. A column of dates has {listed(list(parts))}."
        )
    return Key(column, part.lower())


def names_things(column: Column) -> bool:
    hints = hints_of(column.name)
    return hints.is_id or hints.is_thing or column.is_index or column.code_like
