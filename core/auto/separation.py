"""Where a view's rows thin out, and the verdict on clusters: well separated, stable segments, or neither."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Progress, cluster_sizes, no_progress
from ..checks import check_labels, check_matrix
from ..metrics.external import contingency
from ..neighbors import NearestRow
from ..result import Clustering
from .choice import Verdict
from .dips import VISIBLE_SCORE, Dips
from .mixtures import MOST_FULL_DIMENSIONS, MOST_ROWS, Mixture, Mixtures, quick_mixture
from .segments import is_stable, quick_kmeans
from .shapes import find_shapes
from .subspaces import SearchSample, Subspace, least_size

MOST_OUTLIER_SHARE = 0.1
MOST_CROSSING_SHARE = 0.15

MOST_JUDGED_CLUSTERS = 100


class Separation:
    """Where the rows of one view thin out."""

    def __init__(self, view: Subspace, progress: Progress = no_progress) -> None:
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
        """Whether a sparse border, straight or winding, lies between each cluster and its neighbours."""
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
        apart = np.minimum(*shares[dips.pairs.T]).sum(axis=1) < MOST_OUTLIER_SHARE
        return bool((apart | visible).all() and (apart.any() or dips.are_sure)) and self.respects(labels)

    def respects(self, labels: Ints) -> bool:
        """Whether the clusters only join or divide the graph clusters, rather than cut across them."""
        size = min(len(labels), len(self.shapes))
        shared = contingency(labels[:size], self.shapes[:size])
        elsewhere = np.minimum(shared.sum(axis=0), shared.sum(axis=1, keepdims=True)) - shared
        return bool(np.minimum(shared, elsewhere).sum() <= MOST_CROSSING_SHARE * shared.sum())


def _with_noise_placed(points: Floats, labels: Ints) -> Ints:
    """Noise rows go to the nearest cluster: leaving them out would make the very dip that is looked for."""
    noise = labels < 0
    placed = labels.copy()
    if noise.any():
        placed[noise] = NearestRow(points[~noise], labels[~noise]).assign(points[noise])
    return placed


def judge(X: ArrayLike, labels: ArrayLike, *, categorical: Flags | None = None, seed: int = 0) -> Verdict:
    """The verdict on any method's clusters, from up to 3,000 rows.

    Parameters
    ----------
    X, labels : (rows, columns) of finite numbers, and each row's cluster from 0, or -1 for noise.
    categorical, seed : a flag per column, true for one-hot columns; fixes the sample and the refits.

    Returns
    -------
    "distinct" if these very clusters are well separated, "slices" if they are stable segments, or "none".
    """
    X = check_matrix(X)
    labels = check_labels(labels, len(X))
    sample = SearchSample(X, MOST_ROWS, categorical, seed)
    surveys = (Separation(sample.separation_view(columns)) for columns in sample.separation_columns())
    return verdict_on(sample, surveys, labels[sample.rows], seed)


def verdict_on(sample: SearchSample, surveys: Iterable[Separation], labels: Ints, seed: int) -> Verdict:
    """`labels` are those of the sample's rows."""
    labels = _without_specks(labels)
    if not 1 <= labels.max() < MOST_JUDGED_CLUSTERS:
        return "none"
    for survey in surveys:
        if survey.parts(labels):
            return "distinct"
        if not survey.respects(labels):  # a view with more columns would only blur what they cut through
            break
    stable = any(is_stable(points, labels, method, seed) for points, method in _segmenters(sample))
    return "slices" if stable else "none"


def _segmenters(sample: SearchSample) -> Iterator[tuple[Floats, Callable[..., Clustering]]]:
    """The ways in which the clusters might come back: as k-means segments, or as overlapping Gaussians."""
    for columns in np.unique([sample.segment_columns(), sample.varying], axis=0):
        yield sample.segment_view(columns).points, quick_kmeans
    for columns in sample.separation_columns():
        if columns.sum() <= MOST_FULL_DIMENSIONS:
            yield sample.separation_view(columns).points, quick_mixture


def _without_specks(labels: Ints) -> Ints:
    """The clusters numbered anew, with the very small ones as noise unless they hold many of the rows."""
    sizes = cluster_sizes(labels)
    kept = sizes >= least_size(len(labels))
    if sizes[~kept].sum() > MOST_OUTLIER_SHARE * len(labels):
        kept = sizes > 0
    numbers: Ints = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[labels]
    return numbers
