"""All that it takes to give new rows their clusters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints, Progress, no_progress
from clusterlab.core.distances import Points
from clusterlab.core.methods.fuzzy.rough import boundary_rows
from clusterlab.core.rules import NearestCenter, Rule
from clusterlab.core.uncertain import UncertainObjects, UncertainRule
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import result_columns
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.preprocessing.encoders import NumberEncoder, numbers_for
from clusterlab.dashboard.preprocessing.features import Features, FittedPreparation
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation, in_terms_of
from clusterlab.dashboard.reading.reshaped import Reshaped
from clusterlab.dashboard.reading.table import ReadOptions, Table
from clusterlab.dashboard.scoring.cells import cells_of
from clusterlab.dashboard.wording import listed

MISFIT = "fits no cluster"
STEP_ROWS = 100_000
ROWS_PER_BALL = 60
MOST_BALLS = 8  # per cluster
MARGIN = 1.25
LEAST_RADIUS = 1e-6


@dataclass(frozen=True, eq=False)
class Reach:
    """Where the fitted rows lie, as a few balls per cluster, which can follow a band or a ring.

    Lengths are in the prepared matrix, with its columns multiplied by `scales`.
    """

    scales: Floats
    centers: Floats
    radii: Floats
    most_clipped: float  # how far the preparation had to move an outlier

    def misses(self, features: Features) -> Flags:
        """The matrix rows that lie in no ball, or came from farther out than any fitted row."""
        outside = np.ones(len(features.matrix), dtype=bool)
        if len(self.centers):
            points = Points(features.matrix * self.scales, precise=True)
            for rows, squares in points.distance_blocks(self.centers):
                outside[rows] = (squares > self.radii[:, None] ** 2).all(axis=0)
        return outside | (_clipped(features, self.scales) > self.most_clipped)


def reach_of(features: Features, labels: Ints, weights: Floats | None) -> Reach:
    """No row of a cluster is missed by it."""
    n_columns = features.matrix.shape[1]
    scales = np.ones(n_columns) if weights is None else np.sqrt(weights / weights.max())
    X = features.matrix if weights is None else features.matrix * scales
    cells = list(cells_of(X, labels, ROWS_PER_BALL, MOST_BALLS))
    radii, clusters = np.array([cell.radius for cell in cells]), np.array([cell.cluster for cell in cells])
    for cluster in np.unique(clusters):  # a ball round a dense spot would be too tight for its neighbours
        radii[clusters == cluster] = radii[clusters == cluster].clip(np.median(radii[clusters == cluster]))
    # In coarse steps, as a radius says where the farthest row lies.
    radii = MARGIN ** np.ceil(0.5 + np.log(radii + LEAST_RADIUS) / np.log(MARGIN))
    centers = np.array([cell.mean for cell in cells]).reshape(-1, n_columns)
    return Reach(scales, centers, radii, MARGIN * float(_clipped(features, scales).max()))


def _clipped(features: Features, scales: Floats) -> Floats:
    """Per matrix row, the farthest that one of its values was moved by clipping."""
    lengths = np.zeros(len(features.matrix))
    rows = np.flatnonzero(features.clipped)
    encoders = [encoder for encoder in features.fitted.encoders for _ in encoder.names]
    for encoder, scale in zip(encoders, scales, strict=True):
        if len(rows) and scale and isinstance(encoder, NumberEncoder) and encoder.fences:
            values = numbers_for(encoder, features.values)[rows]
            with np.errstate(over="ignore"):
                moved = replace(encoder, fences=None).encode(values)[0] - encoder.encode(values)[0]
            np.maximum.at(lengths, features.object_of_row[rows], scale * np.abs(moved))
    return lengths


@dataclass(frozen=True, eq=False)
class Scored:
    """A table of new rows with their clusters."""

    table: Table
    features: Features
    results: pl.DataFrame  # the columns that an export adds
    misfits: Flags  # per table row
    assumed: tuple[str, ...]  # the features whose errors count, but are not in the table


@dataclass(frozen=True, eq=False)
class Model:
    fitted: FittedPreparation
    rule: Rule
    reach: Reach
    n_clusters: int
    has_memberships: bool
    boundary_width: float | None
    overrides: ReadOptions  # what the user said about the first file
    decided: ReadOptions  # how it was read
    agreement: float | None = None  # if it is made of summaries, the share of the fitted rows that it repeats
    reshaped: Reshaped | None = None

    def score(self, table: Table, names: tuple[str, ...], progress: Progress = no_progress) -> Scored:
        # `fitted` stays in the new file's spelling, since the values are under those names.
        features = replace(apply_preparation(self.fitted, table), fitted=in_terms_of(self.fitted, table))
        labels, memberships = self.assign(features.matrix, features.objects, progress)
        misfits = (labels >= 0) & self.reach.misses(features) if len(labels) else np.zeros(0, dtype=bool)
        assumed = _lacking_errors(features.fitted, table) if isinstance(self.rule, UncertainRule) else ()
        flags = {
            "errors assumed": np.full(len(labels), bool(assumed)),
            "on a boundary": self._boundary(features.matrix),
            MISFIT: misfits,
        }
        results = result_columns(features, labels, names, memberships, flags)
        return Scored(table, features, results, np.append(misfits, False)[features.object_of_row], assumed)

    def assign(
        self, X: Floats, objects: UncertainObjects | None = None, progress: Progress = no_progress
    ) -> tuple[Ints, Floats | None]:
        labels = np.empty(len(X), dtype=np.intp)
        memberships = np.empty((len(X), self.n_clusters)) if self.has_memberships else None
        for start in range(0, len(X), STEP_ROWS):
            progress(start / len(X))
            rows = slice(start, start + STEP_ROWS)
            shares: Floats | None
            if objects is not None and isinstance(self.rule, UncertainRule):
                some = UncertainObjects(objects.values[rows], objects.variances[rows], objects.spreads[rows])
                labels[rows], shares = self.rule.assign_objects(some)
            else:
                labels[rows] = self.rule.assign(X[rows])
                shares = self.rule.memberships(X[rows]) if self.has_memberships else None
            if memberships is not None:
                memberships[rows] = (
                    labels[rows, None] == np.arange(self.n_clusters) if shares is None else shares
                )
        if not -1 <= labels.min(initial=-1) <= labels.max(initial=-1) < self.n_clusters:
            raise UserError("The saved model is damaged: it names a cluster that it lacks. Save it again.")
        return labels, memberships

    def _boundary(self, X: Floats) -> Flags | None:
        """The rows that are nearly as close to a second centre, as rough-fuzzy c-means defines it."""
        if self.boundary_width is None or not isinstance(self.rule, NearestCenter) or not len(X):
            return None
        return boundary_rows(X, self.rule.centers, self.boundary_width)


def accuracy_note(summarised: Model | None) -> str:
    """How closely a model that was saved without data repeats the fit."""
    if summarised is None or summarised.agreement is None:
        return f"No cluster has {LEAST_ROWS} rows, so a file without data cannot score new rows."
    share = "all" if summarised.agreement == 1 else f"{math.floor(1000 * summarised.agreement) / 10:g}%"
    return (
        f"Without data, the saved model holds only summaries of {LEAST_ROWS} or more rows. "
        f"It gives {share} of the fitted rows their own cluster again."
    )


def _lacking_errors(fitted: FittedPreparation, table: Table) -> tuple[str, ...]:
    sources = {
        own.column: own.errors for own in fitted.encoders if isinstance(own, NumberEncoder) and own.errors
    }
    return tuple(
        name
        for name, source in sources.items()
        if not fitted.grouping
        and table.columns[name].errors is None
        and not (source.columns and table.columns.keys() >= set(source.columns))
    )


def assumed_note(columns: Sequence[str]) -> str:
    return (
        f"The new rows lack the errors of {listed(columns)}, so the first table's median errors were "
        "assumed. "
        "A row can change cluster for that alone: add the error columns before you count who moved."
    )
