"""The figures on the methods' pages: how well each finds known classes. Each is a mean over seeds."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.timing import Row
from clusterlab import core
from clusterlab.core.methods.gravitational.optimizers import OPTIMIZERS
from clusterlab.core.methods.guided import keep_share
from clusterlab.core.metrics.external import match_clusters
from harness.matrices import among_noise
from harness.samples import LABELLED, load, zscore

Figures = dict[str, float]
LABEL_SHARE = 0.1
FUZZY = {
    "Fuzzy c-means, plain steps": partial(core.fuzzy_cmeans, accelerate=False),
    "Fuzzy c-means, accelerated": core.fuzzy_cmeans,
    "RS-SFC": core.rough_fuzzy_cmeans,
    "RS-SFC as published": partial(core.rough_fuzzy_cmeans, published=True),
}
UNCERTAIN = {
    "UK-means": core.uk_means,
    "UFCM": core.ufcm,
    "I-UFCM": core.iufcm,
    "Error-aware mixture": core.error_aware_mixture,
}
PLANTED_OBJECTS = {
    "unequal errors": {"n_objects": 2000},
    "outliers": {"n_columns": 2, "error": 0.2, "outliers": 0.2},
}


def run() -> Iterator[Row]:
    for name in ("iris", "wine", "penguins", "breast_cancer", "wisconsin", "glass", "vowel", "planted"):
        table = among_noise(300, 20) if name == "planted" else load(name)
        yield _mean_of(f"Weighted k-means, {name}", partial(_weighted, *table), n_seeds=20)
    for name, published in product(
        ("iris", "wine", "penguins", "wisconsin", "breast_cancer", "glass", "heart"), (False, True)
    ):
        work = f"Feature search{' as published' * published}, {name}"
        yield _mean_of(work, partial(_search, *load(name), published))
    for optimizer in OPTIMIZERS:
        yield _mean_of(
            f"Feature search, {optimizer}, planted", partial(_planted_search, optimizer), n_seeds=20
        )
    for title, method in FUZZY.items():
        yield _mean_of(f"{title}, all {len(LABELLED)} tables", partial(_fuzzy, method))
    for name in ("iris", "wine"):
        yield _mean_of(f"RS-SFC's regions, {name}", partial(_regions, *load(name)))
    for (case, options), (title, method) in product(PLANTED_OBJECTS.items(), UNCERTAIN.items()):
        yield _mean_of(f"{title}, {case}", partial(_uncertain, method, options))


def _mean_of(work: str, measure: Callable[[int], Figures], n_seeds: int = 10) -> Row:
    start = time.perf_counter()
    note = ", ".join(f"{name} {mean:.3f}" for name, mean in _means(map(measure, range(n_seeds))).items())
    return Row(f"{work}, {n_seeds} seeds", time.perf_counter() - start, note=note)


def _means(runs: Iterator[Figures]) -> Figures:
    kept = list(runs)
    return {name: float(np.mean([own[name] for own in kept])) for name in kept[0]}


def _weighted(X: np.ndarray, classes: np.ndarray, seed: int) -> Figures:
    known, k = keep_share(classes, LABEL_SHARE, seed=seed), classes.max() + 1
    guided, unlabelled, hidden = core.guided_kmeans(X, known, seed=seed), known < 0, classes == seed % k
    plain, weighted = core.kmeans(zscore(X), k, seed=seed), core.pca_weighted_kmeans(X, seed=seed)
    blind = core.guided_kmeans(X, np.where(hidden, -1, known), find_new=True, seed=seed)
    return {
        "guided": np.mean((guided.classes[guided.labels] == classes)[unlabelled]),
        "k-means": core.matched_accuracy(classes[unlabelled], plain.labels[unlabelled]),
        "hidden class found": np.mean(blind.classes[blind.labels[hidden]] < 0) > 0.5,
        "false finds": core.guided_kmeans(X, known, find_new=True, seed=seed).n_clusters > k,
        "PCA-weighted": core.matched_accuracy(classes, weighted.labels),
        "its count right": weighted.n_clusters == k,
    }


def _search(X: np.ndarray, classes: np.ndarray, published: bool, seed: int) -> Figures:
    result = core.search_clusters(X, published=published, seed=seed)
    return {
        "accuracy": core.matched_accuracy(classes, result.labels),
        "count right": result.n_clusters == classes.max() + 1,
        "clusters": result.n_clusters,
    }


def _planted_search(optimizer: str, seed: int) -> Figures:
    k = 2 + seed % 4
    result = core.search_clusters(among_noise(300, 20, k, seed)[0], optimizer=optimizer, seed=seed)
    return {
        "count right and no noise column": result.n_clusters == k and not result.feature_weights[3:].any()
    }


def _fuzzy(method: Callable[..., core.Clustering], seed: int) -> Figures:
    def on(name: str) -> Figures:
        X, classes = load(name)
        result = method(zscore(X), classes.max() + 1, m=2, init="random", seed=seed)
        return {
            "iterations": result.n_iter,
            "converged": result.converged,
            "cycled": "cycled" in result.caveats,
            "accuracy": core.matched_accuracy(classes, result.labels),
        }

    return _means(map(on, LABELLED))


def _regions(X: np.ndarray, classes: np.ndarray, seed: int) -> Figures:
    result = core.rough_fuzzy_cmeans(zscore(X), classes.max() + 1, seed=seed)
    is_right = match_clusters(result.labels, classes)[result.labels] == classes
    return {
        "core right": is_right[~result.boundary].mean(),
        "boundary right": is_right[result.boundary].mean(),
    }


def _uncertain(method: Callable[..., core.Clustering], options: Figures, seed: int) -> Figures:
    objects, groups = core.planted_objects(**options, seed=seed)
    result, scored = method(objects, 3, seed=seed), groups >= 0
    labels, groups = result.labels[scored], groups[scored]
    figures = {"ARI": core.adjusted_rand(groups, labels)}
    if result.memberships is not None:
        stated = result.memberships[scored].max(axis=1)
        excess = stated - (match_clusters(labels, groups)[labels] == groups)
        figures["calibration error"] = np.abs(
            np.bincount((stated * 10).astype(int).clip(max=9), excess)
        ).sum() / len(labels)
    return figures
