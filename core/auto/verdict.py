"""Whether clusters are parted by gaps, are repeatable slices, or are neither."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, cluster_sizes
from ..checks import check_labels, check_matrix
from ..result import Clustering
from .answer import Verdict
from .blobs import MOST_FULL_DIMENSIONS, MOST_ROWS, quick_mixture
from .gaps import MOST_STRAY_SHARE, Survey
from .slices import is_repeatable, quick_kmeans
from .views import Sample, least_size

MOST_JUDGED_CLUSTERS = 100


def judge(X: ArrayLike, labels: ArrayLike, *, categorical: Flags | None = None, seed: int = 0) -> Verdict:
    """The verdict on any method's clusters. It is "distinct" only if gaps part these very clusters."""
    X = check_matrix(X)
    labels = check_labels(labels, len(X))
    sample = Sample(X, MOST_ROWS, categorical, seed)
    surveys = (Survey(sample.gap_view(columns)) for columns in sample.gap_columns())
    return verdict_on(sample, surveys, labels[sample.rows], seed)


def verdict_on(sample: Sample, surveys: Iterable[Survey], labels: Ints, seed: int) -> Verdict:
    """`labels` are those of the sample's rows."""
    labels = _without_specks(labels)
    if not 1 <= labels.max() < MOST_JUDGED_CLUSTERS:
        return "none"
    for survey in surveys:
        if survey.parts(labels):
            return "distinct"
        if not survey.respects(labels):  # a view with more columns would only blur what they cut through
            break
    repeatable = any(is_repeatable(points, labels, method, seed) for points, method in _slicers(sample))
    return "slices" if repeatable else "none"


def _slicers(sample: Sample) -> Iterator[tuple[Floats, Callable[..., Clustering]]]:
    """The ways in which the clusters might come back: as k-means slices, or as overlapping Gaussians."""
    for columns in np.unique([sample.slice_columns(), sample.varying], axis=0):
        yield sample.slice_view(columns).points, quick_kmeans
    for columns in sample.gap_columns():
        if columns.sum() <= MOST_FULL_DIMENSIONS:
            yield sample.gap_view(columns).points, quick_mixture


def _without_specks(labels: Ints) -> Ints:
    """The clusters numbered anew, with the very small ones as noise unless they hold many of the rows."""
    sizes = cluster_sizes(labels)
    kept = sizes >= least_size(len(labels))
    if sizes[~kept].sum() > MOST_STRAY_SHARE * len(labels):
        kept = sizes > 0
    numbers: Ints = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[labels]
    return numbers
