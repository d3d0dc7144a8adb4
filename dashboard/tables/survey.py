"""Deciding what each column holds, and the file's number style, from counts over all of its cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from clusterlab.dashboard.tables import dates
from clusterlab.dashboard.tables.blocks import Block, stacked
from clusterlab.dashboard.tables.gaps import GAP, GAP_AMONG_WORDS
from clusterlab.dashboard.tables.numbers import CODE, FLAG, INFINITY, NUMBER, Mark, fits, take_apart
from clusterlab.dashboard.tables.table import Kind, NeedsChoice, ReadOptions

_MOST_CATEGORIES = 100
_MOST_BAD_CELLS = 0.2  # the share that a column of numbers or dates may hold
_LONGEST_WHOLE = 10**15
_NOT_A_WORD = "|".join(
    f"(?:{re.sub(r'[(][?]P<[a-z_]+>', '(?:', pattern)})" for pattern in (GAP, INFINITY, NUMBER, dates.DATE)
)
_SYMBOL = re.compile(r".*[$€£¥￥₹₩₽₺₪₫₱฿%‰°]")


class Shape(NamedTuple):
    """What a cell could be. The default is a word."""

    gap: bool = False
    infinite: bool = False
    point: bool = False  # a number if the decimal mark is a point
    comma: bool = False  # a number if it is a comma
    mark: str = ""  # the first point or comma in its digits
    plain: bool = False  # nothing but digits, a sign and marks
    unit: str = ""
    bound: bool = False
    code: bool = False
    has_error: bool = False
    date: bool = False
    order_matters: bool = False
    day_first: bool = False
    month_first: bool = False

    def fits(self, decimal: Mark) -> bool:
        return self.point if decimal == "." else self.comma

    @property
    def is_doubtful(self) -> bool:
        """Like 1.234, which is a different number in each style."""
        return self.point and self.comma and bool(self.mark)


class Tally(Counter[Shape]):
    def count(self, test: Callable[[Shape], object]) -> int:
        return sum(n for shape, n in self.items() if test(shape))

    def only(self, decimal: Mark) -> int:
        """The cells that are numbers with this decimal mark and not with the other."""
        return self.count(lambda shape: shape.fits(decimal) and shape.point != shape.comma)

    def is_mostly(self, n_good: int) -> bool:
        n_bad = self.count(lambda shape: not shape.gap and not shape.infinite) - n_good
        return n_good > 0 and (n_bad <= _MOST_BAD_CELLS * (n_good + n_bad) or n_bad == 1 < n_good)


@dataclass(frozen=True)
class ColumnPlan:
    kind: Kind
    reading: str
    decimal: Mark = "."
    units: tuple[str, ...] = ("",)  # what may stand beside a number
    unit: str | None = None
    has_marks: bool = False
    is_plain: bool = False
    has_errors: bool = False
    code_like: bool = False
    day_first: bool = True
    na_is_gap: bool = True


@dataclass(frozen=True)
class Plan:
    columns: tuple[ColumnPlan, ...]
    decimal: Mark
    day_first: bool | None
    notes: tuple[str, ...]


class Survey:
    """Counts that add up over blocks, so that a file is judged alike whether held whole or streamed."""

    def __init__(self, width: int) -> None:
        self.tallies = [Tally() for _ in range(width)]
        self.distinct: list[set[str]] = [set() for _ in range(width)]  # until there are too many

    def add(self, block: Block) -> None:
        for index, numbers in block.numbers.items():
            self.tallies[index][_shape_of_numbers(numbers, block.decimal)] += numbers.count()
        text = {index: cells for index, cells in block.text.items() if cells.count()}
        for index, cells in text.items():
            self.tallies[index][Shape()] += cells.count()
            if len(self.distinct[index]) <= 2 * _MOST_CATEGORIES:
                self.distinct[index].update(cells.unique().drop_nulls().head(2 * _MOST_CATEGORIES + 1))
        for index, *shape, n in _count_shapes(text).iter_rows() if text else ():
            self.tallies[index][Shape(*shape)] += n
            self.tallies[index][Shape()] -= n

    def is_blank(self, index: int) -> bool:
        """Whether the column has nothing in it, not even a word for a gap."""
        return not self.tallies[index].count(lambda shape: not shape.gap) and not any(
            map(str.strip, self.distinct[index])
        )

    def decide(self, names: Sequence[str], options: ReadOptions) -> Plan:
        tallies = [Tally(+tally) for tally in self.tallies]
        decimal, marks, notes = _decide_marks(tallies, self.distinct, names, options)
        day_first = _day_first(Tally(sum(tallies, Counter())), options, decimal)
        columns = []
        for name, tally, distinct, mark in zip(names, tallies, self.distinct, marks, strict=True):
            column = (
                _as_numbers(tally, mark) or _as_dates(tally, day_first, options) or _as_words(tally, distinct)
            )
            columns.append(column)
            notes += _remarks(name, column, tally)
        ordered = [
            name
            for name, column, tally in zip(names, columns, tallies, strict=True)
            if column.kind == "date" and tally.count(lambda shape: shape.order_matters)
        ]
        if (
            ordered
            and options.day_first is None
            and not any(tally.count(lambda s: s.day_first or s.month_first) for tally in tallies)
        ):
            meaning = "1 February" if day_first else "2 January"
            notes.append(
                f"Nothing shows whether the dates in {ordered[0]} have the day or the month first. 01/02 was read as {meaning}; choose the other order if that is wrong."
            )
        return Plan(tuple(columns), decimal, day_first if ordered else None, tuple(notes))


def _shape_of_numbers(numbers: pl.Series, decimal: Mark | None) -> Shape:
    if numbers.dtype.is_integer():
        largest = numbers.max()
        return Shape(
            point=True, comma=True, plain=True, code=isinstance(largest, int) and largest >= _LONGEST_WHOLE
        )
    return Shape(point=decimal != ",", comma=decimal != ".", mark=decimal or "", plain=True)


def _count_shapes(columns: dict[int, pl.Series]) -> pl.DataFrame:
    """How many cells of each shape each column has, leaving out words."""
    text, digits = pl.col("text"), pl.col("digits")
    cells = take_apart(stacked(columns).filter(text.str.contains(_NOT_A_WORD)))
    date = pl.col("date")
    shapes = cells.with_columns(date=text.str.contains(dates.DATE)).select(
        "column",
        gap=text.str.contains(GAP),
        infinite=text.str.contains(INFINITY),
        point=fits(digits, "."),
        # Dollars and pounds in front are never written with three decimals after a comma.
        comma=fits(digits, ",") & ~text.str.contains(r"^[-(]?[$£][1-9][0-9]*,[0-9]{3}\)?$"),
        mark=pl.when(digits.str.contains(".", literal=True))
        .then(pl.lit("."))
        .when(digits.str.contains(",", literal=True))
        .then(pl.lit(","))
        .otherwise(pl.lit("")),
        plain="bare",
        unit="unit",
        bound="bound",
        code=digits.str.contains(CODE).fill_null(False),
        has_error=pl.col("error").is_not_null(),
        date=date,
        order_matters=date & text.str.contains(dates.ORDER_MATTERS),
        day_first=date & text.str.contains(dates.DAY_FIRST),
        month_first=date & text.str.contains(dates.MONTH_FIRST),
    )
    return shapes.group_by(pl.all()).len()


def _decide_marks(
    tallies: list[Tally], samples: list[set[str]], names: Sequence[str], options: ReadOptions
) -> tuple[Mark, list[Mark], list[str]]:
    """The file's decimal mark, each column's, and what the user should know about them."""
    numeric = [
        tally if tally.is_mostly(tally.count(lambda s: s.point or s.comma)) else Tally() for tally in tallies
    ]
    shown = [_mark_shown(tally) for tally in numeric]
    styles = Counter(filter(None, shown))
    doubtful = [i for i, tally in enumerate(numeric) if not shown[i] and tally.count(lambda s: s.is_doubtful)]
    notes = []
    decimal: Mark | None = options.decimal
    if not decimal and styles and (len(styles) == 1 or not doubtful):
        decimal = styles.most_common(1)[0][0]
    if not decimal:
        written = {shape.mark for i in doubtful for shape in numeric[i] if shape.is_doubtful}
        decimal = (
            _mark_by_custom(written, options.separator) if not styles or options.separator == "," else None
        )
        example = next(
            (
                cell.strip()
                for i in doubtful
                for cell in sorted(samples[i])
                if re.search(r"\d[.,]\d{3}", cell)
            ),
            "1.234",
        )
        if not decimal:
            raise _question(names[doubtful[0]], example)
        if "," in written:
            notes.append(
                f"Numbers such as {example} were read with the comma {'as the decimal mark' if decimal == ',' else 'grouping thousands'}, as is usual with this separator. Choose the other decimal mark if that is wrong."
            )
    if len(styles) < 2:
        return decimal, [decimal] * len(tallies), notes
    others = ", ".join(name for name, mark in zip(names, shown, strict=True) if mark not in (None, decimal))
    notes.append(f"The file mixes decimal marks. These columns were read with the other one: {others}.")
    return decimal, [mark or decimal for mark in shown], notes


def _mark_shown(tally: Tally) -> Mark | None:
    """The decimal mark that a column's cells show. One slip among many doubtful cells shows nothing."""
    point, comma = tally.only("."), tally.only(",")
    if point == comma:
        return None
    decimal: Mark = "." if point > comma else ","
    overruled = tally.count(lambda shape: shape.is_doubtful and shape.mark != decimal)
    return decimal if max(point, comma) > overruled / 20 else None


def _mark_by_custom(written: set[str], separator: str | None) -> Mark | None:
    """The decimal mark that goes with the separator, given the marks in the doubtful cells."""
    if not written or separator == "," or (written == {"."} and separator in (None, " ", "|")):
        return "."
    return "," if separator == ";" and written == {","} else None


def _question(name: str, example: str) -> NeedsChoice:
    found = re.search(r"(\d+)([.,])(\d{3})", example)
    whole, mark, rest = found.groups() if found else ("1", ".", "234")
    fraction, thousands = f"between {whole} and {int(whole) + 1}", whole + rest
    as_point, as_comma = (fraction, thousands) if mark == "." else (thousands, fraction)
    written = whole + mark + rest
    return NeedsChoice(
        f"In {name}, {written} could be {thousands} or a number {fraction}, and nothing in the file settles it. "
        "Choose the decimal mark: point or comma.",
        "decimal",
        {".": f"Decimal point: {written} is {as_point}", ",": f"Decimal comma: {written} is {as_comma}"},
    )


def _accepted_units(tally: Tally, decimal: Mark) -> tuple[str | None, tuple[str, ...]]:
    """The column's unit, and all that may stand beside its numbers. A second unit is never merged in."""
    counts: Counter[str] = Counter()
    for shape, n in tally.items():
        counts[shape.unit] += n * shape.fits(decimal)
    unit = max(sorted(filter(None, counts)), key=counts.__getitem__, default="")
    flags = [name for name in counts if re.fullmatch(FLAG, name)]
    if unit in flags and (counts[""] or len(flags) > 2):
        return None, ("", *flags)
    if unit and (_SYMBOL.fullmatch(unit) or counts[unit] >= counts[""]):
        return unit, ("", unit)
    return None, ("",)


def _as_numbers(tally: Tally, decimal: Mark) -> ColumnPlan | None:
    unit, units = _accepted_units(tally, decimal)
    good = Tally({shape: n for shape, n in tally.items() if shape.fits(decimal) and shape.unit in units})
    # Numbers in the other style count for the kind, so that they are listed and not lost in a column of text.
    either = tally.count(lambda shape: (shape.point or shape.comma) and shape.unit in units)
    is_number = tally.is_mostly(either) and 2 * good.total() >= either
    if not is_number or good.count(lambda shape: shape.bound) > 0.9 * good.total():
        return None
    marks = {shape.mark for shape in good} - {""}
    has_errors = any(shape.has_error for shape in good)
    traits = {
        "decimal commas": decimal == "," and bool(marks),
        "thousands marks": any(shape.is_doubtful and shape.mark != decimal for shape in good),
        f"the unit {unit}": unit,
        "error bars": has_errors,
    }
    described = " and ".join(trait for trait, present in traits.items() if present)
    code_like = any(shape.code for shape in good) and not marks
    is_plain = (
        all(shape.plain or shape.gap for shape in good) and not code_like and not traits["thousands marks"]
    )
    reading = f"numbers with {described}" if described else "numbers"
    return ColumnPlan("number", reading, decimal, units, unit, bool(marks), is_plain, has_errors, code_like)


def _day_first(tally: Tally, options: ReadOptions, decimal: Mark) -> bool:
    if options.day_first is not None:
        return options.day_first
    days, months = tally.count(lambda s: s.day_first), tally.count(lambda s: s.month_first)
    return days > months if days != months else decimal == "," or options.separator == ";"


def _as_dates(tally: Tally, day_first: bool, options: ReadOptions) -> ColumnPlan | None:
    days, months = tally.count(lambda s: s.day_first), tally.count(lambda s: s.month_first)
    if not tally.is_mostly(tally.count(lambda shape: shape.date) - min(days, months)):
        return None
    if days != months and options.day_first is None:
        day_first = days > months
    order = (
        (", day first" if day_first else ", month first") if tally.count(lambda s: s.order_matters) else ""
    )
    return ColumnPlan("date", f"dates{order}", day_first=day_first)


def _as_words(tally: Tally, cells: set[str]) -> ColumnPlan:
    distinct = {cell.strip() for cell in cells}
    n_words = tally.count(lambda shape: not shape.gap)
    if not n_words and not any(re.fullmatch(r"(?i)x|none|unknown|\*", cell) for cell in distinct):
        return ColumnPlan("empty", "empty")
    words = {cell for cell in distinct if not re.match(GAP_AMONG_WORDS, cell)} - {"NA"}
    # Among codes such as EU and APAC, NA is one more.
    na_is_code = (
        bool(words)
        and all(re.fullmatch("[A-Z]{2,5}", word) for word in words)
        and not words <= {"TRUE", "FALSE", "YES", "NO", "MALE"}
    )
    is_few = len(words) <= max(12, min(n_words / 2, _MOST_CATEGORIES)) and len(cells) <= 2 * _MOST_CATEGORIES
    is_truth = {word.lower() for word in words} <= {"true", "false"}
    kind: Kind = "category" if is_truth or (is_few and len(words) < tally.total()) else "text"
    reading = "categories" if kind == "category" else "text"
    if "NA" in distinct:
        reading += ", with NA as a value" if na_is_code else ", with NA as a gap"
    return ColumnPlan(kind, reading, na_is_gap=not na_is_code)


def _remarks(name: str, column: ColumnPlan, tally: Tally) -> list[str]:
    n_numbers = tally.count(lambda shape: shape.point or shape.comma)
    if column.kind != "number":
        if column.kind != "date" and n_numbers > tally.count(lambda shape: not shape.gap) / 2:
            return [
                f"{name} was read as text, since too many of its cells are not numbers of one style and unit."
            ]
        return []
    remarks = []
    if n_bounds := tally.count(lambda shape: shape.bound and shape.fits(column.decimal)):
        remarks.append(
            f"In {name}, bounds such as <0.01 or 3+ were read as the number itself ({n_bounds:,} in all)."
        )
    if column.unit == "%" and tally.count(lambda shape: shape.fits(column.decimal) and not shape.unit):
        remarks.append(
            f"In {name}, only some cells have a % sign. All were read as written: 12% is 12 and 0.12 is 0.12."
        )
    if len(column.units) > 1 and not column.unit:
        remarks.append(
            f"In {name}, letters after numbers ({', '.join(sorted(column.units[1:]))}) were taken as flags and ignored."
        )
    return remarks
