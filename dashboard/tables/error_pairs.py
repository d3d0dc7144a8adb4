"""Which columns hold the errors of which: the names propose a pair, and the values must bear it out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from clusterlab.core.arrays import Flags
from clusterlab.dashboard.tables.column_names import words_of
from clusterlab.dashboard.tables.preparation import Assignment, quoted
from clusterlab.dashboard.tables.profiles import Profile, as_numbers

Words = tuple[str, ...]

_ERROR = (
    "err|errs|error|errors|sd|std|stdev|stddev|se|sem|stderr|sigma|sig|σ|unc|uncert|uncertainty|±|"
    "std dev|std err|std error|standard deviation|standard error|ci|ci95|ci 95|95 ci|moe|margin of error|fehler"
)
_LOW, _HIGH = "low|lower|lo|lwr|lcl|lb|minus", "high|higher|upper|hi|upr|ucl|ub|plus"
_SIDE = f"{_LOW}|{_HIGH}"
_ERROR_NAMES = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<stem>.+?) (?:{_ERROR})(?: ?(?:{_SIDE}|[12]))?",
        rf"(?P<stem>.+?) (?:{_SIDE}) (?:{_ERROR})",
        rf"(?:{_ERROR}|e) (?:(?:of|in|{_SIDE}) )?(?P<stem>.+)",
        r"(?P<stem>.+?)(?:err|error|sd)",
        r"(?:err|sig|sigma|σ)(?P<stem>.+)",
        r"d(?P<stem> .+|.)",
    )
]
_BOUND_NAMES = [
    re.compile(rf"(?P<stem>.+?)(?: ci| ci95| 95)? (?P<side>{_SIDE})(?: ci| ci95| 95| bound| limit)*"),
    re.compile(rf"(?P<side>{_SIDE})(?: ci| ci95| 95| bound| limit)* (?P<stem>.+)"),
]
_AVERAGES = {"mean", "avg", "average", "value", "val", "estimate", "est"}
_OTHER_STATISTICS = {"min", "max", "worst", "range", "skew", "skewness", "kurtosis"}
# The low and the high of these are measurements in their own right.
_SWINGING = {"temp", "temperature", "price", "tide", "pressure", "bp", "daily", "day", "week"}


def pair_errors(profiles: Mapping[str, Profile]) -> dict[str, Assignment]:
    """The error columns. The high end of an interval with no value column is paired with its low end."""
    numbers = {name: profile for name, profile in profiles.items() if profile.column.kind == "number"}
    partners = _partners_by_stem(list(profiles))
    pairs = dict(_pair_bounds(numbers, partners))
    for name in numbers:
        for stem in _error_stems(name):
            partner = partners.get(stem, name)
            if name not in pairs and partner != name and _could_be_errors(numbers[name], profiles[partner]):
                pairs[name] = Assignment("error", f"Named like the error of {quoted(partner)}.", partner)
    return pairs


def are_bounds(first: Profile, second: Profile, value: Profile) -> bool:
    """Whether two columns enclose the values, as opposed to being errors downwards and upwards."""
    one, other, values = (as_numbers(profile.values) for profile in (first, second, value))
    products = np.sign(one - values) * np.sign(other - values)
    return _nearly_always(products <= 0, ~np.isnan(products))


def interval_stem(low: str, high: str) -> str | None:
    """What two columns are the low and the high end of, if their names say so."""
    one, other = _bound_name(low), _bound_name(high)
    if one and other and one[0] == other[0] and one[1] != other[1]:
        return one[0]
    return None


def is_named_interval(name: str) -> bool:
    """Whether an error column says itself that it is a 95% interval."""
    return not {"ci", "ci95", "95", "moe", "margin", "lcl", "ucl"}.isdisjoint(words_of(name)) or "95%" in name


def is_one_sided(name: str) -> bool:
    """Whether an error column is named as the downward or the upward half of a pair."""
    return re.search(rf"\b({_SIDE})\b|(err|error) ?({_SIDE}|[12])$", _plain_name(name)) is not None


def _plain_name(name: str) -> str:
    # A bracket usually holds a unit, but not in "mass (SD)".
    return " ".join(words_of(re.sub(rf"[(\[]({_ERROR})[)\]]", r" \1", name, flags=re.IGNORECASE)))


def _partners_by_stem(names: list[str]) -> dict[str, str]:
    """Each column under its own name and, if it is an average such as x_mean, under x as well."""
    counts = Counter(_plain_name(name) for name in names)
    # Among minima and maxima, a spread is one more measurement of the row, and no error bar.
    summarised = {_without(words_of(name), _OTHER_STATISTICS) for name in names}
    averages = {stem: name for name in names if (stem := _without(words_of(name), _AVERAGES))}
    partners = {stem: name for stem, name in averages.items() if stem not in summarised}
    return partners | {plain: name for name in names if counts[plain := _plain_name(name)] == 1}


def _without(words: Words, unwanted: set[str]) -> str:
    """The other words, or nothing if no word was unwanted."""
    return "" if unwanted.isdisjoint(words) else " ".join(word for word in words if word not in unwanted)


def _error_stems(name: str) -> list[str]:
    plain = _plain_name(name)
    return [match["stem"].strip() for pattern in _ERROR_NAMES if (match := pattern.fullmatch(plain))]


def _could_be_errors(errors: Profile, partner: Profile) -> bool:
    """Errors have one sign, apart from placeholders, and are not far larger than what they qualify."""
    if not (partner.is_number and errors.is_number):
        return partner.column.kind in ("number", "empty")
    negative = errors.bulk[errors.bulk < 0]
    one_sign = len(negative) <= len(errors.bulk) / 4 or negative[0] == negative[-1] or errors.high <= 0
    size = max(abs(partner.low), abs(partner.high), partner.high - partner.low)
    return bool(one_sign and abs(errors.median) <= 2 * size)


def _bound_name(name: str) -> tuple[str, bool] | None:
    """The stem of a name like x_low, and whether it is the low end."""
    for pattern in _BOUND_NAMES:
        if match := pattern.fullmatch(_plain_name(name)):
            return match["stem"], match["side"] in _LOW.split("|")
    return None


def _pair_bounds(
    numbers: Mapping[str, Profile], partners: Mapping[str, str]
) -> Iterator[tuple[str, Assignment]]:
    ends = {bound: name for name in numbers if (bound := _bound_name(name))}
    for (stem, is_low), low in ends.items():
        high = ends.get((stem, False))
        if not is_low or high is None or not _SWINGING.isdisjoint(stem.split()):
            continue
        value = partners.get(stem)
        if value in numbers:
            bounds = are_bounds(numbers[low], numbers[high], numbers[value])
            if bounds or {"minus", "plus"} & set(words_of(low)):
                reason = f"One side of the interval around {quoted(value)}."
                yield from (
                    (end, Assignment("error", reason, value, are_bounds=bounds)) for end in (low, high)
                )
        elif not _error_stems(low) and _is_narrow_interval(numbers[low], numbers[high]):
            reason = f"The high end of an interval that starts at {quoted(low)}."
            yield high, Assignment("error", reason, low, are_bounds=True)


def _is_narrow_interval(low: Profile, high: Profile) -> bool:
    lows, highs = as_numbers(low.values), as_numbers(high.values)
    widths = highs - lows
    known = ~np.isnan(widths)
    if not _nearly_always(widths >= 0, known):
        return False
    return bool(np.median(widths[known]) < 2 * np.std(lows[known] + widths[known] / 2))


def _nearly_always(holds: Flags, known: Flags) -> bool:
    return bool(known.any() and holds[known].mean() >= 0.95)
