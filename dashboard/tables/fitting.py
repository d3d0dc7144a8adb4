"""Learning each feature's encoder from the table: its fill, log, fences, scale and errors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags
from clusterlab.core.scaling import center_and_spread
from clusterlab.dashboard.tables.cells import Values, as_labels, numbers_for, reported_errors
from clusterlab.dashboard.tables.encoders import CategoryEncoder, Encoder, ErrorSource, NumberEncoder
from clusterlab.dashboard.tables.error_pairs import interval_stem, is_named_interval, is_one_sided
from clusterlab.dashboard.tables.preparation import Assignment, Preparation
from clusterlab.dashboard.tables.profiles import Profile, profile_column
from clusterlab.dashboard.tables.tails import find_fences, is_long_tailed, log_knee

MOST_LEVELS = 20  # that get a matrix column of their own
MOST_REMEMBERED = 200
Z_95 = 1.959964


def error_sources(roles: Mapping[str, Assignment], preparation: Preparation) -> dict[str, ErrorSource]:
    """For each column that has error columns, where they are and how they are read."""
    sides: dict[str, list[str]] = {}
    for name, assignment in roles.items():
        if assignment.error_of is not None:
            sides.setdefault(assignment.error_of, []).append(name)
    sources = {}
    for value, names in sides.items():
        bounds = [name for name in names if roles[name].are_bounds]
        plain = [name for name in names if name not in bounds]
        if plain:  # an SD or SE says more directly than an interval what the error is
            columns = plain[:2] if len(plain) > 1 and all(map(is_one_sided, plain[:2])) else plain[:1]
        elif len(bounds) == 2 or interval_stem(value, bounds[0]):
            columns = bounds if len(bounds) == 2 else [value, *bounds]
        else:
            continue
        is_interval = preparation.error_kind == "ci95" or any(map(is_named_interval, columns))
        sources[value] = ErrorSource(tuple(columns), not plain, Z_95 if is_interval else 1.0)
    return sources


def upper_column(name: str, source: ErrorSource | None) -> str | None:
    """The other end, if the feature is itself one end of its interval."""
    return source.columns[1] if source and source.columns[0] == name else None


def fit_encoder(
    profile: Profile,
    role: Assignment,
    source: ErrorSource | None,
    values: Values,
    kept: Flags,
    preparation: Preparation,
) -> Encoder:
    name = profile.column.name
    weight = float(preparation.weights.get(name, 1.0))
    if profile.column.kind in ("category", "text") or (
        role.is_code and profile.n_distinct < profile.n_present
    ):
        return _fit_categories(name, profile.values, kept, weight, preparation)
    encoder = NumberEncoder(name, name, profile.median, is_date=profile.column.kind == "date", weight=weight)
    if upper := upper_column(name, source):
        encoder = replace(encoder, name=f"midpoint of {name} and {upper}", upper_column=upper)
        midpoints = pl.Series(numbers_for(encoder, values), nan_to_null=True)
        profile = profile_column(replace(profile.column, values=midpoints), missing_codes=False)
    encoder = _with_shape(encoder, profile, preparation)
    shaped, _ = encoder.reshape(numbers_for(encoder, values))
    center, spread = center_and_spread(shaped if kept.all() else shaped[kept], preparation.scale)
    errors = _fit_errors(profile, source, values, preparation) if preparation.use_errors else None
    return replace(encoder, center=center, spread=spread, errors=errors)


def _with_shape(encoder: NumberEncoder, profile: Profile, preparation: Preparation) -> NumberEncoder:
    automatic = preparation.scale != "none"
    logged = preparation.logs.get(encoder.column)
    if logged is None:
        logged = automatic and not encoder.is_date and is_long_tailed(profile)
    knee = log_knee(profile) if logged else None
    fences = find_fences(profile, knee) if automatic and preparation.tame_extremes else None
    return replace(
        encoder, fill=profile.median, log_knee=knee, fences=fences, two_valued=profile.n_distinct == 2
    )


def _fit_errors(
    profile: Profile, source: ErrorSource | None, values: Values, preparation: Preparation
) -> ErrorSource | None:
    name, in_cells = profile.column.name, profile.column.errors
    if source is None and in_cells is None:
        return None
    source = source or ErrorSource((), divisor=Z_95 if preparation.error_kind == "ci95" else 1.0)
    errors = reported_errors(name, source, values, {} if in_cells is None else {name: in_cells})
    if errors is None or np.isnan(errors).all():
        return None
    return replace(source, typical=float(np.nanmedian(errors)))


def _fit_categories(
    name: str, values: pl.Series, kept: Flags, weight: float, preparation: Preparation
) -> CategoryEncoder:
    labels = as_labels(values.filter(kept).drop_nulls()).alias("label")
    tally = labels.value_counts().sort("count", "label", descending=[True, False])
    n_levels = len(tally)
    if n_levels > MOST_LEVELS:
        n_levels = max(1, min(MOST_LEVELS, int((tally["count"] > 1).sum())))
    counts = tally["count"].head(n_levels).to_list()
    rare = tally["label"][n_levels:]
    shares = np.array(counts + [len(labels) - sum(counts)] * bool(len(rare) or not counts)) / max(
        len(labels), 1
    )
    # Together the columns get the variance of one z-scored column or, unscaled, a distance of 1.
    variance = float(shares @ (1 - shares))
    standard = preparation.scale in ("zscore", "robust") and variance > 0
    return CategoryEncoder(
        name,
        levels=tuple(tally["label"].head(n_levels)),
        shares=tuple(shares.tolist()),
        rare_levels=tuple(rare) if len(tally) <= MOST_REMEMBERED else None,
        height=weight * (variance if standard else 2.0) ** -0.5,
    )
