"""The automatic answer from the shell, on the shapes that people bring, beside `benchmarks/peer_script.py`.

That script tries k-means for k from 2 to 12, and leaves dates and money unread. Memory is the process's peak.
"""

import string
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import SCRIPT, shell
from benchmarks.timing import Row
from harness.browser import COMMAND

COLOURS = np.array(["red", "green", "blue", "black", "white", "pink", "grey", "teal"])


def numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    centers = rng.normal(8, 3 if n_columns < 100 else 0.5, (3, n_columns))
    values = centers[np.arange(n_rows) % 3] + rng.normal(size=(n_rows, n_columns))
    return pd.DataFrame(values.round(2)).add_prefix("g")


def categories(n_rows: int, n_columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    usual = rng.integers(8, size=(4, n_columns))[np.arange(n_rows) % 4]
    codes = np.where(rng.random(usual.shape) < 0.4, usual, rng.integers(8, size=usual.shape))
    return pd.DataFrame(COLOURS[codes]).add_prefix("q")


def unrelated_categories(n_rows: int, n_columns: int) -> pd.DataFrame:
    letters = np.array(list(string.ascii_lowercase[:20]))
    return pd.DataFrame(np.random.default_rng(1).choice(letters, (n_rows, n_columns))).add_prefix("q")


def accounts(n_rows: int) -> pd.DataFrame:
    rng, groups = np.random.default_rng(1), np.arange(n_rows) % 3
    opened = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(900, size=n_rows), "D")
    return pd.DataFrame(
        {
            "account": [f"A{number:07}" for number in range(n_rows)],
            "opened": opened.strftime("%d/%m/%Y"),
            "colour": rng.choice(COLOURS, n_rows),
            "spend": [f"${amount:,.2f}" for amount in rng.lognormal(5 + groups, 0.3)],
            "visits": rng.poisson(5 + 12 * groups),
            "age": rng.normal(40, 9, n_rows).round(),
        }
    )


TABLES = {
    "60 x 5,000 numbers.csv": lambda: numbers(60, 5000),
    "60 x 30,000 numbers.csv": lambda: numbers(60, 30_000),
    "200,000 rows of text, dates and money.csv": lambda: accounts(200_000),
    "100,000 x 10, a workbook in and out.xlsx": lambda: numbers(100_000, 10),
    "25,000 x 200 categories.csv": lambda: categories(25_000, 200),
    "5,000 x 1,000 categories.csv": lambda: categories(5000, 1000),
    "25,000 x 200 categories of 20 levels, no groups.csv": lambda: unrelated_categories(25_000, 200),
}


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, make in TABLES.items():
            file, table = Path(folder, name), make()
            (table.to_excel if file.suffix == ".xlsx" else table.to_csv)(file, index=False)
            out = file.with_stem("out")
            seconds, megabytes = shell(COMMAND, "run", file, "--out", out)
            yield Row(
                file.stem,
                seconds,
                "pandas and scikit-learn",
                shell(*SCRIPT, file, out)[0],
                2,
                megabytes=megabytes,
            )
