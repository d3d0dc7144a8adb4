"""Reading a file of new rows: as the first file was read, and in batches that keep replicates together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Progress, no_progress
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder
from clusterlab.dashboard.preprocessing.features import FittedPreparation
from clusterlab.dashboard.preprocessing.pipeline import in_terms_of
from clusterlab.dashboard.preprocessing.replicates import object_ids
from clusterlab.dashboard.reading.table import NeedsChoice, ReadOptions, Table
from clusterlab.dashboard.reshaping.reshape import reshape_like
from clusterlab.dashboard.scoring.model import Model, Scored

Reader = Callable[[ReadOptions], Iterable[Table]]

BATCH_CELLS = 1_000_000


def read_new_rows(model: Model, read: Reader, asked: ReadOptions) -> Iterator[Table]:
    """The file's parts. What the user has `asked` for this file outweighs all else."""
    said = {name: value for name, value in vars(asked).items() if value is not None}
    said |= {"edition": model.decided.edition, "forms": {**model.decided.forms, **asked.forms}}
    as_before = model.overrides
    if any(isinstance(encoder, NumberEncoder) and encoder.is_date for encoder in model.fitted.encoders):
        as_before = replace(as_before, day_first=model.decided.day_first)
    as_before = replace(as_before, **said)
    # A file that was saved another way still has the same types of column.
    types = {name: replace(form, decimal=None) for name, form in model.decided.forms.items()}
    afresh = replace(asked, edition=model.decided.edition, forms={**types, **asked.forms})
    if as_before != afresh:
        with suppress(UserError):
            first, parts = _start(model, read, as_before)
            is_automatic = replace(model.overrides, edition=asked.edition, forms={}) == ReadOptions()
            if (first.options.separator == model.decided.separator or is_automatic) and _is_understood(
                model, first
            ):
                return parts
    return _start(model, read, afresh)[1]


def score_all(
    model: Model,
    read: Callable[[ReadOptions], Table],
    asked: ReadOptions,
    names: tuple[str, ...],
    progress: Progress = no_progress,
    as_of: str | None = None,
) -> Scored:
    """For new rows that are held whole, as those to be reshaped must be."""
    if as_of and not (model.reshaped and model.reshaped.asked.one_row_per):
        raise UserError("This analysis counts no days since a date. Leave the date out.")

    def whole(options: ReadOptions) -> list[Table]:
        return [reshape_like(read(options), model.reshaped, as_of) if model.reshaped else read(options)]

    return model.score(next(read_new_rows(model, whole, asked)), names, progress)


def _start(model: Model, read: Reader, options: ReadOptions) -> tuple[Table, Iterator[Table]]:
    try:
        parts = iter(read(options))
        first = next(parts)
    except NeedsChoice as doubt:
        answer = getattr(model.decided, doubt.option)
        if answer not in doubt.choices or answer == getattr(options, doubt.option):
            raise
        return _start(model, read, replace(options, **{doubt.option: answer}))
    return first, chain([first], parts)


def _is_understood(model: Model, table: Table) -> bool:
    """Whether the features that were numbers or dates still are, but for an odd cell."""
    encoders = in_terms_of(model.fitted, table).encoders
    columns = [table.columns[encoder.column] for encoder in encoders if isinstance(encoder, NumberEncoder)]
    return all(
        column.kind in ("number", "date", "empty") and column.n_not_understood <= 0.2 * table.n_rows
        for column in columns
    )


def whole_objects(read: Callable[[], Iterable[Table]], fitted: FittedPreparation) -> Iterator[Table]:
    """The file's rows in their order, in batches that share no object.

    A first pass finds the rows where no object is still open, and a batch ends only on one of those. So a
    file whose objects are scattered all through it becomes one batch.
    """
    if fitted.grouping is None:
        yield from read()
        return
    may_end = _possible_ends(pl.concat(_ids(part, fitted) for part in read()))
    waiting: list[Table] = []
    start = 0
    for part in read():
        waiting.append(part)
        n_rows = sum(table.n_rows for table in waiting)
        _check_held(n_rows, len(part.columns))
        ends = np.flatnonzero(may_end[start : start + n_rows])
        if len(ends) and (n_rows * len(part.columns) >= BATCH_CELLS or start + n_rows == len(may_end)):
            batch, cut = _joined(waiting), int(ends[-1]) + 1
            waiting, start = [_sliced(batch, slice(cut, n_rows))], start + cut
            yield _sliced(batch, slice(0, cut))


def _possible_ends(ids: pl.Series) -> Flags:
    """The rows after which no object that has begun goes on."""
    places = np.arange(len(ids), dtype=np.uint32)
    order = ids.arg_sort().to_numpy()
    # It is enough to link each row to the next one of its object.
    linked = (ids.gather(order[:-1]) == ids.gather(order[1:])).fill_null(False).to_numpy()
    firsts, seconds = order[:-1][linked], order[1:][linked]
    reach = places.copy()
    np.maximum.at(reach, np.minimum(firsts, seconds), np.maximum(firsts, seconds))
    ends: Flags = np.maximum.accumulate(reach) == places
    return ends


def _check_held(n_rows: int, n_columns: int) -> None:
    try:
        check_shape(n_rows, n_columns)
    except UserError:
        raise UserError(
            "The rows of one object lie too far apart in this file to be held at once. Sort it by their ID."
        ) from None


def _ids(table: Table, fitted: FittedPreparation) -> pl.Series:
    """Hashed, to be small. Two IDs with one hash would only share a batch."""
    grouping = in_terms_of(fitted, table).grouping
    assert grouping is not None
    ids = object_ids(table, grouping.group_by, grouping.group_cut)
    return ids.hash().set(ids.is_null(), None)


def _joined(tables: Sequence[Table]) -> Table:
    columns = {}
    for name, column in tables[0].columns.items():
        pieces = [table.columns[name] for table in tables]
        errors = [p.values.clear(len(p.values)) if p.errors is None else p.errors for p in pieces]
        columns[name] = replace(
            column,
            values=pl.concat([piece.values for piece in pieces]),
            errors=pl.concat(errors) if any(piece.errors is not None for piece in pieces) else None,
            n_not_understood=sum(piece.n_not_understood for piece in pieces),
        )
    cells = pl.concat([table.cells() for table in tables])
    starts = accumulate((table.n_rows for table in tables), initial=0)
    hidden = tuple(
        start + row for start, table in zip(starts, tables, strict=False) for row in table.hidden_rows
    )
    return replace(tables[0], n_rows=cells.height, columns=columns, cells=lambda: cells, hidden_rows=hidden)


def _sliced(table: Table, rows: slice) -> Table:
    """The count of cells not understood stays with the first slice."""
    columns = {
        name: replace(
            column,
            values=column.values[rows],
            errors=None if column.errors is None else column.errors[rows],
            n_not_understood=0 if rows.start else column.n_not_understood,
        )
        for name, column in table.columns.items()
    }
    cells = table.cells()[rows]
    hidden = tuple(row - rows.start for row in table.hidden_rows if rows.start <= row < rows.stop)
    return replace(table, n_rows=cells.height, columns=columns, cells=lambda: cells, hidden_rows=hidden)
