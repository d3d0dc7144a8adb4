import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as peer

from clusterlab.core.checks import InputError
from clusterlab.core.metrics.external import (
    adjusted_rand,
    contingency,
    f_measure,
    hungarian,
    match_clusters,
    matched_accuracy,
    matched_f1,
    normalized_mutual_information,
)
from clusterlab.core.metrics.internal import calinski_harabasz, davies_bouldin, i_index, inertia
from harness.samples import load

EXTERNAL = [matched_accuracy, matched_f1, f_measure, adjusted_rand, normalized_mutual_information]
INTERNAL = [inertia, davies_bouldin, calinski_harabasz, i_index]


def blurred(classes, n_clusters, seed=0):
    """Labels that follow the classes on most rows, with some noise."""
    rng = np.random.default_rng(seed)
    at_random = rng.integers(-1, n_clusters, len(classes))
    return np.where(rng.random(len(classes)) < 0.7, (classes + 1) % n_clusters, at_random)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (7, 7), (6, 11), (11, 6), (150, 160)])
@pytest.mark.parametrize("levels", [2, 1000])
def test_hungarian_finds_the_best_pairing(shape, levels):
    for seed in range(5):
        gains = np.random.default_rng(seed).integers(-1, levels, size=shape).astype(float)
        columns = hungarian(gains)
        rows = np.flatnonzero(columns >= 0)
        assert len(set(columns[rows])) == len(rows) == min(shape)
        assert gains[rows, columns[rows]].sum() == gains[linear_sum_assignment(gains, maximize=True)].sum()


def test_matching_leaves_out_noise_and_marks_the_surplus():
    labels = np.array([0, 0, 0, 1, 1, 2, -1, -1, 2, 2])
    reference = np.array([1, 1, 0, 0, 0, 1, 0, 1, -1, -1])
    assert contingency(labels, reference).tolist() == [[1, 2], [2, 0], [0, 1]]
    assert match_clusters(labels, reference).tolist() == [1, 0, -1]
    assert match_clusters(labels, np.full(10, -1)).tolist() == [-1, -1, -1]
    assert match_clusters(np.full(10, -1), reference).tolist() == []


def test_matching_undoes_a_renumbering_of_many_small_integers():
    order = np.random.default_rng(0).permutation(120)
    labels = np.arange(1200) % 120
    assert (match_clusters(labels.astype(np.int8), order[labels].astype(np.int8)) == order).all()


@pytest.mark.parametrize(("n_rows", "n_clusters"), [(300, 2), (300, 4), (300, 9), (200_000, 4)])
def test_scores_against_classes_agree_with_scikit_learn(n_rows, n_clusters):
    classes = np.random.default_rng(1).choice(4, n_rows, p=[0.4, 0.3, 0.2, 0.1])
    labels = blurred(classes, n_clusters)
    assert adjusted_rand(classes, labels) == pytest.approx(peer.adjusted_rand_score(classes, labels))
    assert normalized_mutual_information(classes, labels) == pytest.approx(
        peer.normalized_mutual_info_score(classes, labels)
    )
    table = peer.cluster.contingency_matrix(classes, labels)[:, 1:]
    paired_classes, paired_clusters = linear_sum_assignment(table, maximize=True)
    guess = np.full(n_clusters + 1, -1)
    guess[paired_clusters] = paired_classes
    assert matched_accuracy(classes, labels) == pytest.approx(peer.accuracy_score(classes, guess[labels]))
    assert matched_f1(classes, labels) == pytest.approx(
        peer.f1_score(classes, guess[labels], labels=range(4), average="macro")
    )


def test_f_measure_lets_classes_share_their_best_cluster():
    classes, labels = ["a", "a", "a", "b", "b", "b"], [0, 0, 0, 0, 0, -1]
    assert f_measure(classes, labels) == pytest.approx((6 / 8 + 4 / 8) / 2)
    assert matched_f1(classes, labels) == pytest.approx(6 / 8 / 2)


def test_matched_f1_does_not_depend_on_how_tied_clusters_are_numbered():
    classes, labels = [0, 0, 1, 1, 1, 1], np.array([0, 1, 1, 2, 2, 2])
    assert matched_f1(classes, labels) == pytest.approx(matched_f1(classes, np.array([1, 0, 2])[labels]))


@pytest.mark.parametrize("score", EXTERNAL)
def test_scores_against_classes_at_the_edges(score):
    assert score([5, 5, 9, 7], [2, 2, 0, 1]) == pytest.approx(1)
    assert score([0, 0, 0], [0, 0, 0]) == score([0, 1, 2], [2, 1, 0]) == 1
    assert score([0, 0, 1, 1], [-1] * 4) == pytest.approx(0)
    assert np.isnan(score([], []))
    with pytest.raises(InputError, match="one value per row"):
        score([0, 1], [0])


@pytest.mark.parametrize("name", ["iris", "wine", "glass"])
def test_internal_scores_agree_with_scikit_learn(name):
    X, classes = load(name)
    labels = blurred(classes, 3)
    labels[labels == 2] = 5  # numbers that no row has are not clusters
    kept = labels >= 0
    assert davies_bouldin(X, labels) == pytest.approx(peer.davies_bouldin_score(X[kept], labels[kept]))
    assert calinski_harabasz(X, labels) == pytest.approx(peer.calinski_harabasz_score(X[kept], labels[kept]))
    assert inertia(X, labels) == pytest.approx(
        sum(X[labels == i].var(axis=0).sum() * (labels == i).sum() for i in (0, 1, 5))
    )


def test_i_index_by_hand():
    X = [[0.0], [2.0], [10.0], [12.0], [99.0]]
    assert i_index(X, [0, 0, 1, 1, -1]) == pytest.approx((20 / 4 * 10 / 2) ** 2)


@pytest.mark.parametrize("score", INTERNAL)
def test_internal_scores_ignore_a_large_offset(score):
    X, classes = load("iris")
    assert score(X + 1.7e9, classes) == pytest.approx(score(X, classes), rel=1e-4)


def test_undefined_internal_scores_are_nan():
    X = np.array([[0.0], [1.0], [2.0]])
    assert all(np.isnan(score(X, [-1, -1, -1])) for score in INTERNAL)
    assert all(np.isnan(score(X, [0, 0, 0])) for score in INTERNAL[1:])
    assert all(np.isnan(score(X, [0, 1, 2])) for score in INTERNAL[2:])
    assert np.isnan(davies_bouldin(X, [0, 1, 0]))
    with pytest.raises(InputError, match="one whole number per row"):
        inertia(X, [0, 1])
