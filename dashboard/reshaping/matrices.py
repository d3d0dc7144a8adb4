"""A table as one matrix of numbers: transposed, logged, cut to its most variable columns, scaled by row."""

from dataclasses import replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Floats
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import check_shape, current_limits
from clusterlab.dashboard.preprocessing.distributions import find_missing_codes
from clusterlab.dashboard.preprocessing.encoders import as_labels
from clusterlab.dashboard.reading.names import unique_names
from clusterlab.dashboard.reading.reshaped import Reshaped
from clusterlab.dashboard.reading.table import Column, Table
from clusterlab.dashboard.reshaping.gathering import NewColumn, computed
from clusterlab.dashboard.reshaping.keys import names_things
from clusterlab.dashboard.wording import counted, in_full, listed, number, quoted

MANY_COLUMNS, USUALLY_KEPT = 5000, 2000
LONG_TAIL = 8  # how many times the median the top hundredth of the values is
SAMPLE = "sample"


def transposed(table: Table) -> tuple[list[str], list[str], Floats, list[str]]:
    """The new rows' names, the new columns' names, the matrix, and what was done."""
    columns = list(table.columns.values())
    naming = naming_column(table)
    samples = [own for own in columns if own.kind == "number" and not own.is_hidden and not names_things(own)]
    samples = [own for own in samples if own is not naming]
    if not samples:
        raise UserError(
            "Transposing needs columns of numbers, one for each sample. Check how the file was read."
        )
    labels = (
        as_labels(naming.values).fill_null("") if naming else [f"row {n + 1}" for n in range(table.n_rows)]
    )
    shown = np.delete(np.arange(table.n_rows), table.hidden_rows)
    names = unique_names(
        [SAMPLE, *(labels[row] for row in shown.tolist())] if table.hidden_rows else [SAMPLE, *labels]
    )
    named = f", named by {quoted(naming.name)}" if naming else ""
    steps = [
        f"Transposed the table: {counted(len(samples), 'column')} became samples, and its "
        f"{counted(len(shown), 'row')} their columns{named}."
    ]
    if unused := [own.name for own in columns if own is not naming and own not in samples]:
        steps.append(f"Left out {in_full(unused)}, which hold no measurements.")
    return (
        [own.name for own in samples],
        names[1:],
        np.array([own.values.to_numpy() for own in samples])[:, shown],
        steps,
    )


def naming_column(table: Table) -> Column | None:
    """Of the first few columns that are no measurements, the one with the most different values."""
    first = [own for own in list(table.columns.values())[:5] if own.kind != "number" or names_things(own)]
    best = max(first, key=lambda own: own.values.n_unique(), default=None)
    return best if best and 2 * best.values.n_unique() > table.n_rows else None


def is_wide(n_columns: int) -> bool:
    return n_columns > min(MANY_COLUMNS, current_limits().max_columns)


def from_matrix(
    names: list[str], X: Floats, done: Reshaped, *, again: bool
) -> tuple[list[NewColumn], Reshaped]:
    """With `again`, all is done as `done` says it was done to the first file."""
    asked, steps, knee, extra = done.asked, list(done.steps), done.log_knee, []
    if codes := find_missing_codes(np.sort(X[~np.isnan(X)])):  # a log would hide them
        X = np.where(np.isin(X, codes), np.nan, X)
        steps.append(f"Read {' and '.join(f'{code:.10g}' for code in codes)} as missing.")
    if again:
        places = {name: place for place, name in enumerate(names)}
        if lacking := [name for name in done.kept if name not in places]:
            raise UserError(
                f"The new file lacks {listed(lacking)}, which the clusters were found on. Add them."
            )
        names, X = list(done.kept), X[:, [places[name] for name in done.kept]]
    elif asked.log_values or (asked.log_values is None and len(names) > len(X) and _is_long_tailed(X)):
        knee = _usual_size(X)
    if knee:
        X = np.arcsinh(X / knee)
        steps.append(
            f"Took the log of every value, as asinh(value / {number(knee)}), so that the largest do not "
            "take over."
        )
    most = asked.most_variable
    if most is None and is_wide(len(names)):
        most = min(USUALLY_KEPT, current_limits().max_columns)
    if most and most < len(names):
        kept = np.sort(np.argsort(-_spreads(X, axis=0)[1], kind="stable")[:most])
        steps.append(f"Kept the {most:,} most variable of the {len(names):,} columns.")
        names, X = [names[place] for place in kept], X[:, kept]
    check_shape(len(X), len(names), "Reshaped, the table")
    if asked.scale_rows:
        if len(names) < 3:
            raise UserError(
                "A row's shape takes three or more columns of numbers. Add some, or do not scale by row."
            )
        means, spreads = _spreads(X, axis=1)
        X = (X - means[:, None]) / np.where(spreads > 0, spreads, 1)[:, None]
        extra = [
            computed(name, pl.Series(own, nan_to_null=True), "describe")
            for name, own in (("row mean", means), ("row SD", spreads))
        ]
        steps.append(
            "Scaled each row to mean 0 and standard deviation 1, so that its shape counts and not its level."
        )
    made = [
        computed(name, pl.Series(own, nan_to_null=True), "matrix")
        for name, own in zip(names, np.ascontiguousarray(X.T), strict=True)
    ]
    return [*extra, *made], replace(done, kept=tuple(names), log_knee=knee, steps=tuple(steps))


def _spreads(X: Floats, axis: int) -> tuple[Floats, Floats]:
    """The means and standard deviations of the values that are there."""
    known = np.ma.masked_invalid(X)
    return known.mean(axis=axis).filled(np.nan), known.std(axis=axis).filled(np.nan)


def _sizes(X: Floats) -> Floats:
    some = np.abs(X[:, :: X.size // 200_000 + 1])
    return some[some > 0] if (some > 0).any() else np.ones(1)


def _usual_size(X: Floats) -> float:
    return float(f"{np.median(_sizes(X)):.3g}")


def _is_long_tailed(X: Floats) -> bool:
    """As counts and intensities are, and values that have been logged already are not."""
    return bool(np.quantile(_sizes(X), 0.99) > LONG_TAIL * _usual_size(X))
