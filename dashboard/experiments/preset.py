"""What a preset is made of, and the tables that presets run on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from clusterlab import core
from clusterlab.core.arrays import Floats, Ints, Progress
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.analysis.scores import AGAINST_CLASSES
from clusterlab.dashboard.experiments.claims import Check, Claim, verdict_of
from clusterlab.dashboard.experiments.exhibits import Exhibit
from clusterlab.dashboard.experiments.runs import Job, Runs

PUBLISHED, DEFAULT = FORMS = ("As published", "By default")
MOST_SEEDS = 100
BUNDLED = {sample.title: sample for sample in SAMPLES.values()}
KMEANS = "k-means"


@dataclass(frozen=True)
class Preset:
    """One paper's experiments. Each is run in both forms, and a form's rivals get the same columns as it."""

    key: str  # as typed on the command line
    title: str
    paper: str
    forms: Mapping[str, str]  # what is run in each form, and what each method is told
    n_seeds: int
    plan: Callable[[str, int], Iterator[Job]]  # the jobs of one form and one seed
    claims: tuple[Claim, ...]
    exhibits: tuple[Exhibit, ...]
    departures: tuple[str, ...]  # from the paper's own experiments

    def jobs(self, n_seeds: int) -> list[Job]:
        return [job for seed in range(n_seeds) for form in FORMS for job in self.plan(form, seed)]


def checks_by_form(claim: Claim, runs: Runs) -> dict[str, list[Check]]:
    return {form: claim.checks(runs.where(form=form)) for form in FORMS}


def verdicts(preset: Preset, runs: Runs) -> pl.DataFrame:
    """A row for each claim, with its verdict in each form."""
    return pl.DataFrame(
        {"Claim": claim.says} | {form: verdict_of(own) for form, own in checks_by_form(claim, runs).items()}
        for claim in preset.claims
    )


def side_by_side(checks: Mapping[str, list[Check]], good: str = "✓", bad: str = "✗") -> pl.DataFrame:
    """A row for each check, with what each form measured."""
    cells = {form: {check.case: check.marked(good, bad) for check in own} for form, own in checks.items()}
    cases = list(dict.fromkeys(case for own in cells.values() for case in own))
    columns = {form: [own.get(case, "not run") for case in cases] for form, own in cells.items()}
    return pl.DataFrame({"Check": cases, **columns})


@dataclass(frozen=True, eq=False)
class Labelled:
    """A bundled table as the papers take it: every column is a number, and a gap is its column's median."""

    raw: Floats
    columns: tuple[str, ...]
    classes: Ints

    @property
    def n_classes(self) -> int:
        return int(self.classes.max()) + 1

    def matrix(self, form: str) -> Floats:
        """The papers scale no column apart from the others. Clusterlab z-scores them."""
        return self.raw if form == PUBLISHED else core.scale_columns(self.raw)


@cache
def labelled(title: str) -> Labelled:
    frame = pl.read_csv(BUNDLED[title].read(), infer_schema_length=None)
    numbers = frame[:, :-1].cast(pl.Float64).select(pl.all().fill_null(pl.all().median()))
    classes = np.unique(frame[:, -1].to_numpy(), return_inverse=True)[1]
    return Labelled(numbers.to_numpy(order="c"), tuple(numbers.columns), classes)


def rival_kmeans(X: Floats, n_clusters: int, form: str, seed: int, progress: Progress) -> core.Clustering:
    """The papers' rival is the textbook's: one run from random rows."""
    options: dict[str, Any] = {"init": "random", "n_init": 1} if form == PUBLISHED else {}
    return core.kmeans(X, n_clusters, seed=seed, progress=progress, **options)


def scored(result: core.Clustering, classes: Ints, rows: Ints | slice = slice(None)) -> dict[str, float]:
    scores = {name: metric(classes[rows], result.labels[rows]) for name, metric in AGAINST_CLASSES.items()}
    return scores | {"Clusters": result.n_clusters}
