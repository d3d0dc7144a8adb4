"""Straight gaps: seen along the line that best separates two clusters, do the rows thin out between them?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, cluster_means
from ..distances import squared_distances

# Places along the line have the two clusters' means at 0 and 1. Bins run from -0.5 to 1.5.
N_BINS = 40
PEAK_WIDTHS = (4, 8)
VALLEY_WIDTHS = (2, 4, 6, 8, 12)
NEIGHBOURS = 3
EVEN_SEPARATION = 3**0.5  # that of the two halves of an evenly filled bar
MOST_CREDIT = 1.3

VISIBLE_SCORE = 2.3  # enough to call given clusters parted, once some gap is sure
PARTING_SCORE = 2.9  # enough for one of the many cuts that the search tries
SURE_DEPTH = 4.0  # more than chance makes


@dataclass(frozen=True, eq=False)
class Dips:
    """One entry for each pair of neighbouring clusters."""

    pairs: Ints
    depths: Floats  # in standard errors
    separations: Floats  # the distance between the means over the sum of the standard deviations

    @property
    def scores(self) -> Floats:
        """The depths, with credit for lying far apart: small groups have too few rows for a deep dip."""
        return self.depths * np.minimum(self.separations / EVEN_SEPARATION, MOST_CREDIT)


def straight_dips(points: Floats, labels: Ints) -> Dips:
    """The dips between each cluster and its nearest few. Labels run from 0 to 1 or more, and all occur."""
    n_clusters = int(labels.max()) + 1
    centers = cluster_means(points, labels, n_clusters)
    offsets = points - centers[labels]
    within = offsets.T @ offsets / len(points)
    within += 1e-9 * points.var(axis=0).sum() * np.eye(len(within))
    whitener = np.linalg.inv(np.linalg.cholesky(within)).T
    white = points @ whitener
    members = [white[labels == cluster] for cluster in range(n_clusters)]
    pairs = _neighbouring_pairs(centers @ whitener)
    places = [_places(members[first], members[second]) for first, second in pairs]
    depths = deepest_dips([histogram(np.concatenate(pair)) for pair in places])
    return Dips(
        pairs, depths, np.array([1 / (first.std() + second.std() + 1e-9) for first, second in places])
    )


def _neighbouring_pairs(centers: Floats) -> Ints:
    squares = squared_distances(centers, centers)
    np.fill_diagonal(squares, np.inf)
    nearest = squares.argsort(axis=1)[:, : min(NEIGHBOURS, len(centers) - 1)]
    pairs = np.column_stack([np.arange(len(centers)).repeat(nearest.shape[1]), nearest.ravel()])
    return np.unique(np.sort(pairs, axis=1), axis=0)


def _places(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Where the rows of two clusters fall on Fisher's line, each as if the line were fitted without it.

    Fisher's line is the regression of the side on the row, which has a closed form for leaving one out.
    With many columns and few rows, a line fitted to a row itself would part any two sets.
    """
    rows = np.concatenate([first, second])
    rows -= rows.mean(axis=0)
    sides = (np.arange(len(rows)) >= len(first)) - len(second) / len(rows)
    # The rows are whitened, so the ridge pulls the pair's spread towards that of all clusters.
    solved = rows @ np.linalg.inv(rows.T @ rows + rows.shape[1] * np.eye(rows.shape[1]))
    leverages = np.einsum("ij,ij->i", solved, rows)
    fitted = (solved @ (sides @ rows) - leverages * sides) / (1 - leverages)
    start, end = fitted[: len(first)].mean(), fitted[len(first) :].mean()
    places = (fitted - start) / max(end - start, 1e-9)
    return places[: len(first)], places[len(first) :]


def histogram(places: Floats) -> Ints:
    inside = places[np.abs(places - 0.5) < 0.999]
    return np.bincount(((inside + 0.5) * N_BINS / 2).astype(np.intp), minlength=N_BINS)


def _windows(widths: Sequence[int], low: float, high: float) -> Ints:
    """The first bins and the ends, as (2, windows), of all runs of bins with their middle in a range."""
    runs = np.array([(start, start + width) for width in widths for start in range(N_BINS - width + 1)])
    middles = runs.sum(axis=1) / N_BINS - 0.5
    return runs[(middles > low - 1e-9) & (middles < high + 1e-9)].T


VALLEYS = _windows(VALLEY_WIDTHS, 0.15, 0.85)


def deepest_dips(histograms: Sequence[Ints]) -> Floats:
    """For each histogram, how surely some valley is thinner than a peak on either side of it."""
    counts = np.reshape(histograms, (-1, N_BINS))
    valleys = _window_counts(counts, VALLEYS)
    left = _rises(counts, valleys, VALLEYS[0], VALLEYS[1] - VALLEYS[0])
    right = _rises(counts[:, ::-1], valleys, N_BINS - VALLEYS[1], VALLEYS[1] - VALLEYS[0])
    depths: Floats = np.sqrt(np.minimum(left, right).max(axis=1))
    return depths


PEAKS = [_windows([width], -0.15, 0.4) for width in PEAK_WIDTHS]


def _rises(counts: Ints, valleys: Ints, starts: Ints, widths: Ints) -> Floats:
    """The Poisson deviance between each valley and the fullest window before its start; 0 if that is thinner."""
    best = np.zeros(valleys.shape)
    for width, windows in zip(PEAK_WIDTHS, PEAKS, strict=True):
        fullest = np.maximum.accumulate(_window_counts(counts, windows), axis=1)
        last = np.searchsorted(windows[1], starts, side="right") - 1
        peaks = np.where(last >= 0, fullest[:, last], 0)
        deviances = _log_likelihood(peaks, width) + _log_likelihood(valleys, widths)
        deviances -= _log_likelihood(peaks + valleys, width + widths)
        best = np.maximum(best, 2 * deviances * (peaks * widths > valleys * width))
    return best


def _window_counts(counts: Ints, windows: Ints) -> Ints:
    totals = np.cumulative_sum(counts, axis=1, include_initial=True)
    inside: Ints = totals[:, windows[1]] - totals[:, windows[0]]
    return inside


def _log_likelihood(counts: Ints, widths: int | Ints) -> Floats:
    logs: Floats = counts * np.log(np.maximum(counts, 1) / widths)
    return logs
