"""Which columns hold the errors of which: the names propose a pair, and the values must bear it out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np

from clusterlab.core.arrays import Flags
from clusterlab.dashboard.columns.hints import loose_name, words_of
from clusterlab.dashboard.preprocessing.distributions import Distribution
from clusterlab.dashboard.preprocessing.encoders import as_numbers
from clusterlab.dashboard.preprocessing.preparation import Assignment
from clusterlab.dashboard.reading.table import Column
from clusterlab.dashboard.wording import quoted

Words = tuple[str, ...]

_ERROR = (
    "err|errs|error|errors|sd|std|stdev|stddev|se|sem|stderr|sigma|sig|σ|unc|uncert|uncertainty|±|fehler|"
    "std dev|std err|std error|standard deviation|standard error|ci|ci95|ci 95|95 ci|moe|margin of error"
)
_LOW, _HIGH = "low|lower|lo|lwr|lcl|lb|minus", "high|higher|upper|hi|upr|ucl|ub|plus"
_SIDE = f"{_LOW}|{_HIGH}"
_INTERVAL = "ci|ci95|95|conf|bound|limit"
# What the groups of a pattern match, joined, is the name of the value.
_ERROR_NAMES = [
    re.compile(pattern)
    for pattern in (
        rf"(.+?) (?:{_ERROR})(?: ?(?:{_SIDE}|[12]))?",
        rf"(.+?) (?:{_SIDE}) (?:{_ERROR})",
        rf"(?:{_ERROR}|e) (?:(?:of|in|{_SIDE}) )?(.+)",
        rf"(.+?) (?:{_ERROR})( .+)",
        r"(.+?)(?:err|error|sd)",
        r"(?:err|sig|sigma|σ)(.+)",
        r"d( .+|.)",
    )
]
_BARE_ERROR = re.compile(rf"(?!errors|errs|sig\b)({_ERROR})( \d+)?")
_BOUND_NAMES = [
    re.compile(rf"(?P<stem>)(?:(?:{_INTERVAL}) )*(?P<side>{_SIDE})(?: (?:{_INTERVAL}))*"),
    re.compile(rf"(?P<stem>.+?)(?: (?:{_INTERVAL}))* (?P<side>{_SIDE})(?: (?:{_INTERVAL}))*"),
    re.compile(rf"(?P<side>{_SIDE})(?: (?:{_INTERVAL}))* (?P<stem>.+)"),
]
_PERCENT = re.compile(r"(?<!95)(?<!95 )%|(?<![a-z])(pct|percent)(?![a-z])", re.IGNORECASE)
_AVERAGES = {"mean", "avg", "average", "value", "val", "estimate", "est"}
_UNITS = {"g", "kg", "mg", "m", "cm", "mm", "km", "nm", "um", "s", "ms", "ml", "ppm", "deg", "mag", "k", "c"}
_OTHER_STATISTICS = {"min", "max", "worst", "range", "skew", "skewness", "kurtosis"}
# The low and the high of these are measurements in their own right.
_SWINGING = {"temp", "temperature", "price", "tide", "pressure", "bp", "daily", "day", "week"}


def pair_errors(profiles: Mapping[str, Distribution]) -> dict[str, Assignment]:
    """The error columns. The high end of an interval with no value column is paired with its low end."""
    numbers = {name: profile for name, profile in profiles.items() if profile.column.kind == "number"}
    partners = _partners_by_stem(list(profiles))
    pairs = dict(_pair_bounds(numbers, partners))
    for before, name in pairwise(["", *profiles]):
        if name in pairs or name not in numbers:
            continue
        candidates = [partners[stem] for stem in _error_stems(name) if stem in partners]
        if (
            before in numbers
            and before not in pairs
            and _is_bare_error(numbers[name], numbers[before], partners)
        ):
            candidates.append(before)
        for partner in candidates:
            if partner != name and _could_be_errors(numbers[name], profiles[partner]):
                pairs[name] = Assignment("error", f"Named like the error of {quoted(partner)}.", partner)
                break
    return pairs


def are_bounds(first: Distribution, second: Distribution, value: Distribution) -> bool:
    """Whether two columns enclose the values, as opposed to being errors downwards and upwards."""
    one, other, values = (as_numbers(profile.values) for profile in (first, second, value))
    products = np.sign(one - values) * np.sign(other - values)
    return _nearly_always(products <= 0, ~np.isnan(products))


def are_two_ends(low: str, high: str) -> bool:
    """Whether two names are those of the low and the high end of one thing, in either order."""
    one, other = _bound_name(low), _bound_name(high)
    return one is not None and other is not None and one[0] == other[0] and one[1] != other[1]


def is_named_interval(name: str) -> bool:
    """Whether an error column says itself that it is a 95% interval."""
    return not {"ci", "ci95", "95", "moe", "margin", "lcl", "ucl"}.isdisjoint(words_of(name)) or "95%" in name


def is_whole_error(name: str) -> bool:
    """Whether a column is named as an error, and not as the downward or the upward half of one."""
    one_sided = re.search(rf"\b({_SIDE})\b|(err|error) ?({_SIDE}|[12])$", _plain_name(name))
    return bool(_error_stems(name)) and not one_sided


def is_relative(errors: Column, value: Column) -> bool:
    """Whether errors are percentages of a value that is no percentage itself."""
    return _in_percent(errors) and not _in_percent(value)


def _in_percent(column: Column) -> bool:
    return column.unit == "%" or _PERCENT.search(column.name) is not None


@lru_cache(maxsize=20_000)
def _plain_name(name: str) -> str:
    # A bracket usually holds a unit, but not in "mass (SD)".
    spelled = re.sub(r"\+/?-", " ± ", _PERCENT.sub(" ", name))
    return " ".join(words_of(re.sub(rf"[(\[]({_ERROR})[)\]]", r" \1", spelled, flags=re.IGNORECASE)))


def _partners_by_stem(names: list[str]) -> dict[str, str]:
    """Each column under its own name, and also x_mean and x_kg under x."""
    # Among minima and maxima, a spread is one more measurement of the row, and no error bar.
    summarised = {_without(words_of(name), _OTHER_STATISTICS) for name in names}
    shortened = [(_without(words_of(name), _AVERAGES | _UNITS), name) for name in names]
    partners = _unambiguous(
        [
            (stem, name)
            for stem, name in shortened
            if stem and stem not in summarised and not _error_stems(name)
        ]
    )
    return partners | _unambiguous([(_plain_name(name), name) for name in names])


def _unambiguous(pairs: list[tuple[str, str]]) -> dict[str, str]:
    counts = Counter(loose_name(stem) for stem, _ in pairs)
    return {loose_name(stem): name for stem, name in pairs if counts[loose_name(stem)] == 1}


def _without(words: Words, unwanted: set[str]) -> str:
    """The other words, or nothing if no word was unwanted."""
    return "" if unwanted.isdisjoint(words) else " ".join(word for word in words if word not in unwanted)


def _error_stems(name: str) -> list[str]:
    plain = _plain_name(name)
    return [
        loose_name("".join(match.groups())) for pattern in _ERROR_NAMES if (match := pattern.fullmatch(plain))
    ]


def _is_bare_error(errors: Distribution, before: Distribution, partners: Mapping[str, str]) -> bool:
    """Whether a column named just "error" or "SD" belongs to the one before it."""
    if not _BARE_ERROR.fullmatch(_plain_name(errors.column.name)) or _OTHER_STATISTICS & partners.keys():
        return False
    return before.is_number and not before.whole and errors.median < before.high - before.low


def _could_be_errors(errors: Distribution, partner: Distribution) -> bool:
    """Errors have one sign, apart from placeholders, and are not far larger than what they qualify."""
    if not (partner.is_number and errors.is_number):
        return partner.column.kind in ("number", "empty")
    negative = errors.bulk[errors.bulk < 0]
    one_sign = len(negative) <= len(errors.bulk) / 4 or negative[0] == negative[-1] or errors.high <= 0
    size = max(abs(partner.low), abs(partner.high), partner.high - partner.low)
    if is_relative(errors.column, partner.column):
        size = 100
    return bool(one_sign and abs(errors.median) <= 2 * size)


def _bound_name(name: str) -> tuple[str, bool] | None:
    """The stem of a name like x_low, and whether it is the low end."""
    for pattern in _BOUND_NAMES:
        if match := pattern.fullmatch(_plain_name(name)):
            return match["stem"], match["side"] in _LOW.split("|")
    return None


def _pair_bounds(
    numbers: Mapping[str, Distribution], partners: Mapping[str, str]
) -> Iterator[tuple[str, Assignment]]:
    ends = {bound: name for name in numbers if (bound := _bound_name(name))}
    for (stem, is_low), low in ends.items():
        high = ends.get((stem, False))
        if not is_low or high is None or not _SWINGING.isdisjoint(stem.split()):
            continue
        if not stem and {_plain_name(low), _plain_name(high)} <= {"low", "high", "lo", "hi"}:
            continue
        value = partners.get(loose_name(stem)) if stem else _number_before(list(numbers), low, high)
        if value is not None and value in numbers:
            bounds = are_bounds(numbers[low], numbers[high], numbers[value])
            if bounds or {"minus", "plus"} & set(words_of(low)):
                reason = f"One side of the interval around {quoted(value)}."
                yield from (
                    (end, Assignment("error", reason, value, are_bounds=bounds)) for end in (low, high)
                )
        elif not _error_stems(low) and _is_narrow_interval(numbers[low], numbers[high]):
            reason = f"The high end of an interval that starts at {quoted(low)}."
            yield high, Assignment("error", reason, low, are_bounds=True)


def _number_before(names: list[str], *ends: str) -> str | None:
    first = min(map(names.index, ends))
    return names[first - 1] if first else None


def _is_narrow_interval(low: Distribution, high: Distribution) -> bool:
    """Whether the ends are in order, and closer to each other than the rows are."""
    lows, highs = as_numbers(low.values), as_numbers(high.values)
    widths = highs - lows
    known = ~np.isnan(widths)
    if not _nearly_always(widths >= 0, known):
        return False
    lower, upper = np.quantile(lows[known] + widths[known] / 2, [0.1, 0.9])
    return bool(np.median(widths[known]) < 0.8 * (upper - lower))


def _nearly_always(holds: Flags, known: Flags) -> bool:
    return bool(known.any() and holds[known].mean() >= 0.95)
