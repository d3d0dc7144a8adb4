"""Where nothing is well separated, k-means cuts the rows into segments, stable ones if it can."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import Floats, Ints, Progress
from ..checks import count_distinct_rows
from ..methods.kmeans import kmeans
from ..methods.latent import SEARCH_ROWS
from ..metrics.silhouette import sampled_silhouettes
from ..result import Clustering
from ..rules import Rule
from ..stability import STABLE, halves_agree
from .choice import Choice, Method, Rules
from .subspaces import Subspace, evenness

MOST_CLUSTERS = 8

quick_kmeans = partial(kmeans, n_init=4)


def segmenting(view: Subspace, seed: int) -> Method:
    return Method("kmeans", view, partial(_Cuts, seed=seed), seed)


class _Cuts(Rules):
    def __init__(self, points: Floats, seed: int) -> None:
        self.points, self.seed, self._rules = points, seed, dict[int, Rule]()

    def __call__(self, n_clusters: int) -> Rule:
        """The rule has fewer clusters if there are too few distinct rows."""
        if n_clusters not in self._rules:
            count = count_distinct_rows(self.points, enough=n_clusters)
            some = self.points[:SEARCH_ROWS]
            if len(some) < len(self.points) and count_distinct_rows(some, enough=count) == count:
                fit = kmeans(self.points, count, init=kmeans(some, count, seed=self.seed).centers)
            else:
                fit = kmeans(self.points, count, seed=self.seed)
            self._rules[n_clusters] = fit.rule
        return self._rules[n_clusters]


def best_segments(method: Method, progress: Progress) -> Choice:
    """The best cut whose every segment is stable. If there is none, the steadiest."""
    cuts = _ranked_cuts(method, progress)
    fair = [own for own in cuts if _fairness(own.labels) == 1 and own.n_clusters <= cuts[0].n_clusters]
    stable = next((own for own in fair if own.stability.min() >= STABLE), None)
    return stable or max(fair or cuts[:1], key=lambda own: own.stability.mean())


def _ranked_cuts(method: Method, progress: Progress) -> list[Choice]:
    """Best silhouette first. Cuts that peel off a few extreme rows come last."""
    points = method.view.points[:SEARCH_ROWS]
    most = count_distinct_rows(points, enough=min(MOST_CLUSTERS, max(2, len(points) // 3)))
    cuts = []
    for count in range(2, max(most, 2) + 1):
        progress(count / most)
        cuts.append(method.choice(count, "silhouette"))
    labelings = [own.labels[:SEARCH_ROWS] for own in cuts]
    silhouettes = sampled_silhouettes(points, labelings, size=1000, seed=method.seed)[1].mean(axis=1)
    return [cuts[place] for place in np.lexsort((-silhouettes, [-_fairness(own) for own in labelings]))]


def _fairness(labels: Ints) -> float:
    return evenness(np.bincount(labels))


def is_stable(points: Floats, labels: Ints, method: Callable[..., Clustering], seed: int) -> bool:
    """Whether `method`, fitted afresh on either half of the rows, cuts all of them much as `labels` does."""
    points, labels = points[:SEARCH_ROWS], labels[:SEARCH_ROWS]
    n_clusters = int(labels.max()) + 1

    def relabel(rows: Ints) -> Ints:
        half = points[rows]
        return method(half, count_distinct_rows(half, enough=n_clusters), seed=seed).predict(points)

    return halves_agree(labels, relabel, seed)
