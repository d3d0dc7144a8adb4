"""Density dips: seen along the line that best separates two clusters, do the rows thin out between them?"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, cluster_means
from ..distances import squared_distances
from ..neighbors.linkage import DisjointSets
from ..rules import NearestCenter

NEIGHBOURS = 3

EVEN_SEPARATION = 3**0.5  # that of the two halves of a uniform bar
MOST_CREDIT = 1.3
FREEDOM_COST = 5.0
ABRUPT_COST = 5.0
BELL_TAIL = 2.15  # in standard deviations; about as far as the last of 40 normal rows lies
ROOMY_SEPARATION, ROOMY_DEPTH = 2.0, 1.0
EMPTY_SEPARATION = 3.0

PARTING_SCORE = 2.3
CHANCE_DEPTH = 2.3  # what a cut through evenly spread rows often shows
SURE_DEPTH = 4.0

# Places are scaled so that the peaks are expected near 0 and 1. Bins run from -0.5 to 1.5.
N_BINS = 40
PEAK_WIDTHS = (4, 8)
VALLEY_WIDTHS = (2, 4, 6, 8, 12)


class Dips:
    """The dips between each cluster and its nearest few. Labels run from 0 to 1 or more, and all occur.

    Each of `pairs` has a depth, a separation (the distance between the means over the sum of the standard
    deviations) and a score, which is the depth with allowances.
    """

    def __init__(self, points: Floats, labels: Ints) -> None:
        self.n_clusters = int(labels.max()) + 1
        centers = cluster_means(points, labels, self.n_clusters)
        offsets = points - centers[labels]
        within = offsets.T @ offsets / len(points) + 1e-9 * points.var(axis=0).sum() * np.eye(points.shape[1])
        whitener = np.linalg.inv(np.linalg.cholesky(within)).T
        self.points, self.centers = points @ whitener, centers @ whitener
        self.members = [np.flatnonzero(labels == cluster) for cluster in range(self.n_clusters)]
        self.pairs = _neighbouring_pairs(self.centers)
        sides = [self._sides(first, second) for first, second in self.pairs.tolist()]
        self.depths = deepest_dips([histogram(np.concatenate(both)) for both in sides])  # in standard errors
        spreads = np.array([first.std() + second.std() + 1e-9 for first, second in sides])
        tails = np.array([second.max() - 1 - first.min() for first, second in sides]) / spreads
        smaller = np.array([len(rows) for rows in self.members])[self.pairs].min(axis=1)
        # A fit can dig a dip where it has few rows for each dimension.
        dug = FREEDOM_COST * points.shape[1] / smaller
        # The parts of a uniform bar end abruptly, but true neighbours trail off on their far sides.
        abrupt = ABRUPT_COST * np.clip(BELL_TAIL - tails, 0, BELL_TAIL - EVEN_SEPARATION)
        self.separations = 1 / spreads
        # Small groups have too few rows for a deep dip, so lying far apart earns credit.
        self.scores = self.depths * np.minimum(self.separations / EVEN_SEPARATION, MOST_CREDIT) - dug - abrupt
        # Five rows cannot make a deep dip, but chance never leaves this much room.
        self.are_remote = (self.separations >= 2 * EMPTY_SEPARATION) & (smaller >= 4)
        self.roomy = self.are_remote | (self.separations >= ROOMY_SEPARATION) & (
            self.depths - dug >= ROOMY_DEPTH
        )

    @property
    def are_empty(self) -> bool:
        """Whether all the clusters lie so far apart that no second opinion is needed."""
        return self.separations.min() >= EMPTY_SEPARATION and self.roomy.all() and self.are_sure

    @cached_property
    def are_sure(self) -> bool:
        """Whether the dips on the easiest way through all the clusters add up to more than chance makes."""
        if self.are_remote.all():
            return True
        sets, excess = DisjointSets(self.n_clusters), 0.0
        for index in np.argsort(self.depths):
            first, second = self.pairs[index].tolist()
            if sets.join(first, second):
                depth = min(self.depths[index], self._corridor_depth(first, second))
                excess += max(depth**2 - CHANCE_DEPTH**2, 0)
                if excess >= SURE_DEPTH**2 - CHANCE_DEPTH**2:
                    return True
        return False

    def _sides(self, first: int, second: int) -> tuple[Floats, Floats]:
        places = self._places(first, second)
        return places[self.members[first]], places[self.members[second]]

    def _places(self, first: int, second: int) -> Floats:
        """Where all rows fall on the pair's Fisher line, which has the two means at 0 and 1.

        With many columns and few rows, a line fitted to a row itself would part any two sets. So each of the
        pair's own rows is left out in turn, by the closed form for a regression of side on row.
        """
        own = np.concatenate([self.members[first], self.members[second]])
        sides = (np.arange(len(own)) >= len(self.members[first])) - len(self.members[second]) / len(own)
        middle = self.points[own].mean(axis=0)
        rows = self.points[own] - middle
        # The rows are whitened, so the ridge pulls the pair's spread towards that of all clusters.
        solved = rows @ np.linalg.inv(rows.T @ rows + len(middle) * np.eye(len(middle)))
        line, leverages = sides @ solved, np.einsum("ij,ij->i", solved, rows)
        fitted = self.points @ line - middle @ line
        fitted[own] = (fitted[own] - leverages * sides) / (1 - leverages)
        start, end = fitted[self.members[first]].mean(), fitted[self.members[second]].mean()
        places: Floats = (fitted - start) / max(end - start, 1e-9)
        return places

    def _corridor_depth(self, first: int, second: int) -> float:
        """The dip among all the rows that, slid along to the border, would lie nearest to one of the two.

        A cluster narrows towards a neighbour where others press in, which makes a dip in its own rows alone.
        """
        places = self._places(first, second)
        slid = self.points + np.outer(0.5 - places, self.centers[second] - self.centers[first])
        inside = np.isin(NearestCenter(self.centers).assign(slid), (first, second))
        return float(deepest_dips([histogram(places[inside])])[0])


def _neighbouring_pairs(centers: Floats) -> Ints:
    squares = squared_distances(centers, centers)
    np.fill_diagonal(squares, np.inf)
    nearest = squares.argsort(axis=1)[:, : min(NEIGHBOURS, len(centers) - 1)]
    pairs = np.column_stack([np.arange(len(centers)).repeat(nearest.shape[1]), nearest.ravel()])
    return np.unique(np.sort(pairs, axis=1), axis=0)


def histogram(places: Floats) -> Ints:
    inside = places[np.abs(places - 0.5) < 0.999]
    counts: Ints = np.bincount(((inside + 0.5) * N_BINS / 2).astype(np.intp), minlength=N_BINS)
    return counts


def _windows(widths: Sequence[int], low: float, high: float) -> Ints:
    """The first bins and the ends, as (2, windows), of all runs of bins with their middle in a range."""
    runs = np.array([(start, start + width) for width in widths for start in range(N_BINS - width + 1)])
    middles = runs.sum(axis=1) / N_BINS - 0.5
    windows: Ints = runs[(middles > low - 1e-9) & (middles < high + 1e-9)].T
    return windows


VALLEYS = _windows(VALLEY_WIDTHS, 0.15, 0.85)
PEAKS = [_windows([width], -0.15, 0.4) for width in PEAK_WIDTHS]


def deepest_dips(histograms: Sequence[Ints]) -> Floats:
    """For each histogram, how surely some valley is thinner than a peak on either side of it."""
    counts = np.reshape(histograms, (-1, N_BINS))
    valleys = _window_counts(counts, VALLEYS)
    left = _rises(counts, valleys, VALLEYS[0], VALLEYS[1] - VALLEYS[0])
    right = _rises(counts[:, ::-1], valleys, N_BINS - VALLEYS[1], VALLEYS[1] - VALLEYS[0])
    depths: Floats = np.sqrt(np.minimum(left, right).max(axis=1))
    return depths


def _rises(counts: Ints, valleys: Ints, starts: Ints, widths: Ints) -> Floats:
    """The Poisson deviance between each valley and the fullest window before it, or 0 if that is thinner."""
    best: Floats = np.zeros(valleys.shape)
    for width, windows in zip(PEAK_WIDTHS, PEAKS, strict=True):
        fullest = np.maximum.accumulate(_window_counts(counts, windows), axis=1)
        last = np.searchsorted(windows[1], starts, side="right") - 1
        peaks: Ints = np.where(last >= 0, fullest[:, last], 0)
        deviances: Floats = _log_likelihood(peaks, width) + _log_likelihood(valleys, widths)
        deviances -= _log_likelihood(peaks + valleys, width + widths)
        best = np.maximum(best, 2 * deviances * (peaks * widths > valleys * width))
    return best


def _window_counts(counts: Ints, windows: Ints) -> Ints:
    totals = np.cumulative_sum(counts, axis=1, include_initial=True)
    inside: Ints = totals[:, windows[1]] - totals[:, windows[0]]
    return inside


def _log_likelihood(counts: Ints, widths: int | Ints) -> Floats:
    rates: Floats = np.maximum(counts, 1.0) / widths
    logs: Floats = np.log(rates) * counts
    return logs
