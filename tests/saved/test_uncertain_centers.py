"""UFCM's published centres in a saved file."""

import numpy as np
import polars as pl
import pytest

import clusterlab
from clusterlab.dashboard.saved.archive import from_bytes


@pytest.mark.parametrize("with_data", [False, True])
def test_the_spreads_of_the_centres_are_saved_and_no_row_is(with_data, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.uniform(size=(120, 2)) + 3 * (np.arange(120) % 2)[:, None]
    errors = rng.uniform(0.1, 0.6, values.shape)
    table = pl.DataFrame(np.hstack([values, errors]), schema=["a", "b", "a_err", "b_err"])
    result, path = clusterlab.cluster(table, method="ufcm", k=2, published=True), tmp_path / "a.clusterlab"
    assert result.save(path, with_data=with_data) == 1

    rule = from_bytes(path.read_bytes()).model.rule
    assert rule.center_spreads.shape == (2,)
    assert (rule.center_spreads > 0).all()
    assert rule.inner.centers.shape == (2, 2)
    assert clusterlab.load(path).predict(table).to_list() == result.labels.to_list()
