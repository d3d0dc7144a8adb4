import html
import io
import re
import zipfile

import numpy as np
import polars as pl
import pytest

from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.summary import summarise
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.sharing.account import account_of
from clusterlab.dashboard.sharing.archive import from_bytes, to_bytes
from clusterlab.dashboard.sharing.privacy import UNTOLD
from clusterlab.dashboard.sharing.report import report
from clusterlab.dashboard.sharing.saved import Saved
from tests.sharing.building import analysed, by_kmeans, by_method, people, saved_bytes

SECRETS = ["person-", "Lonely Isle", "private remark", "Prepared by"]


def awkward_table():
    """With a far row, a category of one row, a column that one cluster barely fills, and a cell to quote."""
    table = people(151).with_columns(bonus=np.random.default_rng(5).uniform(10, 90, 151).round(6))
    table[0, "age"], table[0, "spend"], table[0, "region"] = 120.987654, 1400.123456, "Lonely Isle"
    is_kept = (pl.col("class") != "c") | (pl.col("class") == "c").cum_sum().eq(2)
    table = table.with_columns(pl.when(is_kept).then("bonus"))
    text = table.write_csv().replace(str(table[9, "visits"]), "private remark")
    return table, f"Prepared by person-00001x\n{text}".encode()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}


def leaks(text, table):
    """The secrets in a text, and the cells that it gives to seven digits."""
    found = np.array(re.findall(r"-?\d+\.\d+", text), dtype=float)
    cells = table.select(pl.col(pl.Float64)).to_numpy().ravel()
    is_given = np.isclose(cells[:, None], found, rtol=1e-8, atol=0).any(axis=1)
    return [secret for secret in SECRETS if secret in text] + cells[is_given].tolist()


def own_part(page):
    """A report without the chart library."""
    return html.unescape(page.decode().split("<script>")[0])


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
    workspace, analysis = analysed(data, recipe)
    account = account_of(workspace, analysis, {}, with_rows=False)
    link = to_bytes(Saved(account))
    (document,) = unzipped(link).values()
    assert leaks(document, table) == []
    assert leaks(own_part(report(account)), table) == []
    assert from_bytes(link).account.summary.sizes == analysis.sizes
    assert min((count for _, count, _, _ in account.bubbles.marks), default=5) >= 5
    for size, card in zip(analysis.sizes, account.summary.cards, strict=False):
        assert (card.sentence == UNTOLD and card.shortcut is None) == (size < 5)

    with_rows = to_bytes(Saved(account_of(workspace, analysis, {}, with_rows=True)))
    assert len(leaks(*unzipped(with_rows).values(), table)) > 4


def test_ordinary_clusters_are_told_as_on_the_page():
    workspace, analysis = analysed(people(400))
    full = summarise(workspace, analysis, {1: "Mine"})
    public = account_of(workspace, analysis, {1: "Mine"}, with_rows=False).summary
    assert (public.names, public.sizes, public.finding) == (full.names, full.sizes, full.finding)
    for shown, card in zip(public.cards, full.cards, strict=True):
        assert (shown.sentence, shown.shortcut, shown.typical) == (card.sentence, card.shortcut, ())
    assert [profile.means for profile in public.numbers] == [profile.means for profile in full.numbers]


def test_the_replicates_of_one_object_count_as_one_row():
    table = people(40).select("id", "age", "spend")
    table[0, "age"], table[0, "spend"] = 140.0, 1900.0
    readings = table[np.repeat(np.arange(40), 6)].with_columns(pl.col("age") + np.tile(np.arange(6), 40))
    recipe = by_kmeans(4, preparation=Preparation(group_by="id", tame_extremes=False))
    summary = account_of(*analysed(readings, recipe), {}, with_rows=False).summary
    assert (summary.sizes[-1], summary.cards[-1].sentence) == (6, UNTOLD)


def test_a_name_that_quotes_a_rare_category_is_withheld_from_a_link_but_kept_for_scoring():
    table = people().with_columns(
        region=pl.when(pl.int_range(150) < 3).then(pl.lit("Isle")).otherwise("region")
    )
    recipe = by_kmeans(4, preparation=Preparation(roles={"region": "feature"}, weights={"region": 50}))
    workspace, analysis = analysed(table, recipe)
    names = summarise(workspace, analysis, {}).names
    assert "Isle" in names[-1]
    assert account_of(workspace, analysis, {}, with_rows=False).summary.names == (*names[:3], "Cluster 4")
    assert from_bytes(saved_bytes(table, recipe)).account.summary.names == names


def test_an_id_that_repeats_is_not_listed_as_a_category():
    table = people(300).drop("id").with_columns(customer_id=pl.format("person-{}", pl.int_range(300) % 8))
    recipe = by_kmeans(preparation=Preparation(roles={"customer_id": "describe"}))
    account = account_of(*analysed(table, recipe), {}, with_rows=False)
    assert "person-" not in repr(account)


def test_a_saved_file_without_data_names_no_row():
    parts = unzipped(saved_bytes(awkward_table()[1], by_method("genie")))
    assert "data" not in parts
    assert not [secret for secret in SECRETS for text in parts.values() if secret in text]
