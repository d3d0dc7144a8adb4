"""From a table to a matrix: fit a preparation and run it, or run a stored one on new rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from clusterlab.core.checks import count_distinct_rows
from clusterlab.core.reduction import reduce_attributes
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.features import Features, FittedPreparation
from clusterlab.dashboard.tables.preparation import Assignment, Preparation
from clusterlab.dashboard.tables.preparing.encoders import NumberEncoder
from clusterlab.dashboard.tables.preparing.fitting import error_sources, fit_encoders, upper_column
from clusterlab.dashboard.tables.preparing.new_rows import in_terms_of, values_for
from clusterlab.dashboard.tables.preparing.objects import pooled_variances
from clusterlab.dashboard.tables.preparing.profiles import Profile
from clusterlab.dashboard.tables.preparing.replicates import grouping_in_use
from clusterlab.dashboard.tables.preparing.roles import AS_SUGGESTED, CHOSEN, study_columns
from clusterlab.dashboard.tables.preparing.steps import applying_steps, fitting_steps
from clusterlab.dashboard.tables.preparing.transform import Tally, transform
from clusterlab.dashboard.tables.preparing.usable_rows import Rows, choose_rows
from clusterlab.dashboard.tables.table import Table
from clusterlab.dashboard.wording import counted, listed, quoted


def prepare(table: Table, preparation: Preparation = AS_SUGGESTED) -> Features:
    if table.n_rows < 2:
        raise UserError(
            f"The table has {counted(table.n_rows, 'row')}, and clustering needs at least two. Add rows, or "
            "check the header row and the separator."
        )
    roles, profiles = study_columns(table, preparation)
    features, tally = _fit_and_transform(table, roles, profiles, preparation)
    reduced = _redundant_columns(features) if preparation.reduce else []
    if reduced:
        reason = "Left out by attribute reduction."
        roles |= {name: replace(roles[name], role="describe", reason=reason) for name in reduced}
        features, tally = _fit_and_transform(table, roles, profiles, preparation)
    return replace(features, steps=fitting_steps(table, features, tally, preparation, reduced))


def apply_preparation(fitted: FittedPreparation, table: Table) -> Features:
    """New rows, treated exactly as the first ones were. With no usable row, the matrix is empty."""
    local = in_terms_of(fitted, table)
    values, notes = values_for(local, table)
    rows = choose_rows(
        table, values, [encoder.needs for encoder in local.encoders], local.gaps, local.grouping
    )
    roles = dict.fromkeys(table.columns, Assignment("describe", "Not in the first table."))
    roles |= {name: Assignment(role, "As in the first table.") for name, role in local.roles}
    features, tally = transform(local, table, values, rows, roles)
    return replace(
        features, names=fitted.names, fitted=fitted, steps=(*notes, *applying_steps(features, tally))
    )


def _fit_and_transform(
    table: Table, roles: Mapping[str, Assignment], profiles: Mapping[str, Profile], preparation: Preparation
) -> tuple[Features, Tally]:
    names = [name for name, assignment in roles.items() if assignment.role == "feature"]
    if not names:
        raise UserError(_why_no_features(roles, profiles))
    values = {name: profile.values for name, profile in profiles.items()}
    sources = error_sources(roles, preparation)
    grouping = grouping_in_use(table, preparation)
    needs = [(name, upper_column(name, sources.get(name)) or name) for name in names]
    rows = choose_rows(table, values, needs, preparation.gaps, grouping)
    n_objects = _count_objects(rows)
    encoders = fit_encoders(profiles, roles, sources, rows.kept, preparation)
    any_errors = any(isinstance(encoder, NumberEncoder) and encoder.errors for encoder in encoders)
    fitted = FittedPreparation(
        encoders,
        roles=tuple((name, assignment.role) for name, assignment in roles.items()),
        missing_codes=tuple((name, profile.codes) for name, profile in profiles.items() if profile.codes),
        gaps=preparation.gaps,
        grouping=grouping and replace(grouping, n_objects=n_objects),
        has_errors=preparation.use_errors and (any_errors or grouping is not None),
    )
    features, tally = transform(fitted, table, values, rows, roles)
    if count_distinct_rows(features.matrix, enough=2) < 2:
        raise UserError("The rows that can be used are all alike. Choose other features, or fill the gaps.")
    return replace(
        features, fitted=replace(fitted, reading_variances=pooled_variances(features, rows))
    ), tally


def _count_objects(rows: Rows) -> int:
    n_kept = int(np.count_nonzero(rows.kept))
    if n_kept < 2:
        reason = rows.left_out.drop_nulls().mode().sort()[0]
        raise UserError(
            f"{counted(n_kept, 'row')} of {len(rows.kept):,} can be used: the others have {reason}. "
            "Fill the gaps instead of leaving rows out, or choose columns that have more values."
        )
    if rows.owners is None:
        return n_kept
    if not rows.owners.any():
        raise UserError("All rows have the same ID, so they make one object. Group by another column or cut.")
    return int(rows.owners.max()) + 1


def _why_no_features(roles: Mapping[str, Assignment], profiles: Mapping[str, Profile]) -> str:
    if unread := [name for name, p in profiles.items() if p.column.n_not_understood and p.n_distinct < 2]:
        return (
            f"No column can be clustered on: {listed(unread)} held infinities or other cells that are no "
            "ordinary numbers. Replace those cells, or add a column that varies."
        )
    if all(profile.n_distinct < 2 for profile in profiles.values()):
        return "Every column is constant, so nothing tells the rows apart. Add a column that varies."
    if any(assignment.reason == CHOSEN for assignment in roles.values()):
        return "No column is left to cluster on. Choose at least one, or give one the role of feature."
    reasons = " ".join(f"{quoted(name)}: {roles[name].reason}" for name in list(roles)[:5])
    return (
        f"No column can be clustered on. {reasons} Make a column a feature, or check the separator and the "
        "decimal mark if numbers were read as text."
    )


def _redundant_columns(features: Features) -> list[str]:
    kept = {features.sources[j] for j in reduce_attributes(features.matrix)}
    return [name for name in dict.fromkeys(features.sources) if name not in kept]
