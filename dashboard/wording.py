"""Numbers and names as they stand in a sentence."""

import math
import re
from collections.abc import Sequence

CLOSING_UNIT = re.compile(r"(?<=\w\w\w)(\s+[(\[][^()\[\]]*[)\]]|_(mm|cm|km|g|kg|usd|eur|pct))$")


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
    """A sentence with each long list of quoted names cut short."""
    lists = rf'(?:"[^"]*", ){{{most - 1},}}"[^"]*" and "[^"]*"'
    return re.sub(lists, lambda found: joined(re.findall(r'"[^"]*"', found[0]), most), text)


def short_name(column: str) -> str:
    """A column's name without its closing unit, for use in a cluster's name."""
    words = CLOSING_UNIT.sub("", column).replace("_", " ").strip() or column
    return words if len(words) <= 30 else f"{words[:20]}…{words[-9:]}"
