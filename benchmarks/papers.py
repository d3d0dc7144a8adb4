"""The weighted k-means methods, the feature search, attribute reduction and the metrics."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import metrics as peer

from benchmarks.timing import Row, timed
from clusterlab.core.methods.gravitational import search_clusters
from clusterlab.core.methods.gravitational.optimizers import OPTIMIZERS
from clusterlab.core.methods.guided import guided_kmeans, keep_share
from clusterlab.core.methods.pca_weighted import pca_weighted_kmeans
from clusterlab.core.metrics.external import adjusted_rand, normalized_mutual_information
from clusterlab.core.metrics.internal import calinski_harabasz, davies_bouldin, laplacian_scores
from clusterlab.core.projection import reduce_attributes
from harness.matrices import among_noise, make_matrix
from harness.measures import extra_megabytes

USABLE_SECONDS = 10


def run() -> Iterator[Row]:
    yield from _searches()
    yield from _million_rows()


def _search_row(n_rows: int, n_columns: int, target: float, **options: object) -> Row:
    X, groups = among_noise(n_rows, n_columns - 3)
    seconds, result = timed(partial(search_clusters, X, **options))
    form = "as published" if options.get("published") else options.get("optimizer", "gravitational")
    found = f"k = {result.n_clusters} on {np.count_nonzero(result.feature_weights)} columns"
    note = f"{found} (planted: 3 on 3), ARI {adjusted_rand(groups, result.labels):.2f}"
    return Row(
        f"Feature search, {form}, {n_rows:,} x {n_columns:,}", seconds, target_seconds=target, note=note
    )


def _searches() -> Iterator[Row]:
    for optimizer in OPTIMIZERS:
        yield _search_row(5000, 20, 2, optimizer=optimizer)
    yield _search_row(5000, 20, USABLE_SECONDS, published=True)
    yield _search_row(2000, 1000, USABLE_SECONDS)
    yield _search_row(1_000_000, 10, USABLE_SECONDS)


def _million_rows() -> Iterator[Row]:
    X = make_matrix("overlapping", 1_000_000, 10)
    labels = pca_weighted_kmeans(X, n_clusters=5).labels
    known = keep_share(labels, 0.01)
    calls = {
        "PCA-weighted k-means": partial(pca_weighted_kmeans, X),
        "Guided k-means": partial(guided_kmeans, X, known),
        "Guided k-means with new groups": partial(
            guided_kmeans, X, np.where(known == 0, -1, known), find_new=True
        ),
        "Attribute reduction": partial(reduce_attributes, X),
        "Laplacian scores": partial(laplacian_scores, X),
    }
    for work, call in calls.items():
        seconds, megabytes = timed(call)[0], extra_megabytes(call)
        yield Row(f"{work}, 1,000,000 x 10", seconds, target_seconds=USABLE_SECONDS, megabytes=megabytes)

    halves = (X[:, 0] > 0).astype(int)
    for work, ours, theirs, first in [
        ("Davies-Bouldin", davies_bouldin, peer.davies_bouldin_score, X),
        ("Calinski-Harabasz", calinski_harabasz, peer.calinski_harabasz_score, X),
        ("Adjusted Rand index", adjusted_rand, peer.adjusted_rand_score, halves),
        ("NMI", normalized_mutual_information, peer.normalized_mutual_info_score, halves),
    ]:
        seconds, value = timed(partial(ours, first, labels))
        peer_seconds, peer_value = timed(partial(theirs, first, labels))
        note = f"the values differ by {abs(value / peer_value - 1):.0e} of theirs"
        yield Row(f"{work}, 1,000,000 rows", seconds, "scikit-learn", peer_seconds, note=note)
