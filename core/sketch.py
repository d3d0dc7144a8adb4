"""Rough costs with a known error, which narrow a search to the few pairs worth measuring."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from .arrays import Floats, Ints

# Scaled costs stay far below this, so it marks a pair that must not be chosen.
BARRED = 1e30
LEAST_STACKS = 512


@dataclass(frozen=True, eq=False)
class Side:
    """The rows on one side of a search.

    A pair costs its squared distance, adjusted by the other fields where they are set.
    """

    rows: Floats
    floors: Floats | None = None  # of the searched rows: the cost is no less than this
    divisors: Floats | None = None  # the cost is divided by the sum of both sides' divisors
    groups: Ints | None = None  # a pair from one group is barred

    def take(self, which: Ints) -> Self:
        parts = {name: part.take(which, axis=0) for name, part in vars(self).items() if part is not None}
        return replace(self, **parts)


class Sketch:
    """The rough costs from some queries that lie close together to many other rows.

    It has the layout of the distance kernel, but around one of the queries instead of the table's mean, so
    float32 is sharp where it matters. The costs pass through `scratch`, whose type sets their precision.
    """

    def __init__(self, queries: Side, others: Side, k: int, limits: Floats, scratch: Floats) -> None:
        self.queries, self.others, self.k, self.scratch = queries, others, k, scratch
        self.dtype = scratch.dtype
        self.n_others, n_columns = others.rows.shape
        self.depth = max(1, self.n_others // max(LEAST_STACKS, 32 * k))
        near = queries.rows - queries.rows[0]
        far = np.subtract(others.rows.T, queries.rows[0][:, None], order="C")
        self.unit = float(max(np.abs(near).max(), far.max(), -far.min(), 1e-100))
        self.data = np.zeros((n_columns + 2, -(-self.n_others // self.depth) * self.depth), self.dtype)
        np.multiply(far, 1 / self.unit, out=self.data[:-2, : self.n_others], casting="same_kind")
        self.data[-2], self.data[-1] = 1, np.einsum("ij,ij->j", self.data[:-2], self.data[:-2])
        self.data[-1, self.n_others :] = BARRED
        near /= self.unit
        norms = np.einsum("ij,ij->i", near, near)
        self.probes = np.ones((len(near), n_columns + 2), self.dtype)
        self.probes[:, :-2], self.probes[:, -2] = -2 * near, norms
        self.limits = self._scaled(limits)
        # A row at distance r from query q has a norm of at most |q| + r, which bounds the rounding.
        self.rounding = (n_columns + 6) * float(np.finfo(self.dtype).eps)
        self.errors = (8 * self.rounding * norms + 1e-36) / (
            1 if queries.divisors is None else queries.divisors
        )

    def reach(self) -> float:
        """A cost within which every query has its k cheapest rows, or its limit."""
        largest = max(float(bounds.max()) for *_, bounds in self._runs())
        return largest * self.unit**2 if largest < BARRED / 8 else np.inf

    def shortlist(self) -> tuple[Ints, Ints]:
        """(query, other row) pairs, among which are each query's k cheapest and all that tie with them."""
        askers, others = [], []
        for start, stacks, minima, bounds in self._runs():
            width = minima.shape[1]
            asker, stack = np.divmod(np.flatnonzero(minima <= bounds), width)
            hit, level = np.divmod(np.flatnonzero(stacks[asker, :, stack] <= bounds[asker]), self.depth)
            askers.append(start + asker[hit])
            others.append(level * width + stack[hit])
        return np.concatenate(askers), np.concatenate(others)

    def _runs(self) -> Iterator[tuple[int, Floats, Floats, Floats]]:
        """For each run of queries: its start, its costs dealt into stacks, their minima, and its bounds.

        The k-th smallest minimum cannot be below the k-th smallest cost, and is far quicker to find.
        """
        length = self.data.shape[1]
        step = len(self.scratch) // length
        for start in range(0, len(self.probes), step):
            run = slice(start, start + step)
            block = self.scratch[: len(self.probes[run]) * length].reshape(-1, length)
            np.matmul(self.probes[run], self.data, out=block)
            self._adjust(block[:, : self.n_others], run)
            stacks = block.reshape(len(block), self.depth, -1)
            minima, kth = stacks.min(axis=1) if self.depth > 1 else block, self.limits[run]
            if self.k <= minima.shape[1]:
                kth = np.minimum(kth, _kth_smallest(minima, self.k))
            bounds = kth + 2 * self.rounding * np.abs(kth) + self.errors[run]
            yield start, stacks, minima, bounds.astype(self.dtype)[:, None]

    def _adjust(self, block: Floats, run: slice) -> None:
        queries, others = self.queries, self.others
        if queries.divisors is not None and others.divisors is not None:
            # Queries with the same divisor are scaled together, which is quickest if they come sorted.
            own = queries.divisors[run]
            starts = np.flatnonzero(np.diff(own, prepend=0)).tolist()
            factors = 1 / (own[starts, None].astype(self.dtype) + others.divisors.astype(self.dtype))
            for factor, (start, stop) in zip(factors, pairwise([*starts, len(own)]), strict=True):
                block[start:stop] *= factor
        if others.floors is not None:
            np.maximum(block, self._scaled(others.floors), out=block)
        if queries.groups is not None and others.groups is not None:
            np.copyto(block, BARRED, where=queries.groups[run, None] == others.groups)

    def _scaled(self, costs: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled: Floats = np.minimum(costs / self.unit**2, BARRED / 4)
        return scaled.astype(self.dtype)


def _kth_smallest(values: Floats, k: int) -> Floats:
    """Of each row. For the first few, striking out minima is several times quicker than partitioning."""
    if k > 5:
        return np.partition(values, k - 1)[:, k - 1]
    remaining = values.copy()
    for _ in range(k - 1):
        remaining[np.arange(len(values)), remaining.argmin(axis=1)] = np.inf
    smallest: Floats = remaining.min(axis=1)
    return smallest
