"""From the matrix's rows back to the user's: their names, their cells and their values."""

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats, Ints
from clusterlab.dashboard.analysis.known import column_with_role
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.preprocessing.features import Features


def first_rows(features: Features) -> Ints:
    """For each matrix row, the first table row behind it."""
    kept = np.flatnonzero(features.object_of_row >= 0)
    if len(kept) == len(features.matrix):
        return kept
    return kept[np.unique(features.object_of_row[kept], return_index=True)[1]]


def rows_behind(features: Features, objects: Ints) -> Ints:
    """Every table row behind the matrix rows, in the order of those."""
    rank = np.full(len(features.matrix) + 1, -1)
    rank[objects] = np.arange(len(objects))
    row_ranks = rank[features.object_of_row]
    rows = np.flatnonzero(row_ranks >= 0)
    return rows[np.argsort(row_ranks[rows], kind="stable")]


def column_values(features: Features, column: str) -> Floats:
    """A column of numbers per matrix row, in its own units: NaN for a gap, the mean for grouped rows."""
    values: Floats = features.values[column].to_numpy()
    kept = features.object_of_row >= 0
    if features.fitted.grouping is None:
        return values if kept.all() else values[kept]
    kept &= ~np.isnan(values)
    owners, n_objects = features.object_of_row[kept], len(features.matrix)
    counts = np.bincount(owners, minlength=n_objects)
    return np.bincount(owners, values[kept], n_objects) / np.where(counts > 0, counts, np.nan)


def typed_cells(workspace: Workspace, recipe: Recipe) -> pl.DataFrame:
    return workspace.remember(workspace.table(recipe).cells, "cells", recipe.reading)


def name_objects(workspace: Workspace, recipe: Recipe, objects: Ints) -> list[str]:
    """The matrix rows by their identifier, or else by their place in the table."""
    features = workspace.features(recipe)
    rows, grouping = first_rows(features)[objects], features.fitted.grouping
    places = [f"row {row + 1}" for row in rows.tolist()]
    column = grouping.group_by if grouping else column_with_role(features, "identifier")
    if column is None:
        return places
    table = workspace.table(recipe)
    values = table.columns[column].values
    if table.columns[column].code_like:  # as a number, 0412 would lose its zero
        values = workspace.remember(lambda: table.cells().get_column(column), "typed", column, recipe.reading)
    names = as_labels(values.gather(rows)).to_list()
    if grouping and grouping.group_cut:
        names = [name and name.rsplit(grouping.group_cut, 1)[0] for name in names]
    return [name or place for name, place in zip(names, places, strict=True)]
