"""The weighted k-means paper: accuracy, and K against the training share."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from clusterlab import core
from clusterlab.core.arrays import Progress, sample_rows
from clusterlab.core.methods.guided import keep_share
from clusterlab.dashboard.experiments import weighted_iris as iris
from clusterlab.dashboard.experiments.exhibits import Cells, Exhibit, by_table, laid_out
from clusterlab.dashboard.experiments.preset import (
    AHEAD,
    DEFAULT,
    KMEANS,
    PUBLISHED,
    Check,
    Claim,
    Preset,
    ahead,
    check,
    finds_k,
    labelled,
    leads_on,
    rival_kmeans,
    scored,
)
from clusterlab.dashboard.experiments.runs import TOLD_K, TOLD_LABELS, TOLD_NOTHING, Figures, Job, Run, Runs
from clusterlab.dashboard.experiments.weighted_iris import IRIS_WEIGHTS, LABEL_SHARE

WEIGHTED = "Weighted k-means"
CONTINUOUS = ("Iris", "Wine", "Glass", "Breast cancer (diagnostic)", "Vowel")
DISCRETE = ("Balance", "Breast cancer (Wisconsin)", "Haberman", "Contraceptive")
TABLES = (*CONTINUOUS, *DISCRETE)
TRAINING = "Training share (%)"
PERCENTS = (5, 10, 30, 50, 70, 90)
K_ERROR = "Error of K"


def plan(form: str, seed: int) -> Iterator[Job]:
    told = TOLD_NOTHING if form == PUBLISHED else TOLD_LABELS
    walk = Run("Iris", WEIGHTED, seed, form, TOLD_K if form == PUBLISHED else TOLD_LABELS, iris.STAGES)
    yield Job(walk, partial(iris.measure, walk))
    for table in TABLES:
        for run in (Run(table, WEIGHTED, seed, form, told), Run(table, KMEANS, seed, form, TOLD_K)):
            yield Job(run, partial(_accuracy, run))
        for percent in PERCENTS:
            run = Run(table, WEIGHTED, seed, form, told, TRAINING, percent)
            yield Job(run, partial(_adaptive_k, run, percent / 100))


def _accuracy(run: Run, progress: Progress) -> Figures:
    """Every method of a seed is scored on the rows whose label the guided one does not get."""
    table = labelled(run.table)
    X, known = table.matrix(run.form), keep_share(table.classes, LABEL_SHARE, seed=run.seed)
    if run.method == KMEANS:
        result = rival_kmeans(X, table.n_classes, run.form, run.seed, progress)
    elif run.form == PUBLISHED:
        result = core.pca_weighted_kmeans(X, seed=run.seed, progress=progress)
    else:
        result = core.guided_kmeans(X, known, seed=run.seed, progress=progress)
    figures = scored(result, table.classes, np.flatnonzero(known < 0))
    if run.table == "Iris" and result.feature_weights is not None:
        figures |= dict(zip(IRIS_WEIGHTS, result.feature_weights, strict=True))
    return figures


def _adaptive_k(run: Run, share: float, progress: Progress) -> Figures:
    table = labelled(run.table)
    X = table.matrix(run.form)
    if run.form == PUBLISHED:
        result = core.pca_weighted_kmeans(X, train_share=share, seed=run.seed, progress=progress)
    else:
        # Drawn blindly: a share of every class would give K away.
        rows = sample_rows(len(X), math.ceil(share * len(X)), np.random.default_rng(run.seed))
        known = np.full(len(X), -1)
        known[rows] = table.classes[rows]
        result = core.guided_kmeans(X, known, find_new=True, seed=run.seed, progress=progress)
    return {"Clusters": result.n_clusters, K_ERROR: abs(result.n_clusters - table.n_classes)}


def _petals_matter(runs: Runs) -> list[Check]:
    *sepals, length, width = (runs.mean(name) for name in IRIS_WEIGHTS)
    return [
        ahead("Petals over sepals", min(length, width), max(sepals)),
        ahead("Petal length over the rest", length, max(*sepals, width)),
    ]


def _k_is_found(runs: Runs) -> list[Check]:
    halves = runs.where(setting=TRAINING, value=50)
    return [finds_k(table, halves.where(table=table), [labelled(table).n_classes]) for table in TABLES]


def _k_improves(runs: Runs) -> list[Check]:
    checks = []
    for table in TABLES:
        few, many = (runs.where(table=table, value=PERCENTS[end]).mean(K_ERROR) for end in (0, -1))
        measured = f"off by {few:.2f}, then {many:.2f}"
        checks.append(check(table, many == 0 or few - many >= 0.25, measured, few, many))
    return checks


def _k_by_share(runs: Runs) -> Cells:
    cells = laid_out(runs.where(setting=TRAINING), "Clusters", "table", "value")
    return {f"{table}, {labelled(table).n_classes} classes": series for table, series in cells.items()}


PRESET = Preset(
    key="weighted",
    title=WEIGHTED,
    paper="Pan, Zhou, Wu and Wang (2017), on attribute-weighted clustering with semi-supervised k-means.",
    forms={
        PUBLISHED: "PCA-weighted k-means on the raw columns. It reads no label and finds its own K. Its "
        "rival is one run of k-means from random rows, told the true number of classes.",
        DEFAULT: f"Guided k-means on z-scored columns, given the labels of {LABEL_SHARE:.0%} of each class. "
        "Its rival is Clusterlab's k-means, told the true number of classes. Only unlabelled rows are "
        "scored.",
    },
    n_seeds=20,
    plan=plan,
    claims=(
        Claim(
            "On Iris the petals matter more than the sepals, and petal length most of all.",
            f"A check passes if the mean weight is higher {AHEAD}. The first sets the lower petal weight "
            "against the higher sepal weight.",
            _petals_matter,
        ),
        *iris.CLAIMS,
        Claim(
            "It is more accurate than k-means on continuous tables.",
            f"A table passes if its mean accuracy is above that of k-means {AHEAD}.",
            leads_on(CONTINUOUS, "Accuracy", WEIGHTED, KMEANS),
        ),
        Claim(
            "It is more accurate than k-means on discrete tables too.",
            f"A table of whole numbers passes if its mean accuracy is above that of k-means {AHEAD}.",
            leads_on(DISCRETE, "Accuracy", WEIGHTED, KMEANS),
        ),
        Claim(
            "It finds the number of clusters, K, by itself.",
            "A table passes if, training on half of the rows, more than half of the runs find its number of "
            "classes. The default sees those rows' labels, so for it this is an easy test.",
            _k_is_found,
        ),
        Claim(
            "K gets more accurate as the training share grows.",
            "A table passes if the mean distance of K from its number of classes falls by 0.25 or more, or "
            f"ends at 0, as the share goes from {PERCENTS[0]}% to {PERCENTS[-1]}%. This too is easy for the "
            "default, which sees those rows' labels.",
            _k_improves,
        ),
    ),
    exhibits=(
        by_table("Accuracy", "Rows of surplus clusters count as wrong."),
        Exhibit(
            "K against the training share",
            "By default the share is that of labelled rows, drawn blindly, and unlabelled groups are looked "
            "for.",
            "Clusters found",
            TRAINING,
            _k_by_share,
            "lines",
        ),
        Exhibit(
            "Weights on Iris",
            "The weights of a run add up to 1.",
            "Weight",
            "Column",
            lambda runs: {WEIGHTED: {name: runs.spread(name) for name in IRIS_WEIGHTS}},
        ),
        iris.CONTRIBUTIONS,
    ),
    examples=iris.EXAMPLES,
    departures=(
        "The paper used eight continuous and eight discrete tables. Its prose names only Iris and Wine, so "
        "the others are our choice. Our Vowel is Deterding's.",
        "The paper speaks of keeping one column of Iris, petal length. We keep principal components, as its "
        "method says, and petal length is the largest part of the first.",
        "Its walk through Iris has three centres, so there we ask for three. It does not name the two "
        "columns of its picture before weighting. We draw the sepals, which fit its description.",
        "Of its five rivals only k-means is run, so its claims about the other four are not tested.",
    ),
)
