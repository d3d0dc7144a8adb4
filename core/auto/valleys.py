"""How sure a valley between two peaks of a histogram is."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints

# Places are scaled so that the peaks are expected near 0 and 1. Bins run from -0.5 to 1.5.
N_BINS = 40
PEAK_WIDTHS = (4, 8)
VALLEY_WIDTHS = (2, 4, 6, 8, 12)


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
