"""Nearest-neighbour graph clustering: patches of rows are joined until only sparse borders are left.

The code calls its clusters shapes. A link runs from each row to each of its nearest rows. It is strong if it
is short for the usual spacing, so only weak links cross a sparse band, a crack or a bridge of outliers.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, no_progress
from ..neighbors import nearest_neighbors
from ..neighbors.linkage import connected
from .dips import LOPSIDED_SHARE
from .subspaces import least_size

N_LINKS = 30
SPACING_LINKS = 16
SHORT_LINK = 0.63  # in spacings; links below this length decide which groups are joined first

# The bars of `_is_sparse`.
CHANCE_STRENGTH = 0.3
SEAM_STRENGTH = 0.045
CRACK_STRENGTH = 0.002
RING_LINKS = 480  # about as many as cross two cuts through a thin ring, which chance can make


@dataclass(frozen=True, eq=False)
class Borders:
    """One entry for each pair of linked groups."""

    small: Ints
    large: Ints
    pulls: Floats  # how urgently the two should be joined
    parted: Flags


def find_shapes(points: Floats, progress: Progress = no_progress) -> Ints:
    """The group of each row, from 0. There is one group if no border is sparse."""
    if len(points) <= N_LINKS or points.shape[1] == 1:
        return np.zeros(len(points), np.intp)
    graph = Graph(points, progress)
    groups = graph.patches()
    while True:
        progress(1.0)
        borders = graph.borders(groups)
        if borders.parted.all():
            # The thin arms of one long-tailed cloud break off too. A mixture finds a true small group.
            lopsided = np.bincount(groups).max() > LOPSIDED_SHARE * len(groups)
            return np.zeros_like(groups) if lopsided else groups
        groups = _joined(borders, int(groups.max()) + 1)[groups]


class Graph:
    def __init__(self, points: Floats, progress: Progress) -> None:
        self.neighbours, distances = nearest_neighbors(points, N_LINKS, progress=progress)
        distances = np.maximum(distances, 1e-12)
        self.spacings = np.sqrt(np.square(distances[:, :SPACING_LINKS]).mean(axis=1))
        # Four times the rows lie within four times the distance along a line, and within twice in a plane.
        self.growths = np.log(distances[:, -1] / distances[:, N_LINKS // 4]) / np.log(4)
        starts, ends, self.lengths = (
            np.arange(len(points)).repeat(N_LINKS),
            self.neighbours.ravel(),
            distances.ravel(),
        )
        self.local = np.sqrt(self.spacings[starts] * self.spacings[ends])
        # Each link's border, and a row on either side of each border. At first every link is one.
        self.border, self.sides = np.arange(len(starts)), np.array([starts, ends])

    def patches(self) -> Ints:
        """Each row is tied to the first of its two nearest rows that lies in a denser place."""
        rows = np.arange(len(self.spacings))
        options = np.column_stack([rows, self.neighbours[:, :2]])
        denser = self.spacings[options] < self.spacings[:, None]
        return connected(len(rows), rows, options[rows, denser.argmax(axis=1)])

    def borders(self, groups: Ints) -> Borders:
        """Links inside a group are dropped for good, so groups may only grow from call to call."""
        sizes, (first, second) = np.bincount(groups), groups[self.sides]
        (crossing,) = np.nonzero(first != second)
        keys = (np.minimum(first, second) * len(sizes) + np.maximum(first, second))[crossing]
        renumbered = np.full(len(first), -1)
        keys, renumbered[crossing] = np.unique(keys, return_inverse=True)
        pairs, members = np.array(np.divmod(keys, len(sizes))), np.empty(len(sizes), np.intp)
        members[groups] = np.arange(len(groups))
        (kept,) = np.nonzero((border := renumbered[self.border]) >= 0)
        self.border = border = border[kept]
        self.sides, self.lengths, self.local = members[pairs], self.lengths[kept], self.local[kept]
        small, large = np.where(sizes[pairs[0]] > sizes[pairs[1]], pairs[::-1], pairs)

        # A group's spacing is that of its dense parts, so that the outliers it has taken in do not loosen it.
        spacings = ((np.bincount(groups, self.spacings**-2) / sizes) ** -0.5)[pairs]
        loose = self.lengths / np.minimum(self.local, spacings.max(axis=0)[border])
        tight = self.lengths / np.minimum(self.local, spacings.min(axis=0)[border])
        pulls = np.bincount(border, 1 / (1 + (tight / SHORT_LINK) ** 10)) / np.sqrt(sizes[small])

        dimensions = 1 / np.clip((np.bincount(groups, self.growths) / sizes)[pairs].min(axis=0), 0.5, 1)
        sparse = _is_sparse(border, np.exp(-(loose**2)), dimensions)
        return Borders(small, large, pulls, sparse & (sizes[small] >= least_size(len(groups))))


def _is_sparse(border: Ints, strengths: Floats, dimensions: Floats) -> Flags:
    """For each border, whether its links are too weak for their number, or lack the very strong ones.

    Rows strung along a line (dimension 1) break by chance far more often than rows that fill an area.
    """
    links = np.bincount(border)
    seams = np.maximum(links - RING_LINKS / dimensions**2, 0)
    weak = np.bincount(border, strengths) < CHANCE_STRENGTH * dimensions**4 + SEAM_STRENGTH * seams
    cracked = np.bincount(border, np.square(strengths**2)) < CRACK_STRENGTH * (links - RING_LINKS)
    sparse: Flags = weak | cracked
    return sparse


def _joined(borders: Borders, n_groups: int) -> Ints:
    """The new number of each group, after those under a strong pull have joined their best partner."""
    pulls = np.where(borders.parted, -1, borders.pulls)
    order = np.argsort(-pulls, kind="stable")[: np.count_nonzero(pulls >= 0.4 * pulls.max())]
    hosts, seen = list(range(n_groups)), set[int]()
    for small, large in zip(borders.small[order].tolist(), borders.large[order].tolist(), strict=True):
        if small not in seen and hosts[large] == large:
            hosts[small] = large
        seen.update((small, large))
    numbers: Ints = np.unique(hosts, return_inverse=True)[1]
    return numbers
