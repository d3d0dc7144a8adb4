"""Uncertain objects as a table that reads back as the same objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from clusterlab.core import UncertainObjects, with_uncertainty
from clusterlab.core.arrays import Floats
from clusterlab.dashboard.analysis.known import known_classes
from clusterlab.dashboard.analysis.rows import column_values
from clusterlab.dashboard.analysis.views import drawable_columns
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import Features

MOST_CELLS = 4_000_000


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


def over_table(features: Features, *, n_samples: int, **options: Any) -> pl.DataFrame:
    """The numeric features, in their own units, with errors laid over them. Rows with a gap are left out."""
    names = [name for name in drawable_columns(features) if name in features.sources]
    if not names:
        raise UserError("Errors can be laid only over numbers, and no feature is one.")
    X = np.column_stack([column_values(features, name) for name in names])
    whole = np.flatnonzero(~np.isnan(X).any(axis=1))
    if len(whole) * len(names) * max(n_samples, 2) > MOST_CELLS:
        raise UserError(f"That would make over {MOST_CELLS:,} cells. Use fewer samples, columns or rows.")
    objects = with_uncertainty(X[whole], n_samples=n_samples, **options)
    names = [f"{name} value" if name.casefold() in ("object", "weight", "class") else name for name in names]
    known = known_classes(features)
    if known is None:
        return as_table(objects, names)
    return as_table(objects, names, pl.Series("class", [None, *known.names]).gather(known.codes[whole] + 1))


def _tidy(name: str, values: Floats) -> pl.Series:
    """Rounded far below the column's spread, which keeps files short without moving a row."""
    spread = float(values.std()) or float(np.abs(values).max()) or 1.0
    return pl.Series(name, values.round(4 - int(np.floor(np.log10(spread)))))
