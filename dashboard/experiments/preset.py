"""What a preset is made of: a paper's claims, the checks that stand for them, and the tables they run on."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import polars as pl

from clusterlab import core
from clusterlab.core.arrays import Floats, Ints, Progress
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.analysis.scores import AGAINST_CLASSES
from clusterlab.dashboard.experiments.exhibits import Example, Exhibit
from clusterlab.dashboard.experiments.runs import Job, Runs
from clusterlab.dashboard.wording import counted

Verdict = Literal["holds", "partly holds", "does not hold for this reconstruction", "not measured"]

MARGIN = 0.005
AHEAD = f"by {MARGIN} or more"
HOW_JUDGED = (
    "A claim holds if all its checks pass, and partly holds if at least half do. Otherwise it does not hold "
    "for this reconstruction, which is no proof against the authors' own program. Checks compare means over "
    "the seeds and are not significance tests."
)

PUBLISHED, DEFAULT = FORMS = ("As published", "By default")
MOST_SEEDS = 100
BUNDLED = {sample.title: sample for sample in SAMPLES.values()}
KMEANS = "k-means"


@dataclass(frozen=True)
class Check:
    case: str
    passed: bool | None  # None: the runs behind it are missing
    measured: str

    def marked(self, good: str, bad: str) -> str:
        return "not measured" if self.passed is None else f"{good if self.passed else bad} {self.measured}"


@dataclass(frozen=True)
class Claim:
    says: str  # only what the paper's prose says
    rule: str  # when a check passes
    checks: Callable[[Runs], list[Check]]  # from the runs of one form


def verdict_of(checks: Sequence[Check]) -> Verdict:
    passed = [check.passed for check in checks]
    if not passed or None in passed:
        return "not measured"
    if all(passed):
        return "holds"
    return (
        "partly holds" if 2 * passed.count(True) >= len(passed) else "does not hold for this reconstruction"
    )


def tally(checks: Sequence[Check]) -> str:
    return f"{sum(bool(check.passed) for check in checks)} of {counted(len(checks), 'check')} passed"


def check(case: str, passed: bool, measured: str, *resting_on: float) -> Check:
    """A check, which is void if a number that it rests on is NaN."""
    return Check(case, None if any(map(math.isnan, resting_on)) else passed, measured)


def ahead(case: str, ours: float, theirs: float, rival: str = "") -> Check:
    lead = round(ours - theirs, 9)
    remarks = ", ".join(filter(None, [rival, "a tie" * (abs(lead) < MARGIN)]))
    measured = f"{ours:.3f} against {theirs:.3f}" + f" ({remarks})" * bool(remarks)
    return check(case, lead >= MARGIN, measured, lead)


def leads(case: str, runs: Runs, figure: str, method: str, *rivals: str) -> Check:
    """Whether the method's mean is ahead of every rival's. Of several rivals, the best is named."""
    ours = runs.where(method=method).mean(figure)
    theirs = {rival: runs.where(method=rival).mean(figure) for rival in rivals}
    best = max(theirs, key=lambda rival: (math.isnan(theirs[rival]), theirs[rival]))  # a missing one voids it
    return ahead(case, ours, theirs[best], best if len(rivals) > 1 else "")


def leads_on(tables: Sequence[str], figure: str, method: str, *rivals: str) -> Callable[[Runs], list[Check]]:
    """One check for each table, from the runs that vary no setting."""
    return lambda runs: [
        leads(table, runs.where(table=table, setting=""), figure, method, *rivals) for table in tables
    ]


def finds_k(case: str, runs: Runs, wanted: Sequence[int]) -> Check:
    """Whether more than half of the runs ended with one of the wanted numbers of clusters."""
    found = runs.values("Clusters")
    right, mean = sum(k in wanted for k in found), runs.mean("Clusters")
    return check(
        f"{case}: K = {' or '.join(map(str, wanted))}",
        2 * right > len(found),
        f"{right} of {counted(len(found), 'run')} (mean K {mean:.1f})",
        mean,
    )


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
    examples: tuple[Example, ...] = ()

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
    """A bundled table as the papers take it: all numbers, with the median where one is missing."""

    raw: Floats
    columns: tuple[str, ...]
    classes: Ints
    class_names: tuple[str, ...]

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
    names, classes = np.unique(frame[:, -1].to_numpy(), return_inverse=True)
    return Labelled(numbers.to_numpy(order="c"), tuple(numbers.columns), classes, tuple(map(str, names)))


def rival_kmeans(X: Floats, n_clusters: int, form: str, seed: int, progress: Progress) -> core.Clustering:
    """The papers' rival is the textbook's: one run from random rows."""
    options: dict[str, Any] = {"init": "random", "n_init": 1} if form == PUBLISHED else {}
    return core.kmeans(X, n_clusters, seed=seed, progress=progress, **options)


def scored(result: core.Clustering, classes: Ints, rows: Ints | slice = slice(None)) -> dict[str, float]:
    scores = {name: metric(classes[rows], result.labels[rows]) for name, metric in AGAINST_CLASSES.items()}
    return scores | {"Clusters": result.n_clusters}
