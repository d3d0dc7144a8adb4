"""Compact groups: Gaussian mixtures, kept if density dips separate their clusters or their spreads differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile

import numpy as np

from ..arrays import Floats, Ints, Progress, cluster_means, no_progress
from ..distances import Points
from ..methods.kmeans import kmeans
from ..methods.kmeans.lloyd import lloyd
from ..methods.mixture import Covariance, gaussian_mixture
from ..methods.mixture.gaussians import Gaussians
from ..metrics.silhouette import sampled_silhouettes
from ..neighbors.linkage import connected, merge_table, ward_edges
from ..result import Clustering
from .dips import PARTING_SCORE, Dips
from .subspaces import evenness, least_size

MOST_ROWS = 3000
MOST_CLUSTERS = 60
ALWAYS_TRIED = 10
MOST_SPHERED_CLUSTERS = 5
CLEAR_GAIN = 0.07  # nats per row
LEAST_CONFIDENCE = 0.88
MOST_FULL_DIMENSIONS = 4  # with more, a covariance for each cluster bends to skew rather than to groups

quick_mixture = partial(gaussian_mixture, max_iter=40, tol=2e-4)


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
    def lenient_cost(self) -> float:
        """Hannan and Quinn's criterion, which charges less for a cluster: for fits that dips vouch for."""
        assert isinstance(self.fit.rule, Gaussians)
        n_rows = len(self.points)
        return (self.fit.objective + self.fit.rule.n_parameters * math.log(math.log(n_rows))) / n_rows

    @property
    def sizeable(self) -> bool:
        return self.n_clusters > 1 and self.fit.sizes.min() >= least_size(len(self.points))

    @cached_property
    def dips(self) -> Dips:
        return Dips(self.points, self.fit.labels)

    @property
    def has_sure_dip(self) -> bool:
        return self.sizeable and self.dips.are_sure

    @property
    def parted(self) -> bool:
        return self.sizeable and self.dips.scores.min() >= PARTING_SCORE


class Mixtures:
    """The mixtures of one view. None depends on which others are fitted, so each can be asked for alone."""

    def __init__(self, points: Floats) -> None:
        self.points = points[:MOST_ROWS]
        self.tree = _Tree(self.points)

    @cached_property
    def sphered(self) -> Floats:
        """With equal spread in every direction, groups that lie across a long cloud are not cut along it."""
        left, spreads, _ = np.linalg.svd(self.points - self.points.mean(axis=0), full_matrices=False)
        return left[:, spreads > 0.01 * spreads[0]]

    def with_count(self, n_clusters: int) -> list[Mixture]:
        """The best fit with one shared covariance, and in few dimensions one with a covariance for each."""
        start = self.tree.cut(n_clusters)
        tied = self._fit(start, "tied")
        if 1 < n_clusters <= MOST_SPHERED_CLUSTERS:
            across = self._fit(kmeans(self.sphered, n_clusters).labels, "tied")
            tied = across if across.cost < tied.cost - CLEAR_GAIN else tied
        return [tied, self._fit(start, "full")] if self.points.shape[1] <= MOST_FULL_DIMENSIONS else [tied]

    def _fit(self, start: Ints, covariance: Covariance) -> Mixture:
        fit = quick_mixture(self.points, init=start, covariance=covariance)
        return Mixture(self.points, covariance, fit)

    def sweep(self, progress: Progress) -> list[Mixture]:
        """The mixtures of every small count, and of the large ones near the best silhouette."""
        most = min(MOST_CLUSTERS, max(len(self.points) // 8, min(4, len(self.points) // 3)))
        counts = list(range(1, min(most, ALWAYS_TRIED) + 1))
        if large := range(ALWAYS_TRIED + 1, most + 1):
            starts = (self.tree.cut(count) for count in large)
            silhouettes = sampled_silhouettes(self.points, starts, size=1000, progress=progress)[1]
            best = large[silhouettes.mean(axis=1).argmax()]
            counts += [count for count in large if abs(count - best) <= 2]
        mixtures = []
        for count in counts:
            progress(count / most)
            mixtures += self.with_count(count)
        return mixtures


class _Tree:
    """Ward's tree. Merges of two sizeable branches are undone first, so that no outlier starts a cluster."""

    def __init__(self, points: Floats) -> None:
        self.kernel = Points(points)
        edges, heights = ward_edges(points, np.ones(len(points), np.intp), no_progress)
        edges = edges[np.argsort(heights, kind="stable")]
        table = merge_table(edges, np.sort(heights))
        sizes = np.append(np.ones(len(points)), table[:, 3])[table[:, :2].astype(np.intp)]
        self.edges = edges[np.argsort(sizes.min(axis=1) >= least_size(len(points)), kind="stable")]

    def cut(self, n_clusters: int) -> Ints:
        """The branches, tidied by a few steps of k-means."""
        n_rows = self.kernel.n_rows
        branches = connected(n_rows, *self.edges[: n_rows - n_clusters].T)
        centers = cluster_means(self.kernel.X, branches, n_clusters)
        return lloyd(self.kernel, centers, max_iter=10, least_gain=1e-3).end.labels


def best_parted(mixtures: Sequence[Mixture]) -> list[Mixture]:
    """For each kind of covariance, the best parted mixture that beats one Gaussian. The better comes first.

    The very best fit of a kind was not picked for its dips, so it is enough that its clusters lie far apart.
    """
    winners: list[Mixture] = []
    for covariance in ("full", "tied"):
        ranked = _better_than_one(mixtures, covariance)
        roomy = [best for best in ranked[:1] if best.sizeable and best.dips.roomy.all()]
        parted = (mixture for mixture in sorted(ranked, key=lambda one: one.lenient_cost) if mixture.parted)
        winners += [*roomy, *islice(parted, 1)]
    return sorted(winners, key=lambda mixture: mixture.lenient_cost)


def best_overlapping(mixtures: Sequence[Mixture]) -> Mixture | None:
    """The best of the good fits that has a few fair-sized groups and little doubt about most rows.

    They must differ in spread or direction: groups that are alike and run together are only segments.
    """
    ranked = _better_than_one(mixtures, "full")
    tied_costs = {one.n_clusters: one.cost for one in mixtures if one.covariance == "tied"}
    for mixture in takewhile(lambda one: one.cost <= ranked[0].cost + 2 * CLEAR_GAIN, ranked):
        assert mixture.fit.memberships is not None
        confident = mixture.fit.memberships.max(axis=1).mean() >= LEAST_CONFIDENCE
        unlike = mixture.cost < tied_costs[mixture.n_clusters] - CLEAR_GAIN
        if confident and unlike and mixture.n_clusters < ALWAYS_TRIED and evenness(mixture.fit.sizes) == 1:
            return mixture
    return None


def _better_than_one(mixtures: Sequence[Mixture], covariance: str) -> list[Mixture]:
    ranked = sorted((one for one in mixtures if one.covariance == covariance), key=lambda one: one.cost)
    return list(takewhile(lambda mixture: mixture.n_clusters > 1, ranked))
