"""The reshaping step: from the table in the file to the table that is clustered."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.reading.names import unique_names
from clusterlab.dashboard.reading.receipt import doubts
from clusterlab.dashboard.reading.reshaped import Reshape, Reshaped
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.reshaping.gathering import LINE, NewColumn, computed, gather, lines_of
from clusterlab.dashboard.reshaping.keys import PARTS, PERIODS, find_key, names_things
from clusterlab.dashboard.reshaping.matrices import SAMPLE, from_matrix, is_wide, transposed
from clusterlab.dashboard.reshaping.summaries import measurements
from clusterlab.dashboard.wording import quoted


def reshape(table: Table, asked: Reshape) -> Table:
    """The table itself, unless something is asked for or it has very many columns."""
    is_plain = asked == Reshape() and not is_wide(len(table.columns))
    return table if is_plain else _reshaped(table, _checked(table, asked), None)


def reshape_like(table: Table, before: Reshaped, as_of: str | None = None) -> Table:
    """A later file. Its recency counts from its own last date, unless `as_of` gives another."""
    return _reshaped(table, replace(before.asked, as_of=as_of), before)


def _checked(table: Table, asked: Reshape) -> Reshape:
    summaries = (asked.summaries,) if isinstance(asked.summaries, str) else tuple(asked.summaries)
    asked = replace(asked, summaries=summaries, as_of=asked.as_of and str(asked.as_of))
    if asked.spread and not asked.one_row_per:
        if (key := find_key(table, asked.spread, PARTS)).part not in ("hour", "time"):
            raise UserError(f"To spread {key.in_words}, say which column there is to be one row per.")
        asked = replace(asked, one_row_per=f"{key.column.name}:day")
    if asked.transpose and asked.one_row_per:
        raise UserError("A table is either transposed, or given one row per some column. Choose one of them.")
    if (summaries or asked.as_of) and not asked.one_row_per:
        raise UserError(
            f"{quoted(summaries[0] if summaries else str(asked.as_of))} needs a column to make one row "
            "per. Choose one."
        )
    if asked.most_variable is not None and asked.most_variable < 0:
        raise UserError("The number of most variable columns cannot be negative. Give 0 to keep all.")
    return asked


def _reshaped(table: Table, asked: Reshape, before: Reshaped | None) -> Table:
    done = Reshaped(asked, table.n_rows, len(table.columns))
    if asked.transpose:
        samples, names, X, steps = transposed(table)
        others = [computed(SAMPLE, pl.Series(samples), "identifier")]
        done = replace(done, noun=SAMPLE, key=SAMPLE, steps=tuple(steps))
    else:
        if asked.one_row_per:
            columns, done = gather(table, asked, before)
            if asked.scale_rows is None:  # the levels of whole days would hide their shapes
                is_curve = done.noun in PERIODS and len(done.asked.summaries) == 1 and len(done.levels) > 2
                done = replace(done, asked=replace(done.asked, scale_rows=is_curve))
            numbers = [own.column for own in columns if own.column.role in ("feature", None)]
        else:
            columns = [
                NewColumn(own, partial(pl.DataFrame.get_column, name=name))
                for name, own in table.columns.items()
            ]
            is_many = before or is_wide(len(columns))
            numbers = (
                [own for own in table.columns.values() if not names_things(own)]
                if is_many
                else measurements(table)
            )
        numbers = [own for own in numbers if own.kind == "number"]
        is_matrix = done.asked.scale_rows or asked.log_values or asked.most_variable
        if not (before.kept if before else numbers and (is_matrix or is_wide(len(numbers)))):
            return _as_table(table, columns, done) if asked.one_row_per else table
        names = [own.name for own in numbers]
        X = np.array([own.values.to_numpy() for own in numbers]).T
        taken = set(map(id, numbers))
        others = [own for own in columns if id(own.column) not in taken]
    if before:
        done = replace(done, kept=before.kept, log_knee=before.log_knee)
    made, done = from_matrix(names, X, done, again=before is not None)
    return _as_table(table, [*others, *made], done)


def _as_table(source: Table, made: Sequence[NewColumn], done: Reshaped) -> Table:
    names = unique_names([own.column.name for own in made])
    columns = {
        name: own.column if name == own.column.name else replace(own.column, name=name)
        for name, own in zip(names, made, strict=True)
    }

    def cells() -> pl.DataFrame:
        typed = cache(source.cells)
        texts = (own.typed(typed()) if own.typed else _as_cells(own.column.values, source) for own in made)
        return pl.DataFrame([own.alias(name) for name, own in zip(names, texts, strict=True)])

    new = replace(
        source, n_rows=len(made[0].column.values), columns=columns, cells=cache(cells), reshaped=done
    )
    return replace(new, notes=tuple(doubts(source)), hidden_rows=()) if done.asked.makes_new_rows else new


def _as_cells(values: pl.Series, source: Table) -> pl.Series:
    if values.dtype == pl.String:
        return values
    text = as_labels(values.round_sig_figs(12))
    return text.str.replace(".", ",", literal=True) if source.options.decimal == "," else text


def rows_of_lines(source: Table, table: Table) -> pl.Series:
    """For each row of the file, the reshaped table's row that it went into; null if it was left out."""
    done = table.reshaped
    if done is None or not done.asked.makes_new_rows:
        return pl.int_range(source.n_rows, eager=True)
    if done.asked.transpose:
        raise UserError("Every row of a transposed file belongs to all samples. Export the samples instead.")
    lines = lines_of(source, done.asked)
    ids = lines.aggregated([], [], lines.ids).drop(LINE).to_series()
    if len(ids) != table.n_rows:
        raise UserError("The file no longer gives the rows that were saved. Open the file itself.")
    return lines.ids.replace_strict(ids, range(len(ids)), default=None, return_dtype=pl.Int64)
