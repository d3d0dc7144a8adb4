"""The part that each column plays: the suggestions, with the user's choices laid over them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Ints
from clusterlab.core.discrete import MOST_RATINGS, MOST_VARIABLES, Dependence
from clusterlab.dashboard.columns.hints import NameHints, hints_of, survey_metadata, words_of
from clusterlab.dashboard.columns.types import labels_in, options_in, type_of
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.distributions import Distribution, distribution_of
from clusterlab.dashboard.preprocessing.encoders import as_labels, places_among, tally_of
from clusterlab.dashboard.preprocessing.error_pairs import are_bounds, are_two_ends, pair_errors
from clusterlab.dashboard.preprocessing.preparation import (
    NO_GROUPING,
    Assignment,
    Grouping,
    Preparation,
    Role,
    check_preparation,
)
from clusterlab.dashboard.preprocessing.replicates import find_replicates, grouping_in_use, long_sample_form
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.wording import listed, quoted

AS_SUGGESTED = Preparation()
CHOSEN = "Your choice."

MOST_CATEGORIES = 50  # of a class or a category
MEASUREMENT = Assignment("feature", "A measurement.")
METADATA = Assignment("describe", "Added by the survey tool, and not an answer.")
TWO_VALUES = Assignment("describe", "Only two values, which would split the rows by themselves.")
CODE = Assignment("describe", "A code: its numbers name things and measure nothing.", is_code=True)
HIDDEN = Assignment("ignored", "Hidden in the workbook.")
MADE = {
    "identifier": Assignment("identifier", "Says what a row is."),
    "feature": Assignment("feature", "A summary of the file's rows."),
    "matrix": MEASUREMENT,
    "describe": Assignment("describe", "Carried along from the file's rows."),
}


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


def study_columns(
    table: Table, preparation: Preparation
) -> tuple[dict[str, Assignment], dict[str, Distribution]]:
    """The roles, and the profiles that they were decided on."""
    check_preparation(table, preparation)
    profiles = {
        name: distribution_of(column, missing_codes=preparation.missing_codes and column.role not in MADE)
        for name, column in table.columns.items()
    }
    roles = suggest_roles(profiles, has_header=table.options.header_row != 0 or table.reshaped is not None)
    of_grouping = _grouping_roles(grouping_in_use(table, preparation))
    roles = with_some_feature(with_related_categories(roles | of_grouping, profiles), profiles)
    roles = _with_chosen_errors(_with_chosen_roles(roles, preparation), profiles, preparation)
    for name, assignment in roles.items():
        if assignment.role == "feature":
            roles[name] = of_grouping.get(name) or _if_usable(assignment, profiles[name], preparation)
        # Among IDs, 9999 is one more ID.
        if profiles[name].codes and roles[name].role == "identifier":
            profiles[name] = distribution_of(table.columns[name], missing_codes=False)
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
    roles: dict[str, Assignment], profiles: Mapping[str, Distribution], preparation: Preparation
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


def _if_usable(feature: Assignment, profile: Distribution, preparation: Preparation) -> Assignment:
    if preparation.weights.get(profile.column.name) == 0:
        return replace(feature, role="describe", reason="Its weight is 0.")
    if profile.n_distinct < 2:
        return Assignment("ignored", "Cannot be a feature: it has no two values that differ.")
    is_text = profile.column.kind in ("category", "text") and not profile.column.form.separator
    if is_text and profile.n_distinct == profile.n_present:
        return Assignment("identifier", "Cannot be a feature: no two rows share a value.")
    return feature


def suggest_roles(profiles: Mapping[str, Distribution], *, has_header: bool) -> dict[str, Assignment]:
    roles = {name: _suggest(profile, first=i == 0) for i, (name, profile) in enumerate(profiles.items())}
    roles |= {
        name: METADATA for name in survey_metadata(profiles) if roles[name].role in ("feature", "describe")
    }
    profiles = {name: own for name, own in profiles.items() if own.column.role in (None, "carried")}
    roles |= pair_errors(profiles)
    roles |= {name: HIDDEN for name, profile in profiles.items() if profile.column.is_hidden}
    classes = _named_classes(profiles) if has_header else _unnamed_classes(profiles, roles)
    for name in classes:
        roles[name] = Assignment("describe", "Looks like a second set of labels.", is_code=True)
    if classes:
        reason = "Named like a known class." if has_header else "A few labels at the edge of the table."
        roles[classes[0]] = Assignment("class", reason, is_code=True)
    return roles


def with_related_categories(
    roles: dict[str, Assignment], profiles: Mapping[str, Distribution]
) -> dict[str, Assignment]:
    """Categories and flags are features where three or more discrete columns depend on one another."""
    spare = [
        name
        for name, own in roles.items()
        if own in (TWO_VALUES, CODE)
        or (
            own.role == "describe"
            and profiles[name].values.dtype == pl.String
            and not own.is_code
            and own not in (METADATA, MADE["describe"])
        )
    ]
    ratings = [
        name
        for name, own in roles.items()
        if own.role == "feature" and profiles[name].n_distinct <= MOST_RATINGS
    ]
    codes = [(name, own) for name in spare + ratings for own in _codes(profiles[name])] if spare else []
    related, n_parts = set[str](), -(-len(codes) // MOST_VARIABLES)
    for part in (codes[first::n_parts] for first in range(n_parts)):  # all pairs of very many would take long
        found = Dependence(np.column_stack([own for _, own in part]))
        if found.forms_a_battery:
            related |= {name for (name, _), own in zip(part, found.is_related, strict=True) if own}
    reason = "Goes together with other categories or ratings."
    return roles | {
        name: replace(roles[name], role="feature", reason=reason) for name in spare if name in related
    }


def _codes(profile: Distribution) -> list[Ints]:
    """For some rows, the column's level or -1; for ticks, whether each common option is ticked."""
    cells = profile.values.gather_every(len(profile.values) // 2000 + 1)
    if separator := profile.column.form.separator:
        options = labels_in(cells, separator).alias("option").value_counts().sort("count", "option")["option"]
        levels = [options_in(cells, separator).list.contains(option) for option in options.tail(MOST_RATINGS)]
    else:
        levels = [cells] * (profile.n_distinct <= 2 * MOST_RATINGS)
    return [places_among(own, list(tally_of(own))) for own in map(as_labels, levels)]


def with_some_feature(
    roles: dict[str, Assignment], profiles: Mapping[str, Distribution]
) -> dict[str, Assignment]:
    """In a table without measurements, the categories are the features or, failing them, the dates."""
    if any(assignment.role == "feature" for assignment in roles.values()):
        return roles
    spare = [name for name, assignment in roles.items() if assignment.role == "describe"]
    spare = [name for name in spare if roles[name] is not METADATA] or spare
    chosen = [name for name in spare if profiles[name].column.kind != "date"] or spare
    reason = "Used because the table has no measurements."
    return roles | {name: replace(roles[name], role="feature", reason=reason) for name in chosen}


def _suggest(profile: Distribution, *, first: bool) -> Assignment:
    if (made := profile.column.role) is None:
        return _suggest_from_file(profile, first=first)
    if made == "carried":
        own = _suggest_from_file(profile, first=False)
        return MADE["describe"] if own.role in ("feature", "describe") and not own.is_code else own
    return MADE[made]


def _suggest_from_file(profile: Distribution, *, first: bool) -> Assignment:
    n_rows, kind = len(profile.values), profile.column.kind
    hints = hints_of(profile.column.name)
    if hints.is_thing and (first or not _has_few_levels(profile)):
        hints = replace(hints, is_id=True)
    if profile.n_present == 0:
        return Assignment("ignored", "Empty.")
    if profile.n_present < n_rows / 2:
        return Assignment("ignored", f"Mostly empty: {profile.n_present:,} of {n_rows:,} rows have a value.")
    if profile.n_distinct == 1:
        return Assignment("ignored", "The same in every row.")
    if profile.column.is_index:
        return Assignment("identifier", "The index of the table that was saved.")
    if kind == "date":
        return Assignment("describe", "Dates.")
    if kind != "number":
        return _suggest_for_text(profile, hints)
    if (own := type_of(profile.column)).role and profile.n_distinct > 2:
        return Assignment(own.role, f"{own.title.capitalize()}.")
    if (profile.whole and not profile.column.form.type) or profile.column.code_like:
        found = _as_date(profile, hints) or _as_identifier(profile, hints, first) or _as_code(profile, hints)
        if found:
            return found
    if profile.n_distinct == 2 and (profile.n_present >= 8 or (profile.low, profile.high) == (0, 1)):
        return TWO_VALUES
    if profile.n_present >= 100 and profile.bulk[0] == profile.bulk[-1]:
        return Assignment("describe", "The same in nearly every row.")
    return MEASUREMENT


def _suggest_for_text(profile: Distribution, hints: NameHints) -> Assignment:
    if profile.column.form.separator:
        return Assignment("describe", "Several ticks in a cell.")
    if profile.mostly_distinct:
        return Assignment("identifier", "Text that differs from row to row.")
    if hints.is_id and not _has_few_levels(profile):
        return Assignment("identifier", "Named like an ID.")
    if profile.n_distinct > MOST_CATEGORIES and profile.column.kind == "text":
        return Assignment("identifier", f"Text with {profile.n_distinct:,} different values.")
    return Assignment("describe", f"{profile.n_distinct:,} categories.")


def _has_few_levels(profile: Distribution) -> bool:
    return profile.n_distinct <= min(20, profile.n_present / 5)


def _as_identifier(profile: Distribution, hints: NameHints, first: bool) -> Assignment | None:
    if hints.is_id and not _has_few_levels(profile):
        return Assignment("identifier", "Named like an ID.")
    if not profile.mostly_distinct:
        return None
    if hints.maybe_id or hints.is_code or (hints.maybe_code and first):
        return Assignment("identifier", "Named like an ID, and differs from row to row.")
    if profile.column.code_like:
        return Assignment("identifier", "Digits written like an ID.")
    if profile.n_distinct < profile.n_present or hints.is_measure or profile.column.unit:
        return None
    n, span = profile.n_present, profile.high - profile.low + 1
    if span == n and (n >= 10 or (first and profile.low in (0, 1) and _is_rising(profile))):
        return Assignment("identifier", "Counts the rows.")
    # Measured whole numbers this crowded would repeat: about n * n / (2 * span) pairs would be equal.
    if n >= 10 and (n * n > 20 * span or (first and span < 2 * n and _is_rising(profile))):
        return Assignment("identifier", "Whole numbers that never repeat, though they lie close together.")
    if n >= 10 and _digits(profile) >= (6 if first else 9) and _is_even(profile):
        return Assignment("identifier", "Long numbers of one length that never repeat.")
    return None


def _as_date(profile: Distribution, hints: NameHints) -> Assignment | None:
    lowest, highest = profile.bulk[0], profile.bulk[-1]
    if hints.is_year and lowest >= 1000 and highest <= 2100:
        return Assignment("describe", "Years.")
    is_unexplained = not (hints.is_measure or hints.is_id or hints.maybe_id or profile.column.unit)
    if is_unexplained and profile.n_present >= 10 and profile.low >= 1900 and profile.high <= 2040:
        return Assignment("describe", "Looks like years.")
    if hints.is_time and _digits(profile) >= 5:
        return Assignment("describe", "Dates written as numbers.")
    if (limit := hints.calendar_limit) and profile.low >= 0 and profile.high <= limit:
        is_bare = len(words_of(profile.column.name)) == 1 or "of" in words_of(profile.column.name)
        if is_bare or profile.n_distinct >= limit - 1:
            return Assignment("describe", "A part of a date.")
    return None


def _as_code(profile: Distribution, hints: NameHints) -> Assignment | None:
    if profile.column.unit:
        return None
    is_numbered = profile.low == 1 and profile.high == profile.n_distinct
    are_few = profile.n_distinct <= min(MOST_CATEGORIES, max(3, profile.n_present / 3))
    if (
        hints.is_code
        or hints.is_id
        or profile.column.code_like
        or (hints.maybe_code and (are_few or is_numbered))
    ):
        return CODE
    if not hints.is_measure and _repeats_like_codes(profile):
        return Assignment("describe", "A few long numbers that repeat, as codes do.", is_code=True)
    return None


def _repeats_like_codes(profile: Distribution) -> bool:
    if _digits(profile) < 3 or profile.n_distinct > min(MOST_CATEGORIES, profile.n_present / 20):
        return False
    levels, counts = np.unique(profile.bulk, return_counts=True)
    if len(levels) < 3 or not (levels % 5).any() or (levels % 10 == 9).all():  # doses and prices
        return False
    # A measurement fills an unbroken run too, but a longer one or with thin ends.
    is_run = np.median(np.diff(levels)) == 1
    return bool(not is_run or (len(levels) <= 12 and counts.max() <= 3 * counts.min()))


def _digits(profile: Distribution) -> int:
    """How many digits every value has, or 0 if their lengths differ."""
    shortest, longest = len(f"{profile.low:.0f}"), len(f"{profile.high:.0f}")
    return longest if profile.low > 0 and shortest == longest else 0


def _is_even(profile: Distribution) -> bool:
    """Whether values are spread as evenly as random numbers are. Coordinates and amounts are not."""
    shares = (profile.bulk - profile.bulk[0]) / (profile.bulk[-1] - profile.bulk[0])
    return bool(np.abs(shares - np.linspace(0, 1, len(shares))).max() < 0.01 + 2 / profile.n_present**0.5)


def _is_rising(profile: Distribution) -> bool:
    return profile.values.drop_nulls().is_sorted()


def _could_be_class(profile: Distribution) -> bool:
    if profile.column.kind == "date" or (profile.is_number and not profile.whole):
        return False
    partly_filled = profile.n_present < len(profile.values)
    # A handful of labelled rows may each have a label of their own.
    most = min(MOST_CATEGORIES, max(2, len(profile.values) / 2))
    return (1 if partly_filled else 2) <= profile.n_distinct <= most


def _named_classes(profiles: Mapping[str, Distribution]) -> list[str]:
    """The columns named like a class, the likeliest first."""
    ranks = {
        name: rank for name in reversed(list(profiles)) if (rank := hints_of(name).class_rank) is not None
    }
    return [name for name in sorted(ranks, key=ranks.__getitem__) if _could_be_class(profiles[name])]


def _unnamed_classes(profiles: Mapping[str, Distribution], roles: Mapping[str, Assignment]) -> list[str]:
    """Without a header, a class is a last or first column of labels unlike the other columns."""
    names = list(profiles)
    if len(names) < 3:
        return []
    among_ratings = np.mean([_is_numbered(profile) for profile in profiles.values()]) > 0.5
    for name in (names[-1], names[0]):
        profile, is_last = profiles[name], name == names[-1]
        if roles[name].role in ("identifier", "ignored") or not _could_be_class(profile):
            continue
        if not profile.is_number:
            if is_last or _is_in_blocks(profile):
                return [name]
        elif _is_numbered(profile) and (
            _is_in_blocks(profile) or (is_last and (not among_ratings or profile.n_distinct == 2))
        ):
            return [name]
    return []


def _is_numbered(profile: Distribution) -> bool:
    """Whether it holds a few small whole numbers, each many times."""
    few = profile.n_distinct <= min(20, profile.n_present / 3)
    return profile.is_number and profile.whole and few and -1 <= profile.low <= 2 and profile.high <= 20


def _is_in_blocks(profile: Distribution) -> bool:
    return profile.values.rle_id().n_unique() <= profile.n_distinct


def with_features(table: Table, preparation: Preparation, columns: Sequence[str]) -> Preparation:
    """The preparation in which exactly these columns are features. The former ones describe the clusters."""
    wanted = set(columns)
    former = {name: now for name, now in assign_roles(table, preparation).items() if now.role == "feature"}
    roles: dict[str, Role] = {
        **preparation.roles,
        **dict.fromkeys([name for name in former if name not in wanted], "describe"),
    }
    roles.update(dict.fromkeys([name for name in columns if name not in former], "feature"))
    weights = {name: weight for name, weight in preparation.weights.items() if weight or name not in columns}
    return replace(preparation, roles=roles, weights=weights)
