"""A table made ready for clustering, and all that must be kept to treat new rows alike."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints
from clusterlab.core.imputation import Imputer
from clusterlab.core.uncertain import UncertainObjects
from clusterlab.dashboard.preprocessing.encoders import Encoder, as_numbers
from clusterlab.dashboard.preprocessing.preparation import (
    Assignment,
    Grouping,
    MissingValues,
    Preparation,
    Role,
)

NOISE = -1
LEFT_OUT = -2


@dataclass(frozen=True)
class Step:
    text: str  # one plain sentence; it may hold column names, so show it literally
    undo: Preparation | None = None  # the preparation that leaves this step out
    is_about_errors: bool = False  # and so has no effect on a method that ignores them


@dataclass(frozen=True)
class FittedPreparation:
    encoders: tuple[Encoder, ...]  # one for each feature, in the matrix's order
    roles: tuple[tuple[str, Role], ...]  # of every column
    missing_codes: tuple[tuple[str, tuple[float, ...]], ...] = ()  # of the columns that have any
    gaps: MissingValues = "fill"
    grouping: Grouping | None = None
    has_errors: bool = False  # whether the features come with `objects`
    reading_variances: tuple[float, ...] = ()  # of a single replicate, per matrix column
    keep_hidden: bool = False
    shared_unit: bool = False
    imputer: Imputer | None = None  # improves on the medians, if the first table lacked measurements

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for encoder in self.encoders for name in encoder.names)

    def to_units(self, rows: Floats) -> pl.DataFrame:
        """Matrix rows, such as centres, as numbers in the user's units, dates and likeliest categories."""
        ends = np.cumsum([len(encoder.names) for encoder in self.encoders])
        blocks = np.split(np.atleast_2d(np.asarray(rows, dtype=np.float64)), ends[:-1], axis=1)
        pairs = zip(self.encoders, blocks, strict=True)
        return pl.DataFrame([column for encoder, block in pairs for column in encoder.decode(block)])


@dataclass(frozen=True, eq=False)
class Features:
    matrix: Floats  # objects x columns: float64, C order, finite
    names: tuple[str, ...]  # of the matrix's columns
    sources: tuple[str, ...]  # the table column behind each of them
    categorical: Flags  # per matrix column: one-hot or two-valued, so it is no sign of separation
    objects: UncertainObjects | None  # the matrix with its errors, if it has any
    object_of_row: Ints  # per table row, its matrix row; -1 if it was left out
    left_out: pl.Series  # per table row, the reason or null
    imputed: Flags  # per table row: a missing value was imputed
    clipped: Flags  # per table row: an outlier was clipped
    unseen: Flags  # per table row: a category that the fit never saw
    values: Mapping[str, pl.Series]  # every column and row in own units; missing codes are null
    roles: Mapping[str, Assignment]
    steps: tuple[Step, ...]
    fitted: FittedPreparation

    def column_with_role(self, role: Role) -> str | None:
        return next((name for name, assignment in self.roles.items() if assignment.role == role), None)

    def row_labels(self, labels: Ints) -> Ints:
        """Each table row's cluster, NOISE or LEFT_OUT, from the labels of the matrix's rows."""
        of_rows: Ints = np.append(labels, LEFT_OUT)[self.object_of_row]
        return of_rows

    def first_rows(self) -> Ints:
        """For each matrix row, the first table row behind it."""
        kept = np.flatnonzero(self.object_of_row >= 0)
        if len(kept) == len(self.matrix):
            return kept
        return kept[np.unique(self.object_of_row[kept], return_index=True)[1]]

    def rows_behind(self, objects: Ints) -> Ints:
        """Every table row behind the matrix rows, in the order of those."""
        rank = np.full(len(self.matrix) + 1, -1)
        rank[objects] = np.arange(len(objects))
        row_ranks = rank[self.object_of_row]
        rows = np.flatnonzero(row_ranks >= 0)
        ordered: Ints = rows[np.argsort(row_ranks[rows], kind="stable")]
        return ordered

    def per_object(self, values: Floats) -> Floats:
        """A number per table row as one per matrix row: NaN if missing, and the mean for grouped rows."""
        kept = self.object_of_row >= 0
        if self.fitted.grouping is None:
            return values if kept.all() else values[kept]
        kept &= ~np.isnan(values)
        counts = np.bincount(self.object_of_row[kept], minlength=len(self.matrix))
        sums = np.bincount(self.object_of_row[kept], values[kept], len(self.matrix))
        means: Floats = sums / np.where(counts > 0, counts, np.nan)
        return means

    def imputed_cells(self) -> Flags | None:
        """Per cell of the matrix; None if there are none."""
        if not self.imputed.any() or self.fitted.grouping:
            return None
        lacking = {
            name: self.values[name].is_null().to_numpy()[self.object_of_row >= 0]
            for name in set(self.sources)
        }
        return np.column_stack([lacking[name] for name in self.sources])

    def numbers(self, column: str) -> Floats:
        """A column of numbers per matrix row, in its own units."""
        return self.per_object(as_numbers(self.values[column]))
