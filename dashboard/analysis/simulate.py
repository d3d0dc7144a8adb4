"""Uncertain objects as a table that reads back as the same objects."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from clusterlab.core import UncertainObjects
from clusterlab.core.arrays import Floats


def as_table(
    objects: UncertainObjects, names: Sequence[str], classes: pl.Series | None = None
) -> pl.DataFrame:
    """One row per sample if the objects have samples; otherwise one per object, with an `_err` per column."""
    if objects.samples is not None and objects.owners is not None and objects.weights is not None:
        rows = objects.owners
        columns = {"weight": objects.weights, **dict(zip(names, objects.samples.T, strict=True))}
    else:
        rows, columns = np.arange(len(objects)), {}
        for name, values, variances in zip(names, objects.values.T, objects.variances.T, strict=True):
            columns |= {name: values, f"{name}_err": np.sqrt(variances)}
    numbers = [_tidy(name, values) for name, values in columns.items()]
    known = [] if classes is None else [classes.gather(rows)]
    return pl.DataFrame([pl.Series("object", rows + 1), *numbers, *known])


def _tidy(name: str, values: Floats) -> pl.Series:
    """Rounded far below the column's spread, which keeps files short without moving a row."""
    spread = float(values.std()) or float(np.abs(values).max()) or 1.0
    return pl.Series(name, values.round(4 - int(np.floor(np.log10(spread)))))
