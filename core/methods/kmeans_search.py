"""The default search for k-means.

1. Race k-means++ starts on a small weighted sample.
2. Race the leaders again on ever larger samples, and try swaps on the winner while samples are small.
3. Finish with plain Lloyd on all rows, and check that the samples overlooked no far rows.

A small table is its own first sample. The constants trade time against inertia: after changing one, run
benchmarks/kmeans.py.
"""

from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np

from ..arrays import Floats, Progress, part_of
from ..distances import Points
from .kmeans_race import Race, Trail, batched_step, leaders, race
from .kmeans_swaps import Swaps, swap_for_overlooked_rows
from .lloyd import Run, lloyd
from .seeding import plus_plus, weighted_sample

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

    def _finish(self, trail: Trail, progress: Progress) -> Run:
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

    def _lloyd(self, start: Floats, spent: int, progress: Progress) -> Run:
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
