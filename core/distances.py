"""The blocked distance kernel that every method shares.

Rows are kept along the last axis with 1 and |x|^2 appended, so that one matrix product gives a block of
squared distances in (centres, rows) layout. Blocks are small enough to stay in the processor's cache.

The product's rounding error is a share of |x|^2, the row's squared distance from the origin. So the origin
is a median, which far rows cannot drag away, and float64 points measure again whatever has drowned.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints

BLOCK_CELLS = 100_000
# Under a million multiplications, OpenBLAS has a quicker routine that does not repack its input.
SMALL_PRODUCT = 950_000
# float32 keeps about seven digits of |x|^2, so distances far below the table's spread drown in it.
FLOAT32_SPREAD_RATIO = 1000.0
# The largest |x|^2 must lie in this range for float32 to hold it, sums of it, and small shares of it.
FLOAT32_RANGE = (1e-20, 1e25)
# In float64, a distance below this share of |x|^2 has under seven good digits.
DROWNED_SHARE = 1e-8


class Points:
    """The rows of X, laid out for the kernel. Centres go in and come out in X's own units.

    `precise` points are float64, and give every distance to about seven digits whatever the table. The
    others are float32 if the units allow it. `weights` say how much each row counts, for those who ask.
    """

    def __init__(self, X: Floats, *, precise: bool = False, weights: Floats | None = None) -> None:
        self.X = X
        self.n_rows: int = X.shape[0]
        self.n_columns: int = X.shape[1]
        self.origin = _middle_row(X)
        self.weights = weights
        self.precise = precise
        self.data = self._laid_out(np.float64 if precise else np.float32)
        if not precise and not self.fit_float32():
            self.sharpen()

    def fit_float32(self) -> bool:
        """Whether squared distances in these units neither overflow nor vanish in float32."""
        return FLOAT32_RANGE[0] < float(self.data[-1].max()) < FLOAT32_RANGE[1]

    def sharpen(self) -> None:
        """Turn these points precise, without holding both copies at once."""
        if not self.precise:
            del self.data
            self.__dict__.pop("weighted_data", None)
            self.data, self.precise = self._laid_out(np.float64), True

    def _laid_out(self, dtype: type[np.floating]) -> Floats:
        data = np.empty((self.n_columns + 2, self.n_rows), dtype)
        data[-2] = 1
        with np.errstate(over="ignore"):
            for rows in self.blocks(self.n_columns):
                centred = data[:-2, rows]
                np.subtract(self.X[rows].T, self.origin[:, None], out=centred, casting="same_kind")
                np.einsum("ij,ij->j", centred, centred, out=data[-1, rows])
        return data

    @cached_property
    def total_squares(self) -> float:
        """The weighted sum of squared distances from the mean row."""
        sums: Floats = np.zeros(len(self.data))
        for rows in self.blocks(self.n_columns):
            sums += self.weighted_sums(rows, self.weights_of(rows))
        return max(float(sums[-1] - sums[:-2] @ (sums[:-2] / sums[-2])), 0.0)

    @cached_property
    def weighted_data(self) -> Floats:
        """`data` with each row times its weight."""
        return self.data if self.weights is None else self.data * self.weights_of()

    def weights_of(self, rows: slice = slice(None)) -> Floats:
        """How much each of these rows counts, in the kernel's precision."""
        return self.data[-2, rows] if self.weights is None else self.weights[rows].astype(self.data.dtype)

    @property
    def rounding(self) -> float:
        """A squared distance errs by less than this share of itself plus the row's |x|^2."""
        return float(np.finfo(self.data.dtype).eps) * (32 + self.n_columns)

    def resolves(self, inertia: float) -> bool:
        """Whether this precision is enough for clusters as tight as `inertia`."""
        return self.precise or self.total_squares <= FLOAT32_SPREAD_RATIO * inertia

    def blocks(self, height: int) -> Iterator[slice]:
        """Runs of rows, each short enough that a (height, rows) array stays in the cache."""
        in_small_product = max(1024, SMALL_PRODUCT // (height * (self.n_columns + 2)))
        return runs(self.n_rows, max(64, min(BLOCK_CELLS // height, in_small_product)))

    def probes(self, centers: Floats) -> Floats:
        """[-2c, |c|^2, 1] for each centre: its product with `data` is the squared distance."""
        centred = centers - self.origin
        probes = np.empty((len(centers), self.n_columns + 2), self.data.dtype)
        probes[:, :-2] = -2 * centred
        probes[:, -2] = np.vecdot(centred, centred)
        probes[:, -1] = 1
        return probes

    def distance_blocks(self, centers: Floats) -> Iterator[tuple[slice, Floats]]:
        """Squared distances as (centres, rows) blocks, which the caller may overwrite.

        In float32, rounding can leave a distance just below zero.
        """
        probes = self.probes(centers)
        for rows in self.blocks(len(centers)):
            yield rows, self._measure(centers, probes, rows)

    def distances(self, centers: Floats, rows: slice = slice(None)) -> Floats:
        """Squared distances in one (centres, rows) piece, none below zero."""
        block = self._measure(centers, self.probes(centers), rows)
        return block if self.precise else np.abs(block, out=block)

    def _measure(self, centers: Floats, probes: Floats, rows: slice) -> Floats:
        block: Floats = probes @ self.data[:, rows]
        if self.precise and block.min(initial=np.inf) < DROWNED_SHARE * self.data[-1, rows].max():
            drowned = np.flatnonzero(block < DROWNED_SHARE * self.data[-1, rows])
            for part in runs(len(drowned), BLOCK_CELLS // self.n_columns):
                center, row = np.divmod(drowned[part], block.shape[1])
                block[center, row] = squared_lengths(self.X[rows][row] - centers[center])
        return block

    def nearest(self, centers: Floats) -> tuple[Ints, Floats]:
        """Each row's nearest centre, and the squared distance to it.

        Close calls are measured again directly, so a row's centre does not depend on the precision, on the
        other rows, or on the order of the centres.
        """
        labels = np.empty(self.n_rows, np.intp)
        squares = np.empty(self.n_rows, self.data.dtype)
        sure = np.empty(self.n_rows, bool)
        rounding = self.rounding
        # Counting and numbering in bytes is several times quicker than `argmin` or `sum` down a short axis.
        numbers = np.arange(len(centers), dtype=np.min_scalar_type(len(centers)))[:, None]
        # A centre too far for float32 makes its rows unsure, and no more than that.
        with np.errstate(over="ignore", invalid="ignore"):
            for rows, block in self.distance_blocks(centers):
                least = np.abs(block.min(axis=0), out=squares[rows])
                close = (block <= least + rounding * (least + self.data[-1, rows])).view(np.uint8)
                sure[rows] = close.sum(axis=0, dtype=numbers.dtype) == 1
                labels[rows] = (close * numbers).sum(axis=0, dtype=numbers.dtype)
            if not sure.all():
                unsure = np.flatnonzero(~sure)
                labels[unsure], squares[unsure] = self._nearest_directly(centers, unsure)
        return labels, squares

    def _nearest_directly(self, centers: Floats, rows: Ints) -> tuple[Ints, Floats]:
        """From the differences themselves. A tie goes to the centre whose coordinates sort first."""
        order = np.lexsort(centers.T[::-1])
        labels, squares = np.empty(len(rows), np.intp), np.empty(len(rows))
        for part in runs(len(rows), BLOCK_CELLS // centers.size):
            block = squared_lengths(np.subtract(self.X[rows[part], None], centers[order], order="C"))
            labels[part], squares[part] = order[block.argmin(axis=1)], block.min(axis=1)
        return labels, squares

    def weighted_sums(self, rows: slice, weights: Floats) -> Floats:
        """For (centres, rows) weights, each centre's weighted sum of `data`. Add them up over the blocks."""
        return np.asarray(weights @ self.data[:, rows].T, np.float64)

    def means(self, sums: Floats, fallback: Floats) -> Floats:
        """The centres that `weighted_sums` stand for; one with no weight stays at `fallback`."""
        weight = sums[..., -2:-1]
        if weight.min() > 0:
            return sums[..., :-2] / weight + self.origin
        return np.where(weight > 0, sums[..., :-2] / np.where(weight > 0, weight, 1) + self.origin, fallback)


def runs(length: int, step: int) -> Iterator[slice]:
    """Slices that cover `length` items, `step` at a time but at least one."""
    step = max(step, 1)
    for start in range(0, length, step):
        yield slice(start, min(start + step, length))


def _middle_row(X: Floats) -> Floats:
    """The median of each column over about a hundred evenly spaced rows."""
    spaced = np.sort(X[:: 1 + len(X) // 101], axis=0)
    return np.array(spaced[len(spaced) // 2], np.float64)


def squared_lengths(A: Floats) -> Floats:
    """The squared length of each vector along the last axis."""
    lengths: Floats = np.einsum("...j,...j->...", A, A)
    return lengths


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
    return Points(B, precise=True).distances(A)
