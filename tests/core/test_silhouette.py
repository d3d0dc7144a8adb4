import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from clusterlab.core.checks import InputError
from clusterlab.core.methods.kmeans import kmeans
from clusterlab.core.metrics.silhouette import sampled_silhouettes, silhouette
from harness.matrices import make_matrix
from harness.measures import extra_megabytes


def oracle(X, labels):
    return silhouette_samples(cdist(X, X), labels, metric="precomputed")


def test_worked_example():
    assert silhouette([[0], [1], [10], [11]], [0, 0, 1, 1])[0] == pytest.approx(0.904762, abs=1e-6)


@pytest.mark.parametrize(("n_rows", "error"), [(700, 1e-9), (2300, 1e-6)])
@pytest.mark.parametrize("trap", ["none", "timestamp", "far groups", "outlier", "duplicates", "huge", "tiny"])
def test_exact_whatever_the_table(trap, n_rows, error):
    X = make_matrix("overlapping", n_rows, 3)
    labels = kmeans(X, 4).labels.copy()
    if trap == "timestamp":
        X[:, 0] += 1.7e9
    elif trap == "far groups":
        X[::2] += 3e7
        labels[::2] += 4
    elif trap == "outlier":
        X[0], labels[0] = 1e12, 4
    elif trap == "duplicates":
        X = np.round(X)
    X *= {"huge": 1e30, "tiny": 1e-30}.get(trap, 1)
    np.testing.assert_allclose(silhouette(X, labels), oracle(X, labels), atol=error)


def test_noise_is_left_out_and_any_integers_name_clusters():
    X = make_matrix("blobs", 600, 2)
    labels = np.random.default_rng(0).choice([-7, -1, 3, 10**12], 600)
    scores, kept = silhouette(X, labels), labels != -1
    assert np.isnan(scores[~kept]).all()
    np.testing.assert_allclose(scores[kept], oracle(X[kept], labels[kept]), atol=1e-9)


def test_lone_rows_and_identical_rows_score_zero():
    assert silhouette([[0], [1], [5]], [0, 0, 1])[2] == 0
    assert silhouette(np.ones((4, 2)), [0, 0, 1, 1]).tolist() == [0, 0, 0, 0]


def test_many_labelings_in_one_pass():
    X = make_matrix("uniform", 900, 3)
    labelings = [kmeans(X, k).labels for k in (5, 1, 2)] + [np.full(900, -1), np.arange(900) // 3]
    rows, scores = sampled_silhouettes(X, labelings)
    np.testing.assert_array_equal(rows, np.arange(900))
    assert np.isnan(scores[[1, 3]]).all()
    for i in (0, 2, 4):
        np.testing.assert_allclose(scores[i], oracle(X, labelings[i]), atol=1e-9)


def test_a_sample_estimates_the_mean():
    X = make_matrix("overlapping", 6000, 4)
    labels = kmeans(X, 4).labels
    rows, scores = sampled_silhouettes(X, [labels], size=2000)
    assert len(rows) == 2000
    assert scores.mean() == pytest.approx(silhouette(X, labels).mean(), abs=0.015)


def test_a_cluster_that_the_sample_misses_still_counts():
    X = make_matrix("uniform", 5000, 2)
    labels = np.zeros(5000, int)
    X[:2], labels[:2] = X[:2] + 3, 1
    rows, scores = sampled_silhouettes(X, [labels], size=300)
    assert not labels[rows].any()
    np.testing.assert_allclose(scores[0], silhouette(X, labels)[rows], atol=0.02)


def test_thousands_of_clusters_need_no_square_matrix():
    X, labels = make_matrix("uniform", 6000, 2), np.arange(6000) // 2
    assert extra_megabytes(lambda: silhouette(X, labels)) < 72  # a quarter of 6000 x 6000
    np.testing.assert_allclose(
        silhouette(X[:3000], labels[:3000]), oracle(X[:3000], labels[:3000]), atol=1e-6
    )


@pytest.mark.parametrize("labels", [[0, 1], [0.5, 1, 1], [[0, 1, 1]]])
def test_bad_labels(labels):
    with pytest.raises(InputError, match="labels"):
        silhouette([[0], [1], [2]], labels)
