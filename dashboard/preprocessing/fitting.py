"""Learning each feature's encoder from the table: its imputed value, log, fences, scale and errors."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats
from clusterlab.core.auto.subspaces import least_far_size
from clusterlab.core.scaling import center_and_spread, soft_exp, soft_log
from clusterlab.dashboard.columns.types import MOST_OPTIONS, labels_in, type_of
from clusterlab.dashboard.preprocessing.angles import with_angles
from clusterlab.dashboard.preprocessing.distributions import (
    OUTLIER_SHARE,
    Distribution,
    distribution_of,
)
from clusterlab.dashboard.preprocessing.encoders import (
    CategoryEncoder,
    Encoder,
    ErrorSource,
    Fences,
    NumberEncoder,
    Values,
    as_labels,
    as_numbers,
    scaled_errors,
    tally_of,
)
from clusterlab.dashboard.preprocessing.error_pairs import (
    are_two_ends,
    is_named_interval,
    is_relative,
    is_whole_error,
)
from clusterlab.dashboard.preprocessing.preparation import Assignment, Preparation
from clusterlab.dashboard.preprocessing.shared_unit import look_alike, on_one_scale

FEWEST_VALUES = 12  # distinct ones, to judge a shape by; ratings have fewer
SKEWED, VERY_SKEWED = 0.5, 2.0
COMPANY = 0.15  # the share of clearly long-tailed columns that makes a table one of such

MOST_LEVELS = 20  # that get a matrix column of their own
MOST_REMEMBERED = 200
Z_95 = 1.959964


@dataclass(frozen=True)
class Bar:
    """What the bulk of a column must reach to count as long-tailed."""

    span: float  # its largest over its smallest; within a small span a log changes little
    tails: float  # its upper tail's length over its lower's; equally wide groups have about 1
    skewness: float
    gain: float  # how many times more even the log makes the two tails, on a log scale


CLEAR = Bar(span=8, tails=4, skewness=0.2, gain=2)
LEANING = Bar(span=5, tails=2, skewness=-np.inf, gain=1)

# In widths of the bulk: a value is an outlier beyond an empty stretch this long, or this far out in any case.
OUTLIER_JUMP, OUTLIER_DISTANCE = 0.5, 2.0


def log_knee(profile: Distribution) -> float:
    """Where the log turns into a straight line through zero. It scales with the column's unit."""
    bulk = _upright(profile.bulk)
    sizes = np.sort(np.abs(bulk[bulk != 0]))
    if not len(sizes):
        return max(abs(profile.low), abs(profile.high))
    if bulk[0] > 0:
        return float(sizes[0] / 2)
    # The more zeros, the longer the straight part, which keeps them next to the small values.
    return float(sizes[int(min(float(np.mean(bulk <= 0)), 0.5) * len(sizes))])


def columns_to_log(profiles: Sequence[Distribution]) -> set[str]:
    """The long-tailed columns and, in a table of such, those that only lean that way.

    Logging only some of a set of like columns would measure the same groups in two different ways.
    """
    clear = [profile for profile in profiles if _is_long_tailed(profile, CLEAR)]
    if len(clear) >= COMPANY * len(profiles):
        clear += [profile for profile in profiles if _is_long_tailed(profile, LEANING)]
    return {profile.column.name for profile in clear}


def _is_long_tailed(profile: Distribution, least: Bar) -> bool:
    if np.count_nonzero(profile.bulk[1:] != profile.bulk[:-1]) + 1 < FEWEST_VALUES:
        return False
    top = np.abs(profile.bulk).max()
    bulk = _upright(profile.bulk) / top
    if bulk[len(bulk) // 10] < 0:  # zero is no floor here, so only sizes of many magnitudes call for a log
        return _skewness(np.abs(bulk)) > VERY_SKEWED and not _is_two_groups(bulk)
    bulk = bulk[bulk >= 0]  # without the few refunds
    if bulk[len(bulk) // 2] == 0 or bulk[bulk > 0][0] * least.span > 1:
        return False
    tails = _tail_ratio(bulk)
    if tails < least.tails or _is_two_groups(bulk):
        return False
    if bulk[0] == 0 or np.isinf(tails):  # rows piled up at the floor leave no lower tail to compare with
        return _skewness(bulk) > SKEWED
    # A log that only trades a long upper tail for a long lower one is no cure.
    return _skewness(bulk) > least.skewness and tails * _tail_ratio(np.log(bulk)) ** least.gain > 1


def _upright(bulk: Floats) -> Floats:
    """Mirrored if it is mostly negative, as costs in a ledger are."""
    return -bulk[::-1] if bulk[len(bulk) // 4] + bulk[-1 - len(bulk) // 4] < 0 else bulk


def _skewness(values: Floats) -> float:
    offsets = values - values.mean()
    squares = offsets * offsets
    return float(squares @ offsets / len(values) / (squares.mean() ** 1.5 or 1))


def _tail_ratio(bulk: Floats) -> float:
    """The length of the top tenth over that of the bottom tenth."""
    steps, tenth = np.diff(bulk), max(3, len(bulk) // 10)
    # The widest step in each is left out: it may lead to another group.
    lower, upper = (float(np.sort(tail)[:-1].sum()) for tail in (steps[:tenth], steps[-tenth:]))
    return upper / lower if lower else np.inf


def _is_two_groups(bulk: Floats) -> bool:
    """Whether an empty stretch parts two groups whose widths are more alike than a log would make them."""
    cut = int(np.diff(bulk).argmax()) + 1
    lower, upper = bulk[:cut], bulk[cut:]
    if len(upper) < 3 or upper[0] - lower[-1] < 2 * max(lower.std(), upper.std()):
        return False
    if _skewness(lower) > 2 * SKEWED:  # the stretch is only the thin end of a tail
        return False
    return bool(upper.var() * abs(lower.mean()) <= 2 * lower.var() * abs(upper.mean()) or not lower.var())


def find_fences(profile: Distribution, knee: float | None) -> Fences | None:
    """The limits of a column's ordinary values, judged after its log if it has one."""
    if profile.n_present < 10:
        return None
    bulk, low_tail, high_tail = (
        soft_log(part, knee) if knee else part for part in (profile.bulk, profile.low_tail, profile.high_tail)
    )
    steps = bulk[1:] - bulk[:-1]
    steps = np.sort(steps[steps > 0])
    if not len(steps):
        return None
    # Ratings and small counts move in steps, and one step is no jump. Few rows leave wide steps by chance.
    width = max(bulk[-1] - bulk[0], 4 * steps[(len(steps) - 1) // 2]) * (1 + 30 / profile.n_present)
    n_low, low_fence = _ordinary_part(-low_tail, width, profile.n_present)
    n_high, high_fence = _ordinary_part(high_tail, width, profile.n_present)
    low_fence = -low_fence
    if knee:
        with np.errstate(over="ignore"):
            low_fence, high_fence = soft_exp(np.array([low_fence, high_fence]), knee).tolist()
    low_fence, high_fence = max(low_fence, -sys.float_info.max), min(high_fence, sys.float_info.max)
    low_edge, high_edge = float(profile.low_tail[n_low - 1]), float(profile.high_tail[n_high - 1])
    return Fences(min(low_fence, low_edge), low_edge, high_edge, max(high_fence, high_edge))


def _ordinary_part(tail: Floats, width: float, n_present: int) -> tuple[int, float]:
    """How many values of a rising tail belong with the bulk or a far group, and the fence beyond them."""
    fences = np.minimum(tail + OUTLIER_JUMP * width, tail[0] + OUTLIER_DISTANCE * width)
    (beyond,) = (tail[1:] > fences[:-1]).nonzero()
    if not len(beyond):
        return len(tail), float(fences[-1])
    count = int(beyond[0]) + 1
    # A far group is a run of values about as close together as the bulk's, after an empty stretch.
    starts = np.flatnonzero(np.diff(tail) > OUTLIER_JUMP * width) + 1
    least = min(least_far_size(n_present), max(2, OUTLIER_SHARE * n_present) + 1)
    for start, end in reversed(list(pairwise([*starts[starts >= count], len(tail)]))):
        if end - start >= max(least, 3) and 0 < tail[end - 1] - tail[start] < OUTLIER_DISTANCE * width:
            return int(end), float(tail[end - 1] + OUTLIER_JUMP * width)
    if len(tail) - count > max(2, OUTLIER_SHARE * n_present) and tail[count] == tail[-1]:
        return len(tail), float(tail[-1] + OUTLIER_JUMP * width)
    return count, float(fences[count - 1])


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
    profiles: Mapping[str, Distribution],
    roles: Mapping[str, Assignment],
    sources: Mapping[str, ErrorSource],
    kept: Flags,
    preparation: Preparation,
) -> tuple[tuple[Encoder, ...], bool]:
    """And whether the numbers share one unit, and so one scale."""
    values = {name: profile.values for name, profile in profiles.items()}
    features = [name for name, assignment in roles.items() if assignment.role == "feature"]
    numbers = {
        name: _of_midpoints(profiles[name], upper_column(name, sources.get(name)), values)
        for name in features
        if not _counts_as_categories(profiles[name], roles[name])
    }
    measured = [
        profile
        for profile in numbers.values()
        if profile.is_number and profile.n_distinct > 2 and not _is_position(profile)
    ]
    long_tailed = set() if preparation.scale == "none" else columns_to_log(measured)

    is_shared = preparation.scale == "zscore" and bool(numbers) and preparation.shared_unit is not False
    is_shared = is_shared and (
        preparation.shared_unit or (len(numbers) == len(features) and look_alike(list(numbers.values())))
    )
    if is_shared:
        long_tailed = set(numbers) if 2 * len(long_tailed) > len(numbers) else set()

    def fit(name: str) -> Encoder:
        if name not in numbers:
            return _fit_categories(profiles[name], kept, preparation)
        logged = preparation.logs.get(name, name in long_tailed)
        encoder = _fit_number(numbers[name], kept, preparation, logged=logged)
        if upper := upper_column(name, sources.get(name)):
            encoder = replace(encoder, name=f"midpoint of {name} and {upper}", upper_column=upper)
        return encoder

    encoders = list(map(fit, features))
    encoders = [
        replace(own, errors=_fit_errors(own, sources.get(own.column), profiles, values, preparation))
        if isinstance(own, NumberEncoder)
        and (own.column in sources or profiles[own.column].column.errors is not None)
        else own
        for own in (on_one_scale(encoders) if is_shared else encoders)
    ]
    return with_angles(encoders, profiles, kept, preparation), bool(is_shared)


def _is_position(profile: Distribution) -> bool:
    """On a scale, a cycle or the globe, where a log means nothing."""
    form = profile.column.form
    return type_of(profile.column).encoder == "score" or bool(form.period) or form.type == "latitude"


def _counts_as_categories(profile: Distribution, role: Assignment) -> bool:
    is_text = profile.column.kind in ("category", "text")
    return is_text or (role.is_code and profile.n_distinct < profile.n_present)


def _of_midpoints(profile: Distribution, upper: str | None, values: Values) -> Distribution:
    if upper is None:
        return profile
    midpoints = (profile.values + values[upper].cast(pl.Float64)) / 2
    return distribution_of(replace(profile.column, values=midpoints), missing_codes=False)


def _fit_number(
    profile: Distribution, kept: Flags, preparation: Preparation, *, logged: bool
) -> NumberEncoder:
    name = profile.column.name
    knee = log_knee(profile) if logged else None
    encoder = NumberEncoder(
        column=name,
        name=name,
        fill=profile.median,
        is_date=profile.column.kind == "date",
        two_valued=profile.n_distinct == 2,
        fences=find_fences(profile, knee)
        if preparation.tame_extremes
        and preparation.scale != "none"
        and type_of(profile.column).encoder != "score"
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
    profiles: Mapping[str, Distribution],
    values: Values,
    preparation: Preparation,
) -> ErrorSource | None:
    column = profiles[encoder.column].column
    if not preparation.use_errors:
        return None
    if source is None:
        source = ErrorSource((), divisor=Z_95 if preparation.error_kind == "ci95" else 1.0)
    elif not source.are_bounds:
        source = replace(source, in_percent=is_relative(profiles[source.columns[0]].column, column))
    errors = scaled_errors(encoder, source, values, column.errors)
    known = errors[np.isfinite(errors)]
    return replace(source, typical=float(np.median(known))) if len(known) else None


def _fit_categories(profile: Distribution, kept: Flags, preparation: Preparation) -> CategoryEncoder:
    name, separator = profile.column.name, profile.column.form.separator
    cells = as_labels(profile.values if kept.all() else profile.values.filter(kept))
    tally = tally_of(labels_in(cells, separator))
    labels, counts = tuple(tally), list(tally.values())
    n_levels, most = len(tally), MOST_OPTIONS if separator else MOST_LEVELS
    if n_levels > most or separator:
        n_levels = max(1, min(most, sum(count > 1 for count in counts)))
    counts = counts[:n_levels] + [sum(counts[n_levels:])] * (len(counts) > n_levels or not counts)
    shares = np.minimum(np.array(counts) / max(cells.count(), 1), 1)
    # Together the columns get the variance of one z-scored column or, unscaled, a distance of 1.
    variance = float(shares @ (1 - shares))
    standard = preparation.scale in ("zscore", "robust") and variance > 0
    return CategoryEncoder(
        name,
        levels=labels[:n_levels],
        shares=tuple(shares.tolist()),
        rare_levels=labels[n_levels:] if len(tally) <= MOST_REMEMBERED else None,
        height=preparation.weights.get(name, 1) * (variance if standard else 2.0) ** -0.5,
        separator=separator,
    )
