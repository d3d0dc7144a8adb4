"""Moves that Lloyd's algorithm cannot make: merge two clusters, and use the freed centre elsewhere."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..distances import Points, squared_distances, squared_lengths
from .lloyd import Partition, cluster_masses
from .seeding import next_center

# On fewer rows, trying more swaps at random is cheaper than pricing them.
PRICED_FROM_ROWS = 1000
SPLITTING_STEPS = 3
# A row is badly served if its squared distance is this many times the mean.
BADLY_SERVED = 10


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
        halves, masses = halves.reshape(2, n_clusters, -1), sums[:, -2].reshape(2, -1)
        shares = masses[0] / np.maximum(masses.sum(axis=0), np.finfo(np.float64).tiny)
        return halves, squared_lengths(halves[0] - halves[1]) * shares * masses[1]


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
