"""Rows that are repeated readings, or weighted samples, of one object."""

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats, Ints, sample_rows
from clusterlab.dashboard.columns.hints import loose_name
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import as_numbers
from clusterlab.dashboard.preprocessing.preparation import NO_GROUPING, Grouping, Preparation
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.wording import quoted

CUTS = (None, "_", "-", ".", " ", "/", ":")
# Replicates resemble each other: at most this share of a typical column's variance lies within objects.
MOST_WITHIN = 0.6


def grouping_in_use(table: Table, preparation: Preparation) -> Grouping | None:
    if preparation.group_by == NO_GROUPING:
        return None
    if preparation.group_by is None:
        return long_sample_form(table)
    weight = preparation.sample_weight if preparation.group_as == "samples" else None
    return Grouping(preparation.group_by, preparation.group_cut or None, preparation.group_as, weight or None)


def long_sample_form(table: Table) -> Grouping | None:
    """The grouping of a file with the columns object and weight, where each object's weights sum to 1."""
    columns = {loose_name(name): column for name, column in table.columns.items()}
    ids, weights = columns.get("object"), columns.get("weight")
    if ids is None or weights is None or weights.kind != "number":
        return None
    totals = pl.DataFrame({"id": ids.values, "weight": weights.values}).group_by("id").sum()["weight"]
    if len(totals) == table.n_rows or not totals.is_between(0.99, 1.01).all():
        return None
    return Grouping(ids.name, None, "samples", weights.name, len(totals))


def object_ids(table: Table, name: str, cut: str | None) -> pl.Series:
    """Each row's ID, or null."""
    column = table.columns[name]
    if column.values.dtype == pl.String:
        ids = column.values
    elif cut or column.code_like:  # as numbers, 1.10 would equal 1.1, and 0412 would equal 412
        ids = table.cells()[name].str.strip_chars().set(column.values.is_null(), None)
    else:
        return column.values
    return ids.str.replace(f"(?s)^(.+){pl.escape_regex(cut)}.*$", "${1}") if cut else ids


def number_objects(ids: pl.Series) -> Ints:
    """Each row's object, numbered in order of first appearance."""
    distinct = ids.unique(maintain_order=True)
    return ids.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy().astype(np.intp)


def sample_weights(column: Column) -> Floats:
    if column.kind not in ("number", "empty"):
        raise UserError(f"{quoted(column.name)} does not hold numbers. Choose another column of weights.")
    return as_numbers(column.values)


def find_replicates(table: Table, id_columns: list[str], features: list[str]) -> Grouping | None:
    """The first ID column, whole or cut, that gathers rows which resemble each other."""
    chosen = sample_rows(len(features), 20, np.random.default_rng(0))
    measurements = [table.columns[features[i]].values for i in chosen]
    for name in id_columns:
        for cut in CUTS if table.columns[name].values.dtype == pl.String else CUTS[:1]:
            if cut and not table.columns[name].values.head(100).str.contains(cut, literal=True).all():
                continue
            ids = object_ids(table, name, cut)
            sizes = ids.drop_nulls().unique_counts()
            if len(sizes) < 3 or (sizes > 1).sum() < len(sizes) / 2:
                continue
            if _resemble(number_objects(ids.cast(pl.String).fill_null("")), measurements):
                return Grouping(name, cut, n_objects=len(sizes))
    return None


def _resemble(owners: Ints, measurements: list[pl.Series]) -> bool:
    shares = []
    for series in measurements:
        values = as_numbers(series)
        known = ~np.isnan(values)
        values, groups = values[known] / np.nanmax(np.abs(values)), owners[known]
        counts = np.bincount(groups)
        offsets = values - (np.bincount(groups, values) / np.maximum(counts, 1))[groups]
        if (freedom := len(values) - np.count_nonzero(counts)) and (variance := values.var(ddof=1)):
            shares.append(offsets @ offsets / freedom / variance)
    return bool(shares and np.median(shares) <= MOST_WITHIN)
