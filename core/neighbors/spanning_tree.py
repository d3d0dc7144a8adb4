"""The minimum spanning tree of a table, by Borůvka's rounds: every component takes its shortest way out."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Progress, no_progress, part_of
from . import core_squares, distinct_rows
from .index import RowIndex
from .linkage import DisjointSets, connected

# Nearly every edge of the tree is among a row's first few neighbours. The others are searched for.
FEWEST_LISTED, MOST_LISTED = 10, 40


@dataclass(frozen=True, eq=False)
class SpanningTree:
    edges: Ints  # (rows - 1, 2) row numbers, shortest edge first
    lengths: Floats


def spanning_tree(X: Floats, *, min_samples: int = 1, progress: Progress = no_progress) -> SpanningTree:
    """The Euclidean tree, or with `min_samples` above 1 the tree of mutual reachability.

    There, an edge is no shorter than the radius that holds `min_samples` rows around either of its ends.
    The copies of a row all hang on its first occurrence.
    """
    firsts, kinds = distinct_rows(X)
    exits = _Exits(X[firsts], np.bincount(kinds), min(min_samples, len(X)), part_of(progress, 0, 0.7))
    edges, squares = _boruvka(exits, part_of(progress, 0.7, 0.7))
    return with_copies(firsts[edges], np.sqrt(squares), firsts[kinds], np.sqrt(exits.cores[kinds]))


def with_copies(edges: Ints, lengths: Floats, originals: Ints, copy_lengths: Floats) -> SpanningTree:
    """A tree of distinct rows, sorted, with every other row hung on its original ahead of any tie."""
    copies = np.flatnonzero(originals != np.arange(len(originals)))
    edges = np.vstack([np.column_stack([originals[copies], copies]), edges])
    lengths = np.concatenate([copy_lengths[copies], lengths])
    order = np.argsort(lengths, kind="stable")
    return SpanningTree(edges[order], lengths[order])


def _boruvka(exits: _Exits, progress: Progress) -> tuple[Ints, Floats]:
    """The edges of the tree of distinct rows, and their squared lengths."""
    component: Ints = np.arange(len(exits.X))
    edges, squares = np.empty((0, 2), np.intp), np.empty(0)
    while len(edges) < len(component) - 1:
        starts, ends, lengths = exits.shortest(component, progress)
        sets = DisjointSets(component.max() + 1)
        # Equally short ways out can close a ring, from which any one may be dropped.
        new = [
            sets.join(a, b) for a, b in zip(component[starts].tolist(), component[ends].tolist(), strict=True)
        ]
        edges = np.vstack([edges, np.column_stack([starts, ends])[new]])
        squares = np.concatenate([squares, lengths[new]])
        component = connected(component.max() + 1, component[starts], component[ends])[component]
    return edges, squares


class _Exits:
    """Each row's list of near rows, and the least square at which an unlisted way out could lie."""

    def __init__(self, X: Floats, copies: Ints, min_samples: int, progress: Progress) -> None:
        self.X, self.index = X, RowIndex(X)
        n_listed = min(max(FEWEST_LISTED, min_samples + 4), MOST_LISTED, len(X))
        self.listed, squares = self.index.nearest(X, n_listed, progress=part_of(progress, 0, 0.7))
        if min_samples <= n_listed:
            enough = (copies[self.listed].cumsum(axis=1) >= min_samples).argmax(axis=1)
            self.cores = squares[np.arange(len(X)), enough]
        else:
            every_row = X.repeat(copies, axis=0)
            self.cores = core_squares(every_row, min_samples, queries=X, progress=part_of(progress, 0.7, 1))
        self.unlisted = np.maximum(squares[:, -1], self.cores)
        pair_cores: Floats = np.maximum(self.cores[:, None], self.cores[self.listed])
        self.squares = np.maximum(squares, pair_cores)

    def shortest(self, component: Ints, progress: Progress) -> tuple[Ints, Ints, Floats]:
        """The shortest way out of one or more components, as (starts, ends, squares)."""
        rows = np.arange(len(component))
        squares = np.where(component[self.listed] == component[:, None], np.inf, self.squares)
        place = squares.argmin(axis=1)
        ends, squares = self.listed[rows, place], squares[rows, place]
        best = np.full(component.max() + 1, np.inf)
        np.minimum.at(best, component, squares)
        doubtful = self.unlisted < best[component]
        settled = np.bincount(component[doubtful], minlength=len(best)) == 0
        if settled.sum() < len(best) / 8:
            # The largest component costs the most to search from, and the others will reach it anyway.
            settled = np.arange(len(best)) != np.bincount(component).argmax()
            asking = np.flatnonzero(doubtful & settled[component])
            found, costs = self._search(asking, component, best[component[asking]], progress)
            closer = costs < squares[asking]
            ends[asking[closer]], squares[asking[closer]] = found[closer], costs[closer]
            np.minimum.at(best, component[asking], costs)
        winners = np.flatnonzero(settled[component] & (squares == best[component]))
        starts = winners[np.unique(component[winners], return_index=True)[1]]
        return starts, ends[starts], squares[starts]

    def _search(self, rows: Ints, component: Ints, limits: Floats, progress: Progress) -> tuple[Ints, Floats]:
        """Each row's shortest way out and its square, if that is within its limit."""
        groups, floors = (component[rows], component), self.cores if self.cores.any() else None
        found, squares = self.index.nearest(
            self.X[rows], 1, limit=limits, floors=floors, groups=groups, progress=progress
        )
        costs = np.maximum(squares[:, 0], self.cores[rows])
        self.unlisted[rows] = np.minimum(costs, limits)
        return found[:, 0], costs
