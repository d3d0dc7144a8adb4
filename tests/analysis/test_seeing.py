"""The views of the groups, their names and the tables that are handed over, held to pandas."""

import io

import numpy as np
import pandas as pd
import pytest

from clusterlab.dashboard.analysis import views
from clusterlab.dashboard.analysis.membership import confidence, find_rows, reasons
from clusterlab.dashboard.analysis.segments import markers, segment_summary
from clusterlab.dashboard.api import analysis_of
from clusterlab.dashboard.charts.curves import dendrogram
from clusterlab.dashboard.charts.row_maps import CONFIDENCE, analysis_map
from clusterlab.dashboard.charts.theme import color_of
from clusterlab.dashboard.report import panels, patterns
from clusterlab.dashboard.report.html import report
from clusterlab.dashboard.saved.archive import from_bytes, to_bytes
from clusterlab.dashboard.wording import short_names
from clusterlab.dashboard.xlsx import to_xlsx
from harness.samples import DATA

WORDS = np.array(["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"])
QUESTION = "How satisfied are you with the {} of the product?"


def lead(summary):
    return panels.sections_for(summary)[panels.OVERVIEW][0]


@pytest.fixture(scope="module")
def customers():
    rng, group = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame(
        {
            "name": [f"Shop {number}" for number in range(300)],
            "spend": (100 + 300 * group + rng.normal(0, 20, 300)).round(2),
            "age": (30 + 25 * (group == 1) + rng.normal(0, 2, 300)).round(1),
            "visits": (20 + 15 * (group == 2) + rng.normal(0, 2, 300)).round(),
            "member": np.where(rng.random(300) < 0.1 + 0.8 * (group == 2), "Yes", "No"),
            "left": (rng.random(300) < 0.3).astype(int),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(900 * (group == 0) + rng.integers(99, size=300), "D"),
        }
    )
    table.loc[::17, "spend"] = np.nan
    analysis = analysis_of(table, k=3, method="kmeans")
    return table.assign(cluster=analysis.row_labels + 1), analysis


def test_the_segment_summary_is_a_group_by_also_in_the_workbook(customers):
    table, analysis = customers
    book = to_xlsx([analysis.sheet()], segment_summary(analysis))
    sheet, groups = pd.read_excel(io.BytesIO(book), "Segments", index_col=0), table.groupby("cluster")
    assert sheet["Rows"].tolist() == groups.size().tolist()
    assert np.allclose(sheet["Share of spend"], groups["spend"].sum() / table["spend"].sum())
    assert np.allclose(sheet["member: Yes"], groups["member"].agg(lambda own: (own == "Yes").mean()))
    assert np.allclose(sheet["left: 1"], groups["left"].mean())
    assert "Share of age" not in sheet


def test_markers_set_each_cluster_against_the_other_rows(customers):
    table, analysis = customers
    for cluster, _, column, mean, others, difference in markers(analysis).rows():
        inside = table["cluster"] == cluster
        assert np.allclose([mean, others], [table[column][inside].mean(), table[column][~inside].mean()])
        assert abs(difference) < 0.2 or (difference > 0) == (mean > others)


@pytest.mark.parametrize("hide", [False, True])
def test_cards_cite_a_date_and_a_category_that_were_not_clustered_on(customers, hide):
    table, analysis = customers
    cards = (analysis.without_rows() if hide else analysis).cards
    cited = [
        {own.column: own.own for own in cards[table["cluster"][row] - 1].facts if not own.is_feature}
        for row in (3, 2)
    ]
    assert cited[0]["joined"].startswith("2022-0")
    assert (
        cited[1]["member: Yes"]
        == f"{(table['member'][table['cluster'] == table['cluster'][2]] == 'Yes').mean():.0%}"
    )


def test_a_row_is_found_by_its_name_with_the_reasons_for_its_cluster(customers):
    table, analysis = customers
    assert find_rows(analysis, " shop 13").tolist() == [13] == find_rows(analysis, "row 14").tolist()
    assert len(find_rows(analysis, "hop 2")) == 111
    assert len(find_rows(analysis, "(")) == 0
    text, lines = reasons(analysis, 13)
    assert text.startswith(f"It is in {table['cluster'][13]} · ")
    assert lines.row(0)[:2] == ("age", f"{table['age'][13]:g}")
    assert np.median(confidence(analysis, np.arange(300))) == 1


@pytest.mark.parametrize("column", [CONFIDENCE, "name", "spend", "member", "left", "joined"])
def test_a_map_in_any_colours_draws_every_row(customers, column):
    chart = analysis_map(customers[1], ["a", "b", "c"], customers[1].view(), color_by=column)
    assert sum(len(trace.x) for trace in chart.data[:-1]) == 300


def test_digits_get_a_neighbour_map_and_wine_does_not():
    digits = analysis_of(DATA / "digits.csv")
    assert digits.view().is_of_neighbours
    assert not views.hides_groups(
        views.View(digits.view().positions, (), (), (), projection=True), digits.row_labels
    )
    assert sum(fact.column.startswith("class: ") for card in digits.cards for fact in card.facts) >= 9
    assert not analysis_of(DATA / "wine.csv").view().is_of_neighbours


def test_a_lasso_on_a_neighbour_map_takes_the_rows_that_were_not_laid_out(monkeypatch):
    monkeypatch.setattr(views, "MOST_LAID_OUT", 300)
    group = np.arange(3000) % 6
    analysis = analysis_of(
        np.random.default_rng(0).normal(size=(3000, 6)) + 20 * np.eye(6)[group], method="kmeans", k=6
    )
    view = views.neighbour_view(analysis.workspace, analysis.recipe)
    (left, low), (right, top) = (
        view.positions[group == 2].min(axis=0) - 0.1,
        view.positions[group == 2].max(axis=0) + 0.1,
    )
    assert views.lassoed(view, [left, right, right, left], [low, low, top, top]).tolist() == list(
        range(2, 3000, 6)
    )


def test_places_keep_their_proportions_and_few_rows_their_names():
    rng = np.random.default_rng(0)
    places = {
        "site": [f"S{n}" for n in range(30)],
        "lat": rng.normal(60, 0.1, 30),
        "lon": rng.normal(10, 2, 30),
    }
    analysis = analysis_of(pd.DataFrame(places), k=2)
    chart = analysis_map(analysis, ["a", "b"], analysis.view())
    assert (chart.layout.xaxis.title.text, chart.data[0].mode) == ("lon", "markers+text")
    assert chart.layout.yaxis.scaleratio == pytest.approx(2, abs=0.02)


def curves_of(names):
    rng, group, along = np.random.default_rng(0), np.arange(150) % 3, np.linspace(0, 1, len(names))
    shapes = np.array([0 * along + 10, 0 * along + 50, 10 + 40 * along**3])
    return pd.DataFrame(
        shapes[group] + rng.normal(0, 0.3, (150, len(names))).cumsum(axis=1), columns=names
    ), group


@pytest.mark.parametrize(
    "names", [[str(year) for year in range(1975, 2020)], [f"{n} nm" for n in range(400, 700, 20)]]
)
def test_ordered_columns_lead_with_curves_in_their_order(names):
    table, group = curves_of(names)
    analysis = analysis_of(table.sample(frac=1, axis=1, random_state=0), k=3)
    assert analysis.names[analysis.row_labels[1]].endswith("igh throughout")
    for summary in (analysis, from_bytes(to_bytes(analysis, with_data=False))):
        assert lead(summary) is panels.CURVES
        line = patterns.curves(summary).figure.data[3 + analysis.row_labels[2]]
        assert np.allclose(line.y, table[group == 2].mean(), atol=0.1)


def test_numbered_columns_that_make_no_curve_lead_with_the_map():
    X = np.random.default_rng(0).normal(size=(200, 12)) + 6 * (np.arange(200) % 2)[:, None]
    assert lead(analysis_of(pd.DataFrame(X).add_prefix("x"))) is panels.MAP


def test_a_survey_leads_with_its_answers_and_opposite_clusters_differ_in_name():
    rng, group = np.random.default_rng(0), np.arange(240) % 2
    scores = np.clip(np.array([[4, 0, 4, 0], [0, 4, 0, 4]])[group] + rng.integers(-1, 2, (240, 4)), 0, 4)
    table = pd.DataFrame(
        WORDS[scores], columns=[QUESTION.format(own) for own in ("price", "quality", "delivery", "range")]
    )
    table.iloc[0, 0] = "Neutral"
    analysis = analysis_of(table, k=2)
    assert lead(analysis) is lead(analysis.without_rows()) is panels.ANSWERS
    assert len({frozenset(name.lower().replace(",", "").split()) for name in analysis.names}) == 2
    assert not any("…" in name or "How" in name for name in analysis.names)
    bars = next(iter(patterns.answers(analysis).values()))().figure.data
    first = table[analysis.row_labels == 0]
    for bar in (own for own in bars if own.showlegend):
        assert np.allclose(bar.x, (first == bar.name).mean())
    assert [own.name for own in bars if own.showlegend] == list(WORDS)
    assert not any("Neutral" in own.answers for own in analysis.without_rows().numbers)


def test_names_are_cut_to_what_differs():
    chinese = [f"客户在过去十二个月内的{own}（经季节调整）" for own in ("消费金额", "购买次数")]
    names = short_names(
        [*chinese, "Rate the shop [Speed]", "Rate the shop [Price]", "sepal length (cm)", "sepal width (cm)"]
    )
    assert list(names.values()) == ["消费金额", "购买次数", "Speed", "Price", "sepal length", "sepal width"]


def test_thirty_clusters_have_thirty_meanings_and_a_report():
    rng = np.random.default_rng(0)
    X = 6.0 * (rng.choice(729, (30, 1), replace=False) // 3 ** np.arange(6) % 3)[
        np.arange(900) % 30
    ] + rng.normal(0, 0.5, (900, 6))
    analysis = analysis_of(pd.DataFrame(X, columns=list("abcdef")), method="kmeans", k=30)
    assert len({frozenset(name.lower().split(", ")) for name in analysis.names}) == 30
    assert not any("(" in name for name in analysis.names)
    assert np.shape(patterns.means(analysis).figure.data[0].z) == (30, 6)
    assert b"Every row by column" in report(analysis, with_rows=True)
    assert b"Every row by column" not in report(analysis)


def test_the_heat_map_has_each_cluster_in_one_block_under_its_class():
    analysis = analysis_of(DATA / "wine.csv")
    heat, *strips = patterns.heat_map(analysis).figure.data
    assert np.shape(heat.z) == (13, 178)
    assert [own.width.tolist() for own in strips[:3]] == [[size] for size in analysis.sizes]
    assert sorted(own.width.sum() for own in strips[3:]) == [48, 59, 71]


def test_a_tree_has_the_names_of_its_rows_and_the_colours_of_its_clusters():
    result = analysis_of(np.array([[0.0], [1], [10], [11], [12]]), method="hierarchical", k=2).clustering
    chart = dendrogram(result.merges, result.labels, "abcde".__getitem__, 2)
    assert sorted(chart.layout.yaxis.ticktext) == list("abcde")
    assert {own.line.color for own in chart.data} == {color_of(cluster) for cluster in (-1, 0, 1)}


def test_a_column_that_an_older_analysis_did_not_describe_stays_out_of_its_copy(customers):
    table = customers[0].drop(columns="cluster")
    analysis = analysis_of(table.assign(age=table["age"].mask(table.index == 5, 900)), k=3, method="kmeans")
    analysis.profiles = tuple(own for own in analysis.profiles if own.column != "joined")
    assert "joined" not in [own.column for own in analysis.without_rows().profiles]
