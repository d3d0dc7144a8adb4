"""Small generated files, and a short way to analyse them."""

import numpy as np
import polars as pl

from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace

CORNERS = np.array([[0, 0, 0], [9, 0, 3], [0, 9, 6]])
MARKUP = (
    "![a](http://127.0.0.1:9/a.png)",
    '<img src="http://127.0.0.1:9/b.png">',
    "**bold** :red[x] $y$ -> :smile:",
    "<b>%{x}</b>",
)


def blobs(sizes=(60, 40, 20), seed=0):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return CORNERS[groups] + np.random.default_rng(seed).normal(size=(len(groups), 3)), groups


def blob_table(sizes=(60, 40, 20), seed=0):
    X, groups = blobs(sizes, seed)
    return pl.DataFrame(
        {
            "id": [f"{row:04}" for row in range(1, len(X) + 1)],
            "income": (50 + 5 * X[:, 0]).round(1),
            "score": (30 + 3 * X[:, 1]).round(1),
            "depth": (20 + X[:, 2]).round(2),
            "region": np.array(["north", "south"])[(groups == 1) ^ (np.arange(len(X)) % 7 == 0) * 1],
            "class": np.array(["a", "b", "c"])[groups],
        }
    )


def markup_table():
    """Markdown and HTML in every kind of name and cell."""
    table = blob_table()
    table = table.with_columns(
        MARKUP[0] + pl.col("id"),
        pl.col("region").replace({"north": MARKUP[1], "south": MARKUP[3]}),
        pl.col("class").replace(dict(zip("abc", MARKUP, strict=False))),
    ).rename({"literal": "name"})
    return table.drop("id").rename(dict(zip(("income", "score", "depth", "region"), MARKUP, strict=True)))


def workspace_of(table, name="table.csv"):
    return Workspace(table.write_csv().encode(), name)


def analysed(table, method="kmeans", **parameters):
    return analyse(workspace_of(table), Recipe(method=method, parameters=parameters))
