"""Counting what the cells of a column could be: gaps, numbers in either style, dates or words."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from clusterlab.dashboard.tables.reading import dates
from clusterlab.dashboard.tables.reading.blocks import stacked
from clusterlab.dashboard.tables.reading.gaps import GAP
from clusterlab.dashboard.tables.reading.numbers import CODE, INFINITY, NUMBER, Mark, fits, take_apart

_MOST_BAD_CELLS = 0.2  # the share that a column of numbers or dates may hold
_LONGEST_WHOLE = 10**15
_NOT_A_WORD = "|".join(
    f"(?:{re.sub(r'[(][?]P<[a-z_]+>', '(?:', pattern)})" for pattern in (GAP, INFINITY, NUMBER, dates.DATE)
)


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


def shape_of_numbers(numbers: pl.Series, decimal: Mark | None) -> Shape:
    if numbers.dtype.is_integer():
        largest = numbers.max()
        return Shape(
            point=True, comma=True, plain=True, code=isinstance(largest, int) and largest >= _LONGEST_WHOLE
        )
    return Shape(point=decimal != ",", comma=decimal != ".", mark=decimal or "", plain=True)


def count_shapes(columns: dict[int, pl.Series]) -> pl.DataFrame:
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
        order_matters=date & text.str.contains(dates.ORDER_MATTERS),
        day_first=date & text.str.contains(dates.DAY_FIRST),
        month_first=date & text.str.contains(dates.MONTH_FIRST),
    )
    return shapes.group_by(pl.all()).len()
