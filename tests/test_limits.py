"""Input that is small on disk and large in memory or time; extreme values; and the files that are written."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import clusterlab
from clusterlab import UserError, core
from clusterlab.dashboard.api import read_table
from clusterlab.dashboard.errors import TooSlowError
from clusterlab.dashboard.limits import click_started
from harness.samples import DATA

ROOT = Path(__file__).parent.parent
MAIN = "from clusterlab.dashboard.cli import main; main()"


def run(*arguments, code=MAIN, **variables):
    words = [sys.executable, "-c", code, "run", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, env=os.environ | variables, check=False)


def two_groups():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)) + 9 * (np.arange(100) % 2)[:, None])


def test_a_text_that_many_cells_share_counts_once_for_each(monkeypatch):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row in range(300):
            sheet.write_row(row, 0, [row, "word " * 2000] if row else ["a", "b"])
    assert read_table(file.getvalue(), "a.xlsx").n_rows == 299
    monkeypatch.setenv("CLUSTERLAB_MAX_UNPACKED_MEGABYTES", "2")
    with pytest.raises(UserError, match="Unpacked, the file is larger than 2 MB"):
        read_table(file.getvalue(), "a.xlsx")


def test_one_hot_columns_count_as_cells(monkeypatch):
    monkeypatch.setenv("CLUSTERLAB_MAX_CELLS", "1000")
    with pytest.raises(UserError, match="12 columns and more than 1,000 cells"):
        clusterlab.cluster(
            pd.DataFrame(np.random.default_rng(0).choice(["red", "green", "blue", "pink"], (100, 3)))
        )


def test_a_mixture_with_too_many_covariances_is_refused():
    X = np.random.default_rng(0).normal(size=(30, 1000))
    with pytest.raises(core.InputError, match="diagonal"):
        core.gaussian_mixture(X, 20)
    assert core.gaussian_mixture(X, 20, covariance="diagonal").n_clusters == 20


def test_a_million_blank_lines_are_counted_in_the_receipt():
    table = read_table(b"a,b\n1,2\n3,4\n" + b"\n" * 1_000_000 + b"5,6\n", "a.csv")
    assert table.columns["a"].values.to_list() == [1, 3, 5]
    assert [(own.first_line, own.last_line) for own in table.set_aside] == [(4, 1_000_003)]


def test_reading_ends_with_the_time_of_its_click():
    token = click_started.set(time.monotonic() - 10**6)
    try:
        with pytest.raises(TooSlowError):
            read_table(b"a,b\n1,2\n3,4\n", "a.csv")
    finally:
        click_started.reset(token)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("factor", [1e160, 1e-300, np.where(np.arange(300).reshape(100, 3) == 4, 1e160, 1)])
def test_extreme_values_are_clustered_and_reported_or_refused_unscaled(factor, tmp_path):
    result = clusterlab.cluster(two_groups() * factor, method="mixture", k=2)
    assert result.summary["rows"].tolist() == [50, 50]
    for with_data in (False, True):
        result.report(tmp_path / "a.html", with_data=with_data)
    with pytest.raises(UserError, match="to compute distances with"):
        clusterlab.cluster(two_groups() * factor, method="mixture", scale="none")


def test_an_array_too_small_to_square_is_refused():
    with pytest.raises(core.InputError, match="too small"):
        core.gaussian_mixture(two_groups() * 1e-300, 2)


@pytest.mark.skipif(os.name != "posix", reason="needs modes and signals")
def test_an_output_keeps_its_mode_spares_what_is_protected_and_leaves_no_draft(tmp_path):
    out, saved, iris = tmp_path / "out.csv", tmp_path / "a.clusterlab", DATA / "iris.csv"
    out.touch(0o600)
    assert run(iris, "--out", out, "--save", saved).returncode == 0
    assert out.stat().st_mode & 0o777 == 0o600
    out.chmod(0o400)
    before = out.read_bytes(), saved.read_bytes()
    assert b"read-only" in run(iris, "--out", out, "--k", 2).stderr
    assert b"saved analysis" in run(iris, "--out", saved).stderr
    ended = (
        "import os, clusterlab.dashboard.export as own; own.append_csv = lambda *_, first: os.kill("
        f"os.getpid(), 15); {MAIN}"
    )
    assert run(iris, "--out", tmp_path / "new.csv", code=ended).returncode == 128 + signal.SIGTERM
    assert (out.read_bytes(), saved.read_bytes()) == before
    assert sorted(tmp_path.iterdir()) == [saved, out]


def test_names_that_the_console_lacks_are_escaped(tmp_path):
    two_groups().set_axis(["年龄", "收入", "x"], axis=1).to_csv(tmp_path / "a.csv", index=False)
    done = run(tmp_path / "a.csv", PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"\\u5e74" in done.stdout


def test_the_two_streamlit_configs_are_one():
    assert (ROOT / ".streamlit/config.toml").read_text() == (
        ROOT / "dashboard/.streamlit/config.toml"
    ).read_text()
