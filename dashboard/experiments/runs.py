"""An experiment's runs: doing them one by one, and their means and spreads."""

import math
import statistics
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import polars as pl

from clusterlab.core.arrays import Progress, no_progress, part_of
from clusterlab.dashboard.errors import TooSlowError, UserError

Figures = Mapping[str, float]
GROUP = ("table", "method", "form", "told", "setting", "value")  # all that sets a run apart but its seed
TOLD_NOTHING, TOLD_K, TOLD_LABELS = "nothing", "the true number of classes", "some labels"


@dataclass(frozen=True)
class Run:
    table: str
    method: str
    seed: int
    form: str = ""  # in a preset: as published, or by default
    told: str = TOLD_NOTHING  # what the method was given of the known classes
    setting: str = ""  # what this part of the experiment varies
    value: float | None = None  # of that setting
    figures: Figures = field(default_factory=dict)
    problem: str = ""


class Job(NamedTuple):
    run: Run  # with no figures yet
    measure: Callable[[Progress], Figures]


class Spread(NamedTuple):
    """A mean over the seeds, and their standard deviation. What cannot be known is NaN."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Runs:
    all: tuple[Run, ...]

    def where(self, **wanted: object) -> Runs:
        return Runs(tuple(run for run in self.all if _fields(run, wanted) == wanted))

    def having(self, figure: str, value: float) -> Runs:
        return Runs(tuple(run for run in self.all if run.figures.get(figure) == value))

    def each(self, name: str) -> list[Any]:
        """The values that a field of `Run` takes, in order of first appearance."""
        return list(dict.fromkeys(getattr(run, name) for run in self.all))

    def values(self, figure: str) -> list[float]:
        return [run.figures[figure] for run in self.all if figure in run.figures]

    def spread(self, figure: str) -> Spread:
        """Runs that share a seed are averaged first, so that differences between tables are no spread."""
        by_seed = defaultdict(list)
        for run in self.all:
            if figure in run.figures:
                by_seed[run.seed].append(run.figures[figure])
        means = [statistics.fmean(values) for values in by_seed.values()]
        return Spread(
            statistics.fmean(means) if means else math.nan,
            statistics.stdev(means) if len(means) > 1 else math.nan,
        )

    def mean(self, figure: str) -> float:
        return self.spread(figure).mean

    @property
    def figures(self) -> list[str]:
        return list(dict.fromkeys(name for run in self.all for name in run.figures))

    @property
    def problems(self) -> list[str]:
        """A sentence for each way in which runs failed."""
        failed = (f"{run.method} on {run.table}: {run.problem}" for run in self.all if run.problem)
        return list(dict.fromkeys(failed))

    def every_run(self) -> pl.DataFrame:
        return _frame([_fields(run, (*GROUP, "seed", "problem")) | dict(run.figures) for run in self.all])

    def summary(self) -> pl.DataFrame:
        """One row for the runs that differ only in their seed."""
        groups = defaultdict(list)
        for run in self.all:
            groups[tuple(_fields(run, GROUP).values())].append(run)
        rows = []
        for members in groups.values():
            runs, n_failed = Runs(tuple(members)), sum(bool(run.problem) for run in members)
            row = _fields(members[0], GROUP) | {"runs": len(members), "failed": n_failed}
            for figure in runs.figures:
                row[f"{figure} mean"], row[f"{figure} sd"] = runs.spread(figure)
            rows.append(row)
        return _frame(rows)


def _fields(run: Run, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(run, name) for name in names}


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    """Without the columns that no row fills."""
    cells = [{name: None if value == "" else value for name, value in row.items()} for row in rows]
    frame = pl.DataFrame(cells, infer_schema_length=None).fill_nan(None)
    return frame.select(column for column in frame if column.count())


class Batch:
    """Jobs that can be interrupted at any point, and taken up again where they were left."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.waiting = deque(jobs)
        self.done: list[Run] = []
        self.size = len(self.waiting)

    def finish(self, progress: Progress = no_progress) -> Runs:
        n_before = len(self.done)
        while self.waiting:
            part = part_of(progress, len(self.done) / self.size, (len(self.done) + 1) / self.size)
            try:
                part(0.0)
                self._record(_attempt(self.waiting[0], part))
            except TooSlowError as error:
                if len(self.done) == n_before:  # it had all the time to itself, so it would never finish
                    self._record(replace(self.waiting[0].run, problem=str(error)))
                raise
        return Runs(tuple(self.done))

    def _record(self, run: Run) -> None:
        self.done.append(run)
        self.waiting.popleft()


def _attempt(job: Job, progress: Progress) -> Run:
    """The run with its figures, or with the reason why it has none."""
    try:
        figures = job.measure(progress)
    except TooSlowError:
        raise
    except MemoryError:
        return replace(job.run, problem="It needs more memory than there is.")
    except (UserError, ValueError, ArithmeticError) as error:
        return replace(job.run, problem=str(error) or type(error).__name__)
    return replace(job.run, figures={name: float(x) for name, x in figures.items() if math.isfinite(x)})
