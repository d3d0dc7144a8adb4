"""The types of column: how each is recognised, parsed, encoded, described and exported.

A new one needs a row in TYPES, and the two functions that the row names.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from clusterlab.dashboard.columns import answers, quantities
from clusterlab.dashboard.columns.hints import words_of
from clusterlab.dashboard.reading.table import Column, Form, Kind, Table
from clusterlab.dashboard.reading.values import parse_dates
from clusterlab.dashboard.wording import number

MOST_LEVELS = 25  # of a scale
MOST_OPTIONS = 60  # that can be ticked in one cell
DAY = 86_400.0
LATITUDES = {"lat", "latitude", "latitud", "breitengrad", "纬度", "緯度"}
LONGITUDES = {"lon", "lng", "long", "longitude", "longitud", "langengrad", "经度", "経度"}
DIRECTIONS = {
    "direction",
    "dir",
    "bearing",
    "heading",
    "azimuth",
    "aspect",
    "wd",
    "wdir",
    "windrichtung",
    "风向",
}
ELAPSED = {
    "duration",
    "elapsed",
    "lap",
    "pace",
    "split",
    "finish",
    "total",
    "length",
    "spent",
    "wait",
    "dauer",
}
IN_HOURS = {"hours", "hrs", "hour", "sleep", "hh", "worked"}
Levels = Sequence[tuple[float, str]]


@dataclass(frozen=True)
class Clues:
    """What a column is recognised by."""

    table: Table
    column: Column  # as the reader has it
    cells: pl.Series  # a sample of those that are filled; none if it holds only plain numbers

    @cached_property
    def words(self) -> set[str]:
        return set(words_of(self.column.name))

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self.cells.to_list()))

    def has(self, pattern: str) -> bool:
        return any(map(re.compile(pattern).search, self.distinct))

    def few(self, most: int = MOST_LEVELS) -> list[str]:
        """Its different cells, if they are few."""
        return self.distinct if len(self.distinct) <= most else []


class Parsed(NamedTuple):
    values: pl.Series
    unit: str | None = None
    levels: Levels = ()


@dataclass(frozen=True)
class ColumnType:
    title: str
    kind: Kind
    recognise: Callable[[Clues], Form | None] = lambda clues: None
    parse: Callable[[pl.Series, Form], Parsed] = lambda cells, form: Parsed(cells)
    # A score is a number that has no outliers, no log and no codes for "missing".
    encoder: Literal["number", "score", "category"] = "number"
    describe: Callable[[float, float | None, Levels], str] = lambda value, step, levels: number(
        value, step=step
    )
    in_sheet: tuple[float, str] | None = None  # what its numbers are divided by, and Excel's format
    role: Literal["feature", "describe"] | None = None  # None: as its values suggest


def _each(
    cells: pl.Series, meanings: Mapping[str, float | str | None], dtype: type[pl.DataType]
) -> pl.Series:
    known = pl.Series(list(meanings), dtype=pl.String), pl.Series(list(meanings.values()), dtype=dtype)
    return cells.replace_strict(*known, default=None, return_dtype=dtype)


def _worded(cells: pl.Series, meaning: Callable[[str], float | None]) -> Parsed:
    """Numbers for a few different cells, each number with its commonest wording."""
    counts = cells.drop_nulls().alias("cell").value_counts().sort("count", "cell", descending=True)
    scores = {
        cell: score for cell in counts["cell"].head(20 * MOST_LEVELS) if (score := meaning(cell)) is not None
    }
    levels = {score: cell for cell, score in reversed(scores.items())}
    return Parsed(_each(cells, scores, pl.Float64), levels=sorted(levels.items()))


def _nearest_word(value: float, step: float | None, levels: Levels) -> str:
    return next((f"“{word}”" for score, word in levels if score == value), number(value, step=step))


def _is_box(column: Column) -> bool:
    values = column.values
    is_partly_filled = 0 < values.null_count() < len(values)
    return is_partly_filled and column.kind != "date" and bool(values.min() == values.max())


def _recognise_box(clues: Clues) -> Form | None:
    """One mark or a blank: a tick, or any word if the next column is a box that other rows have ticked."""
    if not _is_box(column := clues.column) or column.n_not_understood:
        return None
    columns = list(clues.table.columns.values())
    place = list(clues.table.columns).index(column.name)
    beside = [own for own in columns[max(place - 1, 0) : place + 2] if own is not column and _is_box(own)]
    is_in_a_row = any((own.values.is_null() != column.values.is_null()).any() for own in beside)
    is_tick = re.fullmatch(answers.TICK, answers.plain(str(column.values.max())))
    if is_tick:
        return Form() if column.kind != "number" or is_in_a_row else None
    word = str(column.values.max())
    return Form(order=(f"not {word}", word)) if is_in_a_row and column.kind != "number" else None


def _box(cells: pl.Series, form: Form) -> Parsed:
    is_blank = cells.is_null() | cells.str.contains(f"(?i)^(?:{answers.NO}|0)$").fill_null(False)
    words = form.order if len(form.order) == 2 else ("not ticked", "ticked")
    return Parsed(pl.Series(words).gather((~is_blank).cast(pl.UInt8)))


def _meanings(cells: Iterable[str]) -> dict[str, int]:
    """0 for each way of saying no, and 1 for yes."""
    patterns = (f"{answers.NO}|0", f"{answers.YES}|1")
    return {
        cell: meaning
        for cell in cells
        for meaning, pattern in enumerate(patterns)
        if re.fullmatch(pattern, answers.plain(cell))
    }


def _yes_no(cells: pl.Series, form: Form) -> Parsed:
    words = form.order if len(form.order) == 2 else ("no", "yes")
    said = _meanings(cells.drop_nulls().unique().head(20 * MOST_LEVELS))
    return Parsed(_each(cells, {cell: words[meaning] for cell, meaning in said.items()}, pl.String))


def _recognise_yes_no(clues: Clues) -> Form | None:
    """Each answer keeps its commonest wording."""
    said = _meanings(few := clues.few())
    if len(said) < len(few) or len(set(said.values())) < 2 or clues.column.kind == "number":
        return None
    words = {said[cell]: cell for cell, _ in reversed(Counter(clues.cells).most_common())}
    return Form(order=(words[0], words[1]))


def _recognise_ordered(clues: Clues) -> Form | None:
    found = answers.strengths(few := clues.few())
    scale = tuple(sorted(set(found.values())))
    has_words = any(not re.fullmatch(r"[-+.\d]+", cell) for cell in found)
    is_graded = len(scale) >= 3 or (
        len(scale) == len(few) == 2 and sum(scale) != 0 and min(map(abs, scale)) > 0
    )
    return Form(scale=scale) if is_graded and has_words else None


def _ordered(cells: pl.Series, form: Form) -> Parsed:
    if form.order:
        places = {answers.plain(level): float(place) for place, level in enumerate(form.order, start=1)}
        return _worded(cells, lambda cell: places.get(answers.plain(cell)))
    found = answers.strengths(cells.drop_nulls().unique().sort().head(20 * MOST_LEVELS))
    scale = form.scale or sorted(set(found.values()))
    are_numbered = all(re.search(r"\d", cell) for cell in found) and all(own.is_integer() for own in scale)
    ranks = scale if are_numbered and not any("time" in cell for cell in found) else range(1, len(scale) + 1)
    return _worded(cells, lambda cell: float(np.interp(found[cell], scale, ranks)) if cell in found else None)


def _recognise_brackets(clues: Clues) -> Form | None:
    """Two are as well left as categories, 2M is an amount, and a season such as 2019-2020 is a date."""
    found = [cell for cell in clues.few() if quantities.midpoint(cell) is not None]
    ranges = [
        cell for cell in found if not re.fullmatch(rf"{quantities.BOUND}|(19|20)\d\d[-–](19|20).*", cell)
    ]
    return Form() if len(found) >= 3 and len(ranges) >= 2 else None


def _recognise_direction(clues: Clues) -> Form | None:
    """Four points of the compass are as likely to be regions."""
    column, is_named = clues.column, not clues.words.isdisjoint(DIRECTIONS)
    if column.kind == "number":
        is_angle = is_named and _lies_within(column, 0, 360) and not _lies_within(column, 0, 180)
        return Form("number", period=360.0) if is_angle else None
    points = {quantities.bearing(cell) for cell in clues.few()} - {None}
    return Form(period=360.0) if len(points) >= (3 if is_named else 8) else None


def _lies_within(column: Column, low: float, high: float) -> bool:
    """But for a few codes such as -999."""
    return bool(column.values.is_between(low, high).sum() >= 0.9 * column.values.count())


def _coordinate(names: set[str], letters: str, limit: float) -> Callable[[Clues], Form | None]:
    def recognise(clues: Clues) -> Form | None:
        is_named = bool(clues.words & names) and len(clues.words) <= 3
        if is_named and "long" in clues.words:  # as in "long jump", unless there is a latitude too
            is_named = any(LATITUDES.intersection(words_of(name)) for name in clues.table.columns)
        if clues.cells.is_empty():
            is_found = (
                is_named and clues.column.kind == "number" and _lies_within(clues.column, -limit, limit)
            )
        else:
            has_letters = all(clues.has(rf"\d.*{letter}$|^{letter} ?\d+[.,°]") for letter in letters)
            is_found = is_named or (has_letters and clues.cells.str.contains(r"[.,°]").all())
        return Form(period=360.0 if limit > 90 else None) if is_found else None

    return recognise


def _recognise_time(clues: Clues) -> Form | None:
    """A clock's reading, and not a length of time: it has am or pm, or stands beside dates."""
    is_like = clues.has(r":|^\d\d\.\d\d\.\d\d$")
    values = quantities.seconds(clues.cells, hours_first=True) if is_like else None
    if (
        values is None
        or not values.count()
        or values.gt(DAY).any()
        or clues.words & (ELAPSED | IN_HOURS - {"hour"})
    ):
        return None
    is_named = bool(
        clues.words & {"time", "hour", "start", "end", "zeit", "uhrzeit", "heure", "hora", "时间"}
    )
    has_dates = any(own.kind == "date" for own in clues.table.columns.values())
    is_clock = clues.has(r"(?i)[ap]\.?m") or (is_named and has_dates and values.gt(DAY / 2).any())
    return Form(period=DAY) if is_clock else None


def _recognise_duration(clues: Clues) -> Form | None:
    """One unit throughout, as in 12 min, is a plain number. A bare 5m or 3d could be anything."""
    if not clues.has(r"(?i)\d:\d\d|\d ?(?:h|min|sec|day|[天时分秒])|\d ?m ?\d+ ?s|\dd \d|^PT"):
        return None
    is_in_hours = clues.words & IN_HOURS and not clues.has(":.*:")
    return Form("hours" if is_in_hours else "duration")


def _recognise_amount(clues: Clues) -> Form | None:
    if not clues.has(r"\d") or clues.column.errors is not None or clues.column.code_like:
        return None
    if clues.cells.str.contains(
        r"^\p{L}+\d+$"
    ).any():  # R001 and RM12 name things, and are no rand or ringgit
        return None
    if clues.column.kind != "number" and clues.cells.str.contains(r"^\d+$").all():  # typed as categories
        return None
    parts = quantities.amount_parts(clues.cells).drop_nulls("digits")
    sizes = set(parts["magnitude"].drop_nulls())
    if not parts["unit"].count() and all(len(size) == 1 and size.isascii() for size in sizes) and sizes:
        # 5 m is a length, 300 K a temperature and 12B a flat, unless other cells show otherwise.
        is_alone = len({size.lower() for size in sizes}) == 1
        is_unit = is_alone and parts["magnitude"].count() == parts.height and (parts["space"] != "").all()
        if is_unit or not sizes & {"k", "K", "M"} or clues.words & {"temp", "temperature"}:
            return None
    return Form(decimal=quantities.decimal_mark(parts, clues.table.options.decimal or "."))


def _amounts(cells: pl.Series, form: Form) -> Parsed:
    parts = quantities.amount_parts(cells)
    values = quantities.amounts(parts, form.decimal or quantities.decimal_mark(parts, "."))
    return Parsed(values, next(iter(parts["unit"].drop_nulls().mode().sort()), None))


def _dates(cells: pl.Series, form: Form) -> Parsed:
    """With a zone as Google Forms writes it."""
    zoned = cells.str.replace(r"(?:GMT|UTC)([-+])(\d)(:\d\d)?$", "${1}0${2}${3}").str.replace(
        r" [A-Z]{2,3}T$", ""
    )
    return Parsed(parse_dates(zoned, day_first=False))


def options_in(cells: pl.Series, separator: str) -> pl.Series:
    """Each cell's list of ticks. A separator within brackets is part of its option."""
    escaped = pl.escape_regex(separator)
    ticks = cells.str.extract_all(rf"(?:\([^)]*\)|[^{escaped}])+")
    return ticks.list.eval(pl.element().str.strip_chars()).list.eval(pl.element().filter(pl.element() != ""))


def _recognise_ticks(clues: Clues) -> Form | None:
    """A few options in many combinations. In "Paris, France" each part keeps its place."""
    for separator in ";,|┋，、" * clues.has("[;,|┋，、]"):
        if (
            clues.cells.str.contains(separator, literal=True).sum() < len(clues.cells) / 5
            or len(clues.cells) < 10
        ):
            continue
        lists = options_in(clues.cells, separator).to_list()
        counts = Counter(option for ticks in lists for option in ticks)
        common = {option for option, count in counts.most_common(MOST_OPTIONS) if count > 1}
        places = {
            (option, place) for ticks in lists for place, option in enumerate(ticks) if option in common
        }
        are_few = sum(counts[option] for option in common) >= 0.9 * counts.total()
        if are_few and len(places) > len(common) >= 3 and len(set(map(len, lists))) > 1:
            return Form(separator=separator)
    return None


def _clock(value: float, step: float | None, levels: Levels) -> str:
    return quantities.as_clock(value)


def _degrees(cells: pl.Series, form: Form) -> Parsed:
    return Parsed(quantities.degrees(cells), "°")


_DURATION = ColumnType(
    "durations, in seconds",
    "number",
    _recognise_duration,
    lambda cells, form: Parsed(quantities.seconds(cells, hours_first=False)),
    describe=_clock,
    in_sheet=(DAY, "[h]:mm:ss"),
    role="feature",
)
_HOURS = replace(
    _DURATION,
    title="hours and minutes, in seconds",
    recognise=lambda clues: None,
    parse=lambda cells, form: Parsed(quantities.seconds(cells, hours_first=True)),
)
_PLAIN = (1.0, "General")
# In the order in which they are tried.
TYPES: dict[str, ColumnType] = {
    "box": ColumnType("boxes, ticked or blank", "category", _recognise_box, _box, "category"),
    "yes/no": ColumnType("yes or no", "category", _recognise_yes_no, _yes_no, "category"),
    "latitude": ColumnType(
        "latitudes", "number", _coordinate(LATITUDES, "NS", 90), _degrees, in_sheet=_PLAIN, role="feature"
    ),
    "longitude": ColumnType(
        "longitudes", "number", _coordinate(LONGITUDES, "EW", 360), _degrees, in_sheet=_PLAIN, role="feature"
    ),
    "compass": ColumnType(
        "points of the compass",
        "number",
        _recognise_direction,
        lambda cells, form: _worded(cells, quantities.bearing)._replace(unit="°"),
        "score",
        role="feature",
    ),
    "time": replace(
        _HOURS, title="times of day", recognise=_recognise_time, in_sheet=(DAY, "hh:mm:ss"), role="describe"
    ),
    "duration": _DURATION,
    "hours": _HOURS,
    "brackets": ColumnType(
        "brackets, by their midpoints",
        "number",
        _recognise_brackets,
        lambda cells, form: _worded(cells, quantities.midpoint),
        "score",
        _nearest_word,
        role="feature",
    ),
    "ordered": ColumnType(
        "ordered answers", "number", _recognise_ordered, _ordered, "score", _nearest_word, role="feature"
    ),
    "number": ColumnType("numbers", "number", _recognise_amount, _amounts, in_sheet=_PLAIN),
    "date": ColumnType(
        "dates",
        "date",
        lambda clues: Form() if clues.has(r"^\d{4}[-/].* [A-Z]{3}") else None,
        _dates,
        describe=lambda value, step, levels: str(np.datetime64(int(value // 1), "D")),
    ),
    "ticks": ColumnType("several ticks in a cell", "category", _recognise_ticks, encoder="category"),
    "category": ColumnType("categories", "category", encoder="category"),
    "text": ColumnType("text", "text", encoder="category"),
}


def type_of(column: Column) -> ColumnType:
    return TYPES.get(column.form.type or column.kind, TYPES["text"])


def in_words(column: Column) -> pl.Series:
    """The words that its numbers stand for."""
    scores, words = zip(*column.levels, strict=True)
    return column.values.replace_strict(scores, words, default=None, return_dtype=pl.String)


def labels_in(values: pl.Series, separator: str | None) -> pl.Series:
    """Every category in the column, or with a separator every tick."""
    if separator is None:
        return values.drop_nulls()
    return options_in(values.drop_nulls(), separator).list.unique().explode(empty_as_null=False).drop_nulls()
