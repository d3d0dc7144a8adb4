"""Numbers and names as they stand in a sentence."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

CLOSING_UNIT = re.compile(r"(?<=\w\w\w)(\s+[(\[][^()\[\]]*[)\]]|_(mm|cm|km|g|kg|usd|eur|pct))$")
LONG_NAME = 30
# With the space after each. In Chinese and Japanese, each character counts as a word.
WORDS = re.compile(r"(?:[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+|\S)\s*")


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def number(value: float | None, *, step: float | None = None) -> str:
    """Three significant digits, whole numbers whole, and enough more to tell values `step` apart."""
    if value is None or not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    finest = min(magnitude - 2, math.floor(math.log10(step)) - 1) if step else magnitude - 2
    digits = min(magnitude - finest, 14)
    if not -5 <= magnitude < 15:
        return f"{value:.{digits + 1}g}"
    for power, word in ((12, "trillion"), (9, "billion"), (6, "million")):
        if magnitude >= power and digits <= 3:
            return f"{value / 10**power:.{digits + 1}g} {word}"
    text = f"{value:,.{max(0, digits - magnitude)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float) -> str:
    """Never 0% for something, nor 100% for less than all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str], most: float = 8) -> str:
    """Parts for a sentence: a, b and c; or a, b and 7 more."""
    shown = [*parts[: int(most)], f"{len(parts) - most:,} more"] if len(parts) > most else list(parts)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(name: str) -> str:
    return f'"{" ".join(name.split())}"'


def listed(names: Sequence[str], most: float = 5) -> str:
    return joined([quoted(name) for name in names], most)


def in_full(names: Sequence[str]) -> str:
    return listed(names, math.inf)


def abridged(text: str, most: int = 5) -> str:
    """A sentence with each long list of quoted names cut short, and each long name."""

    def shortened(found: re.Match[str]) -> str:
        names = re.findall(r'"([^"]*)"', found[0])
        is_long = sum(map(len, names[:most])) > most * LONG_NAME
        return listed(
            [cut_short(name, 2 * LONG_NAME) for name in names], 1 if is_long and len(names) > 2 else most
        )

    return re.sub(r'(?:"[^"]*", )*"[^"]*" and "[^"]*"', shortened, text)


def cut_short(text: str, most: int) -> str:
    """At the ends of words where it can be. Long names tend to differ at the end, so that stays."""
    if len(text) <= most:
        return text
    head, tail = text[: 2 * most // 3 + 1], text[-(most // 3) :]
    return f"{head.rsplit(' ', 1)[0]}… {tail.split(' ', 1)[-1]}"


def short_name(column: str, most: int = LONG_NAME + 10) -> str:
    """A column's name without its closing unit, for use in a cluster's name."""
    words = CLOSING_UNIT.sub("", column).strip() or column
    words = (
        words if re.search(r"[A-Z]\d", words) else words.replace("_", " ").strip() or column
    )  # not in codes
    return cut_short(words, most)


def short_names(columns: Sequence[str]) -> dict[str, str]:
    """Long names that start or end alike, as the questions of a survey do, are cut to what differs."""
    names = {column: short_name(column) for column in columns}
    counts = Counter(names.values())
    long = [own for own in columns if counts[names[own]] > 1 or len(own.encode()) > LONG_NAME]
    for side in (slice(-2, None), slice(2)):
        families: dict[tuple[str, ...], list[str]] = {}
        for column in long:
            families.setdefault(tuple(WORDS.findall(column)[side]), []).append(column)
        for family in (own for own in families.values() if len(own) > 1):
            names |= _without_shared_words(family)
    counts = Counter(names.values())
    return {
        column: name if counts[name] == 1 else _with_start(column, name) for column, name in names.items()
    }


def _without_shared_words(family: list[str]) -> dict[str, str]:
    words = [WORDS.findall(column) for column in family]
    sides = (zip(*(own[::step] for own in words), strict=False) for step in (1, -1))
    start, end = (len(list(takewhile(lambda alike: len(set(alike)) == 1, side))) for side in sides)
    parts = ["".join(own[start : len(own) - end]).strip(" ?？:：,.-_[]()") for own in words]
    stem = textwrap.shorten("".join(words[0][:start]).strip(" [(_"), 22, placeholder="…")
    return {
        column: f"{stem} {part}" if part.isdecimal() else short_name(part)
        for column, part in zip(family, parts, strict=True)
        if part
    }


def _with_start(column: str, name: str) -> str:
    return column if len(column) <= 2 * LONG_NAME else f"{cut_short(column, LONG_NAME)} {name}"
