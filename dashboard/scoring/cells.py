"""Microaggregation: neighbouring rows gathered into cells, whose means can be shown where rows cannot."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.columns.hints import hints_of
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.preprocessing.encoders import as_labels

DOMINATING = 2  # widths of a column's other values


class Cell(NamedTuple):
    cluster: int
    n_rows: int
    mean: Floats
    radius: float  # to its farthest row


def cells_of(X: Floats, labels: Ints, most_rows: int, most_cells: int | None = None) -> Iterator[Cell]:
    """Each cluster halved along its widest column until the parts have `most_rows` rows, or are `most_cells`.

    A cell has fewer than LEAST_ROWS rows only if its whole cluster has.
    """
    for cluster in np.unique(labels[labels >= 0]).tolist():
        pending = [X[labels == cluster]]
        limit = max(2 * LEAST_ROWS - 1, most_rows, len(pending[0]) // most_cells + 1 if most_cells else 0)
        while pending:
            rows = pending.pop()
            if len(rows) <= limit:
                offsets = rows - (mean := rows.mean(axis=0))
                yield Cell(cluster, len(rows), mean, np.einsum("ij,ij->i", offsets, offsets).max() ** 0.5)
            else:
                half, widest = len(rows) // 2, rows[:: len(rows) // 200 + 1].var(axis=0).argmax()
                pending += [rows[part] for part in np.split(rows[:, widest].argpartition(half), [half])]


def ordinary_range(values: Floats) -> tuple[Any, Any]:
    """Per column, the limits beyond which its few most extreme values would show through any mean."""
    if len(values) < LEAST_ROWS:
        return np.inf, -np.inf
    rank = min(LEAST_ROWS - 1, len(values) // 4)
    low, high = np.partition(values, (rank, -1 - rank), axis=0)[[rank, -1 - rank]]
    return low - DOMINATING * (high - low), high + DOMINATING * (high - low)


def top_coded(X: Floats) -> Floats:
    clipped: Floats = np.clip(X, *ordinary_range(X))
    return clipped


def common_levels(column: str, values: pl.Series) -> list[str]:
    """The categories that may be named. An ID never may, though it repeats as an order's customer does."""
    counts = as_labels(values).drop_nulls().alias("level").value_counts()
    return [] if hints_of(column).is_id else counts.filter(pl.col("count") >= LEAST_ROWS)["level"].to_list()
