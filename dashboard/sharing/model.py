"""All that it takes to give new rows their clusters."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from clusterlab.core.arrays import Flags, Floats, Ints, Progress, no_progress
from clusterlab.core.methods.fuzzy.rough import boundary_rows
from clusterlab.core.rules import NearestCenter, Rule
from clusterlab.core.uncertain import UncertainObjects, UncertainRule
from clusterlab.dashboard.analysis.results import result_columns
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import Features, FittedPreparation
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation, in_terms_of
from clusterlab.dashboard.reading.table import ReadOptions, Table
from clusterlab.dashboard.sharing.reach import Reach, reach_of

MISFIT = "fits no cluster"
STEP_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Scored:
    """A table of new rows with their clusters."""

    table: Table
    features: Features
    results: pl.DataFrame  # the columns that an export adds
    misfits: Flags  # per table row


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

    def score(self, table: Table, names: tuple[str, ...], progress: Progress = no_progress) -> Scored:
        # `fitted` stays in the new file's spelling, since the values are under those names.
        features = replace(apply_preparation(self.fitted, table), fitted=in_terms_of(self.fitted, table))
        labels, memberships = self.assign(features.matrix, features.objects, progress)
        misfits = (labels >= 0) & self.reach.misses(features) if len(labels) else np.zeros(0, dtype=bool)
        flags = {"on a boundary": self._boundary(features.matrix), MISFIT: misfits}
        results = result_columns(features, labels, names, memberships, flags)
        return Scored(table, features, results, np.append(misfits, False)[features.object_of_row])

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


def model_of(analysis: Analysis) -> Model:
    result, width = analysis.clustering, None
    if result.boundary is not None:
        width = float(analysis.parameters.get("threshold", analysis.method.accepts["threshold"].default))
    return Model(
        fitted=analysis.features.fitted,
        rule=result.rule,
        reach=reach_of(analysis.features, result),
        n_clusters=result.n_clusters,
        has_memberships=result.memberships is not None,
        boundary_width=width,
        overrides=analysis.recipe.reading,
        decided=analysis.table.options,
    )
