"""The user's choices on the way from a table to a matrix. Every default means "as suggested"."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from clusterlab.core.scaling import Scale
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.wording import listed, quoted

Role = Literal["feature", "identifier", "class", "error", "describe", "ignored"]
ErrorKind = Literal["sd", "se", "ci95"]
MissingValues = Literal["fill", "drop"]
GroupAs = Literal["replicates", "samples"]

ROLES: dict[Role, str] = {
    "feature": "Feature",
    "identifier": "Identifier",
    "class": "Known class",
    "error": "Error of a column",
    "describe": "Describe only",
    "ignored": "Ignored",
}
SCALES = {"zscore": "Standardised", "minmax": "Min-max", "robust": "Robust", "none": "None"}
ERROR_KINDS = {"sd": "standard deviations", "se": "standard errors", "ci95": "95% intervals"}

NO_GROUPING = ""  # no column has an empty name


@dataclass(frozen=True)
class Preparation:
    """How columns become a matrix. docs/preparing.md has each field's meaning."""

    roles: Mapping[str, Role] = field(default_factory=dict)
    error_of: Mapping[str, str] = field(default_factory=dict)  # error column -> its value column
    error_kind: ErrorKind = "sd"
    use_errors: bool = True
    scale: Scale = "zscore"
    logs: Mapping[str, bool] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)  # multiplies the scaled column
    gaps: MissingValues = "fill"
    missing_codes: bool = True
    tame_extremes: bool = True
    reduce: bool = False
    group_by: str | None = None  # NO_GROUPING keeps the rows apart even in a file of weighted samples
    group_cut: str | None = None  # the ID is the text before the last such separator
    group_as: GroupAs = "replicates"
    sample_weight: str | None = None
    keep_hidden: bool = False  # the rows that a workbook hides
    shared_unit: bool | None = None  # whether the columns are standardised as one; None: if they look alike


@dataclass(frozen=True)
class Assignment:
    """The part that one column plays, and why."""

    role: Role
    reason: str
    error_of: str | None = None
    is_code: bool = False  # its numbers name things, so as a feature it counts as categories
    are_bounds: bool = False  # an error column that holds one end of an interval


@dataclass(frozen=True)
class Grouping:
    """Which rows make one object. The fields are those of `Preparation`."""

    group_by: str
    group_cut: str | None = None
    group_as: GroupAs = "replicates"
    sample_weight: str | None = None
    n_objects: int = 0


def check_preparation(table: Table, preparation: Preparation) -> None:
    """Refuse choices that make no sense, or that name a column which the table lacks."""
    named = [*preparation.roles, *preparation.error_of, *preparation.error_of.values()]
    named += [*preparation.logs, *preparation.weights]
    named += [name for name in (preparation.group_by, preparation.sample_weight) if name]
    if unknown := [name for name in dict.fromkeys(named) if name not in table.columns]:
        raise UserError(
            f"The table has no column named {listed(unknown)}. "
            f"Choose among {listed(list(table.columns), 12)}."
        )
    _check_choice("scale", preparation.scale, Scale)
    _check_choice("error kind", preparation.error_kind, ErrorKind)
    _check_choice("treatment of missing values", preparation.gaps, MissingValues)
    _check_choice("kind of grouping", preparation.group_as, GroupAs)
    for name, role in preparation.roles.items():
        _check_choice(f"role of {quoted(name)}", role, Role)
    for name, weight in preparation.weights.items():
        if not (math.isfinite(weight) and weight >= 0):
            raise UserError(f"The weight of {quoted(name)} is {weight}. Give a number that is 0 or more.")


def _check_choice(what: str, value: str, choices: object) -> None:
    if value not in get_args(choices):
        raise UserError(f"The {what} cannot be {value!r}. Choose one of {', '.join(get_args(choices))}.")
