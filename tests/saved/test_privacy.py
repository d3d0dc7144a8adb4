"""Attempts to get rows, single extreme values and rare categories back from what is sent without data."""

import html
import io
import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from clusterlab.core.rules import Projected
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.privacy import UNTOLD
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.report.html import report
from clusterlab.dashboard.saved.archive import DOCUMENT, from_bytes, to_bytes
from harness.planted import planted, rings
from tests.saved.building import analysed, by_kmeans, by_method, command, people
from tests.saved.fixtures import NEW_ROWS

SECRETS = ["person-", "Lonely Isle", "private remark", "Prepared by"]
TYPO = 987654.321
PREPARATIONS = {
    "as suggested": Preparation(),
    "a rare category": Preparation(roles={"region": "feature"}, logs={"spend": True}),
    "min-max, outliers kept": Preparation(scale="minmax", tame_extremes=False),
}


def awkward_table(errors=False):
    """With a far row, a typo, a category of one row, a column that one cluster barely fills, and a remark."""
    table = people(151, errors=errors).with_columns(
        bonus=np.random.default_rng(5).uniform(10, 90, 151).round(6)
    )
    table[0, "age"], table[0, "spend"], table[0, "region"] = 120.987654, 1400.123456, "Lonely Isle"
    table[7, "visits"] = TYPO
    is_kept = (pl.col("class") != "c") | (pl.col("class") == "c").cum_sum().eq(2)
    table = table.with_columns(pl.when(is_kept).then("bonus"))
    text = table.write_csv().replace(str(table[9, "visits"]), "private remark")
    return table, f"Prepared by person-00001x\n{text}".encode()


def contents(data):
    """A file's text, and every number in its text or its arrays."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        text = archive.read(DOCUMENT).decode()
        arrays = [pl.read_parquet(archive.read(name))["values"].to_numpy() for name in archive.namelist()[1:]]
    return text, np.concatenate([numbers_in(text), *arrays])


def numbers_in(text):
    return np.array(re.findall(r"-?\d+\.\d+", text), dtype=float)


def leaks(table, text, numbers):
    """The secrets in a text, the cells that are among the numbers, and the typo even to within a fifth."""
    cells = table.select(pl.col(pl.Float64)).to_numpy().ravel()
    is_given = np.isclose(cells[:, None], numbers, rtol=1e-8, atol=0).any(axis=1)
    near = numbers[np.isclose(numbers, TYPO, rtol=0.2)]
    return [secret for secret in SECRETS if secret in text] + cells[is_given].tolist() + near.tolist()


def rows_recovered(model, table):
    """How many rows stand in the model, in any of the spaces that it takes them through."""
    X = apply_preparation(model.fitted, table).matrix
    pairs, rule = [(X * model.reach.scales, model.reach.centers)], model.rule
    while isinstance(rule, Projected):
        X, rule = rule.project(X), rule.inner
    pairs += [
        (X, points) for points in vars(rule).values() if getattr(points, "shape", ())[1:] == X.shape[1:]
    ]
    return sum(
        int((np.abs(rows[:, None] - points).max(axis=2) < 1e-6).any(axis=1).sum()) for rows, points in pairs
    )


@pytest.mark.parametrize("preparation", PREPARATIONS.values(), ids=list(PREPARATIONS))
@pytest.mark.parametrize("method", METHODS)
def test_a_file_without_data_holds_nothing_of_any_one_row_and_says_how_well_it_scores(method, preparation):
    table, data = awkward_table(METHODS[method].uses_errors)
    analysis = analysed(data, replace(by_method(method), preparation=preparation))
    saved = to_bytes(analysis)
    assert leaks(table, *contents(saved)) == []
    summary = from_bytes(saved)
    assert max(profile.spread for profile in summary.numbers) < 1000
    assert rows_recovered(summary.model, analysis.table) == 0
    again = summary.model.score(analysis.table, summary.names).results["cluster"]
    assert summary.model.agreement == pytest.approx((again == analysis.results()["cluster"]).mean())
    assert summary.model.agreement > 0.8


def test_the_attempts_succeed_on_the_exact_model():
    table, data = awkward_table()
    analysis = analysed(data, by_method("hierarchical"))
    text = json.dumps(
        json.loads(zipfile.ZipFile(io.BytesIO(to_bytes(analysis, with_data=True))).read(DOCUMENT))["summary"]
    )
    assert len(leaks(table, text, numbers_in(text))) > 8
    assert rows_recovered(analysis.model, analysis.table) >= 151


@pytest.mark.parametrize("method", ["auto", "dbscan", "hdbscan", "genie"])
def test_rings_are_scored_from_a_few_means(method):
    recipe = Recipe(method=method, parameters={"n_clusters": 2} if method == "genie" else {})
    analysis = analysed(pl.DataFrame(planted(rings, 600, 0)[0]), recipe)
    model = from_bytes(to_bytes(analysis)).model
    assert rows_recovered(model, analysis.table) == 0
    assert len(model.rule.inner.rows) <= 600 / 5
    assert model.agreement > 0.98


@pytest.mark.parametrize("method", ["auto", "kmeans", "fuzzy", "mixture", "error-aware"])
def test_a_rule_of_whole_clusters_is_kept_and_repeats_the_fit(method):
    analysis = analysed(people(errors=method == "error-aware"), by_method(method))
    scored = from_bytes(to_bytes(analysis)).model.score(analysis.table, analysis.names)
    assert scored.results.drop("cluster_note").equals(analysis.results())


def test_a_lone_row_is_not_found_by_subtracting_the_other_clusters():
    def estimates(age):
        table = people(30).select("age", "spend")
        table[0, "age"], table[0, "spend"] = age, 1500.0
        summary = from_bytes(
            to_bytes(analysed(table, by_kmeans(4, preparation=Preparation(tame_extremes=False))))
        )
        assert summary.sizes[-1] == 1
        others = np.dot(summary.sizes[:-1], summary.numbers[0].means[:-1])
        return [
            30 * mean - others for mean in (summary.numbers[0].mean, summary.model.fitted.encoders[0].center)
        ]

    assert estimates(120.0) == estimates(150.0)


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(),
        by_method("dbscan"),
        Recipe(method="guided", marked={"x": (1, 2, 3), "y": (4, 5, 6)}),
        Recipe(
            preparation=Preparation(roles={"region": "feature", "bonus": "describe"}, tame_extremes=False),
            method="hierarchical",
            parameters={"n_clusters": 5, "linkage": "average"},
        ),
        by_kmeans(60),
    ],
)
def test_a_default_link_and_report_hold_nothing_of_any_one_row(recipe):
    table, data = awkward_table()
    analysis = analysed(data, recipe)
    link, page = (
        to_bytes(analysis, with_model=False),
        html.unescape(report(analysis).decode().split("<script>")[0]),
    )
    assert leaks(table, *contents(link)) == []
    assert leaks(table, page, numbers_in(page)) == []
    summary = from_bytes(link)
    assert (summary.sizes, summary.model, summary.recipe) == (analysis.sizes, None, None)
    assert min((count for _, count, _, _ in summary.bubbles.marks), default=5) >= 5
    for size, card in zip(analysis.sizes, summary.cards, strict=False):
        assert (card.sentence == UNTOLD and card.rule is None) == (size < 5)


def test_ordinary_clusters_are_told_as_on_the_page():
    analysis = analysed(people(400))
    analysis.rename(1, "Mine")
    public = analysis.without_rows()
    assert (public.names, public.sizes, public.verdict) == (analysis.names, analysis.sizes, analysis.verdict)
    for shown, card in zip(public.cards, analysis.cards, strict=True):
        assert shown == replace(card, typical=())
    for shown, profile in zip(public.numbers, analysis.numbers, strict=True):
        assert shown.means == pytest.approx(profile.means, abs=profile.spread / 100)


def test_the_replicates_of_one_object_count_as_one_row():
    table = people(40).select("id", "age", "spend")
    table[0, "age"], table[0, "spend"] = 140.0, 1900.0
    readings = table[np.repeat(np.arange(40), 6)].with_columns(pl.col("age") + np.tile(np.arange(6), 40))
    recipe = by_kmeans(4, preparation=Preparation(group_by="id", tame_extremes=False))
    summary = analysed(readings, recipe).without_rows(with_model=True)
    assert (summary.sizes[-1], summary.cards[-1].sentence) == (6, UNTOLD)
    assert 3 not in summary.model.rule.inner.labels


@pytest.mark.parametrize("weight", [1, 50])
def test_a_name_that_quotes_a_rare_category_is_withheld(weight):
    table = people().with_columns(
        region=pl.when(pl.int_range(150) < 3).then(pl.lit("Isle")).otherwise("region")
    )
    analysis = analysed(
        table, by_kmeans(4, preparation=Preparation(roles={"region": "feature"}, weights={"region": weight}))
    )
    assert "Isle" not in contents(to_bytes(analysis))[0]
    if weight == 50:
        assert "Isle" in analysis.names[-1]
        assert analysis.without_rows().names == (*analysis.names[:3], "Cluster 4")


@pytest.mark.parametrize("role", ["describe", "feature"])
def test_an_id_that_repeats_is_not_listed_as_a_category(role):
    table = people(300).drop("id").with_columns(customer_id=pl.format("person-{}", pl.int_range(300) % 8))
    analysis = analysed(table, by_kmeans(preparation=Preparation(roles={"customer_id": role})))
    assert "person-" not in contents(to_bytes(analysis))[0]


def test_a_model_of_release_0_1_0_is_not_passed_on_as_if_it_held_no_rows():
    old = from_bytes((NEW_ROWS.parent / "no-data-genie.clusterlab").read_bytes())
    assert from_bytes(to_bytes(old)).model is None
    assert from_bytes(to_bytes(old, with_data=True)).model.rule.kind == "nearest_row"


def test_the_command_says_how_closely_the_saved_model_repeats_the_fit(tmp_path):
    people().write_csv(table := tmp_path / "t.csv")
    said = command("run", table, "--method", "genie", "--k", 3, "--save", tmp_path / "a.clusterlab").output
    assert "gives all of the fitted rows their own cluster" in said
    assert "summaries of 5 or more rows" in command("apply", tmp_path / "a.clusterlab", table).output
