"""Learning each feature's encoder from the table: its fill, log, fences, scale and errors."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags
from clusterlab.core.scaling import center_and_spread
from clusterlab.dashboard.tables.preparation import Assignment, Preparation
from clusterlab.dashboard.tables.preparing.cells import Values, as_labels, scaled_errors
from clusterlab.dashboard.tables.preparing.encoders import (
    CategoryEncoder,
    Encoder,
    ErrorSource,
    NumberEncoder,
)
from clusterlab.dashboard.tables.preparing.error_pairs import (
    are_two_ends,
    is_named_interval,
    is_relative,
    is_whole_error,
)
from clusterlab.dashboard.tables.preparing.profiles import Profile, as_numbers, profile_column
from clusterlab.dashboard.tables.preparing.tails import columns_to_log, find_fences, log_knee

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
            columns = [name for name in plain if is_whole_error(name)][:1] or plain[:2]
        elif len(bounds) == 2 or are_two_ends(value, bounds[0]):
            columns = bounds if len(bounds) == 2 else [value, *bounds]
        else:
            continue
        is_interval = preparation.error_kind == "ci95" or any(map(is_named_interval, columns))
        sources[value] = ErrorSource(
            tuple(columns), are_bounds=not plain, divisor=Z_95 if is_interval else 1.0
        )
    return sources


def upper_column(name: str, source: ErrorSource | None) -> str | None:
    """The other end, if the feature is itself one end of its interval."""
    return source.columns[1] if source and source.columns[0] == name else None


def fit_encoders(
    profiles: Mapping[str, Profile],
    roles: Mapping[str, Assignment],
    sources: Mapping[str, ErrorSource],
    kept: Flags,
    preparation: Preparation,
) -> tuple[Encoder, ...]:
    values = {name: profile.values for name, profile in profiles.items()}
    features = [name for name, assignment in roles.items() if assignment.role == "feature"]
    numbers = {
        name: _of_midpoints(profiles[name], upper_column(name, sources.get(name)), values)
        for name in features
        if not _counts_as_categories(profiles[name], roles[name])
    }
    measured = [profile for profile in numbers.values() if profile.is_number and profile.n_distinct > 2]
    long_tailed = set() if preparation.scale == "none" else columns_to_log(measured)

    def fit(name: str) -> Encoder:
        if name not in numbers:
            return _fit_categories(name, values[name], kept, preparation)
        logged = preparation.logs.get(name, name in long_tailed)
        encoder = _fit_number(numbers[name], kept, preparation, logged=logged)
        if upper := upper_column(name, sources.get(name)):
            encoder = replace(encoder, name=f"midpoint of {name} and {upper}", upper_column=upper)
        return replace(encoder, errors=_fit_errors(encoder, sources.get(name), profiles, values, preparation))

    return tuple(map(fit, features))


def _counts_as_categories(profile: Profile, role: Assignment) -> bool:
    is_text = profile.column.kind in ("category", "text")
    return is_text or (role.is_code and profile.n_distinct < profile.n_present)


def _of_midpoints(profile: Profile, upper: str | None, values: Values) -> Profile:
    if upper is None:
        return profile
    midpoints = (profile.values + values[upper].cast(pl.Float64)) / 2
    return profile_column(replace(profile.column, values=midpoints), missing_codes=False)


def _fit_number(profile: Profile, kept: Flags, preparation: Preparation, *, logged: bool) -> NumberEncoder:
    name = profile.column.name
    knee = log_knee(profile) if logged else None
    encoder = NumberEncoder(
        column=name,
        name=name,
        fill=profile.median,
        is_date=profile.column.kind == "date",
        two_valued=profile.n_distinct == 2,
        fences=find_fences(profile, knee)
        if preparation.tame_extremes and preparation.scale != "none"
        else None,
        log_knee=knee,
        weight=float(preparation.weights.get(name, 1)),
    )
    shaped, _ = encoder.reshape(as_numbers(profile.values))
    center, spread = center_and_spread(shaped if kept.all() else shaped[kept], preparation.scale)
    return replace(encoder, center=center, spread=spread)


def _fit_errors(
    encoder: NumberEncoder,
    source: ErrorSource | None,
    profiles: Mapping[str, Profile],
    values: Values,
    preparation: Preparation,
) -> ErrorSource | None:
    column = profiles[encoder.column].column
    if not preparation.use_errors or (source is None and column.errors is None):
        return None
    if source is None:
        source = ErrorSource((), divisor=Z_95 if preparation.error_kind == "ci95" else 1.0)
    elif not source.are_bounds:
        source = replace(source, in_percent=is_relative(profiles[source.columns[0]].column, column))
    errors = scaled_errors(encoder, source, values, column.errors)
    known = errors[np.isfinite(errors)]
    return replace(source, typical=float(np.median(known))) if len(known) else None


def _fit_categories(name: str, values: pl.Series, kept: Flags, preparation: Preparation) -> CategoryEncoder:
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
        height=preparation.weights.get(name, 1) * (variance if standard else 2.0) ** -0.5,
    )
