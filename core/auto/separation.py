"""Where a view's rows thin out, and the verdict on clusters: well separated, stable segments, or neither."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Progress, cluster_sizes, no_progress
from ..checks import check_labels, check_matrix
from ..methods.latent import SEARCH_ROWS, Fitter
from ..metrics.external import contingency
from ..neighbors.nearest_row import NearestRow
from ..result import Clustering
from .choice import Verdict
from .classes import Traits
from .dips import PARTING_SCORE, Dips
from .mixtures import MOST_ROWS, Mixture, Mixtures, quick_mixture
from .sample import SearchSample, checked_guidance
from .segments import is_stable, quick_kmeans
from .shapes import find_shapes
from .subspaces import FEW_DIMENSIONS, Subspace, least_size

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
    def fitted(self) -> Mixtures:
        return Mixtures(self.view.points, has_far_group=self.view.has_far_group)

    @cached_property
    def mixtures(self) -> list[Mixture]:
        return self.fitted.sweep(self.progress)

    @property
    def is_wide(self) -> bool:
        """Then neighbours say less, and the graph is asked only where dips show nothing."""
        return bool(self.view.points.shape[1] > FEW_DIMENSIONS)

    @property
    def is_flat(self) -> bool:
        """Whether a few directions hold nearly all the spread, so that a shape in them would show."""
        variances = np.linalg.eigvalsh(np.cov(self.view.points[:MOST_ROWS].T))
        return bool(variances[-3:].sum() >= 0.9 * variances.sum())

    @property
    def n_shapes(self) -> int:
        return int(self.shapes.max()) + 1

    def dips(self, labels: Ints) -> Dips | None:
        """Given more rows than a mixture is fitted to, the faintest ripple would be a sure dip."""
        points, first = self.view.points[:MOST_ROWS], labels[:MOST_ROWS]
        is_filled = cluster_sizes(first, labels.max() + 1).all()
        return Dips(points, _with_noise_placed(points, first)) if is_filled else None

    def parts(self, labels: Ints, kinds: Ints | None = None) -> bool:
        """Whether a sparse border, straight or winding, lies between each cluster and its neighbours.

        If the clusters are given `kinds`, those of one kind need none.
        """
        if not (dips := self.dips(labels)):
            return False
        if dips.are_empty:
            return True
        visible = (dips.scores >= PARTING_SCORE) | dips.roomy | dips.are_faint
        if kinds is not None:
            visible |= np.equal(*kinds[dips.pairs.T])
        if self.is_wide and visible.all() and dips.are_sure:
            return True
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


def judge(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    categorical: Flags | None = None,
    missing: Flags | None = None,
    seed: int = 0,
) -> Verdict:
    """The verdict on any method's clusters, from up to 3,000 rows.

    Parameters
    ----------
    X, labels : (rows, columns) of finite numbers, and each row's cluster from 0, or -1 for noise.
    categorical, missing : a flag per column, true for one-hot columns; and one per cell, true if imputed.
    seed : fixes the sample and the refits.

    Returns
    -------
    "distinct" if these very clusters are well separated, "slices" if they are stable segments, or "none".
    """
    X = check_matrix(X)
    labels = check_labels(labels, len(X))
    sample = SearchSample(X, MOST_ROWS, checked_guidance(X, categorical, missing), seed)
    if Evidence(sample).parts(labels[sample.rows]):
        return "distinct"
    labels = _without_specks(labels[sample.rows], sample.is_far)
    is_judged = 1 <= labels.max() < MOST_JUDGED_CLUSTERS
    stable = (is_stable(points, labels, method, seed) for points, method in _segmenters(sample))
    return "slices" if is_judged and any(stable) else "none"


def are_separated(X: Floats, labels: Ints, categorical: Flags, missing: Flags | None) -> bool:
    """The first half of `judge`, for a caller that knows the clusters' stability under their own method."""
    sample = SearchSample(X, MOST_ROWS, checked_guidance(X, categorical, missing), 0)
    return Evidence(sample).parts(labels[sample.rows])


class Evidence:
    """All that can show clusters of a sample to be well separated."""

    def __init__(self, sample: SearchSample, progress: Progress = no_progress) -> None:
        self.sample, self.progress = sample, progress
        self._without_floors: dict[bytes, Separation] = {}

    @cached_property
    def surveys(self) -> list[Separation]:
        return [
            Separation(self.sample.separation_view(own), self.progress)
            for own in self.sample.separation_columns()
        ]

    @cached_property
    def traits(self) -> Traits:
        values = self.sample.values[:SEARCH_ROWS]
        return Traits(Fitter(values * (self.sample.measured | self.sample.in_battery), self.sample.battery))

    def parts(self, labels: Ints) -> bool:
        """`labels` are those of the sample's rows."""
        labels = _without_specks(labels, self.sample.is_far)
        if not 1 <= labels.max() < MOST_JUDGED_CLUSTERS:
            return False
        if self.sample.adds_up:  # flags that follow a trait level off at its ends, which makes shallow dips
            return bool((dips := self.surveys[0].dips(labels)) and dips.are_empty)
        for survey in self.surveys:
            if survey.parts(labels):
                return self._outlasts_floors(survey, labels) or self._are_classes(labels)
            if survey.n_shapes > 1:  # a view with more columns would only blur those
                break
        return self._are_classes(labels)

    def _outlasts_floors(self, survey: Separation, labels: Ints) -> bool:
        """A pile of zeros lies apart from the other values. Piles in many columns at once are a group."""
        ends = self.sample.ends_sat_on(labels) * survey.view.columns
        piled = ends.any(axis=0)
        if not piled.any():
            return True
        if piled.sum() > 2 * labels.max():
            return int(labels.max()) > 2 or bool((dips := survey.dips(labels)) and dips.roomy.all())
        rest = survey.view.columns & ~piled
        if rest.any() and rest.tobytes() not in self._without_floors:
            view = self.sample.separation_view(rest)
            self._without_floors[rest.tobytes()] = Separation(replace(view, points=view.points[:SEARCH_ROWS]))
        kinds = np.unique(ends, axis=0, return_inverse=True)[1]
        return bool(rest.any()) and self._without_floors[rest.tobytes()].parts(labels[:SEARCH_ROWS], kinds)

    def _are_classes(self, labels: Ints) -> bool:
        first = labels[:SEARCH_ROWS]
        if not self.sample.suits_classes or not cluster_sizes(first, labels.max() + 1).all():
            return False
        if labels.max() >= self.traits.fitter.by_bic(0, no_progress):  # one answer can cut any class sharply
            return False
        return self.traits.part(_with_noise_placed(self.sample.values[:SEARCH_ROWS], first))


def _segmenters(sample: SearchSample) -> Iterator[tuple[Floats, Callable[..., Clustering]]]:
    """The ways in which the clusters might come back: as k-means segments, or as overlapping Gaussians."""
    for columns in np.unique([sample.segment_columns(), sample.varying], axis=0):
        yield sample.segment_view(columns).points, quick_kmeans
    for columns in sample.separation_columns():
        if columns.sum() <= FEW_DIMENSIONS:
            yield sample.separation_view(columns).points, quick_mixture


def _without_specks(labels: Ints, is_far: Flags) -> Ints:
    """The clusters numbered anew, with the very small ones as noise unless they hold many of the rows."""
    sizes = cluster_sizes(labels)
    kept = (sizes >= least_size(len(labels))) | (2 * cluster_sizes(labels[is_far], len(sizes)) > sizes)
    if sizes[~kept].sum() > MOST_OUTLIER_SHARE * len(labels):
        kept = sizes > 0
    numbers: Ints = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[labels]
    return numbers
