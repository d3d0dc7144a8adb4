"""Uncertain objects, their generators and the Q measure."""

import numpy as np
import pandas as pd
import pytest

from clusterlab.core import error_aware_mixture
from clusterlab.core.checks import InputError
from clusterlab.core.generate import paper_objects, planted_objects, with_uncertainty
from clusterlab.core.metrics.internal import separation_q
from clusterlab.core.uncertain import UncertainObjects
from tests.tables_made import blobs

NAN = np.nan


def test_errors_broadcast_and_square():
    objects = UncertainObjects.from_errors([[1, 2], [3, 4]], [0.5, 2])
    assert objects.variances.tolist() == [[0.25, 4]] * 2
    assert objects.spreads.tolist() == [4.25] * 2


def test_zero_is_exact_and_unreported_errors_take_the_median():
    objects = UncertainObjects.from_errors(np.arange(5.0)[:, None], [[0], [NAN], [-99], [2], [3]])
    assert objects.variances.ravel().tolist() == [0, 4, 4, 4, 9]


def test_a_gap_stands_at_the_mean_with_an_infinite_error():
    objects = UncertainObjects.from_errors([[1], [NAN], [3], [50]], [[1], [1], [1], [np.inf]])
    assert objects.values.ravel().tolist() == [1, 2, 3, 2]
    assert objects.missing.ravel().tolist() == [False, True, False, True]
    assert objects.spreads.tolist() == [1, 0, 1, 0]


def test_replicates_agree_with_a_group_by():
    rng = np.random.default_rng(0)
    values, ids = rng.normal(1.7e9, 1, (200, 3)), rng.choice(list("qwertyuiop"), 200)
    values[rng.random(values.shape) < 0.2] = NAN
    objects, groups = (
        UncertainObjects.from_replicates(values, ids),
        pd.DataFrame(values).groupby(ids, sort=False),
    )
    np.testing.assert_allclose(objects.values, groups.mean(), rtol=1e-14)
    np.testing.assert_allclose(objects.variances, groups.sem() ** 2, rtol=1e-5)


def test_a_single_reading_takes_the_pooled_variance():
    objects = UncertainObjects.from_replicates([[1], [3], [7], [9], [8], [5], [NAN]], list("aabbbcd"))
    assert objects.variances.ravel() == pytest.approx([1, 1 / 3, (2 + 2) / 3, np.inf])


def test_weighted_samples_give_the_centroid_and_the_spread():
    objects = UncertainObjects.from_samples([[[0, 0], [4, 8]]], [[3, 1]])
    assert objects.values.tolist() == [[1, 2]]
    assert objects.variances.tolist() == [[3, 12]]
    assert objects.spreads.tolist() == [15]


def test_take_keeps_each_object_with_its_samples():
    objects = UncertainObjects.from_samples([[1], [10], [3], [20], [30], [7]], ids=[5, 2, 5, 2, 2, 0])
    taken = objects.take(np.array([1, 2, 1]))
    assert len(taken) == 3
    assert taken.samples.ravel().tolist() == [10, 20, 30, 7, 10, 20, 30]
    assert np.bincount(taken.owners, taken.weights * taken.samples[:, 0]) == pytest.approx([20, 7, 20])


@pytest.mark.parametrize(
    "build",
    [
        lambda: UncertainObjects.from_errors(np.ones((3, 2)), np.ones(3)),
        lambda: UncertainObjects.from_errors([[np.inf]], 1),
        lambda: UncertainObjects.from_samples(np.ones((3, 2))),
        lambda: UncertainObjects.from_samples(np.ones((1, 2, 1)), [[0, 0]]),
        lambda: UncertainObjects.from_samples(np.ones((1, 2, 1)), [[2, -1]]),
        lambda: UncertainObjects.from_replicates(np.ones((3, 2)), [1, 2]),
        lambda: paper_objects(area=5, box=6),
        lambda: planted_objects(outliers=1),
        lambda: with_uncertainty(np.eye(2), error=-1),
        lambda: with_uncertainty(np.eye(2), vary="often"),
    ],
)
def test_bad_input_is_refused(build):
    with pytest.raises(InputError):
        build()


def test_the_papers_objects_fill_boxes_inside_the_area():
    objects = paper_objects(200, area=50, box=4, n_samples=30, seed=1)
    clouds = objects.samples.reshape(200, 30, 2)
    assert 0 <= clouds.min() < 2 < 48 < clouds.max() <= 50
    assert 3.9 < np.ptp(clouds, axis=1).max() <= 4
    assert objects.weights.std() > 0.01
    np.testing.assert_allclose(np.bincount(objects.owners, objects.weights), 1)
    assert np.array_equal(objects.samples, paper_objects(200, area=50, box=4, n_samples=30, seed=1).samples)


@pytest.mark.parametrize("shape", ["gaussian", "uniform"])
@pytest.mark.parametrize(("vary", "n_levels"), [("equal", 1), ("per-row", 2000), ("per-cell", 4000)])
def test_laid_errors_are_as_large_as_they_claim(shape, vary, n_levels):
    X = np.tile([[1.0, 100], [-1, -100]], (1000, 1))
    objects = with_uncertainty(X, error=0.5, shape=shape, vary=vary)
    errors = np.sqrt(objects.variances)
    assert ((objects.values - X) / errors).std() == pytest.approx(1, abs=0.05)
    assert np.median(errors, axis=0) == pytest.approx([0.5, 50], rel=0.1)
    assert len(np.unique((errors / [1, 100]).round(12))) == n_levels
    clouds = with_uncertainty(X, error=0.5, shape=shape, vary=vary, n_samples=50, displace=False)
    assert (clouds.variances / objects.variances).mean() == pytest.approx(1, abs=0.05)


def test_planted_groups_lie_as_far_apart_as_asked():
    objects, groups = planted_objects(5000, n_clusters=4, separation=7, error=0, outliers=0.1)
    means = np.array([objects.values[groups == group].mean(axis=0) for group in range(4)])
    assert np.sort(np.linalg.norm(means[:, None] - means, axis=2))[:, 1].min() == pytest.approx(7, abs=0.2)
    assert (groups == -1).sum() == 500


@pytest.mark.parametrize("n_columns", [1, 2, 30])
def test_q_agrees_with_all_pairs(n_columns):
    objects, groups = planted_objects(700, n_columns=n_columns, outliers=0.1)
    kept, labels = objects.take(groups >= 0), groups[groups >= 0]
    expected = ((kept.values[:, None] - kept.values) ** 2).sum(axis=2) + kept.spreads + kept.spreads[:, None]
    np.fill_diagonal(expected, NAN)
    same = labels[:, None] == labels
    q = (expected[~same].mean() - np.nanmean(expected[same])) / np.nanmax(expected)
    assert separation_q(objects, groups) == pytest.approx(q)
    assert np.isnan(separation_q(objects, np.zeros(700, int)))


def test_objects_made_from_a_data_frame_are_matched_by_their_column_names():
    X, groups = blobs()
    table = pd.DataFrame(X, columns=list("abc"))
    result = error_aware_mixture(UncertainObjects.from_errors(table, [0.1, 0.2, 0.3]), 3)
    assert (
        result.predict(UncertainObjects.from_errors(table[["c", "b", "a"]], [0.3, 0.2, 0.1])).tolist()
        == groups.tolist()
    )
