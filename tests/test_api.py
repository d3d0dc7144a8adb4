"""`clusterlab.cluster`, `load` and `Clusterer`."""

import inspect
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clusterlab
from clusterlab import Clusterer, UserError, core
from clusterlab.dashboard import api
from harness.samples import DATA
from tests.saved.building import as_typed, command
from tests.tables_made import MARKUP, blob_table, blobs, markup_table


@pytest.fixture(scope="module")
def penguins():
    table = pd.read_csv(DATA / "penguins.csv")
    return table.set_axis([f"bird {number}" for number in range(len(table))][::-1])


@pytest.mark.parametrize("name", ["penguins", "hepatitis", "heart", "wine"])
def test_a_frame_gets_the_answer_that_its_file_gets(name, tmp_path):
    path = DATA / f"{name}.csv"
    said = json.loads(command("run", path, "--json", "--out", tmp_path / "out.csv").stdout)
    expected = as_typed((tmp_path / "out.csv").read_bytes())["cluster"].cast(int).fill_null(-1).to_list()
    for data in (
        path,
        str(path),
        pd.read_csv(path),
        pl.read_csv(path, null_values="NA", infer_schema_length=None),
    ):
        result = clusterlab.cluster(data)
        assert pl.Series(result.labels).fill_null(-1).to_list() == expected
        assert (result.verdict, list(result.summary["name"])) == (said["verdict"], said["names"])


def test_labels_stand_on_the_index_and_the_summary_is_their_group_by(penguins):
    before = penguins.copy()
    result = clusterlab.cluster(penguins)
    pd.testing.assert_frame_equal(penguins, before)
    assert result.labels.index.equals(penguins.index)
    assert result.labels.isna().equals(penguins["bill_length_mm"].isna())
    assert result.summary["rows"].tolist() == result.labels.value_counts().sort_index().tolist()
    assert (
        result.details["cluster_name"].dropna().equals(result.labels.dropna().map(result.names).astype("str"))
    )
    assert "Typical:</b> bird " in result._repr_html_()


def test_columns_match_by_name(penguins):
    result = clusterlab.cluster(penguins)
    turned = penguins.iloc[::-1, ::-1].assign(more=1)
    assert result.predict(turned).equals(result.labels[::-1])
    assert result.predict(pl.from_pandas(turned[:1])).to_list() == [result.labels.iloc[-1]]
    with pytest.raises(UserError, match="body_mass_g"):
        result.predict(penguins.drop(columns="body_mass_g"))


def test_every_kind_of_pandas_column_is_read():
    table = blob_table().to_pandas()
    odd = table.assign(
        income=table["income"].astype("Float64").mask(table.index == 3),
        score=table["score"].astype(object).mask(table.index == 5, "n/a"),
        depth=pd.arrays.SparseArray(table["depth"]),
        shop=pd.Categorical(np.arange(120) % 30 + 1),
        day=pd.date_range("2024-01-01", periods=120, tz="Europe/Paris"),
        month=pd.period_range("2000-01", periods=120, freq="M"),
        band=pd.cut(table["depth"], 3),
        flag=table["depth"] > 22,
        things=[[1, "a"]] * 120,
        nothing=None,
    )
    odd[7] = odd["class"]
    odd.index = pd.MultiIndex.from_arrays([np.arange(120) // 2, np.arange(120) % 2])
    result = clusterlab.cluster(pd.concat([odd, odd["region"]], axis=1))
    assert result.labels.tolist() == [1] * 60 + [2] * 40 + [3] * 20
    assert result.details["cluster_note"].count() == 2
    assert any('"shop"' in note and "describe" in note for note in result.notes)


def test_keywords_set_the_recipe():
    table = blob_table()
    result = clusterlab.cluster(
        table, method="hierarchical", k=2, linkage="average", columns="score", scale="none"
    )
    assert result.summary["rows"].to_list() == [100, 20]
    assert clusterlab.cluster(table, clusterlab.Recipe(method="kmeans"), n_clusters=4).labels.max() == 4
    guided = clusterlab.cluster(table.rename({"class": "x"}), method="guided", label="x", label_share=0.3)
    assert guided.names == {1: "a", 2: "b", 3: "c"}


@pytest.mark.parametrize(
    ("data", "choices", "words"),
    [
        (42, {}, "DataFrame"),
        ([1, 2, 3], {}, "DataFrame"),
        ([[1, 2], [3]], {}, "DataFrame"),
        (pd.DataFrame(), {}, "empty"),
        (blob_table(), {"colour": 1}, "no setting 'colour'"),
        (blob_table(), {"columns": ["nope"]}, "nope"),
        (blob_table(), {"method": "magic"}, "no method"),
        (blob_table(), {"k": 0}, "whole number"),
        (blob_table(), {"k": [3]}, "whole number"),
        (blob_table(), {"seed": -1}, "seed"),
    ],
)
def test_bad_input_gets_its_cause(data, choices, words):
    with pytest.raises(UserError, match=words):
        clusterlab.cluster(data, **choices)


def test_a_result_is_saved_and_loaded(penguins, tmp_path):
    result, path = clusterlab.cluster(penguins), tmp_path / "a.clusterlab"
    result.rename({2: "Gentoo"})
    assert result.save(path) == 1
    loaded = clusterlab.load(path)
    assert (loaded.verdict, loaded.names) == (result.verdict, result.names)
    assert loaded.predict(penguins).equals(result.labels)
    with pytest.raises(UserError, match="without its data"):
        _ = loaded.labels
    result.save(path, with_data=True)
    assert clusterlab.load(path).labels.equals(pl.from_pandas(result.labels))
    with pytest.raises(UserError, match="no cluster 4"):
        result.rename({4: "x"})


def test_a_notebook_shows_the_verdict_and_the_cards_with_text_as_text():
    result = clusterlab.cluster(markup_table())
    page = result._repr_html_()
    assert "3 distinct groups" in page
    assert "3 distinct groups" in repr(result)
    assert page.count("<article") == 3
    assert MARKUP[1] not in page


def test_the_clusterer_follows_scikit_learn(penguins):
    X, groups = blobs()
    pipeline = make_pipeline(StandardScaler(), PCA(2), Clusterer(random_state=0))
    assert adjusted_rand_score(groups, clone(pipeline).fit_predict(X)) == 1
    assert pipeline.fit(X).predict(X).tolist() == groups.tolist()
    assert is_clusterer(pipeline)
    search = GridSearchCV(
        Clusterer(method="kmeans"), {"n_clusters": [2, 3]}, scoring="adjusted_rand_score", cv=2
    )
    order = np.random.default_rng(0).permutation(len(X))
    assert search.fit(X[order], groups[order]).best_params_ == {"n_clusters": 3}

    fitted = pickle.loads(pickle.dumps(Clusterer().fit(penguins)))
    assert fitted.feature_names_in_.tolist() == penguins.columns.tolist()
    assert fitted.labels_.tolist() == (clusterlab.cluster(penguins).labels.fillna(0) - 1).tolist()
    assert fitted.predict(penguins.iloc[:, ::-1]).tolist() == fitted.labels_.tolist()
    assert fitted.predict(penguins.to_numpy()).tolist() == fitted.labels_.tolist()
    assert not hasattr(fitted.fit(X), "feature_names_in_")
    with pytest.raises(UserError, match="2 columns"):
        fitted.predict(X[:, :2])


def test_the_package_loads_lazily_and_needs_no_scikit_learn():
    code = (
        "import sys, clusterlab; assert 'numpy' not in sys.modules; sys.modules['sklearn'] = None; "
        "print(clusterlab.Clusterer(2).fit_predict([[0.1], [0.2], [9.1], [9.2], [9.3]]), "
        "clusterlab.core.kmeans.__name__)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[1 1 0 0 0] kmeans\n"


@pytest.mark.parametrize("module", [core, api])
def test_a_public_function_s_docstring_names_each_parameter(module):
    for function in filter(inspect.isfunction, (getattr(module, name) for name in module.__all__)):
        assert [
            name for name in inspect.signature(function).parameters if name not in function.__doc__
        ] == [], function
