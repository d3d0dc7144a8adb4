"""Where nothing is well separated, k-means cuts the rows into segments, stable ones if it can."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress
from ..checks import count_distinct_rows
from ..methods.kmeans import kmeans
from ..metrics.silhouette import sampled_silhouettes
from ..result import Clustering
from ..stability import halves_agree
from .choice import Choice, coarser_and_finer
from .subspaces import Subspace, evenness

MOST_ROWS = 2000
MOST_CLUSTERS = 8
FEW = 4

quick_kmeans = partial(kmeans, n_init=4)


def best_segments(view: Subspace, seed: int, progress: Progress) -> Choice:
    """The best cut that is stable. If none is, the best with few clusters, as the easiest to read."""
    points = view.points[:MOST_ROWS]
    cuts = _ranked_cuts(points, seed, progress)
    fair = [
        count
        for count, labels in cuts.items()
        if _fairness(labels) == 1 and count <= max(FEW, next(iter(cuts)))
    ]
    stable = (count for count in fair if is_stable(points, cuts[count], quick_kmeans, seed))
    count = next(stable, next(count for count in cuts if count <= FEW))
    choice = segments_with_count(view, count, seed)
    return replace(choice, alternatives=coarser_and_finer(list(cuts), choice))


def segments_with_count(
    view: Subspace, n_clusters: int, seed: int, progress: Progress = no_progress
) -> Choice:
    """The rule has fewer clusters if the view has too few distinct rows."""
    fit = kmeans(
        view.points, count_distinct_rows(view.points, enough=n_clusters), seed=seed, progress=progress
    )
    return Choice(view, fit.rule, n_clusters, "kmeans", "silhouette")


def _ranked_cuts(points: Floats, seed: int, progress: Progress) -> dict[int, Ints]:
    """The labels for each count, best silhouette first. Cuts that peel off a few extreme rows come last."""
    most = count_distinct_rows(points, enough=min(MOST_CLUSTERS, max(2, len(points) // 3)))
    cuts = []
    for count in range(2, max(most, 2) + 1):
        progress(count / most)
        cuts.append(kmeans(points, min(count, most), seed=seed).labels)
    silhouettes = sampled_silhouettes(points, cuts, size=1000, seed=seed)[1].mean(axis=1)
    order = np.lexsort((-silhouettes, [-_fairness(labels) for labels in cuts]))
    return {place + 2: cuts[place] for place in order.tolist()}


def _fairness(labels: Ints) -> float:
    return evenness(np.bincount(labels))


def is_stable(points: Floats, labels: Ints, method: Callable[..., Clustering], seed: int) -> bool:
    """Whether `method`, fitted afresh on either half of the rows, cuts all of them much as `labels` does."""
    points, labels = points[:MOST_ROWS], labels[:MOST_ROWS]
    n_clusters = int(labels.max()) + 1

    def relabel(rows: Ints) -> Ints:
        half = points[rows]
        return method(half, count_distinct_rows(half, enough=n_clusters), seed=seed).predict(points)

    return halves_agree(labels, relabel, seed)
