"""Many k-means runs at once, in the same array calls. Those that cannot win drop out."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, Progress
from ...distances import Points

# Centres overshoot the means by this share of their last move. That crosses flat ground in a few steps, and
# rolls through the shallow minima in which plain Lloyd stops.
MOMENTUM = 0.85
# A run's pace is what it gained in its last two steps. It drops out if PATIENCE * sqrt(rows) more such gains
# would not catch the leader: the more rows, the longer a run can creep downhill.
PATIENCE = 0.15
# Runs whose inertias differ by less than this share have found the same thing.
ALIKE = 1e-5
# Means that gain less than this share are where the centres already were.
UNMOVED = 1e-7


@dataclass(frozen=True, eq=False)
class Trail:
    """Centres with falling inertia, from a start to the best so far."""

    path: list[Floats]
    inertias: list[float]

    @property
    def centers(self) -> Floats:
        return self.path[-1]

    @property
    def inertia(self) -> float:
        return self.inertias[-1]

    @property
    def n_steps(self) -> int:
        return len(self.path) - 1

    def replaced_by(self, rival: Trail) -> Trail:
        """A rival on the same rows. If it ends lower, this trail leads up to the step where it overtook."""
        if rival.inertia >= self.inertia:
            return rival
        first = next(step for step, inertia in enumerate(rival.inertias) if inertia < self.inertia)
        return Trail(self.path + rival.path[first:], self.inertias + rival.inertias[first:])

    def followed_by(self, later: Trail) -> Trail:
        """With a trail that starts where this one ends, on more rows. Inertias are rescaled to meet it."""
        meeting = later.inertias[0]
        earlier = [meeting * max(inertia / (self.inertia or np.inf), 1) for inertia in self.inertias[:-1]]
        return Trail(self.path[:-1] + later.path, earlier + later.inertias)


@dataclass(frozen=True, eq=False)
class Race:
    """The record of a race."""

    inertias: Floats  # the best of each run
    steps: list[tuple[Ints, Floats, Floats]]  # the runs still going, their centres, and their inertias

    def trail(self, run: int) -> Trail:
        """The steps at which one run set a record."""
        trail = Trail([], [])
        for runs, centers, inertias in self.steps:
            place = runs.searchsorted(run)
            if place == len(runs) or runs[place] != run:
                break
            if not trail.path or inertias[place] < trail.inertia:
                trail.path.append(centers[:, place].copy())
                trail.inertias.append(float(inertias[place]))
        return trail


def leaders(inertias: Floats, slack: float) -> list[int]:
    """Best first, the runs that differ from each other and are within the share `slack` of the winner."""
    order = inertias.argsort(kind="stable")
    ranked = inertias[order]
    kept = ranked <= ranked[0] * (1 + slack)
    kept[1:] &= ranked[1:] > ranked[:-1] * (1 + ALIKE)
    runs: list[int] = order[kept].tolist()
    return runs


def race(
    points: Points,
    starts: Floats,
    *,
    max_steps: int,
    settled: float,
    slack: float,
    to_beat: float = np.inf,
    progress: Progress,
) -> Race:
    """Lloyd with momentum from (runs, clusters, columns) starts.

    A run ends when its pace is below the share `settled` of its inertia, or is too slow to bring it within
    the share `slack` of the leader.
    """
    runs, centers = np.arange(len(starts)), starts.swapaxes(0, 1)
    # Starts sit on rows, where ties are common. A tied row counts twice, so this step's gain is no measure.
    inertias, means, _ = batched_step(points, centers)
    steps: list[tuple[Ints, Floats, Floats]] = [(runs, centers, inertias)]
    centers, best, two_steps_ago = means, inertias.copy(), np.full(len(runs), np.inf)
    horizon = max(2, PATIENCE * points.n_rows**0.5)
    for step in range(1, max_steps):
        progress(step / (step + 10))
        inertias, moved, costs = batched_step(points, centers)
        if step == 1:
            steps.append((runs, centers, inertias))
        steps.append((runs, moved, costs))
        before = best[runs]
        best[runs] = now = np.minimum(before, costs)
        pace, to_beat = two_steps_ago - now, min(to_beat, now.min())
        going = (pace > settled * now) & (costs < (1 - UNMOVED) * inertias)
        going &= now - horizon * pace <= to_beat * (1 + slack)
        centers, means, two_steps_ago = moved + MOMENTUM * (moved - means), moved, before
        if not going.all():
            runs, centers, means, two_steps_ago = (
                runs[going],
                centers[:, going],
                means[:, going],
                before[going],
            )
        if len(runs) == 0:
            break
    return Race(best, steps)


def batched_step(points: Points, centers: Floats) -> tuple[Floats, Floats, Floats]:
    """For (clusters, runs, columns) centres: each run's inertia, its means, and its inertia about those."""
    n_clusters, n_runs, n_columns = centers.shape
    inertias, sums = np.zeros(n_runs), np.zeros((n_clusters * n_runs, n_columns + 2))
    for rows, block in points.distance_blocks(centers.reshape(-1, n_columns)):
        by_run = block.reshape(n_clusters, n_runs, -1)
        least = np.minimum.reduce(by_run)
        weighted = points.weighted_data[:, rows]
        inertias += least @ weighted[-2]
        by_run[:] = by_run == least
        sums += block @ weighted.T
    sums = sums.reshape(n_clusters, n_runs, -1)
    means = points.means(sums, centers)
    shifts = means - centers
    gains = np.einsum("cr,crj,crj->r", sums[..., -2], shifts, shifts)
    np.abs(inertias, out=inertias)
    # A gain of nearly everything leaves only rounding, which must not pass for a record.
    return inertias, means, np.maximum(inertias - gains, inertias / 1000)
