"""Running a fitted preparation over a table. The first table and all later ones take this same path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.core.uncertain import UncertainObjects
from clusterlab.dashboard.columns.types import in_words
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import (
    AngleEncoder,
    CategoryEncoder,
    NumberEncoder,
    Values,
    encode_categories,
    numbers_for,
    scaled_errors,
)
from clusterlab.dashboard.preprocessing.features import Features, FittedPreparation
from clusterlab.dashboard.preprocessing.preparation import Assignment, Grouping, MissingValues
from clusterlab.dashboard.preprocessing.replicates import number_objects, object_ids, sample_weights
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.wording import quoted

# Rows that lack this share of their features would, once imputed, form a false cluster at the medians.
TOO_EMPTY = 0.7
ANY_MISSING = "a missing value in a feature"
HIDDEN_ROW = "hidden in the workbook"
REASONS = (
    HIDDEN_ROW,
    "no value in any feature",
    "missing values in nearly all features",
    ANY_MISSING,
    "no ID to group it by",
    "no sample weight above zero",
)

LARGEST = 1e100  # sums of squares must stay finite


@dataclass(frozen=True, eq=False)
class UsableRows:
    """Which rows of a table are used, and for which object."""

    kept: Flags
    left_out: pl.Series
    imputed: Flags
    owners: Ints | None  # per kept row, if rows are grouped
    weights: Floats | None


def choose_rows(
    table: Table,
    values: Values,
    features: Sequence[tuple[str, ...]],
    gaps: MissingValues,
    grouping: Grouping | None,
    *,
    keep_hidden: bool,
) -> UsableRows:
    """`features` names, for each feature, the columns that it needs."""
    n_missing = np.zeros(table.n_rows, dtype=np.int32)
    for names in features:
        if missing := [values[name].is_null().to_numpy() for name in names if values[name].has_nulls()]:
            n_missing += np.logical_or.reduce(missing)
    is_hidden = np.zeros(table.n_rows, dtype=bool)
    is_hidden[list(table.hidden_rows)] = not keep_hidden
    faults = [
        is_hidden,
        n_missing == len(features),
        n_missing >= TOO_EMPTY * len(features),
        (n_missing > 0) & (gaps == "drop"),
    ]
    ids = weights = None
    if grouping:
        ids = object_ids(table, grouping.group_by, grouping.group_cut)
        faults.append(ids.is_null().to_numpy())
        if grouping.sample_weight:
            weights = sample_weights(table.columns[grouping.sample_weight])
            faults.append(~(weights > 0))
    kept = ~np.logical_or.reduce(faults)
    left_out = pl.repeat(None, table.n_rows, dtype=pl.String, eager=True)
    if not kept.all():
        left_out = pl.Series([*REASONS, None]).gather(np.select(faults, range(len(faults)), len(REASONS)))
    owners = None if ids is None else number_objects(ids.filter(kept))
    return UsableRows(
        kept,
        left_out.alias("left_out"),
        kept & (n_missing > 0),
        owners,
        None if weights is None else weights[kept],
    )


@dataclass(frozen=True, eq=False)
class FlaggedCells:
    """How many cells of each column were clipped, or held an unseen category."""

    clipped: dict[str, int]
    unseen: dict[str, int]


def transform(
    fitted: FittedPreparation,
    table: Table,
    values: Values,
    rows: UsableRows,
    roles: Mapping[str, Assignment],
) -> tuple[Features, FlaggedCells]:
    """The features, as yet without their steps."""
    used = slice(None) if rows.kept.all() else rows.kept
    n_used = int(np.count_nonzero(rows.kept))
    matrix = np.empty((n_used, len(fitted.names)))
    clipped, unseen = np.zeros((2, table.n_rows), dtype=bool)
    tally, start = FlaggedCells({}, {}), 0
    for encoder in fitted.encoders:
        if isinstance(encoder, CategoryEncoder):
            block, flags = encode_categories(encoder, values[encoder.column])
            matrix[:, start : start + len(encoder.names)] = block[used]
            _note(flags & rows.kept, encoder.column, unseen, tally.unseen)
        elif isinstance(encoder, AngleEncoder):
            matrix[:, start : start + len(encoder.names)] = encoder.encode(values)[used]
        else:
            scaled, flags = encoder.encode(numbers_for(encoder, values))
            matrix[:, start] = _within_reach(scaled[used], encoder.column)
            _note(flags & rows.kept, encoder.column, clipped, tally.clipped)
        start += len(encoder.names)

    objects = None
    if n_used and rows.owners is not None:
        objects = grouped_objects(fitted, matrix, values, rows, rows.owners)
        matrix = np.array(objects.values)
    elif n_used and fitted.has_errors:
        objects = objects_with_errors(fitted, matrix, table, values, rows.kept)
    object_of_row = np.full(table.n_rows, -1)
    object_of_row[used] = np.arange(n_used) if rows.owners is None else rows.owners
    classes = [table.columns[name] for name, own in roles.items() if own.role == "class"]
    features = Features(
        matrix=matrix,
        names=fitted.names,
        sources=tuple(source for encoder in fitted.encoders for source in encoder.sources),
        categorical=np.array(
            [
                isinstance(e, CategoryEncoder) or (isinstance(e, NumberEncoder) and e.two_valued)
                for e in fitted.encoders
                for _ in e.names
            ]
        ),
        objects=objects if fitted.has_errors else None,
        object_of_row=object_of_row,
        left_out=rows.left_out,
        imputed=rows.imputed,
        clipped=clipped,
        unseen=unseen,
        values={**values, **{own.name: in_words(own) for own in classes if own.levels}},
        roles=roles,
        steps=(),
        fitted=fitted,
    )
    return features, tally


def _within_reach(scaled: Floats, name: str) -> Floats:
    lowest, highest = (scaled.min(), scaled.max()) if len(scaled) else (0, 0)
    if not -LARGEST < lowest <= highest < LARGEST:
        raise UserError(
            f"{quoted(name)} holds a value too large to compute distances with. Correct it, or scale the "
            "columns and clip outliers."
        )
    if 0 < highest - lowest < 1 / LARGEST:
        raise UserError(
            f"The values of {quoted(name)} are too small to compute distances with. Scale the columns."
        )
    return scaled


def _note(flags: Flags, name: str, of_rows: Flags, counts: dict[str, int]) -> None:
    if count := int(np.count_nonzero(flags)):
        of_rows |= flags
        counts[name] = count


def number_columns(fitted: FittedPreparation) -> list[tuple[int, NumberEncoder]]:
    """Each number encoder with its place in the matrix."""
    spread_out = [encoder for encoder in fitted.encoders for _ in encoder.names]
    return [(j, encoder) for j, encoder in enumerate(spread_out) if isinstance(encoder, NumberEncoder)]


def objects_with_errors(
    fitted: FittedPreparation, matrix: Floats, table: Table, values: Values, kept: Flags
) -> UncertainObjects:
    errors = np.zeros_like(matrix)
    for j, encoder in number_columns(fitted):
        if source := encoder.errors:
            scaled = scaled_errors(encoder, source, values, table.columns[encoder.column].errors)
            errors[:, j] = np.where(np.isnan(scaled), source.typical, scaled)[kept]
        else:
            errors[:, j] = encoder.encode_errors(numbers_for(encoder, values), 0.0)[kept]
    # Built in place, and so that missing values keep the stored fill, whatever the other rows are.
    with np.errstate(over="ignore"):
        variances = np.square(errors, out=errors)
    return UncertainObjects(matrix, variances, variances.sum(axis=1, where=np.isfinite(variances)))


def grouped_objects(
    fitted: FittedPreparation, readings: Floats, values: Values, rows: UsableRows, owners: Ints
) -> UncertainObjects:
    """An object's value comes from the readings that it has; only one without any takes the fill."""
    fills = np.zeros(readings.shape[1])
    for j, encoder in number_columns(fitted):
        readings[np.isnan(numbers_for(encoder, values))[rows.kept], j] = np.nan
        fills[j] = encoder.encode(np.array([np.nan]))[0][0]
    if fitted.grouping and fitted.grouping.group_as == "samples":
        objects = UncertainObjects.from_samples(readings, rows.weights, ids=owners)
    else:
        objects = UncertainObjects.from_replicates(readings, owners)
    assert objects.samples is not None
    assert objects.owners is not None
    variances = objects.variances
    if fitted.reading_variances:
        variances = np.where(
            _count_readings(~np.isnan(readings), owners) == 1, fitted.reading_variances, variances
        )
    return replace(
        objects,
        values=np.where(objects.missing, fills, objects.values),
        variances=variances,
        samples=np.where(objects.missing[objects.owners], fills, objects.samples),
    )


def _count_readings(present: Flags, owners: Ints) -> Floats:
    """Per object and column, the rows that have a value."""
    return np.column_stack([np.bincount(owners, column) for column in present.T])


def pooled_variances(features: Features, rows: UsableRows) -> tuple[float, ...]:
    """The variance of one reading in each matrix column, for new objects that have only one."""
    fitted, objects = features.fitted, features.objects
    if objects is None or fitted.grouping is None or rows.owners is None:
        return ()
    present = np.ones((len(rows.owners), len(fitted.names)), dtype=bool)
    for j, encoder in number_columns(fitted):
        present[:, j] = ~np.isnan(numbers_for(encoder, features.values))[rows.kept]
    counts = _count_readings(present, rows.owners)
    freedom = np.maximum(counts - 1, 0)
    variances = np.where(freedom > 0, objects.variances, 0)
    if fitted.grouping.group_as == "replicates":
        variances = variances * counts
    return tuple(((freedom * variances).sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)).tolist())
