import numpy as np
import pytest
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from clusterlab.core.checks import InputError
from clusterlab.core.methods.hierarchical import genie, genie_merges, hierarchical
from clusterlab.core.neighbors.linkage import cut
from clusterlab.core.neighbors.spanning_tree import spanning_tree
from harness.matrices import SHAPES, make_matrix
from harness.samples import load, zscore
from tests.core.awkward import TIED, UNTIED, same_partition

LINKAGES = ["ward", "average", "complete", "single"]
TREES = [(hierarchical, {"linkage": name}) for name in LINKAGES] + [(genie, {})]
every_tree = pytest.mark.parametrize(("method", "options"), TREES, ids=[*LINKAGES, "genie"])


@pytest.fixture
def genieclust():
    return pytest.importorskip("genieclust", reason="genieclust has no build for this Python")


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("name", UNTIED)
def test_tree_is_scipys(name, linkage):
    X = UNTIED[name]
    result, expected = hierarchical(X, 6, linkage=linkage), scipy_linkage(X, linkage)
    np.testing.assert_allclose(result.merges[:, 2], expected[:, 2], rtol=1e-5)
    np.testing.assert_array_equal(np.sort(result.merges[:, 3]), np.sort(expected[:, 3]))
    assert same_partition(result.labels, AgglomerativeClustering(6, linkage=linkage).fit_predict(X))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize(
    "X", [zscore(load("wine")[0]), load("iris")[0], TIED["copies"]], ids=["wine", "iris", "copies"]
)
def test_clusters_are_scikit_learns(X, linkage):
    expected = AgglomerativeClustering(3, linkage=linkage).fit_predict(X)
    assert same_partition(hierarchical(X, 3, linkage=linkage).labels, expected)


@pytest.mark.parametrize("X", [make_matrix("overlapping", 3000, 3), np.arange(300.0)[:, None] ** 1.7])
def test_ward_on_a_pruned_table_and_on_a_chain(X):
    np.testing.assert_allclose(hierarchical(X, 2).merges, scipy_linkage(X, "ward"), rtol=1e-9)


def linkage_distance(A, B, linkage):
    if linkage == "ward":
        return (
            np.linalg.norm(A.mean(axis=0) - B.mean(axis=0)) * (2 * len(A) * len(B) / (len(A) + len(B))) ** 0.5
        )
    return {"average": np.mean, "complete": np.max, "single": np.min}[linkage](cdist(A, B))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("name", ["ratings", "even steps"])
def test_among_ties_every_merge_is_one_of_the_cheapest(name, linkage):
    X = TIED[name][:30, :2]
    clusters = {row: X[[row]] for row in range(len(X))}
    for node, (a, b, height, _) in enumerate(hierarchical(X, 2, linkage=linkage).merges, len(X)):
        costs = {
            (i, j): linkage_distance(A, B, linkage)
            for i, A in clusters.items()
            for j, B in clusters.items()
            if i < j
        }
        assert height == pytest.approx(costs[a, b], rel=1e-5) == min(costs.values())
        clusters[node] = np.vstack([clusters.pop(a), clusters.pop(b)])


@every_tree
@pytest.mark.parametrize("name", TIED)
def test_copies_stay_together_down_to_the_finest_cut(name, method, options):
    X = TIED[name]
    for count in (4, len(np.unique(X, axis=0))):
        result = method(X, count, **options)
        assert result.n_clusters == count
        np.testing.assert_array_equal(result.predict(X), result.labels)
    assert is_valid_linkage(result.merges)
    assert is_monotonic(result.merges)


@every_tree
def test_a_sample_is_fitted_and_the_rest_assigned(method, options, genieclust):
    X = make_matrix("blobs", 3000, 6)
    result = method(X, 5, max_rows=300, **options)
    assert (result.sample_size, len(result.merges)) == (300, 299)
    assert adjusted_rand_score(result.labels, genieclust.Genie(5).fit_predict(X)) == 1


@every_tree
def test_one_row_and_a_sample_that_misses_the_rare_rows(method, options):
    assert method([[1.0, 2.0]], 1, **options).labels.tolist() == [0]
    X = np.append(np.zeros(2000), [5, 9])[:, None]
    assert method(X, 3, max_rows=10, **options).sizes.tolist() == [2000, 1, 1]


@pytest.mark.parametrize("gini", [0.1, 0.3, 0.5, 1.0])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_cut_of_genie_is_genieclusts(shape, gini, genieclust):
    X = make_matrix(shape, 600, 3)
    merges = genie_merges(spanning_tree(X), gini)
    for count in (2, 5, 17):
        assert same_partition(cut(merges, count), genieclust.Genie(count, gini_threshold=gini).fit_predict(X))


@pytest.mark.parametrize(
    "X", [load("iris")[0], zscore(load("wine")[0]), TIED["copies"]], ids=["iris", "wine", "copies"]
)
def test_genie_is_genieclusts_on_tables_with_copies(X, genieclust):
    assert same_partition(genie(X, 3).labels, genieclust.Genie(3).fit_predict(X))


@pytest.mark.parametrize(
    ("method", "options"),
    [(genie, {"gini": 1.5}), (genie, {"max_rows": 2}), (hierarchical, {"linkage": "median"})],
)
def test_bad_options_are_refused(method, options):
    with pytest.raises(InputError, match=next(iter(options))):
        method(UNTIED["groups"], 3, **options)
