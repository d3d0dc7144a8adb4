"""The weighted k-means paper's walk through Iris: contributions, initial centres, and before and after."""

from typing import NamedTuple

import numpy as np
import polars as pl

from clusterlab import core
from clusterlab.core.arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress
from clusterlab.core.methods.guided import keep_share
from clusterlab.core.methods.pca_weighted import learn
from clusterlab.dashboard.experiments.exhibits import Cells, Example, Exhibit, Scatter
from clusterlab.dashboard.experiments.preset import (
    AHEAD,
    PUBLISHED,
    Check,
    Claim,
    ahead,
    check,
    labelled,
    rival_kmeans,
)
from clusterlab.dashboard.experiments.runs import Figures, Run, Runs
from clusterlab.dashboard.wording import counted

LABEL_SHARE = 0.1
IRIS_WEIGHTS = ("Sepal length", "Sepal width", "Petal length", "Petal width")
STAGES = "Stages on Iris"
START_CLASSES, BEFORE, AFTER = "Classes among the starts", "Silhouette before", "Silhouette after"
RANKS = range(1, len(IRIS_WEIGHTS) + 1)
PAPER_CONTRIBUTION = 0.97
SHOWN_SEED = 0


class _Walk(NamedTuple):
    """A feature is a principal component as published, and a column by default. The heaviest is first."""

    contributions: Floats
    features: list[str]  # those that are kept
    weighted: Floats  # (rows, kept features)
    starts: Floats  # in centimetres
    start_classes: Ints
    start_sources: list[str]
    labels: Ints


def _walk(form: str, seed: int, progress: Progress = no_progress) -> _Walk:
    return _as_published(seed, progress) if form == PUBLISHED else _by_default(form, seed, progress)


def _as_published(seed: int, progress: Progress) -> _Walk:
    iris = labelled("Iris")
    training = learn(iris.raw, iris.n_classes, seed=seed)
    weighted, rows = training.weighted.transform(iris.raw), training.start_rows
    return _Walk(
        training.contributions,
        [f"Component {rank}" for rank in RANKS[: weighted.shape[1]]],
        weighted,
        iris.raw[rows],
        iris.classes[rows],
        [f"Row {row + 1}" for row in rows],
        core.pca_weighted_kmeans(iris.raw, n_clusters=iris.n_classes, seed=seed, progress=progress).labels,
    )


def _by_default(form: str, seed: int, progress: Progress) -> _Walk:
    iris = labelled("Iris")
    X, known = iris.matrix(form), keep_share(iris.classes, LABEL_SHARE, seed=seed)
    result = core.guided_kmeans(X, known, seed=seed, progress=progress)
    weights, given = np.asarray(result.feature_weights), known >= 0
    order = np.argsort(-weights)
    return _Walk(
        weights[order],
        [IRIS_WEIGHTS[column] for column in order],
        (X * np.sqrt(weights))[:, order],
        cluster_means(iris.raw[given], known[given], iris.n_classes),
        np.arange(iris.n_classes),
        [f"Mean of {counted(count, 'labelled row')}" for count in np.bincount(known[given]).tolist()],
        result.labels,
    )


def contribution_name(rank: int) -> str:
    return f"Contribution {rank}"


def cumulative_name(rank: int) -> str:
    return f"Cumulative contribution {rank}"


def _separation(X: Floats) -> float:
    return float(core.silhouette(X, labelled("Iris").classes).mean())


def measure(run: Run, progress: Progress) -> Figures:
    walk = _walk(run.form, run.seed, progress)
    return {
        **dict(zip(map(contribution_name, RANKS), walk.contributions, strict=True)),
        **dict(zip(map(cumulative_name, RANKS), walk.contributions.cumsum(), strict=True)),
        START_CLASSES: len(set(walk.start_classes)),
        BEFORE: _separation(labelled("Iris").matrix(run.form)),
        AFTER: _separation(walk.weighted),
    }


def _one_feature_is_enough(runs: Runs) -> list[Check]:
    first, two = (runs.mean(cumulative_name(rank)) for rank in RANKS[:2])
    measured = f"{first:.1%} (the first two: {two:.1%})"
    return [check("The first feature", first >= PAPER_CONTRIBUTION, measured, first)]


def _starts_differ(runs: Runs) -> list[Check]:
    found = runs.values(START_CLASSES)
    right = found.count(labelled("Iris").n_classes)
    measured = f"{right} of {counted(len(found), 'run')}"
    return [check("Three classes", 2 * right > len(found), measured, runs.mean(START_CLASSES))]


def _contributions(runs: Runs) -> Cells:
    names = {"Contribution": contribution_name, "Cumulative": cumulative_name}
    return {title: {str(rank): runs.spread(name(rank)) for rank in RANKS} for title, name in names.items()}


def _starts_table(form: str) -> pl.DataFrame:
    walk, names = _walk(form, SHOWN_SEED), labelled("Iris").class_names
    lengths = {name: [f"{x:.2f}" for x in own] for name, own in zip(IRIS_WEIGHTS, walk.starts.T, strict=True)}
    classes = [names[own] for own in walk.start_classes]
    return pl.DataFrame({"Centre": walk.start_sources, "Class": classes, **lengths})


def _misplaced(labels: Ints) -> Flags:
    classes = labelled("Iris").classes
    commonest = np.array([np.bincount(classes[labels == own]).argmax() for own in range(labels.max() + 1)])
    misplaced: Flags = commonest[labels] != classes
    return misplaced


def _scatters(form: str) -> list[Scatter]:
    iris, walk = labelled("Iris"), _walk(form, SHOWN_SEED)
    plain = rival_kmeans(iris.matrix(form), iris.n_classes, form, SHOWN_SEED, no_progress).labels
    classes = [iris.class_names[own] for own in iris.classes]
    sepals = (f"{IRIS_WEIGHTS[0]} (cm)", f"{IRIS_WEIGHTS[1]} (cm)")
    heaviest = (f"{walk.features[0]}, weighted", f"{walk.features[1]}, weighted")
    return [
        Scatter("Before: k-means", sepals, iris.raw[:, :2], classes, _misplaced(plain)),
        Scatter("After: weighted k-means", heaviest, walk.weighted[:, :2], classes, _misplaced(walk.labels)),
    ]


def _before_and_after(form: str) -> pl.DataFrame:
    spaces = labelled("Iris").matrix(form), _walk(form, SHOWN_SEED).weighted
    return pl.DataFrame(
        {
            "Stage": scatter.title,
            "Features clustered": str(X.shape[1]),
            "Silhouette of the classes": f"{_separation(X):.3f}",
            "Misplaced rows": f"{scatter.misplaced.sum()} of {len(X)}",
        }
        for scatter, X in zip(_scatters(form), spaces, strict=True)
    )


CLAIMS = (
    Claim(
        f"On Iris one feature alone contributes {PAPER_CONTRIBUTION:.0%}.",
        "The check passes if the mean contribution of the first is at least that. As published a feature is "
        "a principal component, and by default a column.",
        _one_feature_is_enough,
    ),
    Claim(
        "On Iris the three initial centres come from three different classes.",
        "The check passes if they do in more than half of the runs. The default starts from the labelled "
        "classes, so it cannot fail.",
        _starts_differ,
    ),
    Claim(
        "Weighting sets the classes of Iris further apart.",
        f"The check passes if the mean silhouette of the true classes is higher {AHEAD} on the weighted "
        "features than on all four columns.",
        lambda runs: [ahead("After against before", runs.mean(AFTER), runs.mean(BEFORE))],
    ),
)
CONTRIBUTIONS = Exhibit(
    "Contributions on Iris",
    "As published, each principal component's share of the training rows' variance. By default, each "
    "column's weight.",
    "Share",
    "Feature, largest first",
    _contributions,
    "lines",
)
EXAMPLES = (
    Example(
        "Initial centres on Iris",
        f"In centimetres, with seed {SHOWN_SEED}. As published they are the farthest pair of training rows, "
        "and the row farthest from both.",
        _starts_table,
    ),
    Example(
        "Iris before and after",
        f"Three clusters, with seed {SHOWN_SEED}. A row is misplaced if another class is the commonest in "
        "its cluster. Plain k-means uses all four columns and is drawn on the sepals alone, so the pictures "
        f"overstate the gain: compare the numbers. By default {LABEL_SHARE:.0%} of the rows are given their "
        "class after weighting, and are counted too.",
        _before_and_after,
        _scatters,
    ),
)
