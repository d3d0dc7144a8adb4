"""One row for each value of a key: with summaries of its rows, or with its rows spread into columns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cached_property

import polars as pl

from clusterlab.dashboard.columns.interpret import interpret
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.reading.read import read_frame
from clusterlab.dashboard.reading.reshaped import Reshape, Reshaped
from clusterlab.dashboard.reading.table import Column, Kind, Made, ReadOptions, Table
from clusterlab.dashboard.reshaping.keys import PARTS, PERIODS, Key, date_columns, find_key
from clusterlab.dashboard.reshaping.summaries import (
    LOOKED_AT,
    MOST_CARRIED,
    OPERATIONS,
    RowSummary,
    find_summary,
    measurements,
    usual_summaries,
)
from clusterlab.dashboard.wording import counted, in_full, listed, quoted

LINE = "line"
TALLIES = ("count", "distinct", "sum")


@dataclass(frozen=True, eq=False)
class NewColumn:
    column: Column
    typed: Callable[[pl.DataFrame], pl.Series] | None = None  # its cells, from the file's; None if computed


def computed(name: str, values: pl.Series, role: Made, unit: str | None = None) -> NewColumn:
    kind: Kind = "category" if values.dtype == pl.String else "number"
    values = values if kind == "category" else values.cast(pl.Float64)
    return NewColumn(Column(name, kind, values, "worked out", unit, role=role))


def picked(column: Column, rows: pl.Series, name: str, role: Made | None) -> NewColumn:
    """Some of a column's own cells. `rows` has a null where there is none."""
    errors = None if column.errors is None else column.errors.gather(rows)
    new = replace(column, name=name, values=column.values.gather(rows), errors=errors, role=role)
    return NewColumn(
        replace(new, n_not_understood=0, not_understood=()),
        lambda cells: cells.get_column(column.name).gather(rows),
    )


class Lines:
    """The file's rows that count, each with the new row that it belongs to."""

    def __init__(self, table: Table, key: Key, as_of: str | None, dated: Column | None) -> None:
        self.table, self.key, self.dated, self.as_of = table, key, dated, None
        ids = key.ids(table)
        faults = {f"with no {quoted(key.column.name)}": ids.is_null()}
        if table.hidden_rows:
            faults["hidden in the workbook"] = pl.int_range(table.n_rows, eager=True).is_in(table.hidden_rows)
        if dated is not None and dated.values.count():
            day = _as_date(as_of) if as_of else dated.values.max()
            assert isinstance(day, date)
            self.as_of = datetime.combine(day, time())
            if as_of:
                faults[f"dated after {day}"] = (dated.values.dt.date() > day).fill_null(False)
        self.steps = [
            f"Left out {counted(n, 'row')} {why}." for why, own in faults.items() if (n := int(own.sum()))
        ]
        self.ids = (
            ids.set(pl.DataFrame(faults).select(pl.any_horizontal(pl.all())).to_series(), None)
            if self.steps
            else ids
        )
        if not self.ids.count():
            raise UserError(f"No row is left. {' '.join(self.steps)} Choose another column or date.")

    def aggregated(
        self, inputs: Sequence[pl.Series], aggregates: Sequence[pl.Expr], by: pl.Series
    ) -> pl.DataFrame:
        """Per value of `by`: that value, its first line, and the aggregates. Input 0 is called "0"."""
        frame = pl.DataFrame([by.alias("by"), *(own.alias(str(i)) for i, own in enumerate(inputs))])
        named = [own.alias(str(place)) for place, own in enumerate(aggregates)]
        groups = frame.lazy().with_row_index(LINE).group_by("by").agg(pl.first(LINE), *named)
        return groups.drop_nulls("by").sort("by" if self.key.part else LINE).collect()

    def summarised(
        self, summaries: Sequence[tuple[RowSummary, Made | None]], by: pl.Series
    ) -> tuple[pl.DataFrame, list[NewColumn]]:
        """Each summary comes with the role of its columns."""
        inputs, aggregates, planned = list[pl.Series](), [], []
        for summary, role in summaries:
            aggregate = OPERATIONS[summary.operation].aggregate
            for name, values in summary.inputs().items():
                cells = pl.col(str(len(inputs)))
                inputs.append(values if aggregate else self._ranks(summary))
                aggregates.append(aggregate(cells) if aggregate else pl.col(LINE).get(cells.arg_max()))
                planned.append((summary, name, role))
        found = self.aggregated(inputs, aggregates, by)
        return found, [
            computed(name, summary.finished(found[str(place)], self.as_of), role or "feature", summary.unit)
            if OPERATIONS[summary.operation].aggregate
            else picked(summary.column, found[str(place)], name, role)
            for place, (summary, name, role) in enumerate(planned)
        ]

    def _ranks(self, summary: RowSummary) -> pl.Series:
        """The row with the highest is picked. One with a value outranks all without."""
        order = pl.int_range(self.table.n_rows, eager=True)
        if summary.operation == "first":
            order = order.reverse()
        elif self.dated is not None:
            order = self.dated.values.rank("ordinal").fill_null(0).cast(pl.Int64)
        return (order + 1) * summary.column.values.is_not_null()

    @cached_property
    def constant(self) -> list[str]:
        """The columns that no new row has two values of, such as a customer's name."""
        others = [
            own for own in self.table.columns.values() if own is not self.key.column and own.kind != "empty"
        ]
        # A part of the file rules out most columns at little cost.
        for size in dict.fromkeys([min(self.table.n_rows, 5 * LOOKED_AT), self.table.n_rows]):
            counts = [pl.col(str(place)).drop_nulls().n_unique() for place in range(len(others))]
            found = self.aggregated([own.values.head(size) for own in others], counts, self.ids.head(size))
            if not (others := [own for place, own in enumerate(others) if (found[str(place)] <= 1).all()]):
                break
        return [own.name for own in others]

    def key_columns(self, first_lines: pl.Series) -> Iterator[NewColumn]:
        if not self.key.part:
            yield picked(self.key.column, first_lines, self.key.column.name, "identifier")
            return
        starts = self.ids.gather(first_lines)
        names = starts.dt.strftime({"month": "%Y-%m", "year": "%Y"}.get(self.key.part, "%Y-%m-%d"))
        yield computed(self.key.part, names, "identifier")
        if self.key.part == "day":
            kinds = pl.Series(["weekday", "weekend"]).gather((starts.dt.weekday() > 5).cast(pl.UInt8))
            yield computed("kind of day", kinds, "describe")
            yield computed("day of the week", starts.dt.strftime("%A"), "describe")
        if self.key.part in ("day", "week"):
            yield computed("month", starts.dt.strftime("%B"), "describe")


def _as_date(text: str) -> date:
    try:
        return date.fromisoformat(str(text)[:10])
    except ValueError:
        raise UserError(f"{quoted(str(text))} is no date. Write it as 2026-12-31.") from None


def lines_of(table: Table, asked: Reshape) -> Lines:
    assert asked.one_row_per
    key = find_key(table, asked.one_row_per, PERIODS)
    recent = (find_summary(table, own).column for own in asked.summaries if own.startswith("days-since"))
    dated = next(recent, None) or next(iter(date_columns(table)), None)
    if asked.as_of and dated is None:
        raise UserError(
            "The table has no dates to count from. Leave the date out, or check how they were read."
        )
    return Lines(table, key, asked.as_of, dated)


def gather(table: Table, asked: Reshape, before: Reshaped | None) -> tuple[list[NewColumn], Reshaped]:
    """`before` is what was done to the first file, if this is a later one."""
    lines = lines_of(table, asked)
    key, n_lines = lines.key, lines.ids.count()
    spread = find_key(table, asked.spread, PARTS) if asked.spread else _usual_spread(table, key, asked)
    if spread and spread.column is key.column and not spread.part:
        raise UserError(f"{key.in_words} cannot be both the rows and the columns. Spread another column.")
    if before:
        wanted, carried = list(asked.summaries), list(before.carried)
    else:
        usual, others = ([], []) if spread or asked.summaries else usual_summaries(table, key, lines.constant)
        wanted = list(asked.summaries) or usual or _usual_values(lines, spread)
        carried = [
            f"first:{name}"
            for name in lines.constant[:MOST_CARRIED]
            if not spread or name != spread.column.name
        ] * (not key.part) + others
    summaries = list({str(own): own for own in (find_summary(table, text) for text in wanted)}.values())
    describing: list[tuple[RowSummary, Made | None]] = []
    for text in carried:
        with suppress(UserError):  # a later file may lack what only describes
            own = find_summary(table, text)
            describing += [(own, "carried")] * (str(own) not in map(str, summaries))
    done = Reshaped(
        replace(
            asked,
            one_row_per=str(key),
            spread=str(spread) if spread else None,
            summaries=tuple(map(str, summaries)),
        ),
        table.n_rows,
        len(table.columns),
        key.noun,
        key.part or key.column.name,
        tuple(str(own) for own, _ in describing),
    )
    features: list[tuple[RowSummary, Made | None]] = [(own, "feature") for own in summaries if not spread]
    found, columns = lines.summarised([*describing, *features], lines.ids)
    if not before and found.height == n_lines:
        raise UserError(
            f"No two rows share their {key.in_words}, so there is nothing to gather. Choose a column whose "
            "values repeat."
        )
    if spread:
        made, levels, what = _spread(lines, found["by"], spread, summaries, before)
        done = replace(done, levels=levels)
    else:
        made = [own for own in columns if own.column.role == "feature"]
        made += _absent_shares(made, before, found.height)
        done = replace(done, levels=tuple(own.column.name for own in made if own.column.unit == "%"))
        what = in_full([own.column.name for own in made])
    steps = [
        f"Turned {counted(n_lines, 'row')} into {counted(found.height, key.noun)}, one per "
        f"{key.in_words}, with {what}.",
        *lines.steps,
    ]
    if lines.as_of and lines.dated and any(own.operation == "days-since" for own in summaries):
        steps.append(
            "Counted the days back from "
            f"{lines.as_of.date()}{', the last date in the file' * (not asked.as_of)}."
        )
    if lines.dated and not key.part and any(own.operation in TALLIES for own in summaries):
        dates = lines.dated.values.filter(lines.ids.is_not_null()) if lines.steps else lines.dated.values
        first, last = dates.min(), dates.max()
        if isinstance(first, datetime) and isinstance(last, datetime):
            done = replace(done, n_days=(last - first).days + 1.0)
        steps += _unlike_spans(before.n_days if before else None, done.n_days)
    carried_columns = [own for own in columns if own.column.role == "carried"]
    return [*lines.key_columns(found[LINE]), *carried_columns, *made], replace(done, steps=tuple(steps))


def _absent_shares(made: list[NewColumn], before: Reshaped | None, n_rows: int) -> list[NewColumn]:
    """A category that a later file lacks has a share of 0."""
    names = {own.column.name for own in made}
    absent = [name for name in (before.levels if before else ()) if name not in names]
    return [computed(name, pl.zeros(n_rows, eager=True), "feature", "%") for name in absent]


def _unlike_spans(before: float | None, now: float | None) -> list[str]:
    if not before or not now or 0.75 < now / before < 1.33:
        return []
    return [
        f"This file covers {counted(round(now), 'day')} and the first covered {before:,.0f}, so their counts "
        "and totals are not comparable. Give a log of about the same length."
    ]


def _usual_spread(table: Table, key: Key, asked: Reshape) -> Key | None:
    """A day of readings is a curve."""
    is_curve = key.part == "day" and not asked.summaries and len(measurements(table)) == 1
    return Key(key.column, "hour") if is_curve else None


def _usual_values(lines: Lines, spread: Key | None) -> list[str]:
    """What fills the cells: the measurements or, failing those, the last column."""
    assert spread is not None
    taken = {lines.key.column.name, spread.column.name, *lines.constant}
    names = [own.name for own in measurements(lines.table) if own.name not in taken]
    names = (
        names
        or [own.name for own in lines.table.columns.values() if own.name not in taken and own.kind != "date"][
            -1:
        ]
    )
    return [f"{'mean' if spread.part else 'first'}:{name}" for name in names] or ["count"]


def _spread(
    lines: Lines, ids: pl.Series, key: Key, summaries: list[RowSummary], before: Reshaped | None
) -> tuple[list[NewColumn], tuple[str, ...], str]:
    labels, levels = key.levels(lines.table)
    if before:
        if not set(levels) & set(before.levels):
            raise UserError(
                f"{key.in_words} has none of {listed(before.levels)} here. Spell them as the first file did."
            )
        levels = list(before.levels)
    check_shape(len(ids), len(levels) * len(summaries), f"Spread by {key.in_words}, the table")
    places = pl.DataFrame(
        {
            "row": lines.ids.replace_strict(ids, range(len(ids)), default=None, return_dtype=pl.Int64),
            "level": labels.replace_strict(levels, range(len(levels)), default=None, return_dtype=pl.Int64),
        }
    )
    cells = places["level"] * len(ids) + places["row"]
    for summary in summaries:
        if summary.operation == "first":
            _refuse_repeats(lines, key, labels, cells, summary)
    found, values = lines.summarised([(own, None) for own in summaries], cells)
    sources = pl.repeat(None, len(ids) * len(levels), dtype=pl.UInt32, eager=True)
    sources = sources.scatter(found["by"], pl.int_range(found.height, dtype=pl.UInt32, eager=True))
    made, tallies = [], {own.title for own in summaries if own.operation in TALLIES}
    for value in values:
        is_tally = value.column.name in tallies
        for place, level in enumerate(levels):
            name = level if len(values) == 1 else f"{value.column.name}: {level}"
            made.append(_cells_of(value, sources.slice(place * len(ids), len(ids)), name, is_tally=is_tally))
    what = f"a column for each {key.in_words}, holding {in_full([own.column.name for own in values])}"
    return made, tuple(levels), what


def _cells_of(value: NewColumn, rows: pl.Series, name: str, *, is_tally: bool) -> NewColumn:
    """One column of a spread. What was never bought counts 0, and what was never measured is missing."""
    column, typed = picked(value.column, rows, name, value.column.role).column, value.typed
    if typed is None:
        return NewColumn(replace(column, values=column.values.set(rows.is_null(), 0)) if is_tally else column)
    if column.values.dtype == pl.String:  # one question's answers may be numbers, or a scale
        retyped = interpret(read_frame(column.values.to_frame("cells"), "", ReadOptions())).columns["cells"]
        column = replace(retyped, name=name) if len(retyped.values) == len(rows) else column
    return NewColumn(column, lambda cells: typed(cells).gather(rows))


def _refuse_repeats(lines: Lines, key: Key, labels: pl.Series, cells: pl.Series, summary: RowSummary) -> None:
    filled = pl.DataFrame({"cell": cells, "value": summary.column.values}).with_row_index(LINE).drop_nulls()
    distinct = filled.unique(["cell", "value"], keep="first", maintain_order=True)
    if (repeats := distinct.filter(~distinct["cell"].is_first_distinct())).height:
        line, name = repeats[LINE][0], summary.column.name
        raise UserError(
            f"{quoted(as_labels(lines.ids)[line])} has several values of {quoted(name)} for "
            f"{quoted(labels[line])} (row {line + 1:,}; {counted(repeats['cell'].n_unique(), 'cell')} "
            "in all). "
            f"Say how to combine them, with a summary such as {quoted(f'mean:{name}')} or "
            f"{quoted(f'latest:{name}')}."
        )
