import numpy as np
import pytest
from sklearn.neighbors import kneighbors_graph

from clusterlab.core.checks import InputError
from clusterlab.core.metrics.internal import laplacian_scores
from clusterlab.core.projection import reduce_attributes
from harness.matrices import among_noise
from harness.samples import load, zscore


def test_laplacian_scores_equal_the_matrix_form():
    X = zscore(load("wine")[0])
    squares = kneighbors_graph(X, 5, mode="distance").toarray() ** 2
    squares = np.maximum(squares, squares.T)
    links = np.exp(-squares / np.median(squares[squares > 0])) * (squares > 0)
    degrees = np.diag(links.sum(axis=1))
    F = X - degrees.diagonal() @ X / links.sum()
    assert laplacian_scores(X) == pytest.approx(
        np.diag(F.T @ (degrees - links) @ F) / np.diag(F.T @ degrees @ F)
    )


def test_laplacian_scores_of_a_long_table_rank_useful_columns_first():
    X = np.c_[among_noise(5000, 6)[0], np.full(5000, 0.1)]
    scores = laplacian_scores(X)
    assert scores[:3].max() < scores[3:-1].min()
    assert np.isnan(scores[-1])
    assert np.isnan(laplacian_scores(np.ones((1, 2)))).all()


def test_reduction_stops_once_the_target_is_determined_and_skips_copies():
    a, b, noise = np.random.default_rng(0).integers([[4], [2], [5]], size=(3, 400))
    X = np.column_stack([noise, b, a, 2 * a, np.ones(400)])
    assert reduce_attributes(X, [f"class {i}" for i in 2 * a + b]).tolist() == [2, 1]


def test_reduction_sees_a_rare_flag():
    flag = np.arange(200) < 5
    assert reduce_attributes(np.c_[np.arange(200) % 7, flag], flag).tolist() == [1]


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_reduction_by_kmeans_labels_starts_with_the_useful_columns(n_rows):
    kept = reduce_attributes(among_noise(n_rows, 20)[0], n_clusters=3)
    assert sorted(kept[:3]) == [0, 1, 2]
    assert len(kept) < 12


def test_reduction_keeps_everything_if_nothing_tells():
    X = load("iris")[0]
    assert reduce_attributes(X, n_clusters=1).tolist() == [0, 1, 2, 3]
    assert reduce_attributes(np.ones((5, 2))).tolist() == [0, 1]
    with pytest.raises(InputError, match="one value per row"):
        reduce_attributes(X, [0, 1])
