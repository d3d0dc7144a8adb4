"""Reshaping a table that has been read, against the bare polars query that gives the same numbers."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.timing import Row, timed
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reshaping.reshape import reshape


def order_lines(n_rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    orders = np.sort(rng.integers(n_rows // 3, size=n_rows))
    customers = pl.Series(rng.integers(n_rows // 20, size=n_rows // 3)[orders]).cast(pl.String)
    return pl.DataFrame(
        {
            "order ID": orders + 100_000,
            "customer ID": "C" + customers,
            "date": np.datetime64("2024-01-01") + (orders * 2100 // n_rows).astype("timedelta64[D]"),
            "department": rng.choice(["Garden", "Home", "Toys"], n_rows),
            "amount": rng.lognormal(3, 1, n_rows).round(2),
        }
    )


def run() -> Iterator[Row]:
    frame = order_lines(1_000_000)
    table = Workspace(frame, "").read(ReadOptions())
    recency = (frame["date"].max() - pl.max("date")).dt.total_days()
    query = frame.lazy().group_by("customer ID").agg(recency, pl.n_unique("order ID"), pl.sum("amount"))
    ours = timed(lambda: reshape(table, Reshape("customer ID")))[0]
    yield Row("1,000,000 order lines to customers", ours, "polars", timed(query.collect)[0], target_ratio=0.5)
