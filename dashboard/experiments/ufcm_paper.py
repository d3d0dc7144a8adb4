"""The uncertain data paper: F and Q on four tables, and time against objects and samples."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from clusterlab import core
from clusterlab.core.arrays import Progress
from clusterlab.dashboard.analysis.scores import MEANINGS
from clusterlab.dashboard.experiments.exhibits import Cells, Exhibit, by_table, laid_out
from clusterlab.dashboard.experiments.preset import (
    AHEAD,
    DEFAULT,
    PUBLISHED,
    Check,
    Claim,
    Preset,
    check,
    labelled,
    leads,
)
from clusterlab.dashboard.experiments.runs import TOLD_K, Figures, Job, Run, Runs

UK_MEANS, UFCM, IUFCM = "UK-means", "UFCM", "I-UFCM"
METHODS: dict[str, Callable[..., core.Clustering]] = {
    UK_MEANS: core.uk_means,
    UFCM: core.ufcm,
    IUFCM: core.iufcm,
}
TABLES = ("Iris", "Wine", "Glass", "Balance")
SCORES = ("F", "Q")
ERROR, SAMPLES_PER_ROW = 0.3, 20

TIME = "CPU milliseconds"
OBJECTS, SAMPLES = "Objects", "Samples per object"
SIZES = {OBJECTS: (500, 1000, 2000, 4000), SAMPLES: (25, 50, 100, 200, 400)}
HELD = {OBJECTS: 1000, SAMPLES: 100}  # while the other one grows
TIMED_CLUSTERS = 10
TIMED_TOLERANCE = 0.001  # the objects hold no groups, so fuzzy centres creep on for hundreds of steps
SEEDS_PER_TIMING = 15  # timed runs are the slow ones, so few seeds have them


def plan(form: str, seed: int) -> Iterator[Job]:
    for table in TABLES:
        for method in METHODS:
            run = Run(table, method, seed, form, TOLD_K)
            yield Job(run, partial(_quality, run))
    if seed % SEEDS_PER_TIMING == 0:
        for setting, sizes in SIZES.items():
            for size in sizes:
                for method in METHODS:
                    run = Run("Simulated", method, seed, form, setting=setting, value=size)
                    yield Job(run, partial(_timed, run, HELD | {setting: size}))


def _options(run: Run) -> dict[str, Any]:
    if run.form == DEFAULT:
        return {"seed": run.seed}
    fuzzy = {} if run.method == UK_MEANS else {"m": 2.0, "accelerate": False}
    centers = {"published": True} if run.method == UFCM else {}
    return {"seed": run.seed, "init": "random", **fuzzy, **centers}


def _quality(run: Run, progress: Progress) -> Figures:
    table = labelled(run.table)
    objects = core.with_uncertainty(
        table.matrix(run.form),
        error=ERROR,
        shape="uniform",
        vary="equal",
        n_samples=SAMPLES_PER_ROW,
        displace=False,
        seed=run.seed,
    )
    labels = METHODS[run.method](objects, table.n_classes, progress=progress, **_options(run)).labels
    return {"F": core.f_measure(table.classes, labels), "Q": core.separation_q(objects, labels)}


def _timed(run: Run, sizes: dict[str, int], progress: Progress) -> Figures:
    """From the samples to the answer, so that working out the centroids is paid for."""
    drawn = core.paper_objects(sizes[OBJECTS], n_samples=sizes[SAMPLES], seed=run.seed)
    shape = (sizes[OBJECTS], sizes[SAMPLES])
    samples, weights = np.asarray(drawn.samples).reshape(*shape, 2), np.asarray(drawn.weights).reshape(shape)
    options = _options(run) | {"init": drawn.values[:TIMED_CLUSTERS], "tol": TIMED_TOLERANCE}
    if run.form == PUBLISHED and run.method != IUFCM:
        options["by_sample"] = True
    # This thread's clock leaves out other visitors' work. No progress is drawn while it runs.
    start = time.thread_time()
    result = METHODS[run.method](
        core.UncertainObjects.from_samples(samples, weights), TIMED_CLUSTERS, **options
    )
    return {TIME: 1000 * (time.thread_time() - start), "Iterations": result.n_iter}


def _beats_uk_means(runs: Runs, method: str) -> list[Check]:
    return [
        leads(f"{table}, {score}", runs.where(table=table), score, method, UK_MEANS)
        for table in TABLES[:3]
        for score in SCORES
    ]


def _order_on_balance(runs: Runs) -> list[Check]:
    balance = runs.where(table="Balance")
    return [
        *(leads(f"{UK_MEANS} over {UFCM}, {score}", balance, score, UK_MEANS, UFCM) for score in SCORES),
        *(leads(f"{IUFCM} over both, {score}", balance, score, IUFCM, UK_MEANS, UFCM) for score in SCORES),
    ]


def _time_ratio(case: str, runs: Runs, method: str, rival: str, low: float, high: float) -> Check:
    ours, theirs = (runs.where(method=name).mean(TIME) for name in (method, rival))
    ratio = ours / theirs if theirs else np.nan  # a coarse clock can read 0
    steps = " against ".join(f"{runs.where(method=name).mean('Iterations'):.0f}" for name in (method, rival))
    measured = f"{ratio:.1%} ({ours:,.0f} against {theirs:,.0f} ms, in {steps} iterations)"
    return check(case, low <= ratio <= high, measured, ratio)


def _largest(runs: Runs) -> dict[str, Runs]:
    return {
        f"{sizes[-1]:,} {setting.lower()}": runs.where(setting=setting, value=sizes[-1])
        for setting, sizes in SIZES.items()
    }


def _saves_nine_tenths(runs: Runs) -> list[Check]:
    return [
        _time_ratio(f"Against {rival}, {size}", largest, IUFCM, rival, 0, 0.1)
        for rival in (UK_MEANS, UFCM)
        for size, largest in _largest(runs).items()
    ]


def _rivals_take_as_long(runs: Runs) -> list[Check]:
    return [_time_ratio(size, largest, UFCM, UK_MEANS, 0.5, 2) for size, largest in _largest(runs).items()]


def _stays_fastest(runs: Runs) -> list[Check]:
    checks = []
    for size in SIZES[SAMPLES]:
        own = runs.where(setting=SAMPLES, value=size)
        rival = min((UK_MEANS, UFCM), key=lambda name: own.where(method=name).mean(TIME))
        checks.append(_time_ratio(f"{size} samples", own, IUFCM, rival, 0, 1))
    return checks


def _timing(title: str, setting: str, figure: str, about: str) -> Exhibit:
    def cells(runs: Runs) -> Cells:
        return laid_out(runs.where(setting=setting), figure, "method", "value")

    return Exhibit(title, about, figure, setting, cells, "log lines")


PRESET = Preset(
    key="uncertain",
    title="Uncertain data",
    paper="Xiao, He, Wan and Li (2015), on clustering spatial uncertain data with fuzzy c-means.",
    forms={
        PUBLISHED: "UK-means, UFCM and I-UFCM take plain steps from random rows with m = 2, on the raw "
        "columns, told the true number of classes. UFCM's centres are uncertain objects. When timed, "
        "UK-means and UFCM sum over every sample in every iteration.",
        DEFAULT: "The same three at Clusterlab's defaults, on z-scored columns, told the true number of "
        "classes. UFCM's centres are points. UK-means and UFCM use the closed form of the expected distance, "
        "which gives the same answer.",
    },
    n_seeds=50,
    plan=plan,
    claims=(
        *(
            Claim(
                f"On Iris, Wine and Glass, {method} has a higher F and Q than UK-means.",
                f"A check passes if the mean score is above that of UK-means {AHEAD}.",
                partial(_beats_uk_means, method=method),
            )
            for method in (UFCM, IUFCM)
        ),
        Claim(
            "On Balance, UFCM is a little behind UK-means, and I-UFCM is ahead of both.",
            f"A check passes if the mean score is higher {AHEAD}.",
            _order_on_balance,
        ),
        Claim(
            "I-UFCM takes over 90% less CPU time than UK-means and UFCM.",
            "A check passes if I-UFCM takes at most 10% of the rival's time, at the largest size. All run "
            "from one start until they settle, for at most 300 iterations, and all pay for working out the "
            "centroids.",
            _saves_nine_tenths,
        ),
        Claim(
            "UFCM and UK-means take about the same time.",
            "A check passes if UFCM takes from 50% to 200% of the time of UK-means, at the largest size.",
            _rivals_take_as_long,
        ),
        Claim(
            "I-UFCM stays the fastest as the samples per object grow.",
            "A size passes if I-UFCM takes no longer than the faster rival.",
            _stays_fastest,
        ),
    ),
    exhibits=(
        by_table("F", MEANINGS["F"]),
        by_table("Q", f"{MEANINGS['Q']} The two forms measure it on differently scaled columns."),
        _timing(
            "Time against objects",
            OBJECTS,
            TIME,
            f"{TIMED_CLUSTERS} clusters, and {HELD[SAMPLES]} samples per object.",
        ),
        _timing(
            "Time against samples",
            SAMPLES,
            TIME,
            f"{TIMED_CLUSTERS} clusters, and {HELD[OBJECTS]:,} objects.",
        ),
        _timing("Iterations", OBJECTS, "Iterations", "The iterations behind the times. A fit stops at 300."),
    ),
    departures=(
        "The formula for UFCM's uncertain centres is missing from our copy. We take a centre to be the "
        "weighted mean of independent objects, and keep its centroid and spread. So a timed UFCM sums over "
        "an object's samples, and not over pairs of its samples and a centre's.",
        f"The paper's prose gives no size for the uncertainty. Each row becomes {SAMPLES_PER_ROW} samples in "
        f"a box around it, with a standard deviation of {ERROR} times its column's.",
        "The paper prints Q as the distance within clusters less that between them, yet counts higher as "
        "better. We take the other sign.",
        "The timed objects are scattered evenly over a square, as in the paper, but their numbers are our "
        f"choice. One seed in {SEEDS_PER_TIMING} is timed. Times depend on the machine and on what else it "
        "is doing.",
        f"A timed fit has settled once no centre moves by {TIMED_TOLERANCE:.1%} of a typical distance to it. "
        "That is our choice too, and a stricter one slows the fuzzy methods more than UK-means.",
    ),
)
