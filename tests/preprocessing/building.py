"""Tables built from arrays and lists, so that tests of preparation do not depend on the reader."""

import numpy as np
import polars as pl

from clusterlab.dashboard.reading.table import Column, ReadOptions, Table


def column_of(name, values):
    if isinstance(values, Column):
        return values
    series = pl.Series(name, values, strict=False)
    if series.dtype.is_numeric():
        series = series.cast(pl.Float64).fill_nan(None)
    if series.null_count() == len(series):
        return Column(name, "empty", series.cast(pl.String), "")
    if series.dtype.is_temporal():
        return Column(name, "date", series.cast(pl.Datetime("us")), "")
    if series.dtype == pl.String:
        return Column(name, "category" if series.n_unique() <= 50 else "text", series, "")
    return Column(name, "number", series, "")


def table_of(columns=None, *, header_row=1, **more):
    built = {name: column_of(name, values) for name, values in {**(columns or {}), **more}.items()}
    frame = pl.DataFrame({name: column.values for name, column in built.items()})
    options = ReadOptions(header_row=header_row)
    return Table("test.csv", frame.height, built, lambda: frame.cast(pl.String), options)


def spending_groups(seed, n=600, sigma=0.35):
    """Log-normal spending of three planted groups, with an ID, a random code and a few typos."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 3, n)
    medians = np.array([[40, 400, 90], [300, 60, 80], [350, 500, 900]])
    spending = medians[groups] * rng.lognormal(0, sigma, (n, 3))
    typos = rng.choice(n, 5, replace=False)
    spending[typos, rng.integers(0, 3, 5)] *= 1000
    columns = dict(zip(["food", "travel", "clothes"], spending.round(2).T, strict=True))
    table = table_of(columns, customer=rng.permutation(n) + 5000, region_code=rng.integers(1, 3, n))
    return table, groups, typos
