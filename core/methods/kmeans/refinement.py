"""The default search for k-means, and its swaps: merge two clusters, and use the freed centre elsewhere.

1. Race k-means++ starts on a small weighted sample.
2. Race the leaders again on ever larger samples, and try swaps on the winner while samples are small.
3. Finish with plain Lloyd on all rows, and check that the samples overlooked no far rows.

A small table is its own first sample. The constants trade time against inertia: after changing one, run
benchmarks/kmeans.py.
"""

from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np

from ...arrays import Floats, Ints, Progress, part_of
from ...distances import Points, squared_distances, squared_lengths
from .lloyd import LloydRun, Partition, cluster_masses, lloyd, next_center, plus_plus, weighted_sample
from .race import Race, Trail, batched_step, leaders, race

# Samples start at the larger of the first two sizes, and grow until their means are as good as final.
FIRST_ROWS, FIRST_ROWS_PER_CLUSTER, GROWTH, AMPLE_ROWS_PER_CLUSTER = 1500, 100, 4, 8000
# With fewer distances than this in a step, array calls cost more than their arithmetic: more runs come cheap.
CHEAP_CELLS = 15_000
# A race on a larger sample costs no more than `n_init` runs on a twentieth of the table, within these bounds.
LEAST_ROWS_PER_RUN, MOST_ROWS_PER_RUN = 4_000, 30_000
LEAST_SWAPS = 4
# A share of the inertia that is not worth searching for.
NEGLIGIBLE = 3e-4
# Up to this many rows, the finish goes on until no row changes cluster.
FIXED_POINT_ROWS = 2000

# On fewer rows, trying more swaps at random is cheaper than pricing them.
PRICED_FROM_ROWS = 1000
SPLITTING_STEPS = 3
# A row is badly served if its squared distance is this many times the mean.
BADLY_SERVED = 10


@dataclass(frozen=True, eq=False)
class CenterSearch:
    """`max_iter` is shared by all stages of the winning run, and must be at least 2."""

    points: Points
    n_clusters: int
    n_init: int
    max_iter: int
    tol: float
    rng: np.random.Generator

    def run(self, progress: Progress) -> LloydRun:
        return self._finish(self._winner(progress), part_of(progress, 0.9, 1))

    def _winner(self, progress: Progress) -> Trail:
        size = max(FIRST_ROWS, FIRST_ROWS_PER_CLUSTER * self.n_clusters)
        sample, trails = self._open(size, part_of(progress, 0, 0.2))
        if not sample.resolves(trails[0].inertia):
            self.points.sharpen()
            sample, trails = self._open(size, part_of(progress, 0.2, 0.3))
        if sample is self.points or Swaps(sample, trails[0].centers).are_hopeless():
            return trails[0]
        level = 0
        while sample is not self.points and size <= AMPLE_ROWS_PER_CLUSTER * self.n_clusters:
            level, size = level + 1, size * GROWTH
            stage = part_of(progress, 0.9 - 0.6 / level, 0.9 - 0.6 / (level + 1))
            sample = self._sample(size, favour=2)  # ranking close rivals takes more of the far rows
            trails = self._race_again(sample, trails, part_of(stage, 0, 0.5))
            if level == 1:
                trails = self._swap(sample, trails, part_of(stage, 0.5, 1))
        return trails[0]

    def _open(self, size: int, progress: Progress) -> tuple[Points, list[Trail]]:
        """The first sample and its leaders."""
        sample = self._sample(size, favour=1)
        n_starts = self._n_runs(sample, least=1, most=3)
        starts = plus_plus(sample, self.n_clusters, self.rng, n_starts, part_of(progress, 0, 0.3))
        heat, noise = self._race(sample, starts, part_of(progress, 0.3, 0.6)), self._noise(sample)
        trails = [heat.trail(run) for run in leaders(heat.inertias, noise)[: self.n_init]]
        # If most starts end level with the winner, swaps would find nothing that this sample can confirm.
        level_with_winner = heat.inertias <= trails[0].inertia * (1 + max(noise, NEGLIGIBLE))
        if 2 * np.count_nonzero(level_with_winner) < n_starts:
            trails = self._swap(sample, trails, part_of(progress, 0.6, 1))
        return sample, trails

    def _race_again(self, sample: Points, trails: list[Trail], progress: Progress) -> list[Trail]:
        if len(trails) > self._room(sample):  # one step on the new rows picks those that go on
            trails = trails[: self.n_init]
            costs = batched_step(sample, np.stack([trail.centers for trail in trails], axis=1))[2]
            trails = [trails[run] for run in costs.argsort()[: self._room(sample)]]
        starts = np.array([trail.centers for trail in trails])
        heat = self._race(sample, starts, progress, spent=max(trail.n_steps for trail in trails))
        return [
            trails[run].followed_by(heat.trail(run)) for run in leaders(heat.inertias, self._noise(sample))
        ]

    def _swap(self, sample: Points, trails: list[Trail], progress: Progress) -> list[Trail]:
        """Race swaps of the winner, round after round while they gain. Close rivals join the leaders."""
        noise = self._noise(sample)
        count = min(self._n_runs(sample, least=0.8, most=2), max(self._room(sample), LEAST_SWAPS))
        # A swap changes only a few of the clusters, so the sample misjudges it less than a whole run.
        worthwhile = max(NEGLIGIBLE, self._overfit(sample), 4 * noise / self.n_clusters)
        for done in range(3 + self.n_clusters // 2):
            winner, stage = trails[0], part_of(progress, done / (done + 2), (done + 1) / (done + 3))
            swaps = Swaps(sample, winner.centers)
            if winner.n_steps + 2 > self.max_iter or swaps.are_hopeless():
                break
            starts = swaps.starts(count, self.rng)
            heat = self._race(sample, starts, stage, spent=winner.n_steps + 1, to_beat=winner.inertia)
            field = trails + [winner.replaced_by(heat.trail(run)) for run in leaders(heat.inertias, noise)]
            trails = [field[i] for i in leaders(np.array([trail.inertia for trail in field]), noise)]
            if trails[0].inertia >= winner.inertia * (1 - worthwhile):
                break
        return trails

    def _finish(self, trail: Trail, progress: Progress) -> LloydRun:
        run = self._lloyd(trail.centers, trail.n_steps, progress)
        trail = trail.followed_by(Trail(list(run.path), run.inertias.tolist()))
        while self.points.n_rows > FIXED_POINT_ROWS and trail.n_steps + 2 <= self.max_iter:
            start = swap_for_overlooked_rows(self.points, run.end, self.rng)
            if start is None:
                break
            rival = self._lloyd(start, trail.n_steps + 1, part_of(progress, 1, 1))
            if rival.end.inertia >= run.end.inertia:
                break
            run, trail = rival, trail.replaced_by(Trail(list(rival.path), rival.inertias.tolist()))
        return replace(run, path=np.array(trail.path), inertias=np.array(trail.inertias))

    def _lloyd(self, start: Floats, spent: int, progress: Progress) -> LloydRun:
        least_gain = self.tol / 2 if self.points.n_rows > FIXED_POINT_ROWS else 1e-16
        max_iter = self.max_iter - spent
        return lloyd(self.points, start, max_iter=max_iter, tol=0, least_gain=least_gain, progress=progress)

    def _race(
        self, sample: Points, starts: Floats, progress: Progress, *, spent: int = 0, to_beat: float = np.inf
    ) -> Race:
        return race(
            sample,
            starts,
            max_steps=self.max_iter - 1 - spent,
            settled=max(self.tol / 7, self._overfit(sample)),
            slack=self._noise(sample),
            to_beat=to_beat,
            progress=progress,
        )

    def _sample(self, size: int, favour: float) -> Points:
        if 3 * size > self.points.n_rows:
            return self.points
        return weighted_sample(self.points, size, self.rng, favour)

    def _noise(self, sample: Points) -> float:
        """The share of the inertia by which this sample may misjudge one run against another."""
        return 0.0 if sample is self.points else 3 / sqrt(sample.n_rows * sample.n_columns)

    def _overfit(self, sample: Points) -> float:
        """Gains below this share are luck: the mean of m rows already fits them too well by about 1/m."""
        return 0.2 * self.n_clusters / sample.n_rows

    def _n_runs(self, sample: Points, *, least: float, most: float) -> int:
        """From `least` to `most` times `n_init`, by how cheap they come."""
        return ceil(self.n_init * min(max(CHEAP_CELLS / (sample.n_rows * self.n_clusters), least), most))

    def _room(self, sample: Points) -> int:
        """How many runs a sample can take within the budget for one race."""
        rows_per_run = min(max(self.points.n_rows / 20, LEAST_ROWS_PER_RUN), MOST_ROWS_PER_RUN)
        return max(1, round(self.n_init * rows_per_run / sample.n_rows))


@dataclass(frozen=True, eq=False)
class Merges:
    """For each cluster, the cheapest way to free its centre."""

    mates: Ints  # the cluster that it joins
    costs: Floats  # what that adds to the inertia
    centers: Floats  # the centre of the two together

    def swapped(self, centers: Floats, freed: Ints, places: Floats) -> Floats:
        """For each of the `freed` clusters, a copy of `centers` with it merged and moved to its new place."""
        starts, each = np.repeat(centers[None], len(freed), axis=0), np.arange(len(freed))
        starts[each, self.mates[freed]] = self.centers[freed]
        starts[each, freed] = places
        return starts


def cheapest_merges(centers: Floats, masses: Floats) -> Merges:
    shares = masses[:, None] / np.maximum(masses[:, None] + masses, np.finfo(np.float64).tiny)
    costs = squared_distances(centers, centers) * shares * masses
    np.fill_diagonal(costs, np.inf)
    mates = costs.argmin(axis=1)
    own = np.arange(len(centers)), mates
    return Merges(mates, costs[own], centers[mates] + (centers - centers[mates]) * shares[own][:, None])


class Swaps:
    """The swaps that are open to one set of centres."""

    def __init__(self, points: Points, centers: Floats) -> None:
        self.points, self.centers = points, centers
        self.labels, self.squares = points.nearest(centers)
        self.merges = cheapest_merges(centers, cluster_masses(points, self.labels, len(centers)))

    def are_hopeless(self) -> bool:
        """Whether every merge costs more than wiping out any cluster's inertia would gain."""
        inertias = np.bincount(self.labels, self.squares * self.points.weights_of())
        return bool(self.merges.costs.min() > inertias.max())

    def starts(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, clusters, columns): the best-priced swaps, and others at random."""
        priced = self._priced(rng)[: count // 2] if self.points.n_rows >= PRICED_FROM_ROWS else []
        return np.array([*priced, *self._at_random(count - len(priced), rng)])

    def _at_random(self, count: int, rng: np.random.Generator) -> Floats:
        """Cheap merges are likelier, and the freed centre is placed as k-means++ would."""
        ranks = (rng.random(count) ** 2 * len(self.centers)).astype(np.intp)
        rows, _ = next_center(self.points, np.tile(self.squares, (count, 1)), 4, rng)
        return self.merges.swapped(self.centers, self.merges.costs.argsort()[ranks], self.points.X[rows])

    def _priced(self, rng: np.random.Generator) -> list[Floats]:
        """Pair the cheapest merges with the best splits. Take all pairs that pay, then one and two more."""
        halves, gains = self._splits(rng)
        untouched = gains.argsort()[::-1].tolist()
        centers, starts = self.centers, list[Floats]()
        for freed in self.merges.costs.argsort():
            mate = self.merges.mates[freed]
            if freed not in untouched or mate not in untouched or len(untouched) < 3:
                continue
            split, *untouched = (cluster for cluster in untouched if cluster not in (freed, mate))
            centers = centers.copy()
            centers[mate], centers[[freed, split]] = self.merges.centers[freed], halves[:, split]
            starts = [centers] if gains[split] > self.merges.costs[freed] else [*starts, centers]
            if len(starts) == 3:
                break
        return starts

    def _splits(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """2-means inside every cluster at once: the halves as (2, clusters, columns), and the gains."""
        points, n_clusters = self.points, len(self.centers)
        # Each cluster is first cut through its centre, across the way to one of its outer rows.
        outer = np.zeros(n_clusters, np.intp)
        order = (self.squares * rng.random(points.n_rows)).argsort()
        outer[self.labels[order]] = order  # the last one written stays
        lean = (points.X[outer] - self.centers) / 10
        halves = np.concatenate([self.centers + lean, self.centers - lean])
        for _ in range(SPLITTING_STEPS):
            sums = np.zeros((2 * n_clusters, points.n_columns + 2))
            for rows, block in points.distance_blocks(halves):
                members = (self.labels[rows] == np.arange(n_clusters)[:, None]) * points.weights_of(rows)
                first = members * (block[:n_clusters] < block[n_clusters:])
                sums += points.weighted_sums(rows, np.concatenate([first, members - first]))
            halves = points.means(sums, halves)
        pairs, masses = halves.reshape(2, n_clusters, -1), sums[:, -2].reshape(2, -1)
        shares = masses[0] / np.maximum(masses.sum(axis=0), np.finfo(np.float64).tiny)
        return pairs, squared_lengths(pairs[0] - pairs[1]) * shares * masses[1]


def swap_for_overlooked_rows(points: Points, now: Partition, rng: np.random.Generator) -> Floats | None:
    """New centres, if one on the worst-served rows is sure to gain more than the cheapest merge costs."""
    squares = now.squares
    rows = np.flatnonzero(squares > BADLY_SERVED * squares.mean())
    if len(rows) == 0:
        return None
    worst = Points(points.X[rows], precise=True, weights=points.weights_of()[rows])
    place, left = next_center(worst, squares[None, rows], 8, rng)
    merges = cheapest_merges(now.centers, now.masses)
    if (squares[rows] - left[0]) @ worst.weights_of() <= merges.costs.min():
        return None
    swapped: Floats = merges.swapped(now.centers, merges.costs.argsort()[:1], worst.X[place])[0]
    return swapped
