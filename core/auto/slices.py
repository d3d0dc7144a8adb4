"""Where no gap decides, k-means cuts the rows into slices."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress
from ..checks import count_distinct_rows
from ..methods.kmeans import kmeans
from ..metrics.external import adjusted_rand
from ..metrics.silhouette import sampled_silhouettes
from ..result import Clustering
from .answer import Choice, coarser_and_finer
from .views import View, evenness

MOST_ROWS = 2000
MOST_CLUSTERS = 8
N_HALVINGS = 3
REPEATABLE_AGREEMENT = 0.7


def best_slices(view: View, seed: int, progress: Progress) -> Choice:
    counts = _ranked_counts(view.points, seed, progress)
    choice = slices_with_count(view, counts[0], seed)
    return replace(choice, alternatives=coarser_and_finer(counts, choice))


def slices_with_count(view: View, n_clusters: int, seed: int, progress: Progress = no_progress) -> Choice:
    """The rule has fewer clusters if the view has too few distinct rows."""
    fit = kmeans(
        view.points, count_distinct_rows(view.points, enough=n_clusters), seed=seed, progress=progress
    )
    return Choice(view, fit.rule, n_clusters, "kmeans", "silhouette")


def _ranked_counts(points: Floats, seed: int, progress: Progress) -> list[int]:
    """Numbers of slices, best silhouette first. A cut that only peels off a few extreme rows comes last."""
    points = points[:MOST_ROWS]
    most = count_distinct_rows(points, enough=min(MOST_CLUSTERS, max(2, len(points) // 3)))
    counts = range(2, most + 1)
    if len(counts) < 2:
        return [2]
    labelings = []
    for count in counts:
        progress(count / most)
        labelings.append(kmeans(points, count, seed=seed).labels)
    silhouettes = sampled_silhouettes(points, labelings, size=1000, seed=seed)[1].mean(axis=1)
    fairness = np.array([evenness(np.bincount(labels)) for labels in labelings])
    return [counts[place] for place in np.lexsort((-silhouettes, -fairness))]


def is_repeatable(points: Floats, labels: Ints, method: Callable[..., Clustering], seed: int) -> bool:
    """Whether `method`, fitted afresh on either half of the rows, cuts all of them much as `labels` does."""
    points, labels = points[:MOST_ROWS], labels[:MOST_ROWS]
    rng, n_clusters = np.random.default_rng(seed), len(np.unique(labels))

    def agreement(half: Floats) -> float:
        fit = method(half, count_distinct_rows(half, enough=n_clusters), seed=seed)
        return adjusted_rand(labels, fit.predict(points))

    shortfall = 0.0
    for _ in range(N_HALVINGS):
        shortfall += 1 - min(map(agreement, np.array_split(rng.permutation(points), 2)))
        if shortfall > N_HALVINGS * (1 - REPEATABLE_AGREEMENT):
            return False
    return True
