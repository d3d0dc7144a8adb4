"""Every figure on a card equals a group-by of the export."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from clusterlab.core.arrays import sample_by_cluster
from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.profiles import quantiles
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.analysis.views import inside
from clusterlab.dashboard.export import to_csv
from clusterlab.dashboard.wording import number, percent
from tests.tables_made import analysed, blob_table


@pytest.fixture(scope="module")
def described():
    table = blob_table().with_columns(
        income=pl.when(pl.int_range(pl.len()) % 17 > 0).then("income"),
    )
    analysis = analysed(table, n_clusters=3)
    analysis.rename(1, " Big spenders ")
    return (
        analysis,
        pd.read_csv(io.BytesIO(to_csv(analysis.export())), dtype={"id": str}),
    )


def test_sizes_means_and_medians_are_those_of_the_export(described):
    analysis, export = described
    groups = export.groupby("cluster")
    assert list(analysis.sizes) == groups.size().tolist()
    assert [profile.column for profile in analysis.numbers] == ["income", "score", "depth"]
    for profile in analysis.numbers:
        np.testing.assert_allclose(profile.means, groups[profile.column].mean())
        np.testing.assert_allclose(profile.medians, groups[profile.column].median())
        assert profile.median == pytest.approx(export[profile.column].median())
    spread = quantiles(analysis.features.values["income"], analysis.row_labels, 3)
    np.testing.assert_allclose(spread[:, 1], groups["income"].quantile(0.25))


def test_category_shares_are_those_of_the_export(described):
    analysis, export = described
    region = next(profile for profile in analysis.categories if profile.column == "region")
    shares = pd.crosstab(export["cluster"], export["region"], normalize="index")
    np.testing.assert_allclose(region.shares, shares[list(region.levels)])
    assert not region.is_feature


def test_a_rule_has_the_precision_and_coverage_that_it_states(described):
    analysis, export = described
    for cluster, card in enumerate(analysis.cards, start=1):
        met = export.eval(card.rule.text.replace("≤", "<="))
        hits = (met & (export["cluster"] == cluster)).sum()
        assert card.rule.precision == pytest.approx(hits / met.sum())
        assert card.rule.coverage == pytest.approx(hits / (export["cluster"] == cluster).sum())
        assert min(card.rule.precision, card.rule.coverage) > 0.9


def test_cards_name_what_sets_a_cluster_apart(described):
    analysis, export = described
    median = export.loc[export["cluster"] == 3, "score"].median()
    assert "high score" in analysis.names[2].lower()
    assert analysis.cards[2].sentence.startswith(f"17% of rows; median score {median:.3g} against ")
    for cluster, card in enumerate(analysis.cards, start=1):
        assert set(export.set_index("id").loc[list(card.typical), "cluster"]) == {cluster}
        assert card.stability > 0.9


def test_a_given_name_and_imputed_values_reach_the_export(described):
    _, export = described
    assert set(export.loc[export["cluster"] == 2, "cluster_name"]) == {"Big spenders"}
    assert (export["cluster_note"] == "missing value imputed").tolist() == export["income"].isna().tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sample", ["penguins", "measurements"])
def test_every_method_is_summarised_and_exported(method, sample):
    workspace = SAMPLES[sample].open()
    analysis = analyse(workspace, Recipe(method=method))
    export = analysis.export()
    assert (
        sum(analysis.sizes) + analysis.n_noise + analysis.n_left_out == export.height == analysis.table.n_rows
    )
    assert export["cluster"].null_count() == analysis.n_left_out
    assert len(set(analysis.names)) == analysis.clustering.n_clusters
    assert all(0 <= card.stability <= 1 for card in analysis.cards)
    assert ("membership_1" in export.columns) == (analysis.clustering.memberships is not None)


@pytest.mark.parametrize(
    ("value", "step", "text"),
    [
        (840.0, None, "840"),
        (61.5, None, "61.5"),
        (1234.56, None, "1,235"),
        (0.012345, None, "0.0123"),
        (1.51761, 0.003, "1.5176"),
        (-2_500_000.0, None, "-2.5 million"),
        (1_700_000_123.0, 50, "1,700,000,123"),
        (3e-9, None, "3e-09"),
        (None, None, "–"),
    ],
)
def test_numbers_keep_the_digits_that_matter(value, step, text):
    assert number(value, step=step) == text


def test_a_share_is_never_rounded_to_nothing_or_everything():
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "under 1%", "over 99%", "100%"]


def test_a_sample_keeps_small_clusters_and_skips_rows_left_out():
    labels = np.repeat([0, 1, -2], [100_000, 12, 500])
    rows, weights = sample_by_cluster(labels, 2000)
    assert np.count_nonzero(labels[rows] == 1) == 12
    assert labels[rows].min() == 0
    assert weights.sum() == pytest.approx(100_012, rel=0.05)


def test_a_lasso_holds_the_rows_inside_its_outline():
    points = np.random.default_rng(0).uniform(-2, 2, (3000, 2))
    points[0] = np.nan
    diamond = inside(points, [1, 0, -1, 0], [0, 1, 0, -1])
    np.testing.assert_array_equal(diamond, np.flatnonzero(np.abs(points).sum(axis=1) < 1))
