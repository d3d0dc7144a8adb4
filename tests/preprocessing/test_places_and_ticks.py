"""Columns that wrap, places, and several ticks in a cell: encoded, described, saved and scored."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import haversine_distances

import clusterlab
from clusterlab.dashboard.columns.interpret import read_table
from clusterlab.dashboard.preprocessing.pipeline import prepare
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.saved.archive import DOCUMENT
from tests.saved.building import command


def features_of(frame, **choices):
    return prepare(read_table(frame.to_csv(index=False).encode(), "file"), Preparation(**choices))


@pytest.mark.parametrize(("north", "east", "size"), [(60, 11, 0.2), (-17, 180, 3), (84, 0, 2), (35, -95, 6)])
def test_distances_between_places_follow_the_globe(north, east, size):
    rng = np.random.default_rng(0)
    places = rng.uniform(-size, size, (60, 2)) * (1, 30 if north > 80 else 1) + (north, east)
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    features = features_of(pd.DataFrame(places, columns=["lat", "lon"]))
    ratios = pdist(features.matrix) / haversine_distances(np.radians(places))[np.triu_indices(60, 1)]
    assert ratios.max() < 1.2 * ratios.min()
    assert features.matrix.var(axis=0).sum() == pytest.approx(2)
    assert features.fitted.to_units(features.matrix).select("lat", "lon").to_numpy() == pytest.approx(places)


def test_a_cycle_that_the_user_marks_joins_its_ends():
    rng = np.random.default_rng(0)
    hours = np.r_[rng.normal(0, 1, 60), rng.normal(12, 1, 40)] % 24
    result = clusterlab.cluster(pd.DataFrame({"at": hours}), k=2, forms={"at": clusterlab.Form(period=24)})
    assert np.asarray(result.labels).tolist() == [1] * 60 + [2] * 40
    assert result.names[2].startswith("At near 12")


def test_each_tick_is_a_column_of_the_matrix():
    cells = ["Bus, Tram", "Tram", "Car (own, or hired), Bus", "Tram, Bus, Car (own, or hired)", None] * 4
    features = features_of(pd.DataFrame({"who": [f"p{n}" for n in range(20)], "travel": cells}))
    assert features.names == ("travel = Bus", "travel = Tram", "travel = Car (own, or hired)")
    assert (features.matrix[:4] > 0).tolist() == [[1, 1, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]]


def survey(n, seed):
    rng = np.random.default_rng(seed)
    group = np.arange(n) % 2
    words = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    options = np.array([["Bus", "Tram", "Train"], ["Car", "Van", "Taxi"]])
    return pd.DataFrame(
        {
            "q": words[3 * group + rng.integers(0, 2, n)],
            "lap": [f"{10 + 20 * own + rng.integers(4)}:{rng.integers(60):02}" for own in group],
            "travel": ["; ".join(rng.permutation(options[own])[: rng.integers(1, 4)]) for own in group],
            "lat": (rng.normal(-17, 1, n) + 20 * group).round(3),
            "lon": (rng.normal(0, 1, n) % 360 - 180).round(3),
        }
    )


@pytest.mark.parametrize("with_data", [True, False])
def test_new_rows_are_read_as_the_first_ones_were(tmp_path, with_data):
    first, path = survey(120, 0), tmp_path / "a.clusterlab"
    first.loc[0, "travel"] += "; Zeppelin"
    result = clusterlab.cluster(first, k=2, roles={"travel": "feature"})
    result.save(path, with_data=with_data)
    # By themselves these rows show neither the scale nor the ticks.
    new = survey(6, 1).iloc[1::2]
    scored = clusterlab.load(path).predict(new)
    assert list(scored) == [result.labels[1]] * 3
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
        assert (b"Zeppelin" in archive.read(DOCUMENT)) == with_data


def test_clusters_are_described_in_the_columns_own_words(tmp_path):
    survey(120, 0).to_csv(path := tmp_path / "a.csv", index=False)
    said = command("run", path, "--k", 2, "--column", "lap").stdout
    assert "median lap 0:3" in said
    said = command("run", path, "--k", 2, "--column", "travel").stdout
    assert "travel includes " in said
    said = command(
        "run", path, "--k", 2, "--column", "q", "--order", "q=Strongly agree,Agree,Disagree"
    ).stdout
    assert 'such as "Strongly disagree"' in said
    assert "no column named" in command("run", path, "--cycle", "hour=24").stderr
