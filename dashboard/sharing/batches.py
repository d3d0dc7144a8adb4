"""Cutting a long file between objects, so that the replicates of one are never scored apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.features import FittedPreparation
from clusterlab.dashboard.tables.new_rows import in_terms_of
from clusterlab.dashboard.tables.preparation import quoted
from clusterlab.dashboard.tables.replicates import object_ids
from clusterlab.dashboard.tables.table import Table

BATCH_CELLS = 4_000_000  # within a batch, an object's rows may lie anywhere


def whole_objects(parts: Iterable[Table], fitted: FittedPreparation) -> Iterator[Table]:
    """The same rows in the same order, in batches that share no object."""
    if fitted.grouping is None:
        yield from parts
        return
    waiting: list[Table] = []
    seen = np.empty(0, dtype=np.uint64)
    for part in parts:
        if sum(table.n_rows for table in waiting) * len(part.columns) >= BATCH_CELLS:
            batch = _joined(waiting)
            ids = _ids(batch, fitted)
            # The last object may go on in the next part.
            cut = int(ids.eq_missing(ids.drop_nulls().last()).arg_true()[0])
            if cut:
                seen = _with_new_objects(seen, ids[:cut], fitted)
                yield _sliced(batch, slice(0, cut))
            waiting = [_sliced(batch, slice(cut, batch.n_rows))]
        waiting.append(part)
    batch = _joined(waiting)
    _with_new_objects(seen, _ids(batch, fitted), fitted)
    yield batch


def _ids(table: Table, fitted: FittedPreparation) -> pl.Series:
    grouping = in_terms_of(fitted, table).grouping
    assert grouping is not None
    return object_ids(table, grouping.group_by, grouping.group_cut)


def _with_new_objects(seen: np.ndarray, ids: pl.Series, fitted: FittedPreparation) -> np.ndarray:
    """The sorted hashes of all IDs so far."""
    hashes = np.sort(np.append(seen, ids.drop_nulls().unique().hash().to_numpy()))
    if fitted.grouping and not np.diff(hashes).all():
        raise UserError(
            "The rows of one object lie far apart in this file, which is too long to hold at once. "
            f"Sort it by {quoted(fitted.grouping.group_by)}."
        )
    return hashes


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
    return replace(tables[0], n_rows=cells.height, columns=columns, cells=lambda: cells)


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
    return replace(table, n_rows=cells.height, columns=columns, cells=lambda: cells)
