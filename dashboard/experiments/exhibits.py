"""Measurements laid out for showing: the same cells make a chart, a table on the page and one in print."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from clusterlab.core.arrays import Flags, Floats
from clusterlab.dashboard.experiments.runs import Runs, Spread
from clusterlab.dashboard.wording import number

Cells = Mapping[str, Mapping[str, Spread]]  # by series, and then by place along the axis


@dataclass(frozen=True)
class Exhibit:
    title: str
    about: str
    figure: str  # what the cells hold
    places: str  # what they are laid out along
    cells: Callable[[Runs], Cells]
    # Named places get dots, and places that are numbers get lines. Shares and scores get a shaded grid.
    look: Literal["dots", "lines", "log lines", "shares", "scores"] = "dots"

    @property
    def is_grid(self) -> bool:
        return self.look in ("shares", "scores")

    def table(self, runs: Runs) -> pl.DataFrame:
        cells = self.cells(runs)
        places = list(dict.fromkeys(place for series in cells.values() for place in series))
        write = {"shares": _as_share, "scores": _as_score}.get(self.look, with_spread)
        columns = {
            name: [write(series[place]) if place in series else "" for place in places]
            for name, series in cells.items()
        }
        return pl.DataFrame({self.places: places, **columns})


class Scatter(NamedTuple):
    title: str
    axes: tuple[str, str]
    points: Floats  # (rows, 2)
    classes: Sequence[str]  # each row's
    misplaced: Flags


@dataclass(frozen=True)
class Example:
    """One fit laid open, where a mean over the seeds would make no sense. Its parts are made for a form."""

    title: str
    about: str
    table: Callable[[str], pl.DataFrame]  # of text
    scatters: Callable[[str], Sequence[Scatter]] = lambda form: ()


def with_spread(spread: Spread) -> str:
    """The mean to three or four digits, and the standard deviation to as many decimals."""
    mean, sd = spread
    if math.isnan(mean):
        return "–"
    if abs(mean) >= 1e6:
        return " ± ".join(number(value) for value in spread if not math.isnan(value))
    decimals = 3 if abs(mean) <= 1 else 2 if abs(mean) < 10 else 1 if abs(mean) < 1000 else 0
    return " ± ".join(f"{value:,.{decimals}f}" for value in (mean, sd) if not math.isnan(value))


def _as_share(spread: Spread) -> str:
    return "–" if math.isnan(spread.mean) else f"{spread.mean:.0%}"


def _as_score(spread: Spread) -> str:
    return "–" if math.isnan(spread.mean) else f"{spread.mean:.3f}"


def laid_out(runs: Runs, figure: str, series: str, places: str) -> Cells:
    """A figure's spread for each pair of values of two fields of `Run`."""
    cells = {}
    for name in runs.each(series):
        own = runs.where(**{series: name})
        cells[name] = {
            place if isinstance(place, str) else f"{place:g}": own.where(**{places: place}).spread(figure)
            for place in own.each(places)
        }
    return cells


def by_table(figure: str, about: str) -> Exhibit:
    """Each method on each table, from the runs that vary no setting."""
    return Exhibit(
        figure,
        about,
        figure,
        "Table",
        lambda runs: laid_out(runs.where(setting=""), figure, "method", "table"),
    )
