"""The decimal mark of a file, decided from all of its cells and never from one."""

import re
from collections import Counter
from collections.abc import Sequence

from clusterlab.dashboard.tables.reading.numbers import Mark
from clusterlab.dashboard.tables.reading.shapes import Tally
from clusterlab.dashboard.tables.table import NeedsChoice, ReadOptions


def decide_marks(
    tallies: list[Tally], samples: list[set[str]], names: Sequence[str], options: ReadOptions
) -> tuple[Mark, list[Mark], list[str]]:
    """The file's decimal mark, each column's, and what the user should know about them."""
    tallies = [
        t if t.is_mostly(t.count(lambda shape: shape.point or shape.comma)) else Tally() for t in tallies
    ]
    shown = [_mark_shown(tally) for tally in tallies]
    styles = Counter(filter(None, shown))
    doubtful = [
        i for i, tally in enumerate(tallies) if not shown[i] and any(shape.is_doubtful for shape in tally)
    ]
    notes = []
    if options.decimal:
        decimal = options.decimal
    elif styles and (len(styles) == 1 or not doubtful):
        decimal = styles.most_common(1)[0][0]
    else:
        written = {shape.mark for i in doubtful for shape in tallies[i] if shape.is_doubtful}
        custom = _mark_by_custom(written, options.separator)
        if not custom or (styles and options.separator != ","):
            raise _question(names[doubtful[0]], samples[doubtful[0]], min(written))
        decimal = custom
        if "," in written:
            notes.append(
                f"Numbers like 1,234 were read as {'1.234' if decimal == ',' else '1234'}, as is usual "
                "with this separator. Choose the other decimal mark if that is wrong."
            )
    if len(styles) < 2:
        return decimal, [decimal] * len(tallies), notes
    others = ", ".join(name for name, mark in zip(names, shown, strict=True) if mark not in (None, decimal))
    notes.append(f"The file mixes decimal marks. These columns were read with the other one: {others}.")
    return decimal, [mark or decimal for mark in shown], notes


def _mark_shown(tally: Tally) -> Mark | None:
    """The decimal mark that a column's cells show. One 1,5 among many like 1.234 is only a slip."""
    point, comma = tally.only("."), tally.only(",")
    if point == comma:
        return None
    decimal: Mark = "." if point > comma else ","
    grouped = [
        (shape, n) for shape, n in tally.items() if shape.fits(decimal) and shape.mark not in ("", decimal)
    ]
    is_certain = any(not shape.is_doubtful for shape, _ in grouped)
    return decimal if is_certain or 3 * max(point, comma) >= sum(n for _, n in grouped) else None


def _mark_by_custom(written: set[str], separator: str | None) -> Mark | None:
    """The decimal mark that goes with the separator, given the marks in the doubtful cells."""
    if not written or separator == "," or (written == {"."} and separator in (None, " ", "|")):
        return "."
    return "," if separator == ";" and written == {","} else None


def _question(name: str, cells: set[str], mark: str) -> NeedsChoice:
    found = re.search(r"([1-9]\d*)([.,])(\d{3})", " ".join(sorted(cells)))
    whole, mark, rest = found.groups() if found else ("1", mark, "234")
    written, thousands, fraction = whole + mark + rest, whole + rest, f"between {whole} and {int(whole) + 1}"
    as_point, as_comma = (fraction, thousands) if mark == "." else (thousands, fraction)
    return NeedsChoice(
        f"In {name}, {written} could be {thousands} or a number {fraction}, and nothing in the file settles "
        "it. Choose the decimal mark: point or comma.",
        "decimal",
        {".": f"Decimal point: {written} is {as_point}", ",": f"Decimal comma: {written} is {as_comma}"},
    )
