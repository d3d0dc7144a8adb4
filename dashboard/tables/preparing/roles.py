"""The part that each column plays: the suggestions, with the user's choices laid over them."""

from collections.abc import Mapping
from dataclasses import replace

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.preparation import (
    NO_GROUPING,
    Assignment,
    Grouping,
    Preparation,
    check_preparation,
)
from clusterlab.dashboard.tables.preparing.column_names import hints_of
from clusterlab.dashboard.tables.preparing.error_pairs import are_bounds, are_two_ends
from clusterlab.dashboard.tables.preparing.profiles import Profile, profile_column
from clusterlab.dashboard.tables.preparing.replicates import (
    find_replicates,
    grouping_in_use,
    long_sample_form,
)
from clusterlab.dashboard.tables.preparing.suggestions import suggest_roles, with_some_feature
from clusterlab.dashboard.tables.table import Table
from clusterlab.dashboard.wording import listed, quoted

AS_SUGGESTED = Preparation()
CHOSEN = "Your choice."


def assign_roles(table: Table, preparation: Preparation = AS_SUGGESTED) -> dict[str, Assignment]:
    """Every column's role and the reason for it, in the table's order."""
    return study_columns(table, preparation)[0]


def suggest_grouping(table: Table) -> Grouping | None:
    """A way to gather rows into objects, if an ID column looks as if it named replicates."""
    if grouping := long_sample_form(table):
        return grouping
    roles = assign_roles(table, Preparation(group_by=NO_GROUPING))
    ids = [
        name
        for name, assignment in roles.items()
        if assignment.role == "identifier" or (assignment.role == "describe" and _names_things(name))
    ]
    features = [
        name for name in roles if roles[name].role == "feature" and table.columns[name].kind == "number"
    ]
    return find_replicates(table, ids, features)


def _names_things(name: str) -> bool:
    hints = hints_of(name)
    return hints.is_id or hints.is_thing


def study_columns(table: Table, preparation: Preparation) -> tuple[dict[str, Assignment], dict[str, Profile]]:
    """The roles, and the profiles that they were decided on."""
    check_preparation(table, preparation)
    profiles = {
        name: profile_column(column, missing_codes=preparation.missing_codes)
        for name, column in table.columns.items()
    }
    roles = suggest_roles(profiles, has_header=table.options.header_row != 0)
    of_grouping = _grouping_roles(grouping_in_use(table, preparation))
    roles = with_some_feature(roles | of_grouping, profiles)
    roles = _with_chosen_errors(_with_chosen_roles(roles, preparation), profiles, preparation)
    for name, assignment in roles.items():
        if assignment.role == "feature":
            roles[name] = of_grouping.get(name) or _if_usable(assignment, profiles[name], preparation)
        # Among IDs, 9999 is one more ID.
        if profiles[name].codes and roles[name].role == "identifier":
            profiles[name] = profile_column(table.columns[name], missing_codes=False)
    return roles, profiles


def _grouping_roles(grouping: Grouping | None) -> dict[str, Assignment]:
    if grouping is None:
        return {}
    roles = {grouping.group_by: Assignment("identifier", "Says which rows make one object.")}
    if grouping.sample_weight:
        roles[grouping.sample_weight] = Assignment("ignored", "The weight of each sample.")
    return roles


def _with_chosen_roles(roles: dict[str, Assignment], preparation: Preparation) -> dict[str, Assignment]:
    classes = [name for name, role in preparation.roles.items() if role == "class"]
    if len(classes) > 1:
        raise UserError(f"Only one column can be the known class. Choose among {listed(classes)}.")
    roles = dict(roles)
    for name, suggested in roles.items():
        role = preparation.roles.get(name)
        if role is not None and role != suggested.role:
            roles[name] = Assignment(role, CHOSEN, is_code=suggested.is_code)
        elif role is None and suggested.role == "class" and classes:
            roles[name] = replace(suggested, role="describe", reason="Another column is the known class.")
    return roles


def _with_chosen_errors(
    roles: dict[str, Assignment], profiles: Mapping[str, Profile], preparation: Preparation
) -> dict[str, Assignment]:
    """A role chosen for a column outweighs a pairing chosen for it."""
    pairs = {
        n: value for n, value in preparation.error_of.items() if preparation.roles.get(n, "error") == "error"
    }
    roles = roles | {name: Assignment("error", CHOSEN, value) for name, value in pairs.items()}
    for name, value in pairs.items():
        if name == value or any(profiles[n].column.kind not in ("number", "empty") for n in (name, value)):
            raise UserError(
                f"{quoted(name)} cannot be the error of {quoted(value)}. Pair two columns of numbers."
            )
    for value in dict.fromkeys(pairs.values()):
        chosen = [name for name in pairs if pairs[name] == value]
        if len(chosen) > 2:
            raise UserError(
                f"{quoted(value)} has {len(chosen)} error columns. Keep one, or a low and a high."
            )
        for name, assignment in roles.items():
            if assignment.error_of == value and name not in chosen and not are_two_ends(name, chosen[0]):
                roles[name] = Assignment("ignored", f"Another column is the error of {quoted(value)}.")
        sides = [name for name, assignment in roles.items() if assignment.error_of == value]
        if len(sides) == 2 and all(profiles[name].is_number for name in (*sides, value)):
            bounds = are_bounds(profiles[sides[0]], profiles[sides[1]], profiles[value])
        else:
            bounds = are_two_ends(value, sides[0])
        roles |= {name: replace(roles[name], are_bounds=bounds) for name in sides}
    return roles


def _if_usable(feature: Assignment, profile: Profile, preparation: Preparation) -> Assignment:
    if preparation.weights.get(profile.column.name) == 0:
        return replace(feature, role="describe", reason="Its weight is 0.")
    if profile.n_distinct < 2:
        return Assignment("ignored", "Cannot be a feature: it has no two values that differ.")
    if profile.column.kind in ("category", "text") and profile.n_distinct == profile.n_present:
        return Assignment("identifier", "Cannot be a feature: no two rows share a value.")
    return feature
