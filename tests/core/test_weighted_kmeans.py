import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import hypergeom
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import davies_bouldin_score

from clusterlab.core.checks import InputError
from clusterlab.core.methods.guided import _lacks_labels, guided_kmeans, keep_share
from clusterlab.core.methods.pca_weighted import pca_weighted_kmeans
from clusterlab.core.metrics.external import adjusted_rand
from harness.matrices import among_noise
from harness.samples import load, zscore

IRIS, SPECIES = load("iris")


def unlabelled_accuracy(X, classes, seed):
    known = keep_share(classes, 0.1, seed=seed)
    result = guided_kmeans(X, known)
    return (result.classes[result.labels] == classes)[known < 0].mean()


def test_components_of_iris_are_the_papers():
    one = pca_weighted_kmeans(IRIS, train_share=1, variance_kept=0.9)
    assert one.chosen == pytest.approx({"n_components": 1, "variance_kept": 0.9246}, abs=5e-5)
    assert np.sqrt(one.feature_weights) == pytest.approx([0.361, 0.085, 0.857, 0.358], abs=5e-4)
    two = pca_weighted_kmeans(IRIS, train_share=1)
    assert two.chosen == pytest.approx({"n_components": 2, "variance_kept": 0.9777}, abs=5e-5)


@pytest.mark.parametrize("name", ["iris", "wine", "glass", "vowel"])
@pytest.mark.parametrize("n_clusters", [None, 5])
def test_pca_weighted_equals_the_recipe_written_with_scikit_learn(name, n_clusters):
    X = load(name)[0]
    components = PCA(0.95)
    Z = components.fit_transform(X / np.ptp(X, axis=0)) * np.sqrt(components.explained_variance_ratio_)
    distances = cdist(Z, Z)
    rows = list(np.unravel_index(distances.argmax(), distances.shape))

    def index(rows):
        return davies_bouldin_score(Z, distances[rows].argmin(axis=0))

    while len(rows) != n_clusters:
        more = [*rows, distances[rows].min(axis=0).argmax()]
        if n_clusters is None and index(more) >= index(rows):
            break
        rows = more
    result = pca_weighted_kmeans(X, n_clusters=n_clusters, train_share=1, per_column=True)
    assert adjusted_rand(KMeans(len(rows), init=Z[rows]).fit_predict(Z), result.labels) == 1
    assert (result.predict(X) == result.labels).all()
    assert result.centers[0] == pytest.approx(X[result.labels == 0].mean(axis=0))


def test_pca_weighted_reaches_the_asked_count_when_few_rows_or_components_would_not():
    assert pca_weighted_kmeans(IRIS, n_clusters=6, train_share=0.01).n_clusters == 6
    corners = np.tile([[0, 0], [0, 1], [100, 0], [100, 1]], (5, 1))
    assert pca_weighted_kmeans(corners, n_clusters=4, train_share=1).sizes.tolist() == [5, 5, 5, 5]


def test_a_tenth_of_the_labels_sorts_the_rest_of_iris():
    assert np.mean([unlabelled_accuracy(IRIS, SPECIES, seed) for seed in range(20)]) >= 0.92


def test_a_tenth_of_the_labels_finds_groups_among_twenty_noise_columns():
    assert (
        np.mean([unlabelled_accuracy(*among_noise(300, 20, seed=seed), seed) for seed in range(20)]) >= 0.98
    )
    X, groups = among_noise(300, 20)
    assert guided_kmeans(X, keep_share(groups, 0.1)).feature_weights[:3].sum() > 0.8


def test_guided_weights_follow_their_formula():
    known = keep_share(SPECIES, 0.2)
    Z, classes = zscore(IRIS)[known >= 0], known[known >= 0]
    within = sum(10 * Z[classes == i].var(axis=0) for i in range(3))
    weights = (1 - within / 27 / Z.var(axis=0, ddof=1)) / ((within + 2) / 29)
    assert guided_kmeans(IRIS, known).feature_weights == pytest.approx(weights / weights.sum())


def test_a_wrong_label_stays_pinned_and_is_reported():
    X, groups = among_noise(300, 2)
    known = keep_share(10 * groups, 0.2)
    wrong = np.flatnonzero(known == 0)[0]
    known[wrong] = 20
    result = guided_kmeans(X, known)
    assert (result.classes[result.labels] == known)[known >= 0].all()
    assert np.flatnonzero(result.contradicted).tolist() == [wrong]
    assert ((result.predict(X) != result.labels) == result.contradicted).all()
    assert (np.diff(result.history) <= 1e-5 * result.objective).all()
    assert result.center_history[-1] == pytest.approx(result.centers)


@pytest.mark.parametrize("rows", [[0, 50, 100], [0, 1, 2]])
def test_too_few_labels_weigh_the_varying_columns_alike(rows):
    known = np.full(150, -1)
    known[rows] = SPECIES[rows]
    result = guided_kmeans(np.c_[IRIS, np.full(150, 0.1)], known)
    assert result.caveats == ("few_labels",)
    assert result.feature_weights.tolist() == [0.25, 0.25, 0.25, 0.25, 0]


def test_one_wild_value_does_not_cost_guided_its_best_column():
    known = keep_share(SPECIES, 0.1)
    X = IRIS + 1.7e9
    X[np.flatnonzero(known < 0)[-1], 2:] = 1e12
    assert adjusted_rand(guided_kmeans(IRIS, known).labels, guided_kmeans(X, known).labels) > 0.85


@pytest.mark.parametrize("n_rows", [600, 30_000])
@pytest.mark.parametrize("n_hidden", [0, 1, 2])
def test_each_unlabelled_group_is_found_once(n_rows, n_hidden):
    X, groups = among_noise(n_rows, 3, n_groups=5)
    known = keep_share(groups, 0.1)
    known[known < n_hidden] = -1
    result = guided_kmeans(X, known, find_new=True)
    assert sorted(result.classes) == [-1] * n_hidden + list(range(n_hidden, 5))
    assert adjusted_rand(groups, result.labels) > 0.95


def test_lack_of_labels_is_the_hypergeometric_tail():
    labelled = np.arange(200) < 30
    for size in (10, 25, 60, 180):
        for count in range(max(0, size - 170), 11):
            inside = np.roll(np.arange(200) < size, 30 - count)
            expected = hypergeom.cdf(count, 200, 30, size) < 0.02 and count < size * 30 / 200 / 2
            assert _lacks_labels(inside, labelled) == expected


def test_guided_says_when_it_ran_out_of_iterations():
    known = keep_share(SPECIES, 0.02)
    assert guided_kmeans(IRIS, known).converged
    assert not guided_kmeans(IRIS, known, max_iter=1).converged


def test_keep_share_is_stratified_nested_and_seeded():
    classes = np.repeat([4, -1, 0, 7], [100, 10, 50, 2])
    small, large = keep_share(classes, 0.1), keep_share(classes, 0.5)
    assert [(small == value).sum() for value in (4, 0, 7)] == [10, 5, 1]
    assert (large == small)[small >= 0].all()
    assert (keep_share(classes, 1) == classes).all()
    assert (keep_share(classes, 0.1, seed=1) != small).any()


@pytest.mark.parametrize(
    "call",
    [
        lambda: guided_kmeans(IRIS, np.full(150, -1)),
        lambda: guided_kmeans(IRIS, SPECIES[:10]),
        lambda: guided_kmeans(IRIS, SPECIES + 0.5),
        lambda: keep_share(SPECIES, 0),
        lambda: pca_weighted_kmeans(IRIS, train_share=1.5),
        lambda: pca_weighted_kmeans(IRIS, variance_kept=0),
        lambda: pca_weighted_kmeans(IRIS, n_clusters=151),
    ],
)
def test_bad_options_are_refused(call):
    with pytest.raises(InputError):
        call()
