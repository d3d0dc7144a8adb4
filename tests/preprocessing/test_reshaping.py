"""Reshaping, held to pandas; and what the command, the saved file and next month's file make of it."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import clusterlab
from clusterlab import Form, Reshape, UserError
from clusterlab.dashboard.analysis.samples import SAMPLES
from clusterlab.dashboard.api import analysis_of, read_table
from clusterlab.dashboard.report.script import script_for
from clusterlab.dashboard.reshaping.reshape import reshape
from tests.saved.building import command

RFM = ["days since date", "number of orders", "total amount"]


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.csv"
    path.write_bytes(SAMPLES["orders"].read())
    return path


def reshaped(frame, **choices):
    table = reshape(read_table(frame.to_csv(index=False).encode(), "a.csv"), Reshape(**choices))
    found = pd.DataFrame({name: own.values.to_list() for name, own in table.columns.items()})
    return found.set_index(found.columns[0])


def long_table(n_patients=40):
    rng, groups = np.random.default_rng(0), np.arange(n_patients) % 2
    wide = pd.DataFrame(rng.normal(size=(n_patients, 3)) + np.outer(groups, [9, 9, 9]) + [90, 25, 5])
    wide = wide.set_axis(["glucose", "bmi", "hba1c"], axis=1).assign(
        patient=[f"P{n}" for n in range(n_patients)]
    )
    return wide.melt("patient", var_name="measure").round(2), groups


def genes(n_genes, n_samples, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(n_samples) % 2
    logs = np.random.default_rng(9).normal(5, 2, (n_genes, 1)) + rng.normal(0, 0.4, (n_genes, n_samples))
    logs[:60] += 2 * groups
    counts = pd.DataFrame(np.exp(logs).round()).add_prefix("GSM")
    return pd.concat([pd.Series([f"G{n}" for n in range(n_genes)], name="gene"), counts], axis=1), groups


def test_an_order_log_becomes_recency_frequency_and_spend(orders):
    log = pd.read_csv(orders, parse_dates=["date"])
    found, groups = reshaped(log, one_row_per="Customer"), log.groupby("customer", sort=False)
    assert found.index.tolist() == list(groups.groups)
    assert found["days since date"].tolist() == (log["date"].max() - groups["date"].max()).dt.days.tolist()
    assert found["number of orders"].tolist() == groups["order ID"].nunique().tolist()
    assert np.allclose(found["total amount"], groups["amount"].sum())
    assert found["region"].tolist() == groups["region"].first().tolist()
    assert "department" not in found
    assert analysis_of(orders, one_row_per="customer").features.sources == tuple(RFM)


def test_every_summary_equals_that_of_pandas_up_to_a_date(orders):
    log = pd.read_csv(orders, parse_dates=["date"]).sample(frac=1, random_state=0)
    log = log.assign(amount=log["amount"].mask(np.arange(len(log)) % 9 == 0), units=np.arange(len(log)) % 4)
    wanted = ["count", "shares:department", "latest:department", "days-since:date", "sum:units*amount"]
    wanted += [f"{how}:amount" for how in ("mean", "median", "min", "max", "distinct")]
    found = reshaped(log, one_row_per="customer", summaries=wanted, as_of="2026-03-31").sort_index()
    log = log[log["date"] <= "2026-03-31"].sort_values("date", kind="stable")
    groups = log.assign(spent=log["units"] * log["amount"]).groupby("customer")
    expected = {
        "number of rows": groups.size(),
        "share of department: Toys": groups["department"].agg(lambda own: 100 * (own == "Toys").mean()),
        "days since date": (pd.Timestamp("2026-03-31") - groups["date"].max()).dt.days,
        "total units*amount": groups["spent"].sum(min_count=1),
        "mean amount": groups["amount"].mean(),
        "median amount": groups["amount"].median(),
        "lowest amount": groups["amount"].min(),
        "highest amount": groups["amount"].max(),
        "number of amounts": groups["amount"].nunique(),
    }
    for name, values in expected.items():
        assert np.allclose(found[name], values, equal_nan=True), name
    assert found["latest department"].tolist() == groups["department"].last().tolist()


def test_a_missing_code_does_not_vanish_into_a_mean():
    values = np.random.default_rng(0).normal(50, 5, 60).round(1)
    table = pd.DataFrame({"patient": np.arange(60) // 3, "pulse": np.where(np.arange(60) % 7, values, -999)})
    expected = table["pulse"].replace(-999, np.nan).groupby(table["patient"]).mean()
    assert np.allclose(reshaped(table, one_row_per="patient")["mean pulse"], expected)


def test_a_missing_code_in_a_matrix_is_missing_once_transposed():
    table = genes(80, 10)[0]
    table.loc[::7, "GSM3"] = -999
    assert reshaped(table, transpose=True).isna().sum(axis=1).to_dict() == {
        f"GSM{n}": 12 * (n == 3) for n in range(10)
    }


def test_a_long_table_is_spread_as_pandas_pivots_it():
    table = long_table()[0].drop(index=[3, 50]).sample(frac=1, random_state=0)
    found = reshaped(table, one_row_per="patient", spread="measure")
    expected = table.pivot(index="patient", columns="measure", values="value")
    assert np.allclose(found, expected.loc[found.index, found.columns], equal_nan=True)


def test_pooled_measures_are_never_distinct_and_the_remedy_is_named():
    table, groups = long_table()
    for method in ("auto", "kmeans"):
        assert clusterlab.cluster(table, method=method).verdict == "none"
    analysis = analysis_of(table)
    assert analysis.workspace.offer(analysis.recipe).action == "Cluster the 40 patients"
    result = clusterlab.cluster(table, one_row_per="patient", spread="measure")
    assert result.labels.index.tolist() == table["patient"].unique().tolist()
    assert (result.verdict, adjusted_rand_score(groups, result.labels)) == ("distinct", 1)


def test_spread_answers_in_words_become_scales_and_unbought_things_count_zero():
    words = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
    table = pd.DataFrame(
        {"respondent": np.arange(40) // 2, "question": ["a", "b"] * 20, "answer": np.repeat(words * 5, 2)}
    )
    varied = table.assign(answer=table["answer"].where(table["question"] == "a", "Agree"))
    assert reshaped(varied, one_row_per="respondent", spread="question")["a"].tolist()[:4] == [1, 2, 3, 4]
    counts = reshaped(table, one_row_per="respondent", spread="answer", summaries=["count"])
    assert (counts.to_numpy() == 2 * np.eye(4)[np.arange(20) % 4]).all()


def test_days_are_clustered_by_their_shapes_and_not_their_levels():
    times, rng = pd.date_range("2025-01-01", periods=24 * 140, freq="h"), np.random.default_rng(0)
    peaks = np.exp(-((times.hour - np.where(times.day_of_week > 4, 13, 8)) ** 2) / 12)
    load = (1 + peaks) * rng.lognormal(5, 1, 140).repeat(24) * rng.normal(1, 0.03, len(times))
    table = pd.DataFrame({"time": times, "load": load}).sample(frac=1, random_state=0)
    analysis = analysis_of(table)
    days = clusterlab.cluster(table, reshape=analysis.workspace.offer(analysis.recipe).reshape).export()
    assert days["day"].tolist() == times[::24].strftime("%Y-%m-%d").tolist()
    assert adjusted_rand_score(times[::24].day_of_week > 4, days["cluster"]) == 1
    raw = reshaped(table, spread="hour", scale_rows=False)
    assert np.allclose(raw.loc[:, "00:00":"23:00"].to_numpy(float).ravel(), load)


def test_a_gene_matrix_is_transposed_cut_and_scored_again(tmp_path):
    table, groups = genes(6000, 20)
    analysis = analysis_of(table.head(500))
    assert analysis.workspace.offer(analysis.recipe).action == "Cluster the 20 samples"
    result = clusterlab.cluster(table, transpose=True)
    assert result.labels.index.tolist() == table.columns[1:].tolist()
    assert adjusted_rand_score(groups, result.labels) == 1
    assert "Kept the 2,000 most variable of the 6,000 columns." in result.notes
    result.save(tmp_path / "a.clusterlab")
    later = genes(6000, 8, seed=1)[0].sample(frac=1, random_state=0)
    assert clusterlab.load(tmp_path / "a.clusterlab").predict(later).tolist() == result.labels.tolist()[:8]
    with pytest.raises(UserError, match="The new file lacks"):
        result.predict(later.head(100))


def test_samples_named_by_numbers_keep_their_names_beside_columns_of_calls():
    values, calls = np.random.default_rng(0).integers(-200, 900, (60, 4)), ["A", "P", "A"] * 20
    lines = ["name,probe,3,call,1,call,7,call,2,call"]
    lines += [
        f"gene {n},g{n}," + ",".join(f"{own},{calls[n]}" for own in row) for n, row in enumerate(values)
    ]
    table = reshape(read_table("\n".join(lines).encode(), "a.csv"), Reshape(transpose=True))
    assert table.columns["sample"].values.to_list() == ["3", "1", "7", "2"]
    assert table.columns["gene 5"].values.to_list() == values[5].tolist()


def test_rows_scaled_in_place_are_exported_as_they_were_typed():
    rng, groups = np.random.default_rng(0), np.arange(60) % 2
    curves = (np.where(groups[:, None], 1, -1) * np.arange(6) + rng.normal(0, 0.1, (60, 6))) * rng.lognormal(
        0, 1, (60, 1)
    )
    table = pd.DataFrame(curves + rng.normal(0, 30, (60, 1))).add_prefix("t").round(3)
    result = clusterlab.cluster(table, scale_rows=True, k=2)
    assert adjusted_rand_score(groups, result.labels) == 1
    assert np.allclose(result.export()[table.columns].astype(float), table)
    assert result.predict(table[table.columns[::-1]]).equals(result.labels)


@pytest.mark.parametrize("key", sorted(SAMPLES.keys() - {"orders"}))
def test_a_table_of_things_gets_no_offer(key):
    workspace = SAMPLES[key].open()
    assert workspace.offer(clusterlab.Recipe()) is None


def test_the_command_exports_customers_or_lines_and_shows_who_moved(orders, tmp_path):
    assert 'Cluster the 500 customers with --one-row-per "customer"' in command("run", orders).stdout
    saved, rows, lines = (tmp_path / name for name in ("a.clusterlab", "rows.csv", "lines.csv"))
    run = ("run", orders, "--one-row-per", "customer", "--json")
    answer = json.loads(command(*run, "--out", rows, "--save", saved, "--with-data").stdout)
    command(*run, "--out", lines, "--lines")
    log, clusters = pd.read_csv(orders), pd.read_csv(rows, index_col="customer")["cluster"]
    assert sum(answer["sizes"]) == len(clusters) == 500
    assert pd.read_csv(lines)[[*log, "cluster"]].equals(log.assign(cluster=log["customer"].map(clusters)))
    assert (
        clusterlab.load(saved).export(lines=True)["cluster"].to_list()
        == log["customer"].map(clusters).tolist()
    )

    def applied(table, *options):
        table.to_csv(tmp_path / "next.csv", index=False, sep=";", decimal=",")
        return json.loads(
            command("apply", saved, tmp_path / "next.csv", "--id", "customer", "--json", *options).stdout
        )

    assert applied(log.drop(columns="region"))["moved"] == 0
    later = applied(log, "--as-of", "2027-06-30")
    assert later["moved"] > 100
    assert "Counted the days back from 2027-06-30." in later["notes"]
    assert any("not comparable" in note for note in applied(log[log["date"] > "2026-06"])["notes"])


def test_a_file_without_data_holds_no_customer_and_the_script_repeats_the_step(orders, tmp_path):
    analysis = analysis_of(orders, one_row_per="customer", forms={"region": Form("category")})
    assert "C0" not in repr(vars(analysis.without_rows(with_model=True)))
    (tmp_path / "again.py").write_text(script_for(analysis))
    subprocess.run([sys.executable, "again.py", orders], cwd=tmp_path, check=True)
    assert (
        pd.read_csv(tmp_path / "orders-clusters.csv")["cluster"].tolist()
        == (analysis.row_labels + 1).tolist()
    )


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"one_row_per": "client"}, 'no column named "client". Choose among'),
        ({"one_row_per": "order ID"}, "nothing to gather"),
        ({"one_row_per": "customer", "spread": "department"}, 'several values of "amount".*"mean:amount"'),
        ({"one_row_per": "customer", "spread": "customer"}, "both the rows and the columns"),
        ({"one_row_per": "customer", "summaries": ["sum:region"]}, "sum needs a number column"),
        ({"one_row_per": "customer", "summaries": ["average:amount"]}, "is no summary"),
        ({"one_row_per": "customer", "as_of": "June"}, "is no date"),
        ({"one_row_per": "customer", "as_of": "1999-01-01"}, "No row is left"),
        ({"one_row_per": "region:day"}, "A column of dates has"),
        ({"one_row_per": "customer", "transpose": True}, "either transposed"),
        ({"spread": "department"}, "one row per"),
        ({"summaries": "count"}, "needs a column"),
        ({"scale_rows": True}, "three or more columns"),
        ({"most_variable": -1}, "cannot be negative"),
    ],
)
def test_bad_choices_are_refused_with_their_cause(orders, choices, message):
    with pytest.raises(UserError, match=message):
        clusterlab.cluster(orders, **choices)


def test_a_spread_past_the_limits_is_refused(orders, monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_MAX_CELLS", "100000")
    with pytest.raises(UserError, match=r'Spread by "order ID", the table has more than 100,000 cells'):
        clusterlab.cluster(orders, one_row_per="customer", spread="order ID")
