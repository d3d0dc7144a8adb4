"""The RS-SFC paper: accuracy, F1 and NMI against two rivals, and iterations against suppression."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from typing import Any

from clusterlab import core
from clusterlab.core.arrays import Floats, Progress
from clusterlab.dashboard.experiments.exhibits import Cells, Exhibit, by_table, laid_out
from clusterlab.dashboard.experiments.preset import (
    AHEAD,
    DEFAULT,
    KMEANS,
    PUBLISHED,
    Check,
    Claim,
    Preset,
    check,
    labelled,
    leads,
    leads_on,
    rival_kmeans,
    scored,
)
from clusterlab.dashboard.experiments.runs import TOLD_K, Figures, Job, Run, Runs
from clusterlab.dashboard.wording import percent

ROUGH, FUZZY = "RS-SFC", "Fuzzy c-means"
TABLES = (
    *("Wine", "Hepatitis", "Glass", "Heart", "Haberman", "Breast cancer (diagnostic)"),
    *("Iris", "Breast cancer (Wisconsin)"),
)
SCORES = ("Accuracy", "F1", "NMI")
SUPPRESSION = "Suppression factor"
FACTORS = (0.1, 0.3, 0.5, 0.7, 0.9)
MOST_ITERATIONS = 300
IF_SETTLED = "Iterations if settled"
LEAK = "As published, the columns were chosen by the class, which leaks the answer to all three methods."


def plan(form: str, seed: int) -> Iterator[Job]:
    told = f"{TOLD_K}, and columns chosen by the class" if form == PUBLISHED else TOLD_K
    for table in TABLES:
        for method in (ROUGH, KMEANS, FUZZY):
            run = Run(table, method, seed, form, told)
            yield Job(run, partial(_quality, run))
        for factor in (None, *FACTORS):
            run = Run(table, FUZZY if factor is None else ROUGH, seed, form, told, SUPPRESSION, factor)
            yield Job(run, partial(_iterations, run))


@cache
def _matrix(title: str, form: str) -> Floats:
    table = labelled(title)
    X = table.matrix(form)
    return X[:, core.reduce_attributes(X, table.classes)] if form == PUBLISHED else X


def _quality(run: Run, progress: Progress) -> Figures:
    table, X, published = labelled(run.table), _matrix(run.table, run.form), run.form == PUBLISHED
    options: dict[str, Any] = {"seed": run.seed, "progress": progress}
    options |= {"m": 2.0, "init": "random"} if published else {}
    if run.method == KMEANS:
        result = rival_kmeans(X, table.n_classes, run.form, run.seed, progress)
    elif run.method == FUZZY:
        result = core.fuzzy_cmeans(X, table.n_classes, accelerate=not published, **options)
    else:
        result = core.rough_fuzzy_cmeans(X, table.n_classes, published=published, **options)
    return scored(result, table.classes)


def _iterations(run: Run, progress: Progress) -> Figures:
    """Both methods take plain steps, from the random rows that the seed picks."""
    X, k = _matrix(run.table, run.form), labelled(run.table).n_classes
    options: dict[str, Any] = {"m": 2.0, "init": "random", "max_iter": MOST_ITERATIONS}
    options |= {"seed": run.seed, "progress": progress}
    if run.value is None:
        result = core.fuzzy_cmeans(X, k, accelerate=False, **options)
    else:
        result = core.rough_fuzzy_cmeans(
            X, k, suppression=run.value, published=run.form == PUBLISHED, **options
        )
    if result.converged:
        return {"Iterations": result.n_iter, "Settled": True, IF_SETTLED: result.n_iter}
    # A cycle is cut short as soon as it is seen, which must not pass for speed.
    return {"Iterations": MOST_ITERATIONS, "Settled": False}


def _best_on_average(runs: Runs) -> list[Check]:
    return [leads(score, runs, score, ROUGH, KMEANS, FUZZY) for score in SCORES]


def _best_on_most(runs: Runs) -> list[Check]:
    passed = [check.passed for check in leads_on(TABLES, "F1", ROUGH, KMEANS, FUZZY)(runs)]
    wins = passed.count(True)
    enough = None if None in passed else wins >= 0.75 * len(TABLES)
    return [Check("Best F1", enough, f"on {wins} of {len(TABLES)} tables")]


def _order_on_wine(runs: Runs) -> list[Check]:
    wine = runs.where(table="Wine")
    return [leads(f"{a} over {b}", wine, "Accuracy", a, b) for a, b in pairwise((KMEANS, ROUGH, FUZZY))]


def _fewer_iterations(runs: Runs) -> list[Check]:
    theirs, checks = runs.where(method=FUZZY).mean("Iterations"), []
    for factor in FACTORS:
        own = runs.where(value=factor)
        ours = own.mean("Iterations")
        measured = f"{ours:.0f} against {theirs:.0f}"
        if 0 < (settled := own.mean("Settled")) < 1:
            measured += f" ({percent(settled)} settle, in {own.mean(IF_SETTLED):.0f})"
        checks.append(check(f"Factor {factor}", ours <= 0.8 * theirs, measured, ours, theirs))
    return checks


def _iterations_grow(runs: Runs) -> list[Check]:
    means = {factor: runs.where(value=factor).mean(IF_SETTLED) for factor in FACTORS}
    return [
        check(f"Factor {low} to {high}", after > before, f"{before:.1f} to {after:.1f}", before, after)
        for (low, before), (high, after) in pairwise(means.items())
    ]


def _by_factor(runs: Runs, figure: str) -> Cells:
    counted = runs.where(setting=SUPPRESSION)
    level = counted.where(method=FUZZY).spread(figure)
    ours = laid_out(counted.where(method=ROUGH), figure, "method", "value")
    return {**ours, FUZZY: {f"{factor:g}": level for factor in FACTORS}}


PRESET = Preset(
    key="rough-fuzzy",
    title=ROUGH,
    paper="Zhang, Wu and Leng (2019), on fuzzy clustering with rough sets and a suppression factor.",
    forms={
        PUBLISHED: "RS-SFC with the paper's centre weights, k-means and fuzzy c-means, from random rows with "
        "m = 2, on the raw columns that attribute reduction keeps. All are told the true number of classes. "
        "The reduction has the class as its target, which leaks the answer.",
        DEFAULT: "The same three methods at Clusterlab's defaults, on all the columns, z-scored. All are "
        "told the true number of classes.",
    },
    n_seeds=30,
    plan=plan,
    claims=(
        Claim(
            "Averaged over eight tables, its accuracy, F1 and NMI beat those of k-means and fuzzy c-means.",
            f"A score passes if its mean over the tables is above that of the better rival {AHEAD}. {LEAK}",
            _best_on_average,
        ),
        Claim(
            "It has the best F1 on three quarters of the tables.",
            f"The check passes if it is ahead of both rivals {AHEAD} on that many. {LEAK}",
            _best_on_most,
        ),
        Claim(
            "Its F1 is clearly the best on Glass and Heart, which have many classes.",
            f"A table passes if its mean F1 is above that of the better rival {AHEAD}. {LEAK}",
            leads_on(("Glass", "Heart"), "F1", ROUGH, KMEANS, FUZZY),
        ),
        Claim(
            "On Wine k-means is the most accurate, but RS-SFC still beats fuzzy c-means.",
            f"A check passes if the mean accuracy is higher {AHEAD}. {LEAK}",
            _order_on_wine,
        ),
        Claim(
            "It needs clearly fewer iterations than fuzzy c-means.",
            "A factor passes if RS-SFC takes at least a fifth fewer, on average over the tables. Both take "
            "plain steps with m = 2 from the same random rows. A run that never settles counts as "
            f"{MOST_ITERATIONS}.",
            _fewer_iterations,
        ),
        Claim(
            "Its iterations grow with the suppression factor.",
            "A step passes if the mean number of iterations rises, among the runs that settle.",
            _iterations_grow,
        ),
    ),
    exhibits=(
        *(by_table(score, LEAK) for score in SCORES),
        Exhibit(
            "Iterations",
            f"Averaged over the tables. A run that never settles counts as {MOST_ITERATIONS}. Fuzzy c-means "
            "has no suppression, and is not accelerated here.",
            "Iterations",
            SUPPRESSION,
            partial(_by_factor, figure="Iterations"),
            "lines",
        ),
        Exhibit(
            "Runs that settle",
            "The others go round in a cycle, or are still moving at the last iteration.",
            "Share of runs",
            SUPPRESSION,
            partial(_by_factor, figure="Settled"),
            "lines",
        ),
    ),
    departures=(
        "The paper's prose names seven of its eight tables. We lack its artificial Dp1, take its breast to "
        "be the diagnostic table, and fill the two places with Iris and the Wisconsin table.",
        "It gives Glass seven clusters. Only six kinds of glass occur in the table, so we ask for six.",
        "It names its attribute reduction without defining it. That the class is the target is our reading.",
        "The missing values in Hepatitis are imputed with their column's median.",
    ),
)
