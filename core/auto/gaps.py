"""Whether gaps, straight or winding, part some given clusters."""

from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, Progress, cluster_sizes, no_progress
from ..metrics.matching import contingency
from ..neighbours import NearestRow
from .blobs import MOST_ROWS, Mixture, Mixtures
from .dips import VISIBLE_SCORE, Dips
from .shapes import find_shapes
from .views import View

MOST_STRAY_SHARE = 0.1
MOST_CROSSING_SHARE = 0.15


class Survey:
    """The gaps of one view."""

    def __init__(self, view: View, progress: Progress = no_progress) -> None:
        self.view, self.progress = view, progress

    @cached_property
    def shapes(self) -> Ints:
        # Beyond three dimensions, finding neighbours costs the square of the rows.
        points = self.view.points
        return find_shapes(points if points.shape[1] <= 3 else points[:MOST_ROWS], self.progress)

    @cached_property
    def mixtures(self) -> list[Mixture]:
        return Mixtures(self.view.points).sweep(self.progress)

    @property
    def n_shapes(self) -> int:
        return int(self.shapes.max()) + 1

    def parts(self, labels: Ints) -> bool:
        """Whether a gap, straight or winding, lies between each cluster and its neighbours."""
        # Given more rows than a mixture is fitted to, the faintest ripple would be a sure dip.
        points, first = self.view.points[:MOST_ROWS], labels[:MOST_ROWS]
        if not cluster_sizes(first, labels.max() + 1).all():
            return False
        dips = Dips(points, _with_noise_placed(points, first))
        if dips.are_empty:
            return True
        visible = (dips.scores >= VISIBLE_SCORE) | dips.roomy
        shared = np.zeros((labels.max() + 2, self.n_shapes))
        np.add.at(shared, (labels[: len(self.shapes)], self.shapes), 1)
        shares = (shared + 1e-9) / (shared + 1e-9).sum(axis=1, keepdims=True)
        apart = np.minimum(*shares[dips.pairs.T]).sum(axis=1) < MOST_STRAY_SHARE
        return bool((apart | visible).all() and (apart.any() or dips.are_sure)) and self.respects(labels)

    def respects(self, labels: Ints) -> bool:
        """Whether the clusters only join or divide the shapes, rather than cut across them."""
        size = min(len(labels), len(self.shapes))
        shared = contingency(labels[:size], self.shapes[:size])
        elsewhere = np.minimum(shared.sum(axis=0), shared.sum(axis=1, keepdims=True)) - shared
        return bool(np.minimum(shared, elsewhere).sum() <= MOST_CROSSING_SHARE * shared.sum())


def _with_noise_placed(points: Floats, labels: Ints) -> Ints:
    """Noise rows go to the nearest cluster: leaving them out would dig the very gap that is looked for."""
    noise = labels < 0
    placed = labels.copy()
    if noise.any():
        placed[noise] = NearestRow(points[~noise], labels[~noise]).assign(points[noise])
    return placed
