"""What each cell could be and, from the counts of those, what kind of column it is in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from clusterlab.dashboard.reading.blocks import stacked
from clusterlab.dashboard.reading.table import Kind
from clusterlab.dashboard.reading.values import (
    CODE,
    DATE,
    DAY_FIRST,
    FLAG,
    INFINITY,
    MISSING,
    MISSING_AMONG_WORDS,
    MONTH_FIRST,
    NUMBER,
    ORDER_MATTERS,
    Mark,
    fits,
    take_apart,
)

_MOST_BAD_CELLS = 0.2  # the share that a column of numbers or dates may hold
_LONGEST_WHOLE = 10**15
_NOT_A_WORD = "|".join(
    f"(?:{re.sub(r'[(][?]P<[a-z_]+>', '(?:', pattern)})" for pattern in (MISSING, INFINITY, NUMBER, DATE)
)

MOST_CATEGORIES = 100
_SYMBOL = re.compile(r".*[$€£¥￥₹₩₽₺₪₫₱฿%‰°]")


class Shape(NamedTuple):
    """What a cell could be. The default is a word."""

    missing: bool = False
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
        n_bad = self.count(lambda shape: not shape.missing and not shape.infinite) - n_good
        return n_good > 0 and (n_bad <= _MOST_BAD_CELLS * (n_good + n_bad) or n_bad == 1 < n_good)


def shape_of_numbers(numbers: pl.Series, decimal: Mark | None) -> Shape:
    if numbers.dtype.is_integer():
        largest = numbers.max()
        return Shape(
            point=True, comma=True, plain=True, code=isinstance(largest, int) and largest >= _LONGEST_WHOLE
        )
    return Shape(point=decimal != ",", comma=decimal != ".", mark=decimal or "", plain=True)


def count_shapes(columns: dict[int, pl.Series], *, repeat: bool) -> pl.DataFrame:
    """How many cells of each shape each column has, leaving out words. Cells that `repeat` are read once."""
    text, digits = pl.col("text"), pl.col("digits")
    cells = stacked(columns, counted=True) if repeat else stacked(columns).with_columns(n=1)
    cells = take_apart(cells.filter(text.str.contains(_NOT_A_WORD)))
    date = pl.col("date")
    shapes = cells.with_columns(date=text.str.contains(DATE)).select(
        "column",
        "n",
        missing=text.str.contains(MISSING),
        infinite=text.str.contains(INFINITY),
        point=fits(digits, "."),
        # Dollars and pounds in front are never written with three decimals after a comma.
        comma=fits(digits, ",") & ~text.str.contains(r"^[-(]?[$£][1-9][0-9]*,[0-9]{3}\)?$"),
        mark=pl.when(digits.str.contains(r"^[^,]*\."))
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
        order_matters=date & text.str.contains(ORDER_MATTERS),
        day_first=date & text.str.contains(DAY_FIRST),
        month_first=date & text.str.contains(MONTH_FIRST),
    )
    return shapes.group_by(pl.exclude("n")).agg(pl.sum("n"))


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
    na_is_missing: bool = True


def plan_column(tally: Tally, distinct: set[str], decimal: Mark, day_first: bool) -> ColumnPlan:
    """`distinct` holds the column's different cells, or more than twice MOST_CATEGORIES of them."""
    return _as_numbers(tally, decimal) or _as_dates(tally, day_first) or _as_words(tally, distinct)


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
    if tally.count(lambda shape: shape.infinite) == tally.count(lambda shape: not shape.missing) > 0:
        return ColumnPlan("number", "infinities only", decimal)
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
        "flags": len(units) > 1 and not unit,
    }
    described = " and ".join(trait for trait, present in traits.items() if present)
    code_like = any(shape.code for shape in good) and not marks
    is_plain = (
        all(shape.plain or shape.missing for shape in good)
        and not code_like
        and not traits["thousands marks"]
    )
    reading = f"numbers with {described}" if described else "numbers"
    return ColumnPlan("number", reading, decimal, units, unit, bool(marks), is_plain, has_errors, code_like)


def _as_dates(tally: Tally, day_first: bool) -> ColumnPlan | None:
    """The file's order of day and month holds, unless the column's own dates rule it out."""
    days, months = tally.count(lambda s: s.day_first), tally.count(lambda s: s.month_first)
    if not tally.is_mostly(tally.count(lambda shape: shape.date) - min(days, months)):
        return None
    day_first = day_first if days == months else days > months
    order = ", day first" if day_first else ", month first"
    reading = "dates" + (order if tally.count(lambda shape: shape.order_matters) else "")
    return ColumnPlan("date", reading, day_first=day_first)


def _as_words(tally: Tally, cells: set[str]) -> ColumnPlan:
    distinct = {unicodedata.normalize("NFC", cell.strip()) for cell in cells}
    n_words = tally.count(lambda shape: not shape.missing)
    if not n_words and not any(re.fullmatch(r"(?i)none|unknown|\*", cell) for cell in distinct):
        return ColumnPlan("empty", "empty")
    words = {cell for cell in distinct if not re.match(MISSING_AMONG_WORDS, cell)} - {"NA"}
    # Among codes such as EU and APAC, NA is one more.
    na_is_code = (
        bool(words)
        and all(re.fullmatch("[A-Z]{2,5}", word) for word in words)
        and not words <= {"TRUE", "FALSE", "YES", "NO", "MALE"}
    )
    is_few = len(words) <= max(12, min(n_words / 2, MOST_CATEGORIES)) and len(cells) <= 2 * MOST_CATEGORIES
    is_truth = {word.lower() for word in words} <= {"true", "false"}
    kind: Kind = "category" if is_truth or (is_few and len(words) < tally.total()) else "text"
    reading = "categories" if kind == "category" else "text"
    if "NA" in distinct:
        reading += ", with NA as a value" if na_is_code else ", with NA as missing"
    return ColumnPlan(kind, reading, na_is_missing=not na_is_code)


def remarks_on(name: str, column: ColumnPlan, tally: Tally) -> list[str]:
    if column.kind != "number":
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
        letters = ", ".join(sorted(column.units[1:]))
        remarks.append(f"In {name}, letters after numbers ({letters}) were taken as flags and ignored.")
    return remarks
