import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from clusterlab.core.checks import InputError
from clusterlab.core.methods.mixture import gaussian_mixture
from harness.matrices import make_matrix
from harness.measures import extra_megabytes, mixture_from_labels
from harness.samples import load, zscore
from tests.core.awkward import TABLES, same_partition

every_covariance = pytest.mark.parametrize("covariance", ["full", "tied", "diagonal"])


@every_covariance
@pytest.mark.parametrize("name", ["iris", "wine", "penguins"])
def test_fit_is_scikit_learns_from_the_same_start(name, covariance):
    X, classes = load(name)
    X = zscore(X)
    result = gaussian_mixture(X, 3, covariance=covariance, init=classes)
    peer = mixture_from_labels(X, classes, covariance, tol=1e-4).fit(X)
    order = [peer.predict(center[None])[0] for center in result.centers]
    assert (result.n_iter, result.converged) == (peer.n_iter_, True)
    np.testing.assert_allclose(result.centers, peer.means_[order], atol=1e-3)
    np.testing.assert_allclose(result.memberships, peer.predict_proba(X)[:, order], atol=1e-3)
    assert result.chosen["bic"] == pytest.approx(peer.bic(X), abs=0.01)
    assert result.objective == pytest.approx(-peer.score(X) * len(X), abs=0.01)


@every_covariance
def test_default_start_is_as_good_as_scikit_learns(covariance):
    X = load("iris")[0]
    peer = GaussianMixture(3, covariance_type=covariance[:4], random_state=0).fit(X)
    assert gaussian_mixture(X, 3, covariance=covariance).chosen["bic"] <= peer.bic(X) + 0.01


@every_covariance
@pytest.mark.parametrize("name", TABLES)
def test_awkward_tables_fit_and_the_cost_falls(name, covariance):
    X = TABLES[name]
    result = gaussian_mixture(X, 4, covariance=covariance)
    np.testing.assert_allclose(result.memberships.sum(axis=1), 1)
    np.testing.assert_array_equal(result.predict(X), result.labels)
    assert (np.diff(result.history) < 1e-3 * len(X)).all()
    assert len(result.center_history) == len(result.history) + 1 == result.n_iter + 1
    np.testing.assert_array_equal(result.center_history[-1], result.centers)


@every_covariance
def test_units_do_not_matter(covariance):
    X, classes = load("iris")
    plain = gaussian_mixture(X, 3, covariance=covariance, init=classes)
    scaled = gaussian_mixture(X * [1e-9, 1, 1e9, 1] + [0, 1e6, 0, 0], 3, covariance=covariance, init=classes)
    assert same_partition(plain.labels, scaled.labels)
    assert scaled.objective == pytest.approx(plain.objective, abs=0.01)


@every_covariance
def test_structure_survives_far_groups_and_an_outlier(covariance):
    truth = np.append(np.arange(800) % 4, 4)
    X = np.array([0, 12, 3e7, 3e7 + 12, 1e12])[truth, None] + np.random.default_rng(0).normal(size=(801, 2))
    start = truth.copy()
    start[:40] ^= 1
    assert same_partition(gaussian_mixture(X, 5, covariance=covariance, init=start).labels, truth)


@every_covariance
@pytest.mark.parametrize("count", [1, 4])
def test_bic_finds_the_count(count, covariance):
    assert gaussian_mixture(make_matrix("blobs", 600, 4, count), covariance=covariance).n_clusters == count


def test_bic_puts_no_spike_on_each_value_of_a_rating():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(3, 1, (600, 2)).round(), rng.normal(size=600)])
    assert gaussian_mixture(X).n_clusters == 1


@every_covariance
def test_float32_steps_reach_the_answer_of_float64_steps(covariance):
    X = make_matrix("log-normal", 12_000, 8)
    start = (X[:, :3] > 1.5).sum(axis=1)
    result = gaussian_mixture(X, covariance=covariance, init=start, tol=1e-3)
    peer = mixture_from_labels(X, start, covariance, tol=1e-3).fit(X)
    assert result.objective / len(X) == pytest.approx(-peer.score(X), abs=1e-5)


@every_covariance
def test_a_value_whose_square_overflows_float32(covariance):
    X = np.append(np.arange(50.0), 1e30)[:, None]
    assert gaussian_mixture(X, 1, covariance=covariance).centers == pytest.approx(X.mean())


def test_running_out_of_iterations_is_reported():
    result = gaussian_mixture(make_matrix("uniform", 300, 2), 4, max_iter=2, tol=0)
    assert (result.n_iter, result.converged) == (2, False)


def test_a_wide_table_needs_only_its_covariances():
    X = make_matrix("blobs", 600, 300, 3)
    assert extra_megabytes(lambda: gaussian_mixture(X, 3)) < 40


@pytest.mark.parametrize(
    "options",
    [
        {"covariance": "spherical"},
        {"tol": -1},
        {"init": [0, 1]},
        {"init": [0, 0, 2, 2]},
        {"init": [0.0, 1, 1, 0]},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        gaussian_mixture(np.eye(4), 2, **options)
