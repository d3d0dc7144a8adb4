"""Small tables, and the steps that most of these tests share."""

import io

import numpy as np
import polars as pl
from click.testing import CliRunner

from clusterlab.dashboard.analysis.answer import analyse
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.cli import main
from clusterlab.dashboard.saved.archive import to_bytes

CENTERS = np.array([[20, 300, 1], [60, 320, 5], [40, 700, 9]])
SPREADS = np.array([6, 50, 1])


def people(n_rows=150, seed=0, errors=False):
    """Three groups. No number stands in two cells, so each can be searched for."""
    rng = np.random.default_rng(seed)
    group = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    values = (CENTERS[group] + SPREADS * rng.standard_normal((n_rows, 3))).round(6)
    table = pl.DataFrame(
        {
            "id": [f"person-{number:05}x" for number in range(n_rows)],
            **dict(zip(["age", "spend", "visits"], values.T, strict=True)),
            "region": rng.choice(["north", "south"], n_rows),
            "class": np.array(["a", "b", "c"])[group],
        }
    )
    if errors:
        table = table.with_columns(age_err=rng.uniform(1, 4, n_rows), spend_err=rng.uniform(5, 40, n_rows))
    return table


def analysed(table, recipe=None):
    data = table if isinstance(table, bytes) else table.write_csv().encode()
    return analyse(Workspace(data, "people.csv"), recipe or by_kmeans())


def by_kmeans(k=3, **choices):
    return Recipe(method="kmeans", parameters={"n_clusters": k}, **choices)


def by_method(key):
    quick = {"n_clusters": 3, "n_iter": 10, "n_agents": 8}
    return Recipe(method=key, parameters={n: v for n, v in quick.items() if n in METHODS[key].options})


def saved_bytes(table, recipe=None, names=None, with_data=False):
    analysis = analysed(table, recipe)
    for cluster, name in (names or {}).items():
        analysis.rename(cluster, name)
    return to_bytes(analysis, with_data=with_data)


def command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def as_typed(data, separator=","):
    return pl.read_csv(io.BytesIO(data), infer_schema=False, separator=separator)


def as_workbook(frame):
    file = io.BytesIO()
    frame.write_excel(file)
    return file.getvalue()
