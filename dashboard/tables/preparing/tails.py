"""Two cures for a column whose far values would take over: a log, and pulling in stray cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clusterlab.core.arrays import Floats
from clusterlab.core.scaling import soft_exp, soft_log
from clusterlab.dashboard.tables.preparing.encoders import Fences
from clusterlab.dashboard.tables.preparing.profiles import STRAY_SHARE, Profile

FEWEST_VALUES = 12  # distinct ones, to judge a shape by; ratings have fewer
SKEWED, VERY_SKEWED = 0.5, 2.0
COMPANY = 0.15  # the share of clearly long-tailed columns that makes a table one of such


@dataclass(frozen=True)
class Bar:
    """What the bulk of a column must reach to count as long-tailed."""

    span: float  # its largest over its smallest; within a small span a log changes little
    tails: float  # its upper tail's length over its lower's; equally wide groups have about 1
    skewness: float
    gain: float  # how many times more even the log makes the two tails, on a log scale


CLEAR = Bar(span=8, tails=4, skewness=0.2, gain=2)
LEANING = Bar(span=5, tails=2, skewness=-np.inf, gain=1)

# In widths of the bulk: a value is stray beyond an empty stretch this long, or this far out in any case.
STRAY_GAP, STRAY_DISTANCE = 0.5, 2.0


def log_knee(profile: Profile) -> float:
    """Where the log turns into a straight line through zero. It scales with the column's unit."""
    bulk = _upright(profile.bulk)
    sizes = np.sort(np.abs(bulk[bulk != 0]))
    if not len(sizes):
        return max(abs(profile.low), abs(profile.high))
    if bulk[0] > 0:
        return float(sizes[0] / 2)
    # The more zeros, the longer the straight part, which keeps them next to the small values.
    return float(sizes[int(min(float(np.mean(bulk <= 0)), 0.5) * len(sizes))])


def columns_to_log(profiles: Sequence[Profile]) -> set[str]:
    """The long-tailed columns and, in a table of such, those that only lean that way.

    Logging only some of a set of like columns would measure the same groups in two different ways.
    """
    clear = [profile for profile in profiles if _is_long_tailed(profile, CLEAR)]
    if len(clear) >= COMPANY * len(profiles):
        clear += [profile for profile in profiles if _is_long_tailed(profile, LEANING)]
    return {profile.column.name for profile in clear}


def _is_long_tailed(profile: Profile, least: Bar) -> bool:
    if np.count_nonzero(np.diff(profile.bulk)) + 1 < FEWEST_VALUES:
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
    # The widest gap in each is left out: it may lead to another group.
    lower, upper = (float(np.sort(tail)[:-1].sum()) for tail in (steps[:tenth], steps[-tenth:]))
    return upper / lower if lower else np.inf


def _is_two_groups(bulk: Floats) -> bool:
    """Whether a gap parts two groups whose widths are more alike than a log would make them."""
    cut = int(np.diff(bulk).argmax()) + 1
    lower, upper = bulk[:cut], bulk[cut:]
    if len(upper) < 3 or upper[0] - lower[-1] < 2 * max(lower.std(), upper.std()):
        return False
    if _skewness(lower) > 2 * SKEWED:  # the gap is only the thin end of a tail
        return False
    return bool(upper.var() * abs(lower.mean()) <= 2 * lower.var() * abs(upper.mean()) or not lower.var())


def find_fences(profile: Profile, knee: float | None) -> Fences | None:
    """The limits of a column's ordinary values, judged after its log if it has one."""
    if profile.n_present < 10:
        return None
    bulk, low_tail, high_tail = (
        soft_log(part, knee) if knee else part for part in (profile.bulk, profile.low_tail, profile.high_tail)
    )
    steps = np.diff(bulk)
    steps = np.sort(steps[steps > 0])
    if not len(steps):
        return None
    # Ratings and small counts move in steps, and one step is no gap. Few rows leave wide gaps by chance.
    width = max(bulk[-1] - bulk[0], 4 * steps[(len(steps) - 1) // 2]) * (1 + 30 / profile.n_present)
    n_low, low_fence = _ordinary_part(-low_tail, width, profile.n_present)
    n_high, high_fence = _ordinary_part(high_tail, width, profile.n_present)
    fences = np.array([-low_fence, high_fence])
    with np.errstate(over="ignore"):
        low_fence, high_fence = np.nan_to_num(soft_exp(fences, knee) if knee else fences).tolist()
    low_edge, high_edge = float(profile.low_tail[n_low - 1]), float(profile.high_tail[n_high - 1])
    return Fences(min(low_fence, low_edge), low_edge, high_edge, max(high_fence, high_edge))


def _ordinary_part(tail: Floats, width: float, n_present: int) -> tuple[int, float]:
    """How many values of a rising tail belong with the bulk, and the fence beyond them."""
    fences = np.minimum(tail + STRAY_GAP * width, tail[0] + STRAY_DISTANCE * width)
    beyond = np.flatnonzero(tail[1:] > fences[:-1])
    if not len(beyond):
        return len(tail), float(fences[-1])
    count = int(beyond[0]) + 1
    strays = tail[count:]
    if len(strays) > max(2, STRAY_SHARE * n_present) and strays[-1] - strays[0] < STRAY_GAP * width:
        return len(tail), float(tail[-1] + STRAY_GAP * width)  # close together: a group in a short table
    return count, float(fences[count - 1])
