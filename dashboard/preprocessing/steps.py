"""One plain sentence for each thing that was done to a table, with the way to undo it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clusterlab.core.scaling import Scale
from clusterlab.dashboard.columns.types import type_of
from clusterlab.dashboard.preprocessing.encoders import AngleEncoder, CategoryEncoder, NumberEncoder
from clusterlab.dashboard.preprocessing.features import Features, Step
from clusterlab.dashboard.preprocessing.preparation import ERROR_KINDS, NO_GROUPING, Preparation, Role
from clusterlab.dashboard.preprocessing.transform import ANY_MISSING, HIDDEN_ROW, FlaggedCells, number_columns
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.wording import counted, in_full, joined, listed, quoted

SCALINGS = {
    "zscore": "Standardised each column (mean 0, standard deviation 1), so that units do not matter.",
    "minmax": "Scaled each column to run from 0 to 1.",
    "robust": "Scaled each column to median 0 and interquartile range 1.",
}


def fitting_steps(
    table: Table, features: Features, tally: FlaggedCells, preparation: Preparation, reduced: list[str]
) -> tuple[Step, ...]:
    steps = [
        *map(Step, table.reshaped.steps if table.reshaped else ()),
        *_columns_set_aside(table, features, preparation, reduced),
        *_missing_codes(table, features, preparation),
        *_spellings(table, features),
        *_missing_values(features, preparation),
        *_scores(table, features),
        *_angles(table, features),
        *_conversions(features, preparation),
    ]
    if tally.clipped:
        steps.append(Step(_clipped_text(features, tally), replace(preparation, tame_extremes=False)))
    if features.fitted.shared_unit:
        text = "Scaled all columns by one factor, as they share a unit: those that vary more count for more."
        steps.append(Step(text, replace(preparation, shared_unit=False)))
    elif preparation.scale != "none":
        other: Scale = "none" if preparation.scale == "zscore" else "zscore"
        steps.append(Step(SCALINGS[preparation.scale], replace(preparation, scale=other)))
    if weighted := [
        f"{quoted(name)} by {weight:g}" for name, weight in preparation.weights.items() if weight != 1
    ]:
        steps.append(Step(f"Weighted {joined(weighted, len(weighted))}.", replace(preparation, weights={})))
    steps += [*_errors(features, preparation), *_grouping(features, preparation)]
    if reduced:
        kept = in_full(list(dict.fromkeys(features.sources)))
        text = f"Kept {kept} by attribute reduction, and left out {in_full(reduced)}."
        steps.append(Step(text, replace(preparation, reduce=False)))
    return tuple(steps)


def applying_steps(features: Features, tally: FlaggedCells) -> tuple[Step, ...]:
    """What the stored preparation met in new rows. None of it can be undone."""
    texts = [step.text for step in _missing_values(features, Preparation(gaps=features.fitted.gaps))]
    if tally.clipped:
        texts.append(_clipped_text(features, tally))
    if tally.unseen:
        rows = counted(int(features.unseen.sum()), "row")
        texts.append(f"Flagged {rows} with a category not seen before in {listed(list(tally.unseen))}.")
    return tuple(map(Step, texts))


def _columns_set_aside(
    table: Table, features: Features, preparation: Preparation, reduced: list[str]
) -> Iterator[Step]:
    def with_features(names: list[str]) -> Preparation:
        as_features: dict[str, Role] = dict.fromkeys(names, "feature")
        return replace(preparation, roles={**preparation.roles, **as_features})

    decided = {*preparation.roles, *preparation.weights, *reduced}
    if grouping := features.fitted.grouping:
        decided |= {grouping.group_by, grouping.sample_weight or ""}
    by_role: dict[Role, list[str]] = {}
    for name, assignment in features.roles.items():
        if name not in decided:
            by_role.setdefault(assignment.role, []).append(name)
    if names := by_role.get("identifier"):
        numeric = [name for name in names if features.values[name].dtype.is_numeric()]
        yield Step(
            f"Used {in_full(names)} only to name the rows.", with_features(numeric) if numeric else None
        )
    if names := by_role.get("class"):
        yield Step(
            f"Held back {in_full(names)} as the known class, to compare the clusters with.",
            with_features(names),
        )
    if names := by_role.get("describe"):
        text = f"Used {in_full(names)} only to describe the clusters, and not to form them."
        yield Step(text, with_features(names))
    if names := [name for name in by_role.get("ignored", ()) if table.columns[name].is_hidden]:
        yield Step(f"Set aside {in_full(names)} as hidden in the workbook.", with_features(names))
    if names := [name for name in by_role.get("ignored", ()) if not table.columns[name].is_hidden]:
        varied = [name for name in names if features.values[name].drop_nulls().n_unique() > 1]
        yield Step(
            f"Set aside {in_full(names)} as constant or mostly empty.",
            with_features(varied) if varied else None,
        )


def _missing_codes(table: Table, features: Features, preparation: Preparation) -> Iterator[Step]:
    if found := dict(features.fitted.missing_codes):
        codes = " and ".join(f"{code:.10g}" for code in sorted(set().union(*found.values())))
        cells = sum(features.values[n].null_count() - table.columns[n].values.null_count() for n in found)
        text = f"Read {codes} as missing in {in_full(list(found))} ({counted(cells, 'cell')})."
        yield Step(text, replace(preparation, missing_codes=False))


def _spellings(table: Table, features: Features) -> Iterator[Step]:
    categories = [name for name, column in table.columns.items() if column.kind == "category"]
    if names := [name for name in categories if features.values[name] is not table.columns[name].values]:
        yield Step(f"Took spellings such as Yes, yes and YES as one category in {in_full(names)}.")


def _missing_values(features: Features, preparation: Preparation) -> Iterator[Step]:
    if features.left_out.null_count() < len(features.left_out):
        for reason, count in features.left_out.drop_nulls().value_counts().sort("left_out").rows():
            rows = counted(count, "row")
            if reason == HIDDEN_ROW:
                yield Step(f"Left out {rows} {reason}.", replace(preparation, keep_hidden=True))
            else:
                undo = replace(preparation, gaps="fill") if reason == ANY_MISSING else None
                yield Step(f"Left out {rows} with {reason}.", undo)
    if count := int(np.count_nonzero(features.imputed)):
        how = "the object's other rows or " * bool(features.fitted.grouping) + "the column's median"
        if imputer := features.fitted.imputer:
            predicted = {features.sources[j] for j in imputer.columns}
            others = {own.column for _, own in number_columns(features.fitted)} - predicted
            has_others = any(features.values[name].has_nulls() for name in others)
            how = "what the row's other measurements predict" + f" or, in a rating, {how}" * has_others
        if any(
            isinstance(e, CategoryEncoder) and features.values[e.column].has_nulls()
            for e in features.fitted.encoders
        ):
            how += " (for a category, the average row)"
        how += (
            ", which the error-aware mixture takes as unknown and gives no weight"
            * features.fitted.has_errors
        )
        yield Step(
            f"Imputed the missing values of {counted(count, 'row')} with {how}.",
            replace(preparation, gaps="drop"),
        )


def _scores(table: Table, features: Features) -> Iterator[Step]:
    by_type: dict[str, list[str]] = {}
    for name in dict.fromkeys(features.sources):
        if (column := table.columns[name]).levels or column.form.type in ("duration", "hours"):
            by_type.setdefault(type_of(column).title, []).append(name)
    for title, names in by_type.items():
        yield Step(f"Read {in_full(names)} as {title}.")


def _angles(table: Table, features: Features) -> Iterator[Step]:
    used = [table.columns[name] for name in dict.fromkeys(features.sources)]
    place = [own.name for own in used if own.form.type in ("latitude", "longitude")]
    if len(place) > 1 and not features.fitted.has_errors:
        yield Step(f"Took {in_full(place)} as places on the globe, with distances in their true proportions.")
    for encoder in features.fitted.encoders:
        if isinstance(encoder, AngleEncoder) and not encoder.latitude:
            yield Step(f"Took {quoted(encoder.column)} as a cycle, whose end lies next to its start.")


def _conversions(features: Features, preparation: Preparation) -> Iterator[Step]:
    numbers = [encoder for encoder in features.fitted.encoders if isinstance(encoder, NumberEncoder)]
    categories = [encoder for encoder in features.fitted.encoders if isinstance(encoder, CategoryEncoder)]
    if names := [encoder.column for encoder in categories]:
        yield Step(f"One-hot encoded {in_full(names)}, each with the weight of one column.")
    if names := [encoder.column for encoder in categories if encoder.rare_levels != ()]:
        yield Step(f"Pooled the rarest categories of {in_full(names)}.")
    if names := [encoder.column for encoder in numbers if encoder.is_date]:
        yield Step(f"Counted the dates in {in_full(names)} as days.")
    for encoder in numbers:
        if upper := encoder.upper_column:
            undo = replace(preparation, roles={**preparation.roles, upper: "feature"})
            yield Step(f"Took the midpoint of {in_full([encoder.column, upper])} as the value.", undo)
    if names := [encoder.column for encoder in numbers if encoder.log_knee]:
        undo = replace(preparation, logs={**preparation.logs, **dict.fromkeys(names, False)})
        yield Step(f"Took the log of {in_full(names)}, so that a long tail does not take over.", undo)


def _clipped_text(features: Features, tally: FlaggedCells) -> str:
    return (
        f"Clipped {counted(sum(tally.clipped.values()), 'outlier')} of {in_full(list(tally.clipped))} "
        f"to the edge of the rest, in {counted(int(features.clipped.sum()), 'row')}."
    )


def _errors(features: Features, preparation: Preparation) -> Iterator[Step]:
    numbers = [encoder for encoder in features.fitted.encoders if isinstance(encoder, NumberEncoder)]
    by_kind: dict[str, list[str]] = {}
    for encoder in numbers:
        if source := encoder.errors:
            kind = ERROR_KINDS[preparation.error_kind if source.divisor == 1 else "ci95"]
            if source.are_bounds and source.divisor == 1:
                kind += " (half the width from low to high)"
            by_kind.setdefault(kind + " in percent" * source.in_percent, []).append(encoder.column)
    for kind, names in by_kind.items():
        if features.fitted.grouping:
            yield Step(
                f"Took the errors of {in_full(names)} from the scatter of each object's rows instead.",
                is_about_errors=True,
            )
        else:
            text = (
                f"Read the errors of {in_full(names)} as {kind} and scaled them with their values; "
                "a blank or negative one takes its column's median error."
            )
            yield Step(text, replace(preparation, use_errors=False), is_about_errors=True)


def _grouping(features: Features, preparation: Preparation) -> Iterator[Step]:
    if grouping := features.fitted.grouping:
        rows = counted(int(np.count_nonzero(features.object_of_row >= 0)), "row")
        by = quoted(grouping.group_by)
        if grouping.group_cut:
            by = f'the part of {by} before the last "{grouping.group_cut}"'
        objects = counted(len(features.matrix), "object")
        text = f"Gathered {rows} as the {grouping.group_as} of {objects}, by {by}."
        yield Step(text, replace(preparation, group_by=NO_GROUPING, group_cut=None, sample_weight=None))
