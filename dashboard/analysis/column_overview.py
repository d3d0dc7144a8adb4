"""Each column of a table at a glance, and how an edit to that overview changes the preparation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from clusterlab.dashboard.preprocessing.encoders import NumberEncoder
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.preprocessing.preparation import Assignment, Preparation, Role
from clusterlab.dashboard.reading.table import Table

ROLES: dict[Role, str] = {
    "feature": "Feature",
    "identifier": "Identifier",
    "class": "Known class",
    "error": "Error of a column",
    "describe": "Describe only",
    "ignored": "Ignored",
}
BINS = 16
HISTOGRAM_ROWS = 5000


def overview(
    table: Table, preparation: Preparation, roles: Mapping[str, Assignment], features: Features | None
) -> list[dict[str, Any]]:
    """`features` is None when the table cannot be prepared as things stand."""
    encoders = () if features is None else features.fitted.encoders
    logged = {e.column for e in encoders if isinstance(e, NumberEncoder) and e.log_knee}
    rows = []
    for name, column in table.columns.items():
        values = column.values if features is None else features.values[name]
        rows.append(
            {
                "Column": name,
                "Values": _histogram(values),
                "Role": ROLES[roles[name].role],
                "Why": roles[name].reason,
                "Log": name in logged,
                "Weight": float(preparation.weights.get(name, 1)),
                "Error of": roles[name].error_of,
                "Gaps": values.null_count(),
                "Read as": column.reading + (f" ({column.unit})" if column.unit else ""),
            }
        )
    return rows


def _histogram(values: pl.Series) -> list[int]:
    some = values.gather_every(max(1, len(values) // HISTOGRAM_ROWS)).drop_nulls().alias("value")
    if some.dtype == pl.String:
        return some.value_counts(sort=True)["count"].head(BINS).to_list()
    numbers = some.to_physical().cast(pl.Float64).to_numpy()
    if len(numbers) == 0:
        return []
    places = (numbers - numbers.min()) / (np.ptp(numbers) or 1) * BINS
    return list(map(int, np.bincount(np.minimum(places.astype(int), BINS - 1), minlength=BINS)))


def edited(preparation: Preparation, column: str, changes: Mapping[str, Any]) -> Preparation:
    """The preparation after a change to one column's line of the overview."""
    roles, error_of = dict(preparation.roles), dict(preparation.error_of)
    logs, weights = dict(preparation.logs), dict(preparation.weights)
    if "Role" in changes:
        role = next(role for role, words in ROLES.items() if words == changes["Role"])
        if role == "class":  # there is only one
            roles = {name: kept for name, kept in roles.items() if kept != "class"}
        roles[column] = role
    if changes.get("Error of"):
        roles[column], error_of[column] = "error", changes["Error of"]
    elif "Error of" in changes:
        roles[column] = "ignored"
    if roles.get(column, "error") != "error":
        error_of.pop(column, None)
    if "Log" in changes:
        logs[column] = bool(changes["Log"])
    if "Weight" in changes:
        weights[column] = 1.0 if changes["Weight"] is None else float(changes["Weight"])
    return replace(preparation, roles=roles, error_of=error_of, logs=logs, weights=weights)
