"""Running a fitted preparation over a table. The first table and all later ones take this same path."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clusterlab.core.arrays import Flags, Floats
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.features import Features, FittedPreparation
from clusterlab.dashboard.tables.preparation import Assignment
from clusterlab.dashboard.tables.preparing.cells import Values, category_positions, numbers_for
from clusterlab.dashboard.tables.preparing.encoders import CategoryEncoder
from clusterlab.dashboard.tables.preparing.objects import grouped_objects, objects_with_errors
from clusterlab.dashboard.tables.preparing.usable_rows import Rows
from clusterlab.dashboard.tables.table import Table
from clusterlab.dashboard.wording import quoted

LARGEST = 1e100  # sums of squares must stay finite


@dataclass(frozen=True, eq=False)
class Tally:
    """How many cells of each column were pulled in, or held an unseen category."""

    pulled: dict[str, int]
    unseen: dict[str, int]


def transform(
    fitted: FittedPreparation,
    table: Table,
    values: Values,
    rows: Rows,
    roles: Mapping[str, Assignment],
) -> tuple[Features, Tally]:
    """The features, as yet without their steps."""
    used = slice(None) if rows.kept.all() else rows.kept
    n_used = int(np.count_nonzero(rows.kept))
    matrix = np.empty((n_used, len(fitted.names)))
    unusual, unseen = np.zeros((2, table.n_rows), dtype=bool)
    tally, start = Tally({}, {}), 0
    for encoder in fitted.encoders:
        if isinstance(encoder, CategoryEncoder):
            positions, flags = category_positions(encoder, values[encoder.column])
            matrix[:, start : start + len(encoder.names)] = encoder.encode(positions[used])
            _note(flags & rows.kept, encoder.column, unseen, tally.unseen)
        else:
            scaled, flags = encoder.encode(numbers_for(encoder, values))
            matrix[:, start] = _within_reach(scaled[used], encoder.column)
            _note(flags & rows.kept, encoder.column, unusual, tally.pulled)
        start += len(encoder.names)

    objects = None
    if n_used and rows.owners is not None:
        objects = grouped_objects(fitted, matrix, values, rows, rows.owners)
        matrix = np.array(objects.values)
    elif n_used and fitted.has_errors:
        objects = objects_with_errors(fitted, matrix, table, values, rows.kept)
    object_of_row = np.full(table.n_rows, -1)
    object_of_row[used] = np.arange(n_used) if rows.owners is None else rows.owners
    features = Features(
        matrix=matrix,
        names=fitted.names,
        sources=tuple(encoder.column for encoder in fitted.encoders for _ in encoder.names),
        categorical=np.array(
            [isinstance(e, CategoryEncoder) or e.two_valued for e in fitted.encoders for _ in e.names]
        ),
        objects=objects if fitted.has_errors else None,
        object_of_row=object_of_row,
        left_out=rows.left_out,
        filled=rows.filled,
        unusual=unusual,
        unseen=unseen,
        values=values,
        roles=roles,
        steps=(),
        fitted=fitted,
    )
    return features, tally


def _within_reach(scaled: Floats, name: str) -> Floats:
    if len(scaled) and not -LARGEST < scaled.min() <= scaled.max() < LARGEST:
        raise UserError(
            f"{quoted(name)} holds a value too large to compute distances with. Correct it, or scale the "
            "columns and pull in extreme values."
        )
    return scaled


def _note(flags: Flags, name: str, of_rows: Flags, counts: dict[str, int]) -> None:
    if count := int(np.count_nonzero(flags)):
        of_rows |= flags
        counts[name] = count
