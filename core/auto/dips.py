"""Density dips: seen along the line that best separates two clusters, do the rows thin out between them?"""

from functools import cache, cached_property

import numpy as np

from ..arrays import Floats, Ints, cluster_means
from ..distances import squared_lengths
from ..neighbors.linkage import DisjointSets
from ..rules import NearestCenter

NEIGHBOURS = 3
LOPSIDED_SHARE = 0.85  # of the rows, in one cluster

EVEN_SEPARATION = 3**0.5  # that of the two halves of a uniform bar
MOST_CREDIT = 1.3
FREEDOM_COST = 5.0
ABRUPT_COST = 5.0
BELL_TAIL = 2.15  # in standard deviations; about as far as the last of 40 normal rows lies
ROOMY_SEPARATION, EMPTY_SEPARATION = 2.0, 3.0

PARTING_SCORE = 1.5  # a cut through evenly spread rows has a depth of 1, give or take 0.6
FAINT_SCORE = 0.5  # enough between stable clusters that lie farther apart than the halves of a bar
SURE_DEPTH = 3.3

# Places are scaled so that the peaks are expected near 0 and 1. Bins run from -0.5 to 1.5.
N_BINS = 40
# A wide window varies least from sample to sample. A narrow one shows cracks, but deeper dips by chance too.
WIDE, NARROW, NARROW_HANDICAP = 0.12, 0.04, 1.0


class Dips:
    """The dips between each cluster and its nearest few. Labels run from 0 to 1 or more, and all occur.

    Each of `pairs` has a depth, a separation (the distance between the means over the sum of the standard
    deviations) and a score, which is the depth with allowances.
    """

    def __init__(self, points: Floats, labels: Ints) -> None:
        self.sizes = np.bincount(labels)
        self.n_clusters = len(self.sizes)
        centers = cluster_means(points, labels, self.n_clusters)
        offsets = points - centers[labels]
        within = offsets.T @ offsets / len(points)
        within += 1e-9 * (within.trace() + centers.var(axis=0).sum()) * np.eye(len(within))
        whitener = np.linalg.inv(np.linalg.cholesky(within)).T
        self.points, self.centers = points @ whitener, centers @ whitener
        self.pairs = _neighbouring_pairs(self.centers)
        # The rows of every pair stand end to end, so that one array call serves all pairs.
        counts = self.sizes[self.pairs].ravel()
        members = np.split(labels.argsort(kind="stable"), self.sizes.cumsum()[:-1])
        self._rows = np.concatenate([members[cluster] for cluster in self.pairs.ravel().tolist()])
        self._starts, self._sides = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
        self._place_on_lines()
        self.depths = deepest_dips(histograms(self._places, self._sides // 2, len(self.pairs)))
        squares = np.add.reduceat((self._places - self._sides % 2) ** 2, self._starts)
        spreads = np.sqrt(squares / counts).reshape(-1, 2).sum(axis=1) + 1e-9
        highest = np.maximum.reduceat(self._places, self._starts)[1::2]
        tails = (highest - 1 - np.minimum.reduceat(self._places, self._starts)[::2]) / spreads
        smaller = self.sizes[self.pairs].min(axis=1)
        # A fit can dig a dip where it has few rows for each dimension.
        dug = FREEDOM_COST * points.shape[1] / smaller
        # The parts of a uniform bar end abruptly, but true neighbours trail off on their far sides.
        abrupt = ABRUPT_COST * np.clip(BELL_TAIL - tails, 0, BELL_TAIL - EVEN_SEPARATION)
        self.separations = 1 / spreads
        # Small groups have too few rows for a deep dip, so lying far apart earns credit.
        self.scores = self.depths * np.minimum(self.separations / EVEN_SEPARATION, MOST_CREDIT) - dug - abrupt
        self.are_faint = (self.scores >= FAINT_SCORE) & (self.separations >= EVEN_SEPARATION)
        # Five rows cannot make a deep dip, but chance never leaves this much room.
        self.are_remote = (self.separations >= 2 * EMPTY_SEPARATION) & (smaller >= 4)
        # Nor do few rows dig a wide gap, unless they are a pocket in the tail of a large cluster.
        is_even = smaller >= (1 - LOPSIDED_SHARE) * self.sizes[self.pairs].sum(axis=1)
        dug[is_even & (self.separations >= EMPTY_SEPARATION)] = 0
        has_dip = self.depths - dug >= FAINT_SCORE
        self.roomy = self.are_remote | (self.separations >= ROOMY_SEPARATION) & has_dip

    @property
    def are_empty(self) -> bool:
        """Whether all the clusters lie so far apart that no second opinion is needed."""
        return self.separations.min() >= EMPTY_SEPARATION and self.roomy.all() and self.are_sure

    @property
    def are_each_sure(self) -> bool:
        return bool(((self.scores >= SURE_DEPTH) | self.roomy & (self.separations >= EMPTY_SEPARATION)).all())

    @cached_property
    def are_sure(self) -> bool:
        """Whether the dips on the easiest way through all the clusters add up to more than chance makes."""
        if self.are_remote.all():
            return True
        sets, excess = DisjointSets(self.n_clusters), 0.0
        for index in np.argsort(self.depths):
            first, second = self.pairs[index].tolist()
            if sets.join(first, second):
                depth = min(self.depths[index], self._corridor_depth(index))
                excess += max(depth**2 - PARTING_SCORE**2, 0)
                if excess >= SURE_DEPTH**2 - PARTING_SCORE**2:
                    return True
        return False

    def _place_on_lines(self) -> None:
        """Where each pair's rows fall on its Fisher line, which has the two means at 0 and 1.

        With many columns and few rows, a line fitted to a row itself would part any two sets. So each row is
        left out in turn, by the closed form for a regression of side on row.
        """
        sizes, ends, n_columns = self.sizes[self.pairs], self.centers[self.pairs], self.points.shape[1]
        totals, owners = sizes.sum(axis=1), self._sides // 2
        shares, gaps = sizes[:, 1] / totals, ends[:, 1] - ends[:, 0]
        middles = ends[:, 0] + shares[:, None] * gaps
        blocks = [
            self.points.take(rows, axis=0) - middle
            for rows, middle in zip(np.split(self._rows, self._starts[2::2]), middles, strict=True)
        ]
        # The rows are whitened, so the ridge pulls the pair's spread towards that of all clusters.
        inverses = np.linalg.inv([rows.T @ rows for rows in blocks] + n_columns * np.eye(n_columns))
        lines = np.matvec(inverses, gaps) * (sizes[:, 0] * shares)[:, None]
        fitted = np.concatenate([rows @ line for rows, line in zip(blocks, lines, strict=True)])
        leverages = np.concatenate(
            [np.einsum("ij,ij->i", rows @ own, rows) for rows, own in zip(blocks, inverses, strict=True)]
        )
        targets: Floats = self._sides % 2 - shares[owners]
        own_parts: Floats = leverages * targets
        fitted = (fitted - own_parts) / (1 - leverages)
        start, end = (np.add.reduceat(fitted, self._starts).reshape(-1, 2) / sizes).T
        lengths = np.maximum(end - start, 1e-9)
        self._places = (fitted - start[owners]) / lengths[owners]
        self._lines, self._zeros = lines / lengths[:, None], (np.vecdot(middles, lines) + start) / lengths

    def _corridor_depth(self, pair: int) -> float:
        """The dip among all the rows that, slid along to the border, would lie nearest to one of the two.

        A cluster narrows towards a neighbour where others press in, which makes a dip in its own rows alone.
        """
        (first, second), is_own = self.pairs[pair], self._sides // 2 == pair
        places = self.points @ self._lines[pair] - self._zeros[pair]
        places[self._rows[is_own]] = self._places[is_own]
        slid = self.points + np.outer(0.5 - places, self.centers[second] - self.centers[first])
        inside = np.isin(NearestCenter(self.centers).assign(slid), (first, second))
        return float(deepest_dips(histograms(places[inside], 0, 1))[0])


def _neighbouring_pairs(centers: Floats) -> Ints:
    squares = squared_lengths(centers[:, None] - centers)
    np.fill_diagonal(squares, np.inf)
    is_near = squares.argsort(axis=1).argsort(axis=1) < min(NEIGHBOURS, len(centers) - 1)
    return np.argwhere(np.triu(is_near | is_near.T))


def histograms(places: Floats, owners: Ints | int, n_owners: int) -> Ints:
    """One for the places of each owner."""
    bins = owners * N_BINS + ((places.clip(-0.5, 1.5) + 0.5) * N_BINS / 2).astype(np.intp)
    counts: Ints = np.bincount(bins[np.abs(places - 0.5) < 0.999], minlength=n_owners * N_BINS)
    return counts.reshape(n_owners, N_BINS)


@cache
def _smoother(bandwidth: float) -> Floats:
    """Gaussian windows from -0.15 to 1.15, scaled so that a smoothed count varies as a Poisson count does."""
    bins = (np.arange(N_BINS) + 0.5) * 2 / N_BINS - 0.5
    windows = np.exp(-0.5 * ((bins[:, None] - np.linspace(-0.15, 1.15, 27)) / bandwidth) ** 2)
    scaled: Floats = windows * windows.sum(axis=0) / np.square(windows).sum(axis=0)
    return scaled


def deepest_dips(counts: Ints) -> Floats:
    """For each histogram, by how many standard errors a valley lies below the lower peak beside it."""
    depths: Floats = np.maximum(_depths(counts, WIDE), _depths(counts, NARROW) - NARROW_HANDICAP)
    return depths


def _depths(counts: Ints, bandwidth: float) -> Floats:
    densities = counts @ _smoother(bandwidth) + 1e-9
    left, right = np.maximum.accumulate(densities, axis=1), np.maximum.accumulate(densities[:, ::-1], axis=1)
    peaks, valleys = np.minimum(left, right[:, ::-1])[:, 6:-6], densities[:, 6:-6]
    level = (peaks + valleys) / 2
    deviances = 2 * (peaks * np.log(peaks / level) + valleys * np.log(valleys / level))
    depths: Floats = np.sqrt(deviances.max(axis=1).clip(0))
    return depths
