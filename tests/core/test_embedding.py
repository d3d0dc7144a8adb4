"""t-SNE, held to scikit-learn's measure of it."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness

from clusterlab.core import InputError, tsne
from clusterlab.core.embedding import _repulsion


@pytest.mark.parametrize("n_rows", [200, 700])
def test_neighbours_are_kept_as_well_as_scikit_learn_keeps_them(n_rows):
    X = load_digits().data[:n_rows]
    ours, theirs = (
        trustworthiness(X, Y, n_neighbors=10) for Y in (tsne(X), TSNE(random_state=0).fit_transform(X))
    )
    assert ours > theirs - 0.005


def test_the_grid_gives_the_forces_of_every_pair():
    places = (np.random.default_rng(0).normal(0, 6, (800, 2)) @ [1, 1j]).astype(np.complex64)
    offsets = places[:, None] - places
    weights = 1 / (1 + np.abs(offsets) ** 2)
    exact = (offsets * weights**2).sum(axis=1) / (weights.sum() - len(places))
    assert np.linalg.norm(_repulsion(places) - exact) < 0.25 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    "X", [[[1.0]], [[0.0], [1.0]], np.ones((300, 3)), np.eye(3)[np.arange(400) % 3] * 1e90]
)
def test_few_equal_or_huge_rows_have_a_place(X):
    positions = tsne(X)
    assert positions.shape == (len(X), 2)
    assert np.isfinite(positions).all()
    assert np.array_equal(positions, tsne(X))


def test_a_missing_value_is_refused():
    with pytest.raises(InputError):
        tsne([[0.0, np.nan], [1.0, 2.0]])
