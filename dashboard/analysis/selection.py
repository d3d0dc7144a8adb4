"""Choosing the columns to cluster on by naming them."""

from collections.abc import Sequence
from dataclasses import replace

from clusterlab.dashboard.preprocessing.preparation import Preparation, Role
from clusterlab.dashboard.preprocessing.roles import assign_roles
from clusterlab.dashboard.reading.table import Table


def with_features(table: Table, preparation: Preparation, columns: Sequence[str]) -> Preparation:
    """The preparation in which exactly these columns are features. The former ones describe the clusters."""
    former = [name for name, now in assign_roles(table, preparation).items() if now.role == "feature"]
    roles: dict[str, Role] = {**preparation.roles, **dict.fromkeys(former, "describe")}
    roles.update(dict.fromkeys(columns, "feature"))
    weights = {name: weight for name, weight in preparation.weights.items() if weight or name not in columns}
    return replace(preparation, roles=roles, weights=weights)
