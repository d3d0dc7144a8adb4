import csv
import json

import pytest
from click.testing import CliRunner

from clusterlab.dashboard.cli import main
from harness.samples import DATA
from tests.tables_made import blob_table


def clusterlab(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    blob_table().write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_raw_iris_gives_the_reference_partition():
    arguments = ("--method", "kmeans", "--k", 3, "--scale", "none", "--json")
    report = json.loads(clusterlab("run", DATA / "iris.csv", *arguments).stdout)
    assert report["sizes"] == [62, 50, 38]
    assert report["objective"] == pytest.approx(78.851441, abs=1e-6)


def test_the_output_holds_every_cell_as_typed(file, tmp_path):
    result = clusterlab("run", file, "--out", tmp_path / "out.csv")
    original, written = (
        list(csv.reader(path.read_text("utf-8-sig").splitlines())) for path in (file, tmp_path / "out.csv")
    )
    assert [row[:6] for row in written] == original
    assert [row[6] for row in written] == ["cluster", *"1" * 60, *"2" * 40, *"3" * 20]
    assert result.stdout.startswith("3 distinct groups")


def test_inspect_reports_kinds_roles_and_means(file):
    report = json.loads(clusterlab("inspect", file, "--json").stdout)
    roles = {column["name"]: column["role"] for column in report["columns"]}
    assert report["rows"] == 120
    assert [roles[name] for name in ("id", "income", "region", "class")] == [
        "identifier",
        "feature",
        "describe",
        "class",
    ]
    assert report["columns"][1]["mean"] == pytest.approx(blob_table()["income"].mean())


def test_columns_settings_and_labels_are_taken(file):
    arguments = ("--method", "guided", "--label", "class", "--set", "label_share=0.25")
    report = json.loads(
        clusterlab("run", file, *arguments, "--column", "income", "--column", "score", "--json").stdout
    )
    assert report["features"] == ["income", "score"]
    assert report["names"] == ["a", "b", "c"]
    assert report["against_class"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (b"", (), "empty"),
        (b"a,b\n", (), "row"),
        (b"a,b\n1,2\n", (), "at least two"),
        (b"name\nAda\nBo\nCy\n", (), "No column"),
        (b"a,b\n1,2\n1,2\n1,2\n", (), "constant"),
        (b"a,b\ninf,inf\n-inf,inf\ninf,-inf\n", (), "infinit"),
        (b"a,b\n1.5,2\n1.5,2\n3.5,7\n3.5,7\n", ("--k", 3), "only 2 distinct rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", (), "image"),
        (b"a,b\n1.5,2\n2.5,4\n3.5,7\n", ("--k", 0), "whole number from 1"),
        (b"a,b\n1.5,2\n2.5,4\n3.5,7\n", ("--label", "c"), "no column named"),
        (b"a,b\n1.5,2\n2.5,4\n3.5,7\n", ("--set", "colour=red"), "no setting"),
        (b"a,b\n1.5,2\n2.5,4\n3.5,7\n", ("--method", "dbscan", "--k", 2), "no number of clusters"),
    ],
)
def test_bad_input_is_refused_in_plain_words(tmp_path, content, arguments, cause):
    (tmp_path / "bad.csv").write_bytes(content)
    result = clusterlab("run", tmp_path / "bad.csv", *arguments, "--out", tmp_path / "out.csv")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert not (tmp_path / "out.csv").exists()


def test_the_input_is_never_overwritten(file):
    before = file.read_bytes()
    assert clusterlab("run", file, "--out", file).exit_code == 1
    assert file.read_bytes() == before
