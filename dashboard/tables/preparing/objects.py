"""The matrix as uncertain objects: rows with their errors, or groups of rows with their scatter."""

from dataclasses import replace

import numpy as np

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.core.uncertain import UncertainObjects
from clusterlab.dashboard.tables.features import Features, FittedPreparation
from clusterlab.dashboard.tables.preparing.cells import Values, numbers_for, scaled_errors
from clusterlab.dashboard.tables.preparing.encoders import NumberEncoder
from clusterlab.dashboard.tables.preparing.usable_rows import Rows
from clusterlab.dashboard.tables.table import Table


def _number_columns(fitted: FittedPreparation) -> list[tuple[int, NumberEncoder]]:
    """Each number encoder with its place in the matrix."""
    spread_out = [encoder for encoder in fitted.encoders for _ in encoder.names]
    return [(j, encoder) for j, encoder in enumerate(spread_out) if isinstance(encoder, NumberEncoder)]


def objects_with_errors(
    fitted: FittedPreparation, matrix: Floats, table: Table, values: Values, kept: Flags
) -> UncertainObjects:
    errors = np.zeros_like(matrix)
    for j, encoder in _number_columns(fitted):
        if source := encoder.errors:
            scaled = scaled_errors(encoder, source, values, table.columns[encoder.column].errors)
            errors[:, j] = np.where(np.isnan(scaled), source.typical, scaled)[kept]
        else:
            errors[:, j] = encoder.encode_errors(numbers_for(encoder, values), 0.0)[kept]
    # Built in place, and so that gaps keep the stored fill, which does not depend on the other rows.
    with np.errstate(over="ignore"):
        variances = np.square(errors, out=errors)
    return UncertainObjects(matrix, variances, variances.sum(axis=1, where=np.isfinite(variances)))


def grouped_objects(
    fitted: FittedPreparation, readings: Floats, values: Values, rows: Rows, owners: Ints
) -> UncertainObjects:
    """An object's value comes from the readings that it has; only one without any takes the fill."""
    fills = np.zeros(readings.shape[1])
    for j, encoder in _number_columns(fitted):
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
        values=np.where(objects.gaps, fills, objects.values),
        variances=variances,
        samples=np.where(objects.gaps[objects.owners], fills, objects.samples),
    )


def _count_readings(present: Flags, owners: Ints) -> Floats:
    """Per object and column, the rows that have a value."""
    return np.column_stack([np.bincount(owners, column) for column in present.T])


def pooled_variances(features: Features, rows: Rows) -> tuple[float, ...]:
    """The variance of one reading in each matrix column, for new objects that have only one."""
    fitted, objects = features.fitted, features.objects
    if objects is None or fitted.grouping is None or rows.owners is None:
        return ()
    present = np.ones((len(rows.owners), len(fitted.names)), dtype=bool)
    for j, encoder in _number_columns(fitted):
        present[:, j] = ~np.isnan(numbers_for(encoder, features.values))[rows.kept]
    counts = _count_readings(present, rows.owners)
    freedom = np.maximum(counts - 1, 0)
    variances = np.where(freedom > 0, objects.variances, 0)
    if fitted.grouping.group_as == "replicates":
        variances = variances * counts
    return tuple(((freedom * variances).sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)).tolist())
