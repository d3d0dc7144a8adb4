"""Compact groups: Gaussian mixtures, kept if density dips separate their clusters or their spreads differ."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress
from ..distances import Points
from ..methods.kmeans import kmeans
from ..methods.kmeans.lloyd import lloyd
from ..methods.mixture import PATIENCE, Covariance, gaussian_mixture
from ..methods.mixture.gaussians import Gaussians
from ..metrics.silhouette import sampled_silhouettes
from ..neighbors.linkage import connected, merge_table, ward_edges
from ..result import Clustering
from .dips import EMPTY_SEPARATION, EVEN_SEPARATION, PARTING_SCORE, Dips
from .subspaces import FEW_DIMENSIONS, evenness, least_size

MOST_ROWS = 3000
MOST_CLUSTERS = 60
SMALL_COUNT = 10
ROWS_PER_PIECE = 60
JOIN_STEPS = 5
FEW_CLUSTERS = 5  # up to here, a count is fitted from a second start
CLEAR_GAIN = 0.07  # nats per row
LEAST_CONFIDENCE = 0.88

quick_mixture = partial(gaussian_mixture, max_iter=40, tol=2e-4)


@dataclass(frozen=True, eq=False)
class Mixture:
    points: Floats
    covariance: Covariance
    fit: Clustering
    least: int  # rows in a cluster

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
        return self.n_clusters > 1 and int(self.fit.sizes.min()) >= self.least

    @cached_property
    def dips(self) -> Dips:
        return Dips(self.points, self.fit.labels)

    @property
    def has_sure_dip(self) -> bool:
        return self.sizeable and self.dips.are_sure

    @property
    def parted(self) -> bool:
        return self.sizeable and bool(self.parted_pairs.all())

    @property
    def faintly_parted(self) -> bool:
        return self.sizeable and bool((self.parted_pairs | self.dips.are_faint).all())

    @property
    def parted_pairs(self) -> Flags:
        dips = self.dips
        return np.asarray(
            (dips.scores >= PARTING_SCORE) | (dips.roomy & (dips.separations >= EMPTY_SEPARATION))
        )


class Mixtures:
    """The mixtures of one view. None depends on which others are fitted, so each can be asked for alone."""

    def __init__(self, points: Floats, *, has_far_group: bool) -> None:
        self.points = points[:MOST_ROWS]
        self.least = 3 if has_far_group else least_size(len(self.points))
        self.tree = _Tree(self.points, self.least)
        self.is_wide = points.shape[1] > FEW_DIMENSIONS
        self._joining, self._joined = _join(self.points, self.tree, self.least), dict[int, Mixture]()
        self._fits: dict[tuple[bytes, str], Mixture] = {}
        self._best: dict[tuple[int, str], Mixture] = {}

    @cached_property
    def sphered(self) -> Floats:
        """With equal spread in every direction, groups that lie across a long cloud are not cut along it."""
        left, spreads, _ = np.linalg.svd(self.points - self.points.mean(axis=0), full_matrices=False)
        return left[:, spreads > 0.01 * spreads[0]]

    def joined(self, n_clusters: int) -> Mixture | None:
        """The step of `_join` that has this many clusters, if any. It goes only as far as is needed."""
        while min(self._joined, default=np.inf) > n_clusters and (step := next(self._joining, None)):
            self._joined[step.n_clusters] = step
        return self._joined.get(n_clusters)

    def with_count(self, n_clusters: int, covariance: Covariance) -> Mixture:
        if (key := (n_clusters, covariance)) not in self._best:
            first, *others = self._trials(n_clusters, covariance)
            for other in others:
                is_better = other.cost < first.cost - CLEAR_GAIN * (not self.is_wide and covariance == "tied")
                if self.is_wide and covariance == "tied" and other.parted != first.parted:
                    is_better = other.parted
                first = other if is_better else first
            self._best[key] = first
        return self._best[key]

    def _trials(self, n_clusters: int, covariance: Covariance) -> Iterator[Mixture]:
        joined = self.joined(n_clusters) if self.is_wide and covariance == "tied" and n_clusters > 1 else None
        if joined:
            yield joined
            if joined.sizeable and joined.dips.are_each_sure:
                return
        if not joined or n_clusters <= FEW_CLUSTERS:
            yield self._fit(self.tree.cut(n_clusters), covariance)
        if not 1 < n_clusters <= FEW_CLUSTERS:
            return
        if covariance == "diagonal":  # a dense group inside a wide one has the same middle
            ranks = np.square(self.points).sum(axis=1).argsort().argsort()
            yield self._fit(ranks * n_clusters // len(ranks), covariance)
        elif covariance == "full":
            yield self._fit(
                np.unique(self.with_count(n_clusters, "tied").fit.labels, return_inverse=True)[1], covariance
            )
        else:
            layouts = [self.points] * self.is_wide + [self.sphered] * (n_clusters == 2 or not self.is_wide)
            for points in layouts:
                yield self._fit(kmeans(points, n_clusters, n_init=3).labels, covariance)

    def _fit(self, start: Ints, covariance: Covariance) -> Mixture:
        """Different ways of starting often give the same groups, which are fitted once."""
        firsts = np.unique(start, return_index=True)[1]
        if (key := (firsts[start].tobytes(), covariance)) not in self._fits:
            fit = quick_mixture(
                self.points, init=start, covariance=covariance, max_iter=15 if self.is_wide else 40
            )
            self._fits[key] = Mixture(self.points, covariance, fit, self.least)
        return self._fits[key]

    def from_finest(self, progress: Progress) -> Iterator[Mixture]:
        """With a shared covariance, which is all that many dimensions can afford."""
        self.joined(MOST_CLUSTERS)  # the first step, whose count is not known ahead
        for count in range(max(self._joined, default=2), 1, -1):
            progress(0.0)
            if self.joined(count) or count <= FEW_CLUSTERS:
                yield self.with_count(count, "tied")

    def sweep(self, progress: Progress) -> list[Mixture]:
        """Those of the small counts while they gain; then of the large ones near the best silhouette."""
        if self.is_wide:
            return [*self.from_finest(progress), self.with_count(1, "tied")]
        most, mixtures = min(MOST_CLUSTERS, max(len(self.points) // 8, min(4, len(self.points) // 3))), []
        for count in range(1, min(most, SMALL_COUNT) + 1):
            progress(count / most)
            mixtures += [self.with_count(count, "tied"), self.with_count(count, "full")]
            if count >= min(mixtures, key=lambda one: one.lenient_cost).n_clusters + PATIENCE:
                return mixtures
        if large := range(SMALL_COUNT + 1, most + 1):
            starts = (self.tree.cut(count) for count in large)
            silhouettes = sampled_silhouettes(self.points, starts, size=1000, progress=progress)[1]
            best = large[silhouettes.mean(axis=1).argmax()]
            for count in (count for count in large if abs(count - best) <= 2):
                progress(count / most)
                mixtures += [self.with_count(count, "tied"), self.with_count(count, "full")]
        return mixtures


def _n_pieces(n_rows: int, times: int) -> int:
    wanted = times * max(n_rows // ROWS_PER_PIECE, SMALL_COUNT)
    return max(min(wanted, n_rows // least_size(n_rows), MOST_CLUSTERS), 2)


def _join(points: Floats, tree: _Tree, least: int) -> Iterator[Mixture]:
    """From many small clusters down to two, by joining the neighbours that no dip parts.

    In many dimensions, the best fit of a count seldom puts every border in a dip, and this does.
    """

    def fitted(labels: Ints) -> Mixture:
        start = np.unique(labels, return_inverse=True)[1]
        fit = quick_mixture(points, init=start, covariance="tied", max_iter=JOIN_STEPS)
        return Mixture(points, "tied", fit, least)

    for count in sorted({_n_pieces(len(points), times) for times in (1, 2, 4)}):
        mixture = fitted(tree.cut(count))
        # Pieces that are nearly all groups already may each hold several.
        if not mixture.fit.sizes.all() or np.count_nonzero(~mixture.parted_pairs) > count / 5:
            break
    while mixture.n_clusters > 1:
        labels = mixture.fit.labels
        if mixture.fit.sizes.all():
            yield mixture
            labels = _joined(mixture)
        mixture = fitted(labels)


def _joined(mixture: Mixture) -> Ints:
    """Its labels, with the closest pairs that are not parted joined; failing those, the least parted."""
    dips, sizes = mixture.dips, mixture.fit.sizes
    is_small = sizes[dips.pairs].min(axis=1) < mixture.least
    weak = np.flatnonzero(is_small | ~mixture.parted_pairs)
    weak = (
        weak[np.lexsort((dips.separations[weak], ~is_small[weak]))]
        if len(weak)
        else dips.separations.argsort()[:1]
    )
    n_plain = np.count_nonzero(dips.separations[weak] < EVEN_SEPARATION) // 2  # cuts through one cloud
    hosts, seen = np.arange(len(sizes)), set[int]()
    for pair in dips.pairs[weak[: max(1, n_plain, (len(sizes) - SMALL_COUNT) // 2)]].tolist():
        if seen.isdisjoint(pair):
            hosts[pair[1]] = pair[0]
        seen.update(pair)
    return hosts[mixture.fit.labels]


class _Tree:
    """Ward's tree. Merges of two sizeable branches are undone first, so that no outlier starts a cluster."""

    def __init__(self, points: Floats, least: int) -> None:
        self.kernel = Points(points)
        edges, heights = ward_edges(points, np.ones(len(points), np.intp), no_progress)
        edges = edges[np.argsort(heights, kind="stable")]
        table = merge_table(edges, np.sort(heights))
        sizes = np.append(np.ones(len(points)), table[:, 3])[table[:, :2].astype(np.intp)]
        self.edges = edges[np.argsort(sizes.min(axis=1) >= least, kind="stable")]

    def cut(self, n_clusters: int) -> Ints:
        """The branches, tidied by a few steps of k-means."""
        n_rows = self.kernel.n_rows
        branches = connected(n_rows, *self.edges[: n_rows - n_clusters].T)
        centers = cluster_means(self.kernel.X, branches, n_clusters)
        return lloyd(self.kernel, centers, max_iter=10, least_gain=1e-3).end.labels


def best_parted(mixtures: Sequence[Mixture], is_parted: Callable[[Mixture], bool]) -> list[Mixture]:
    """For each kind of covariance, the best parted mixture that beats one Gaussian. The better comes first.

    The very best fit of a kind was not picked for its dips, so it is enough that its clusters lie far apart.
    """
    winners: list[Mixture] = []
    for covariance in ("full", "tied"):
        ranked = _better_than_one(mixtures, covariance)
        roomy = [best for best in ranked[:1] if best.sizeable and best.dips.roomy.all()]
        parted = filter(is_parted, sorted(ranked, key=lambda one: one.lenient_cost))
        winners += [*roomy, *islice(parted, 1)]
    return sorted(winners, key=lambda mixture: mixture.lenient_cost)


def best_overlapping(fitted: Mixtures, swept: Sequence[Mixture]) -> Mixture | None:
    """The best of the good fits that has a few fair-sized groups and little doubt about most rows.

    They must differ in spread or direction: groups that are alike and run together are only segments.
    """
    if not fitted.is_wide:
        ranked = _better_than_one(swept, "full")
    else:
        ranked = _better_than_one(
            [fitted.with_count(count, "diagonal") for count in (1, 2, 3, 4)], "diagonal"
        )
        ranked = ranked * (bool(ranked) and ranked[0].n_clusters < 4)  # more would fit better still
    for mixture in takewhile(lambda one: one.cost <= ranked[0].cost + 2 * CLEAR_GAIN, ranked):
        assert mixture.fit.memberships is not None
        confident = mixture.fit.memberships.max(axis=1).mean() >= LEAST_CONFIDENCE
        # Diagonal covariances leave out the correlations, so it is enough that they fit better at all.
        gain = fitted.with_count(mixture.n_clusters, "tied").cost - mixture.cost
        unlike = gain > (0 if fitted.is_wide else CLEAR_GAIN)
        if confident and unlike and mixture.n_clusters < SMALL_COUNT and evenness(mixture.fit.sizes) == 1:
            return mixture
    return None


def _better_than_one(mixtures: Sequence[Mixture], covariance: str) -> list[Mixture]:
    ranked = sorted((one for one in mixtures if one.covariance == covariance), key=lambda one: one.cost)
    return list(takewhile(lambda mixture: mixture.n_clusters > 1, ranked))
