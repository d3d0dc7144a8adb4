"""Compact groups: Gaussian mixtures, kept if straight gaps part all their neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, Progress, cluster_means, no_progress
from ..distances import Points
from ..linkages import ward_edges
from ..merges import connected
from ..methods.lloyd import lloyd
from ..methods.mixture import Covariance, gaussian_mixture
from ..metrics.silhouette import sampled_silhouettes
from ..result import Clustering
from .dips import PARTING_SCORE, SURE_DEPTH, Dips, straight_dips
from .views import least_size

MOST_ROWS = 3000
MOST_CLUSTERS = 60
ALWAYS_TRIED = 10
MOST_FULL_DIMENSIONS = 4  # with more, a covariance for each cluster bends to skew rather than to groups


@dataclass(frozen=True, eq=False)
class Mixture:
    points: Floats
    covariance: Covariance
    fit: Clustering

    @property
    def n_clusters(self) -> int:
        return self.fit.n_clusters

    @property
    def cost(self) -> float:
        """The Bayesian information criterion, in nats per row."""
        return self.fit.chosen["bic"] / 2 / len(self.points)

    @property
    def sizeable(self) -> bool:
        return self.n_clusters > 1 and self.fit.sizes.min() >= least_size(len(self.points))

    @cached_property
    def dips(self) -> Dips:
        return straight_dips(self.points, self.fit.labels)

    @property
    def has_sure_gap(self) -> bool:
        return self.sizeable and self.dips.depths.max() >= SURE_DEPTH

    @property
    def parted(self) -> bool:
        return self.sizeable and self.dips.scores.min() >= PARTING_SCORE


class Mixtures:
    """The mixtures of one view. Each starts from a cut of one Ward tree, so none depends on which others are fitted."""

    def __init__(self, points: Floats) -> None:
        self.points = points[:MOST_ROWS]
        self.kernel = Points(self.points)
        edges, heights = ward_edges(self.points, np.ones(len(self.points), np.intp), no_progress)
        self.edges = edges[np.argsort(heights, kind="stable")]

    def start(self, n_clusters: int) -> Ints:
        branches = connected(len(self.points), *self.edges[: len(self.points) - n_clusters].T)
        centers = cluster_means(self.points, branches, n_clusters)
        return lloyd(self.kernel, centers, max_iter=10, least_gain=1e-3).end.labels

    def with_count(self, n_clusters: int) -> list[Mixture]:
        start = self.start(n_clusters)
        kinds: list[Covariance] = (
            ["tied", "full"] if self.points.shape[1] <= MOST_FULL_DIMENSIONS else ["tied"]
        )
        return [
            Mixture(
                self.points,
                kind,
                gaussian_mixture(self.points, init=start, covariance=kind, max_iter=40, tol=2e-4),
            )
            for kind in kinds
        ]

    def sweep(self, progress: Progress) -> list[Mixture]:
        """The mixtures of every small count, and of the large counts near the one with the best silhouette."""
        most = min(MOST_CLUSTERS, max(len(self.points) // 8, min(4, len(self.points) // 3)))
        counts = list(range(1, min(most, ALWAYS_TRIED) + 1))
        if large := range(ALWAYS_TRIED + 1, most + 1):
            starts = (self.start(count) for count in large)
            silhouettes = sampled_silhouettes(self.points, starts, size=1000, progress=progress)[1]
            best = large[silhouettes.mean(axis=1).argmax()]
            counts += [count for count in large if abs(count - best) <= 2]
        mixtures = []
        for count in counts:
            progress(1.0)
            mixtures += self.with_count(count)
        return mixtures


def best_parted(mixtures: Sequence[Mixture]) -> list[Mixture]:
    """For each kind of covariance, the parted mixture that fits best, if it beats one Gaussian. Finest first."""
    winners = {}
    for mixture in sorted(mixtures, key=lambda mixture: mixture.cost):
        if mixture.n_clusters == 1:
            break
        if mixture.covariance not in winners and mixture.parted:
            winners[mixture.covariance] = mixture
    return sorted(winners.values(), key=lambda mixture: -mixture.n_clusters)
