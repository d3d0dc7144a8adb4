"""The blocked distance kernel that every method shares.

Rows are kept along the last axis with 1 and |x|^2 appended, so that one matrix product gives a block of
squared distances in (centres, rows) layout. Blocks are small enough to stay in the processor's cache.
"""

from collections.abc import Iterator

import numpy as np

from .arrays import Floats, Ints

BLOCK_CELLS = 100_000
# float32 keeps about seven digits of |x|^2, so distances far below the table's spread drown in it.
FLOAT32_SPREAD_RATIO = 1000.0


class Points:
    """The rows of X, centred and laid out for the kernel. Centres go in and come out in X's own units."""

    def __init__(self, X: Floats, *, precise: bool = False) -> None:
        self.X = X
        self.n_rows, self.n_columns = X.shape
        self.precise = precise
        self.origin = X.mean(axis=0)
        dtype = np.float64 if precise else np.float32
        self.data: Floats = np.empty((self.n_columns + 2, self.n_rows), dtype)
        for rows in self.blocks(self.n_columns):
            centred = X[rows] - self.origin
            self.data[:-2, rows] = centred.T
            self.data[-1, rows] = np.einsum("ij,ij->i", centred, centred)
        self.data[-2] = 1
        self.total_squares = float(self.data[-1].sum(dtype=np.float64))

    def sharp_enough_for(self, inertia: float) -> "Points":
        """These points, or a float64 copy if float32 cannot resolve clusters as tight as `inertia`."""
        if self.precise or self.total_squares <= FLOAT32_SPREAD_RATIO * inertia:
            return self
        return Points(self.X, precise=True)

    def blocks(self, height: int) -> Iterator[slice]:
        """Runs of rows, each short enough that a (height, rows) array stays in the cache."""
        step = max(64, BLOCK_CELLS // height)
        for start in range(0, self.n_rows, step):
            yield slice(start, min(start + step, self.n_rows))

    def probes(self, centers: Floats) -> Floats:
        """[-2c, |c|^2, 1] for each centre: its product with `data` is the squared distance."""
        centred = centers - self.origin
        probes = np.ones((len(centers), self.n_columns + 2), self.data.dtype)
        probes[:, :-2] = -2 * centred
        probes[:, -2] = np.einsum("ij,ij->i", centred, centred)
        return probes

    def distance_blocks(self, centers: Floats) -> Iterator[tuple[slice, Floats]]:
        """Squared distances as (centres, rows) blocks, which the caller may overwrite.

        Rounding can leave a distance just below zero.
        """
        probes = self.probes(centers)
        for rows in self.blocks(len(centers)):
            yield rows, probes @ self.data[:, rows]

    def nearest(self, centers: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest centre, and the squared distance to it."""
        labels = np.empty(self.n_rows, np.intp)
        squares = np.empty(self.n_rows, self.data.dtype)
        for rows, block in self.distance_blocks(centers):
            labels[rows], squares[rows] = smallest(block)
        return labels, squares

    def weighted_sums(self, rows: slice, weights: Floats) -> Floats:
        """For (centres, rows) weights, each centre's weighted sum of `data`. Add them up over the blocks."""
        return (weights @ self.data[:, rows].T).astype(np.float64)

    def means(self, sums: Floats, fallback: Floats) -> Floats:
        """The centres that `weighted_sums` stand for; one with no weight stays at `fallback`."""
        weight = sums[:, -2:-1]
        return np.where(weight > 0, sums[:, :-2] / np.where(weight > 0, weight, 1) + self.origin, fallback)


def smallest(block: Floats) -> tuple[Ints, Floats]:
    """The index and value of each column's minimum, over the last axis but one. It overwrites `block`.

    `argmin` down a short axis is slow. Non-negative floats sort like their bits, so the index is written
    into the lowest bits and one integer minimum finds both.
    """
    height = block.shape[-2]
    bits = block.view(f"i{block.itemsize}")
    low = (1 << (height - 1).bit_length()) - 1
    bits &= np.iinfo(bits.dtype).max ^ low  # the sign goes too: a negative distance is only rounding
    bits |= np.arange(height, dtype=bits.dtype)[:, None]
    best = bits.min(axis=-2)
    return best & low, (best & ~low).view(block.dtype)


def squared_distances(A: Floats, B: Floats) -> Floats:
    """All squared distances between two small sets of rows, in float64, as (len(A), len(B))."""
    points = Points(B, precise=True)
    return np.maximum(points.probes(A) @ points.data, 0)
