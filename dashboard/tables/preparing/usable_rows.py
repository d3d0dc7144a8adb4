"""Which rows of a table can be clustered, and why the others cannot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.dashboard.tables.preparation import Gaps, Grouping
from clusterlab.dashboard.tables.preparing.cells import Values
from clusterlab.dashboard.tables.preparing.replicates import number_objects, object_ids, sample_weights
from clusterlab.dashboard.tables.table import Table

# Rows that lack this share of their features would, once filled, form a false cluster at the medians.
TOO_EMPTY = 0.7
ANY_GAP = "a gap in a feature"
REASONS = (
    "no value in any feature",
    "gaps in nearly all features",
    ANY_GAP,
    "no ID to group it by",
    "no sample weight above zero",
)


@dataclass(frozen=True, eq=False)
class Rows:
    """Which rows of a table are used, and for which object."""

    kept: Flags
    left_out: pl.Series
    filled: Flags
    owners: Ints | None  # per kept row, if rows are grouped
    weights: Floats | None


def choose_rows(
    table: Table, values: Values, features: Sequence[tuple[str, ...]], gaps: Gaps, grouping: Grouping | None
) -> Rows:
    """`features` names, for each feature, the columns that it needs."""
    n_gaps = np.zeros(table.n_rows, dtype=np.int32)
    for names in features:
        if missing := [values[name].is_null().to_numpy() for name in names if values[name].has_nulls()]:
            n_gaps += np.logical_or.reduce(missing)
    faults = [n_gaps == len(features), n_gaps >= TOO_EMPTY * len(features), (n_gaps > 0) & (gaps == "drop")]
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
    return Rows(
        kept,
        left_out.alias("left_out"),
        kept & (n_gaps > 0),
        owners,
        None if weights is None else weights[kept],
    )
