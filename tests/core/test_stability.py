import numpy as np
import pytest

from clusterlab.core import auto_cluster, kmeans
from clusterlab.core.auto import refit_like
from clusterlab.core.stability import best_overlaps, cluster_stability
from harness.planted import blobs, planted, rings, structureless


def test_overlaps_by_hand():
    labels, others = np.array([0, 0, 0, 1, 1, -1]), np.array([1, 1, 0, 0, -1, 0])
    assert best_overlaps(labels, others) == pytest.approx([2 / 3, 1 / 4])
    assert best_overlaps(labels, np.full(6, -1)).tolist() == [0, 0]


def test_a_true_group_is_stable_and_the_parts_of_a_round_one_are_not():
    X = np.random.default_rng(0).normal(size=(600, 6))
    X[:100] += 10
    labels = kmeans(X, 4).labels
    scores = cluster_stability(X, labels, lambda rows: kmeans(rows, 4))
    assert scores[labels[0]] == 1
    assert np.delete(scores, labels[0]).max() < 0.75


@pytest.mark.parametrize("make", [blobs(3, 2, 8), rings], ids=["blobs", "rings"])
def test_an_automatic_answer_is_refitted_with_its_method_and_columns(make):
    X = planted(make, 800, seed=0, noise_columns=8)[0]
    result = auto_cluster(X)
    assert cluster_stability(X, result.labels, refit_like(result), n_rounds=4).min() > 0.95


def test_a_refit_sees_at_most_max_rows():
    X, seen = structureless("normal", 5000, 2, seed=0), []

    def refit(rows):
        seen.append(len(rows))
        return kmeans(rows, 2)

    cluster_stability(X, kmeans(X, 2).labels, refit, n_rounds=3, max_rows=200)
    assert seen == [200] * 3


def test_clusters_that_a_sample_cannot_hold_score_zero():
    X = np.arange(5.0)[:, None]
    assert cluster_stability(X, np.arange(5), lambda rows: kmeans(rows, 5)).tolist() == [0] * 5
