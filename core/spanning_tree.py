"""The minimum spanning tree of a table, by Borůvka's rounds: every component takes its shortest way out."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints, Progress, no_progress, part_of
from .merges import DisjointSets, connected
from .neighbours import core_squares, distinct_rows
from .row_index import RowIndex

# Nearly every edge of the tree is among a row's first few neighbours. The others are searched for.
LISTED_NEIGHBOURS = 10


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
    cores = np.zeros(len(X))
    if min_samples > 1:
        cores = core_squares(X, min_samples, progress=part_of(progress, 0, 0.4))
        progress = part_of(progress, 0.4, 1)
    edges, squares = _boruvka(X[firsts], cores[firsts], progress)
    copies = np.flatnonzero(firsts[kinds] != np.arange(len(X)))
    edges = np.vstack([np.column_stack([firsts[kinds[copies]], copies]), firsts[edges]])
    squares = np.concatenate([cores[copies], squares])
    order = np.argsort(squares, kind="stable")
    return SpanningTree(edges[order], np.sqrt(squares[order]))


def _boruvka(X: Floats, cores: Floats, progress: Progress) -> tuple[Ints, Floats]:
    """The edges of the tree of distinct rows, and their squared lengths."""
    exits = _Exits(X, cores, part_of(progress, 0, 0.8))
    component = np.arange(len(X))
    edges, squares = np.empty((0, 2), np.intp), np.empty(0)
    while len(edges) < len(X) - 1:
        starts, ends, lengths = exits.shortest(component, part_of(progress, 0.8, 0.8))
        sets = DisjointSets(component.max() + 1)
        # Equally short ways out can close a ring, from which any one may be dropped.
        new = [
            sets.join(a, b) for a, b in zip(component[starts].tolist(), component[ends].tolist(), strict=True)
        ]
        edges = np.vstack([edges, np.column_stack([starts, ends])[new]])
        squares = np.concatenate([squares, lengths[new]])
        component = connected(component.max() + 1, component[starts], component[ends])[component]
    progress(1.0)
    return edges, squares


class _Exits:
    """For each row, a list of near rows, and a square below which no row outside its component is unlisted."""

    def __init__(self, X: Floats, cores: Floats, progress: Progress) -> None:
        self.X, self.cores = X, cores
        self.index = RowIndex(X, cores if cores.any() else None)
        self.listed, squares = self.index.nearest(X, min(LISTED_NEIGHBOURS, len(X)), progress=progress)
        self.squares = np.maximum(squares, cores[:, None])
        self.unlisted = self.squares[:, -1].copy()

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
            self._search(asking, component, best[component[asking]], progress)
            closer = asking[self.squares[asking, 0] < squares[asking]]
            closer = closer[component[self.listed[closer, 0]] != component[closer]]
            ends[closer], squares[closer] = self.listed[closer, 0], self.squares[closer, 0]
            np.minimum.at(best, component[closer], squares[closer])
        winners = np.flatnonzero(settled[component] & (squares == best[component]))
        starts = winners[np.unique(component[winners], return_index=True)[1]]
        return starts, ends[starts], squares[starts]

    def _search(self, rows: Ints, component: Ints, limits: Floats, progress: Progress) -> None:
        """Put first in each row's list its nearest row in another component, if one is within its limit."""
        groups = component[rows], component
        found, squares = self.index.nearest(self.X[rows], 1, limit=limits, groups=groups, progress=progress)
        found, squares = found[:, 0], np.maximum(squares[:, 0], self.cores[rows])
        self.unlisted[rows] = np.minimum(squares, limits)
        hit = found >= 0
        self.listed[rows[hit], 0], self.squares[rows[hit], 0] = found[hit], squares[hit]
