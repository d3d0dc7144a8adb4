import numpy as np
import pytest
from sklearn.decomposition import PCA

from clusterlab.core.checks import InputError
from clusterlab.core.projection import pca
from harness.matrices import make_matrix
from harness.measures import extra_megabytes
from harness.samples import load


def test_iris_reference():
    projection = pca(load("iris")[0])
    assert projection.variance_shares[0] == pytest.approx(0.9246, abs=1e-4)
    np.testing.assert_allclose(projection.axes[:, 0], [0.361, -0.085, 0.857, 0.358], atol=1e-3)


@pytest.mark.parametrize("size", [(30_000, 6), (40, 3000), (1050, 1010), (1010, 1050)])
def test_agrees_with_scikit_learn(size):
    X = make_matrix("blobs", *size)
    X[:, 0] += 1.7e9
    projection, peer = pca(X, 3), PCA(3, svd_solver="arpack", random_state=0).fit(X)
    np.testing.assert_allclose(projection.variance_shares, peer.explained_variance_ratio_, rtol=1e-6)
    np.testing.assert_allclose(projection.axes.T, peer.components_, atol=1e-6)
    np.testing.assert_allclose(projection.transform(X), (X - peer.mean_) @ peer.components_.T, atol=1e-3)


def test_iteration_finds_the_leading_variance_even_in_pure_noise():
    X = make_matrix("uniform", 1100, 1010)
    values = np.linalg.eigvalsh(np.cov(X.T))[::-1]
    np.testing.assert_allclose(pca(X, 2).variance_shares, values[:2] / values.sum(), rtol=1e-4)


@pytest.mark.parametrize("size", [(7, 3), (3, 7), (1, 1), (1010, 1010)])
def test_a_constant_table_has_unit_axes_and_no_variance(size):
    projection = pca(np.full(size, 0.1), 3)
    assert not projection.variance_shares.any()
    np.testing.assert_allclose(projection.axes.T @ projection.axes, np.eye(min(3, *size)), atol=1e-12)


def test_one_column_gives_one_component():
    projection = pca([[1], [2], [6]], 2)
    assert projection.variance_shares.tolist() == [1]
    assert projection.transform([[4]]).tolist() == [[1]]


def test_no_copy_of_the_table_is_made():
    X = make_matrix("uniform", 200_000, 10)
    assert extra_megabytes(lambda: pca(X, 2)) < X.nbytes / 1e6 / 4


def test_bad_count():
    with pytest.raises(InputError, match="n_components"):
        pca(np.eye(3), 0)
