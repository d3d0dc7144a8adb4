"""Finding, in another table, the columns that a preparation was fitted on."""

from dataclasses import replace

import polars as pl

from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.tables.features import FittedPreparation, Step
from clusterlab.dashboard.tables.preparing.column_names import loose_name
from clusterlab.dashboard.tables.preparing.encoders import CategoryEncoder, Encoder, NumberEncoder
from clusterlab.dashboard.tables.preparing.missing_codes import without_codes
from clusterlab.dashboard.tables.table import Column, Table
from clusterlab.dashboard.wording import counted, listed, quoted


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
        if not isinstance(encoder, NumberEncoder):
            continue
        error_columns = [name for name in encoder.errors.columns if name in values] if encoder.errors else []
        for name in dict.fromkeys([*encoder.needs, *error_columns]):
            column = table.columns[name]
            values[name] = _as_dates(column) if encoder.is_date else _as_numbers(column)
            if values[name].count() < column.values.count():
                wanted = "dates" if encoder.is_date else "numbers"
                steps.append(_note_lost_cells(column, values[name], wanted, needed=name in encoder.needs))
    for name, codes in fitted.missing_codes:
        if values[name].dtype.is_float():
            values[name] = without_codes(values[name], codes)
    return values, steps


def _note_lost_cells(column: Column, converted: pl.Series, wanted: str, *, needed: bool) -> Step:
    """A few cells of the wrong kind become gaps. A needed column that is mostly such is refused."""
    lost = column.values.filter(converted.is_null()).drop_nulls()
    name, example = quoted(column.name), quoted(str(lost[0])[:40])
    if needed and len(lost) > column.values.count() / 2:
        raise UserError(
            f"{name} held {wanted} when the clusters were found, but here it holds values such as {example}. "
            "Correct the column, or the way the file is read."
        )
    return Step(
        f"Took {counted(len(lost), 'cell')} of {name} as gaps, such as {example}: they are not {wanted}."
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
