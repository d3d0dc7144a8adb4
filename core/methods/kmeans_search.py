"""The default search for k-means.

1. Race k-means++ starts on a small weighted sample.
2. Race the leaders again on ever larger samples, and try swaps on the winner while samples are small.
3. Finish with plain Lloyd on all rows, and check that the samples overlooked no far rows.

A small table is its own first sample.
"""

from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np

from ..arrays import Floats, Progress, part_of
from ..distances import Points
from .kmeans_race import Race, Trail, leaders, race
from .kmeans_swaps import Swaps, swap_for_overlooked_rows
from .lloyd import Run, lloyd
from .seeding import plus_plus, weighted_sample

# The first sample has this many rows per cluster, but no fewer than FIRST_ROWS; each later one is larger.
FIRST_ROWS, FIRST_ROWS_PER_CLUSTER, GROWTH = 1500, 100, 4
# Means of this many rows each are as good as final.
AMPLE_ROWS_PER_CLUSTER = 8000
# Below this many distances a run, array calls cost more than their arithmetic, so extra runs come cheap.
CHEAP_CELLS = 15_000
# Up to this many rows, the finish goes on until no row changes cluster.
FIXED_POINT_ROWS = 2000
class T: SN=.2; SET=.15; PROG=.2; B=.8; WL=4; SLACK=3; WMIN=.8; WMAX=2; SMAX=3; LG=.5

@dataclass(frozen=True, eq=False)
class Search:
    """`max_iter` is shared by all stages of the winning run, and must be at least 2."""

    points: Points
    n_clusters: int
    n_init: int
    max_iter: int
    tol: float
    rng: np.random.Generator

    def run(self, progress: Progress) -> Run:
        return self._finish(self._winner(progress), part_of(progress, 0.9, 1))

    def _winner(self, progress: Progress) -> Trail:
        size = max(FIRST_ROWS, FIRST_ROWS_PER_CLUSTER * self.n_clusters)
        sample, trails, decided = self._open(size, part_of(progress, 0, 0.2))
        if not sample.resolves(trails[0].inertia):
            self.points.sharpen()
            sample, trails, decided = self._open(size, part_of(progress, 0.2, 0.3))
        level = 0
        while not decided and sample is not self.points and size <= AMPLE_ROWS_PER_CLUSTER * self.n_clusters:
            level, size = level + 1, size * GROWTH
            stage = part_of(progress, 0.9 - 0.6 / level, 0.9 - 0.6 / (level + 1))
            sample = self._sample(size)
            trails = self._race_again(sample, trails[: self._room(sample)], part_of(stage, 0, 0.5))
            if level == 1:
                trails = self._swap(sample, trails, part_of(stage, 0.5, 1))
        return trails[0]

    def _open(self, size: int, progress: Progress) -> tuple[Points, list[Trail], bool]:
        """The first sample, its leaders, and whether the winner is beyond doubt."""
        sample = self._sample(size)
        n_starts = ceil(self.n_init * min(max(self._cheapness(sample), 1), T.SMAX))
        starts = plus_plus(sample, self.n_clusters, self.rng, n_starts, part_of(progress, 0, 0.3))
        heat = self._race(sample, starts, part_of(progress, 0.3, 0.6))
        trails = [heat.trail(run) for run in leaders(heat.inertias, self._noise(sample))[: self.n_init]]
        # If most starts end level with the winner, swaps would find nothing that this sample can confirm.
        level_with_winner = heat.inertias <= trails[0].inertia * (1 + max(self._noise(sample), 3e-4))
        if 2 * np.count_nonzero(level_with_winner) < n_starts:
            trails = self._swap(sample, trails, part_of(progress, 0.6, 1))
        return sample, trails, sample is self.points or Swaps(sample, trails[0].centers).are_hopeless()

    def _race_again(self, sample: Points, trails: list[Trail], progress: Progress) -> list[Trail]:
        starts = np.array([trail.centers for trail in trails])
        heat = self._race(sample, starts, progress, spent=max(trail.n_steps for trail in trails))
        return [trails[run].followed_by(heat.trail(run)) for run in leaders(heat.inertias, self._noise(sample))]

    def _swap(self, sample: Points, trails: list[Trail], progress: Progress) -> list[Trail]:
        """Race swaps of the winner, round after round while they gain. Close rivals join the leaders."""
        noise = self._noise(sample)
        count = ceil(self.n_init * min(max(self._cheapness(sample), T.WMIN), T.WMAX))
        if sample.n_rows > 2 * FIRST_ROWS:
            count = min(count, max(self._room(sample), T.WL))
        worthwhile = max(3e-4, T.PROG * self.n_clusters / sample.n_rows)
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

    def _finish(self, trail: Trail, progress: Progress) -> Run:
        run = self._lloyd(trail.centers, trail.n_steps, progress)
        trail = trail.followed_by(Trail(list(run.path), run.inertias.tolist()))
        while self.points.n_rows > FIXED_POINT_ROWS and trail.n_steps + 2 <= self.max_iter:
            end = run.end
            start = swap_for_overlooked_rows(self.points, end.centers, end.squares, end.masses, self.rng)
            if start is None:
                break
            rival = self._lloyd(start, trail.n_steps + 1, lambda _: progress(1.0))
            if rival.end.inertia >= end.inertia:
                break
            run, trail = rival, trail.replaced_by(Trail(list(rival.path), rival.inertias.tolist()))
        return replace(run, path=np.array(trail.path), inertias=np.array(trail.inertias))

    def _lloyd(self, start: Floats, spent: int, progress: Progress) -> Run:
        least_gain = self.tol * T.LG if self.points.n_rows > FIXED_POINT_ROWS else np.finfo(np.float64).eps
        max_iter = self.max_iter - spent
        return lloyd(self.points, start, max_iter=max_iter, tol=0, least_gain=least_gain, progress=progress)

    def _race(
        self, sample: Points, starts: Floats, progress: Progress, *, spent: int = 0, to_beat: float = np.inf
    ) -> Race:
        # Clusters of m rows overfit them by about 1/m, so gains far below that are not worth a step.
        settled = max(T.SET * self.tol, T.SN * self.n_clusters / sample.n_rows)
        return race(
            sample,
            starts,
            max_steps=self.max_iter - 1 - spent,
            settled=settled,
            slack=self._noise(sample),
            to_beat=to_beat,
            progress=progress,
        )

    def _sample(self, size: int) -> Points:
        return self.points if 3 * size > self.points.n_rows else weighted_sample(self.points, size, self.rng)

    def _noise(self, sample: Points) -> float:
        """The share of the inertia by which this sample may misjudge one run against another."""
        return 0.0 if sample is self.points else T.SLACK / sqrt(sample.n_rows * sample.n_columns)

    def _cheapness(self, sample: Points) -> float:
        return CHEAP_CELLS / (sample.n_rows * self.n_clusters)

    def _room(self, sample: Points) -> int:
        """How many runs a sample can take, so that each of their steps costs about one pass over the table."""
        rows = T.B * min(max(self.points.n_rows, 50_000), 400_000)
        return max(1, round(self.n_init * min(rows / 10 / sample.n_rows, 1)))
