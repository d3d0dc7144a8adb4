"""The automatic answer: its times, how often its verdict is wrong, and how well it finds planted groups."""

import time
from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks.timing import Row, timed
from clusterlab.core import auto_cluster, judge
from harness.matrices import make_matrix
from harness.planted import CLEAR, HARD, NO_GROUPS, moons, planted, structureless

FIRST_SEED = 900_000  # no constant of the rule was chosen on tables from these seeds
NULL_SIZES = list(product((30, 100, 300, 1000), (1, 2, 4, 12, 40)))  # rows, columns
CLEAR_SIZES = [(300, 0), (300, 3), (600, 10), (1000, 0), (1000, 30)]  # rows, added noise columns
HARD_SIZES = [(500, 0), (2000, 0)]
PEER = "scikit-learn k-means, k = 2..12 by silhouette"


def run() -> Iterator[Row]:
    yield from _times()
    yield _false_alarms()
    yield _recovery("clear groups", CLEAR, CLEAR_SIZES)
    yield _recovery("hard groups", HARD, HARD_SIZES)


def _times() -> Iterator[Row]:
    for shape in ("overlapping", "log-normal"):
        X = make_matrix(shape, 2000, 10)
        yield Row(
            f"automatic answer, {shape} 2,000 x 10", timed(lambda X=X: auto_cluster(X))[0], target_seconds=1
        )
    for name, X in (
        ("overlapping", make_matrix("overlapping", 10**6, 10)),
        ("moons", planted(moons, 10**6, 0)[0]),
    ):
        yield Row(
            f"automatic answer, {name} 1M x {X.shape[1]}",
            timed(lambda X=X: auto_cluster(X))[0],
            target_seconds=5,
        )
    wide = make_matrix("blobs", 2000, 1000)
    yield Row("automatic answer, blobs 2,000 x 1,000", timed(lambda: auto_cluster(wide))[0], target_seconds=2)
    X = make_matrix("log-normal", 100_000, 10)
    seconds, result = timed(lambda: auto_cluster(X, 4))
    yield Row("automatic method for a given k, log-normal 100,000 x 10", seconds, target_seconds=0.5)
    yield Row("verdict on those clusters", timed(lambda: judge(X, result.labels))[0], target_seconds=0.2)


def _false_alarms() -> Row:
    cases = enumerate(product(NO_GROUPS, NULL_SIZES), FIRST_SEED)
    tables = [structureless(kind, *size, seed) for seed, (kind, size) in cases]
    seconds, results = _each(auto_cluster, tables)
    alarms = sum(result.verdict == "distinct" for result in results)
    return Row(
        "tables without groups, each", seconds, note=f"{alarms} of {len(tables)} called distinct (at most 1%)"
    )


def _recovery(name: str, makers: dict, sizes: list[tuple[int, int]]) -> Row:
    cases = enumerate(product(makers.values(), sizes), FIRST_SEED)
    tables, truths = zip(
        *(planted(make, rows, seed, noise) for seed, (make, (rows, noise)) in cases), strict=True
    )
    seconds, results = _each(auto_cluster, tables)
    peer_seconds, peer_labels = _each(kmeans_by_silhouette, tables)
    found = sum(result.verdict == "distinct" for result in results)
    ours, theirs = _mean_ari(truths, [result.labels for result in results]), _mean_ari(truths, peer_labels)
    note = f"{found} of {len(tables)} called distinct; mean ARI {ours:.2f} against {theirs:.2f}"
    return Row(f"tables with {name}, each", seconds, PEER, peer_seconds, note=note)


def _each(method, tables) -> tuple[float, list]:
    start = time.perf_counter()
    results = [method(X) for X in tables]
    return (time.perf_counter() - start) / len(tables), results


def kmeans_by_silhouette(X: np.ndarray) -> np.ndarray:
    labelings = (KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(2, 13))
    return max(labelings, key=lambda labels: silhouette_score(X, labels, sample_size=1000, random_state=0))


def _mean_ari(truths, labelings) -> float:
    """Strays belong to no group, so they are not scored."""
    pairs = zip(truths, labelings, strict=True)
    return float(
        np.mean([adjusted_rand_score(truth[truth >= 0], labels[truth >= 0]) for truth, labels in pairs])
    )
