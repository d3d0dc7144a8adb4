"""From a table to a matrix: fit a preparation and run it, or run a stored one on new rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.core.checks import count_distinct_rows
from clusterlab.core.imputation import fit_imputer
from clusterlab.core.projection import reduce_attributes
from clusterlab.dashboard.columns.hints import loose_name
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_matrix_size
from clusterlab.dashboard.preprocessing.distributions import Distribution, without_codes
from clusterlab.dashboard.preprocessing.encoders import AngleEncoder, CategoryEncoder, Encoder, NumberEncoder
from clusterlab.dashboard.preprocessing.features import Features, FittedPreparation, Step
from clusterlab.dashboard.preprocessing.fitting import (
    FEWEST_VALUES,
    error_sources,
    fit_encoders,
    upper_column,
)
from clusterlab.dashboard.preprocessing.preparation import Assignment, Preparation
from clusterlab.dashboard.preprocessing.replicates import grouping_in_use
from clusterlab.dashboard.preprocessing.roles import AS_SUGGESTED, CHOSEN, study_columns
from clusterlab.dashboard.preprocessing.steps import applying_steps, fitting_steps
from clusterlab.dashboard.preprocessing.transform import (
    HIDDEN_ROW,
    FlaggedCells,
    UsableRows,
    choose_rows,
    number_columns,
    pooled_variances,
    transform,
)
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.wording import counted, listed, quoted


def prepare(table: Table, preparation: Preparation = AS_SUGGESTED) -> Features:
    """Give each column a role, and turn the features into a matrix.

    Parameters
    ----------
    table : from `read_table`.
    preparation : the choices that overrule what is suggested.

    Returns
    -------
    The `matrix`, the `steps` that led to it, and the `fitted` preparation for `apply_preparation`.
    """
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
    features = _with_imputer(features, profiles)
    return replace(features, steps=fitting_steps(table, features, tally, preparation, reduced))


def apply_preparation(fitted: FittedPreparation, table: Table) -> Features:
    """New rows, treated exactly as the first ones were.

    Parameters
    ----------
    fitted : from the features of the first table.
    table : the new rows. Their columns match by name, in any order.

    Returns
    -------
    Their features. With no usable row, the matrix is empty.
    """
    local = in_terms_of(fitted, table)
    values, notes = values_for(local, table)
    rows = choose_rows(
        table,
        values,
        [encoder.needs for encoder in local.encoders],
        local.gaps,
        local.grouping,
        keep_hidden=local.keep_hidden,
    )
    roles = dict.fromkeys(table.columns, Assignment("describe", "Not in the first table."))
    roles |= {name: Assignment(role, "As in the first table.") for name, role in local.roles}
    features, tally = transform(local, table, values, rows, roles)
    if fitted.imputer and (missing := features.imputed_cells()) is not None:
        fitted.imputer.fill(features.matrix, missing)
    return replace(
        features, names=fitted.names, fitted=fitted, steps=(*notes, *applying_steps(features, tally))
    )


def _fit_and_transform(
    table: Table,
    roles: Mapping[str, Assignment],
    profiles: Mapping[str, Distribution],
    preparation: Preparation,
) -> tuple[Features, FlaggedCells]:
    names = [name for name, assignment in roles.items() if assignment.role == "feature"]
    if not names:
        raise UserError(_why_no_features(roles, profiles))
    values = {name: profile.values for name, profile in profiles.items()}
    sources = error_sources(roles, preparation)
    grouping = grouping_in_use(table, preparation)
    needs = [(name, upper_column(name, sources.get(name)) or name) for name in names]
    rows = choose_rows(table, values, needs, preparation.gaps, grouping, keep_hidden=preparation.keep_hidden)
    n_objects = _count_objects(rows)
    encoders, shared_unit = fit_encoders(profiles, roles, sources, rows.kept, preparation)
    any_errors = any(isinstance(encoder, NumberEncoder) and encoder.errors for encoder in encoders)
    fitted = FittedPreparation(
        encoders,
        roles=tuple((name, assignment.role) for name, assignment in roles.items()),
        missing_codes=tuple((name, profile.codes) for name, profile in profiles.items() if profile.codes),
        gaps=preparation.gaps,
        grouping=grouping and replace(grouping, n_objects=n_objects),
        has_errors=preparation.use_errors and (any_errors or grouping is not None),
        keep_hidden=preparation.keep_hidden,
        shared_unit=shared_unit,
    )
    check_matrix_size(int(np.count_nonzero(rows.kept)), len(fitted.names))
    features, tally = transform(fitted, table, values, rows, roles)
    if count_distinct_rows(features.matrix, enough=2) < 2:
        raise UserError(
            "The rows that can be used are all alike. Choose other features, or impute the missing values."
        )
    return replace(
        features, fitted=replace(fitted, reading_variances=pooled_variances(features, rows))
    ), tally


def _with_imputer(features: Features, profiles: Mapping[str, Distribution]) -> Features:
    """Ratings keep the median, which is one of their answers. With errors, a missing value has no weight."""
    fitted = features.fitted
    if fitted.has_errors or (missing := features.imputed_cells()) is None:
        return features
    columns = [j for j, own in number_columns(fitted) if profiles[own.column].n_distinct >= FEWEST_VALUES]
    if imputer := fit_imputer(features.matrix, missing, np.array(columns, np.intp)):
        imputer.fill(features.matrix, missing)
    return replace(features, fitted=replace(fitted, imputer=imputer))


def _count_objects(rows: UsableRows) -> int:
    n_kept = int(np.count_nonzero(rows.kept))
    if n_kept < 2:
        reason = rows.left_out.drop_nulls().mode().sort()[0]
        if reason == HIDDEN_ROW:
            raise UserError("Nearly all rows are hidden in the workbook. Clear its filter, or show them.")
        raise UserError(
            f"{counted(n_kept, 'row')} of {len(rows.kept):,} can be used: the others have {reason}. "
            "Impute missing values instead of leaving rows out, or choose columns that have more values."
        )
    if rows.owners is None:
        return n_kept
    if not rows.owners.any():
        raise UserError("All rows have the same ID, so they make one object. Group by another column or cut.")
    return int(rows.owners.max()) + 1


def _why_no_features(roles: Mapping[str, Assignment], profiles: Mapping[str, Distribution]) -> str:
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


def in_terms_of(fitted: FittedPreparation, table: Table) -> FittedPreparation:
    """The preparation with its columns named as the table spells them."""
    found = _match_names([name for name, _ in fitted.roles], table)
    if missing := [name for encoder in fitted.encoders for name in encoder.needs if name not in found]:
        raise UserError(
            f"The new rows lack {listed(missing, 20)}, which the clusters were found on. Add or rename "
            f"columns to match; the file has {listed(list(table.columns), 12)}."
        )
    grouping = fitted.grouping
    if grouping and grouping.group_by in found:
        weight = found.get(grouping.sample_weight or "")
        grouping = replace(grouping, group_by=found[grouping.group_by], sample_weight=weight)
    elif grouping:
        raise UserError(
            f"The new rows lack {quoted(grouping.group_by)}, which says which rows make one object. Add it."
        )
    return replace(
        fitted,
        encoders=tuple(_renamed(encoder, found) for encoder in fitted.encoders),
        roles=tuple((found[name], role) for name, role in fitted.roles if name in found),
        missing_codes=tuple((found[name], codes) for name, codes in fitted.missing_codes if name in found),
        grouping=grouping,
    )


def _match_names(names: list[str], table: Table) -> dict[str, str]:
    """The table's column for each name. An exact match goes first, and no column serves twice."""
    found = {name: name for name in names if name in table.columns}
    spare: dict[str, list[str]] = {}
    for name in table.columns:
        if name not in found:
            spare.setdefault(loose_name(name), []).append(name)
    for name in names:
        if name not in found and (matches := spare.pop(loose_name(name), None)):
            if len(matches) > 1:
                raise UserError(f"{listed(matches)} could each be {quoted(name)}. Rename all but one.")
            found[name] = matches[0]
    return found


def _renamed(encoder: Encoder, found: dict[str, str]) -> Encoder:
    if isinstance(encoder, CategoryEncoder):
        return replace(encoder, column=found[encoder.column])
    if isinstance(encoder, AngleEncoder):
        return replace(encoder, column=found[encoder.column], latitude=found.get(encoder.latitude or ""))
    errors = encoder.errors
    if errors:
        errors = replace(errors, columns=tuple(found.get(name, name) for name in errors.columns))
    upper = encoder.upper_column and found[encoder.upper_column]
    return replace(encoder, column=found[encoder.column], upper_column=upper, errors=errors)


def values_for(fitted: FittedPreparation, table: Table) -> tuple[dict[str, pl.Series], list[Step]]:
    """Every column's values, as the kind that the fit expects, and a note of cells that were not."""
    values = {name: column.values for name, column in table.columns.items()}
    steps = []
    for encoder in fitted.encoders:
        if isinstance(encoder, CategoryEncoder):
            continue
        is_date, errors = (
            (encoder.is_date, encoder.errors) if isinstance(encoder, NumberEncoder) else (False, None)
        )
        error_columns = [name for name in errors.columns if name in values] if errors else []
        for name in dict.fromkeys([*encoder.needs, *error_columns]):
            column = table.columns[name]
            values[name] = _as_dates(column) if is_date else _as_numbers(column)
            if values[name].count() < column.values.count():
                wanted = "dates" if is_date else "numbers"
                steps.append(_note_lost_cells(column, values[name], wanted, needed=name in encoder.needs))
    for name, codes in fitted.missing_codes:
        if values[name].dtype.is_float():
            values[name] = without_codes(values[name], codes)
    return values, steps


def _note_lost_cells(column: Column, converted: pl.Series, wanted: str, *, needed: bool) -> Step:
    """A few cells of the wrong kind become missing. A needed column that is mostly such is refused."""
    lost = column.values.filter(converted.is_null()).drop_nulls()
    name, example = quoted(column.name), quoted(str(lost[0])[:40])
    if needed and len(lost) > column.values.count() / 2:
        raise UserError(
            f"{name} held {wanted} when the clusters were found, but here it holds values such as {example}. "
            "Correct the column, or the way the file is read."
        )
    return Step(
        f"Took {counted(len(lost), 'cell')} of {name} as missing, such as {example}: they are not {wanted}."
    )


def _as_numbers(column: Column) -> pl.Series:
    if column.kind == "number":
        return column.values
    numbers = column.values.cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _as_dates(column: Column) -> pl.Series:
    if column.kind == "date":
        return column.values
    return column.values.cast(pl.String).str.to_datetime("%Y-%m-%d", strict=False)
