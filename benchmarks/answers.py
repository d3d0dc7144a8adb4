"""The answer with no settings: on the bundled real tables, and on generated ones of every column type."""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import clusterlab
from benchmarks.automatic import FIRST_SEED, PEER, kmeans_by_silhouette
from benchmarks.timing import Row
from harness.samples import DATA
from harness.tables import KINDS, TRAPS, with_groups, without_groups

N_RERUNS = 10


def run() -> Iterator[Row]:
    yield from map(_real, sorted(DATA.glob("*.csv")))
    yield _false_alarms("continuous traits", KINDS)
    yield _false_alarms("ranks, repeats, floors and skipped blocks", TRAPS)
    yield _recovery()


def _real(path: Path) -> Row:
    table = pd.read_csv(path)
    classes = table.pop(table.columns[-1])
    start = time.perf_counter()
    result = clusterlab.cluster(table)
    seconds = time.perf_counter() - start
    labels = result.labels.fillna(0)
    levels = [clusterlab.cluster(table, k=level["k"]).labels.fillna(0) for level in result.levels]
    reruns = [clusterlab.cluster(table.sample(frac=0.9, random_state=seed)) for seed in range(N_RERUNS)]
    n_alike = sum(
        own.verdict == result.verdict
        and adjusted_rand_score(labels[own.labels.index], own.labels.fillna(0)) >= 0.8
        for own in reruns
    )
    X = pd.get_dummies(table, dtype=float)
    X = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
    start = time.perf_counter()
    theirs = adjusted_rand_score(classes, kmeans_by_silhouette(X))
    note = (
        f"{len(result.names)} clusters, {result.verdict}; ARI "
        f"{adjusted_rand_score(classes, labels):.2f} against "
        f"{theirs:.2f}, best level {max(adjusted_rand_score(classes, own) for own in levels):.2f}; "
        f"alike in {n_alike} of {N_RERUNS} reruns"
    )
    return Row(path.stem.replace("_", " "), seconds, PEER, time.perf_counter() - start, note=note)


def _false_alarms(name: str, kinds: dict) -> Row:
    cases = list(enumerate(product(kinds, (60, 200, 1000), (3, 6, 14), range(3)), FIRST_SEED))
    start = time.perf_counter()
    verdicts = [clusterlab.cluster(without_groups(*case[:3], seed)).verdict for seed, case in cases]
    note = f"{verdicts.count('distinct')} of {len(cases)} called distinct (at most 1%)"
    return Row(f"no groups, only {name}, each", (time.perf_counter() - start) / len(cases), note=note)


def _recovery() -> Row:
    cases = enumerate(product(KINDS, (150, 600), (10, 20), (2, 3, 4)), FIRST_SEED)
    tables, truths = zip(*(with_groups(*case, seed) for seed, case in cases), strict=True)
    start = time.perf_counter()
    results = list(map(clusterlab.cluster, tables))
    seconds = (time.perf_counter() - start) / len(tables)
    scores = [
        adjusted_rand_score(truth, own.labels.fillna(0)) for truth, own in zip(truths, results, strict=True)
    ]
    found = sum(own.verdict == "distinct" for own in results)
    note = f"{found} of {len(tables)} called distinct (at least 95%); mean ARI {np.mean(scores):.2f}"
    return Row("clear groups in every kind of column, each", seconds, note=note)
