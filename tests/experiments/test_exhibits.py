"""The papers' tables and figures, against SciPy, scikit-learn and figures worked out by hand."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.metrics.cluster import contingency_matrix

from clusterlab import core
from clusterlab.core.arrays import no_progress, sample_rows
from clusterlab.core.methods.guided import keep_share
from clusterlab.dashboard.experiments import PRESETS, gravitational_paper, weighted_iris
from clusterlab.dashboard.experiments.preset import DEFAULT, PUBLISHED
from clusterlab.dashboard.experiments.runs import Run, Runs
from harness.samples import load, zscore

IRIS, SPECIES = load("iris")
STARTS, BEFORE_AND_AFTER = weighted_iris.EXAMPLES


def weighted_by_scikit_learn(seed):
    rows = sample_rows(150, 75, np.random.default_rng(seed))
    pca = PCA().fit(IRIS[rows])
    shares = pca.explained_variance_ratio_
    return rows, shares, (pca.transform(IRIS) * np.sqrt(shares))[:, :2]


@pytest.mark.parametrize("seed", range(3))
def test_contributions_and_silhouettes(seed):
    _, shares, weighted = weighted_by_scikit_learn(seed)
    figures = weighted_iris.measure(Run("Iris", "", seed, PUBLISHED), no_progress)
    cells = weighted_iris.CONTRIBUTIONS.cells(Runs((Run("Iris", "", seed, figures=figures),)))
    assert [cell.mean for cell in cells["Contribution"].values()] == pytest.approx(shares)
    assert [cell.mean for cell in cells["Cumulative"].values()] == pytest.approx(shares.cumsum())
    assert figures[weighted_iris.BEFORE] == pytest.approx(silhouette_score(IRIS, SPECIES), abs=1e-5)
    assert figures[weighted_iris.AFTER] == pytest.approx(silhouette_score(weighted, SPECIES), abs=1e-5)


def test_the_published_starts_are_the_farthest_pair_and_the_row_farthest_from_both():
    rows, _, weighted = weighted_by_scikit_learn(0)
    distances = cdist(weighted[rows], weighted[rows])
    pair = list(np.unravel_index(distances.argmax(), distances.shape))
    starts = rows[[*pair, distances[pair].min(axis=0).argmax()]]
    shown = {name: list(map(float, lengths)) for name, _, *lengths in STARTS.table(PUBLISHED).rows()}
    assert shown == {f"Row {row + 1}": IRIS[row].tolist() for row in starts}


def test_the_default_starts_are_where_guided_kmeans_began():
    result = core.guided_kmeans(IRIS, keep_share(SPECIES, 0.1, seed=0))
    shown = STARTS.table(DEFAULT)[:, 2:].to_numpy().astype(float)
    np.testing.assert_allclose(shown[result.classes], result.center_history[0], atol=0.006)


def test_the_picture_after_weighting_shows_what_was_clustered():
    after = BEFORE_AND_AFTER.scatters(PUBLISHED)[1]
    np.testing.assert_allclose(
        np.abs(after.points) * np.ptp(IRIS), np.abs(weighted_by_scikit_learn(0)[2]), atol=1e-9
    )
    counts = contingency_matrix(SPECIES, core.pca_weighted_kmeans(IRIS, n_clusters=3).labels)
    assert after.misplaced.sum() == 150 - counts.max(axis=0).sum()


def test_the_papers_laplacian_score_is_the_agreement_of_neighbours():
    X = zscore(np.random.default_rng(0).normal(size=(60, 3)) + np.outer(np.arange(60) % 2, [9, 0, 0]))
    squares = cdist(X, X, "sqeuclidean")
    linked = np.zeros((60, 60), bool)
    np.put_along_axis(linked, squares.argsort(axis=1)[:, 1:6], True, axis=1)
    linked |= linked.T
    S = linked * np.exp(-squares / np.median(squares[linked]))
    degrees = S.sum(axis=1)
    centred = X - degrees @ X / degrees.sum()
    scores = list(gravitational_paper._paper_laplacian(X).values())
    assert scores == pytest.approx([f @ S @ f / (degrees @ f**2) for f in centred.T], abs=1e-5)
    assert np.argmax(scores) == 0


def test_accuracy_for_each_k_averages_only_the_searches_that_ended_there():
    search = gravitational_paper.SEARCH
    ended = [("Iris", search, 3, 0.9), ("Iris", search, 3, 0.8), ("Iris", search, 4, 0.6)]
    ended += [("Iris", "k-means", 3, 0.1), ("Wine", search, 4, 0.5)]
    runs = Runs(
        tuple(
            Run(table, method, seed, figures={"Clusters": k, "Accuracy": accuracy})
            for seed, (table, method, k, accuracy) in enumerate(ended)
        )
    )
    exhibit = next(own for own in PRESETS["gravitational"].exhibits if own.title == "Accuracy for each K")
    assert exhibit.table(runs).rows() == [("3", "0.850", "–"), ("4", "0.600", "0.500")]
    assert math.isnan(exhibit.cells(runs)["Wine"]["3"].mean)
