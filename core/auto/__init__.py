"""The automatic answer: which columns, which method, how many clusters, and whether they are real."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, cluster_sizes, no_progress
from ..checks import (
    InputError,
    check_choice,
    check_flags,
    check_matrix,
    check_n_clusters,
    count_distinct_rows,
)
from ..distances import runs
from ..metrics.internal import squares_to_centers
from ..result import Clustering, remembers_columns
from ..uncertain import UncertainClustering, UncertainObjects
from .choice import Choice, Family, Reason, Verdict, verdict_from
from .errors import ErrorSearch, finished
from .ladder import Ladder, Level
from .mixtures import MOST_CLUSTERS
from .sample import SearchSample, checked_guidance
from .search import Search
from .segments import segmenting
from .separation import are_separated, judge
from .subspaces import whole_view

__all__ = [
    "AutoClustering",
    "Family",
    "Level",
    "Reason",
    "UncertainAutoClustering",
    "Verdict",
    "are_separated",
    "auto_cluster",
    "judge",
    "refit_like",
    "verdict_from",
]

SAMPLE_ROWS = 8000
CELLS_AT_ONCE = 400_000


@dataclass(frozen=True, kw_only=True, eq=False)
class AutoClustering(Clustering):
    """A `Clustering`, with the verdict on it and how it was chosen.

    Attributes
    ----------
    verdict : "distinct" (well separated and stable), "slices" (stable segments) or "none" (neither).
    stability : per cluster, its mean Jaccard overlap with its best match when other rows are fitted.
    family, reason : the method, as `auto_cluster` names it; and the step that chose it, a `Reason`.
    levels, alternatives : up to six answers from coarse to fine; and those other than the default.
    """

    verdict: Verdict
    family: Family
    reason: Reason
    stability: Floats
    ladder: Ladder | None = field(default=None, repr=False)

    @property
    def levels(self) -> tuple[Level, ...]:
        return () if self.ladder is None else self.ladder.levels()

    @property
    def alternatives(self) -> tuple[Level, ...]:
        return tuple(level for level in self.levels if level.relation != "default")

    def with_count(
        self, X: Floats | UncertainObjects, n_clusters: int, progress: Progress = no_progress
    ) -> AutoClustering:
        """What `auto_cluster` gives for the same `X` and that count, without searching again."""
        if self.ladder is None:
            raise InputError("this result has no search to go on from")
        check_n_clusters(_values(X), n_clusters)
        return _answer(X, self.ladder, n_clusters, progress)


@dataclass(frozen=True, kw_only=True, eq=False)
class UncertainAutoClustering(AutoClustering, UncertainClustering):
    """The automatic answer for uncertain objects."""


@remembers_columns
def auto_cluster(
    X: ArrayLike | UncertainObjects,
    n_clusters: int | None = None,
    *,
    family: Literal["any", "kmeans", "mixture", "shapes", "classes"] = "any",
    select_columns: bool = True,
    categorical: Flags | None = None,
    required: Flags | None = None,
    missing: Flags | None = None,
    follow_scale: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> AutoClustering:
    """Choose the columns, the method and the number of clusters, and judge the result.

    Parameters
    ----------
    X, n_clusters : (rows, columns) of finite numbers, or `UncertainObjects`, whose every level is an
        error-aware mixture; and the number of clusters, which None chooses.
    family : "any", "kmeans", "mixture" (Gaussian), "shapes" (nearest-neighbour graph) or "classes" (latent).
    select_columns : False clusters on every column. Dropped ones have 0 in `feature_weights`.
    categorical, required : flags per column, true for one-hot columns; and for those that must be used.
    missing : a flag per cell, true where the value was imputed, so that it makes no group.
    follow_scale : whether the columns' relative sizes are meant, as weights or a shared unit are.
    seed, progress : fixes the sample of up to 8,000 rows and the starts; is called with the share done.

    Returns
    -------
    An `AutoClustering` without noise. Its objective is the sum of squared distances to the cluster means.
    """
    data = X if isinstance(X, UncertainObjects) else check_matrix(X)
    X = _values(data)
    check_choice("family", family, ("any", *get_args(Family)[:-1]))
    if n_clusters is not None:
        check_n_clusters(X, n_clusters)
    required = check_flags(required, X.shape[1]) | (not select_columns)
    guidance = replace(
        checked_guidance(X, categorical, missing), required=required, follow_scale=follow_scale
    )
    sample = SearchSample(X, SAMPLE_ROWS, guidance, seed)
    if isinstance(data, UncertainObjects):
        return _answer(
            data, Ladder(ErrorSearch(data, sample, seed, _Creeping()), "errors"), n_clusters, progress
        )
    return _answer(data, Ladder(Search(sample, seed, _Creeping()), family), n_clusters, progress)


def refit_like(result: AutoClustering, *, seed: int = 0) -> Callable[[Floats], Clustering]:
    """A fit of other rows with the result's method, count and columns, for `cluster_stability`."""
    family = "mixture" if result.family == "errors" else result.family
    weights = 1.0 if result.feature_weights is None else result.feature_weights

    def refit(X: Floats) -> Clustering:
        return auto_cluster(X * weights, result.n_clusters, family=family, select_columns=False, seed=seed)

    return refit


class _Creeping:
    """How many stages the search needs is not known ahead, so each report covers a part of what is left."""

    def __init__(self) -> None:
        self.report: Progress = no_progress
        self.left = 1.0

    def __call__(self, share: float) -> None:
        self.left *= 0.99
        self.report(1 - self.left)


def _values(data: Floats | UncertainObjects) -> Floats:
    return data.values if isinstance(data, UncertainObjects) else data


def _answer(
    data: Floats | UncertainObjects, ladder: Ladder, n_clusters: int | None, progress: Progress
) -> AutoClustering:
    creeping = ladder.search.progress
    assert isinstance(creeping, _Creeping)
    creeping.report, creeping.left = progress, 1.0
    try:
        result = (
            _with_errors(data, ladder, n_clusters)
            if isinstance(data, UncertainObjects)
            else _plain(data, ladder, n_clusters)
        )
    finally:
        creeping.report = no_progress  # the result outlives whatever shows the progress
    progress(1.0)
    if result.family == ladder.family != "errors":
        return replace(result, reason="family_given")
    return replace(result, reason="count_given") if n_clusters else result


def _plain(X: Floats, ladder: Ladder, n_clusters: int | None) -> AutoClustering:
    search, (choice, labels, is_sampled) = ladder.search, _labelled(X, ladder, n_clusters)
    centers, used = (
        cluster_means(X, labels, choice.n_clusters),
        search.columns_of(choice) | ~search.sample.varying,
    )
    fit = Clustering(
        labels=labels,
        centers=centers,
        objective=float(squares_to_centers(X, labels, centers).sum()),
        n_iter=1,
        converged=True,
        rule=choice.method.view.rule(choice.rule),
        feature_weights=None if used.all() else used.astype(np.float64),
        sample_size=search.sample.size if is_sampled and search.sample.size < len(X) else None,
    )
    return AutoClustering(
        **vars(fit.numbered_by_size()),
        verdict=ladder.verdict(choice) if is_sampled else "none",
        family=choice.method.family,
        reason=choice.reason,
        stability=choice.stability[fit.order_by_size()],
        ladder=ladder if _can_search(ladder, 2) else None,
    )


def _with_errors(objects: UncertainObjects, ladder: Ladder, n_clusters: int | None) -> AutoClustering:
    search, choice = ladder.search, ladder.default if n_clusters is None else ladder.with_count(n_clusters)
    fit = finished(choice, objects, search.seed, search.progress)
    shared = np.zeros((fit.n_clusters, choice.n_clusters))
    np.add.at(shared, (fit.labels[search.sample.rows], choice.labels), 1)
    return UncertainAutoClustering(
        **vars(fit),
        verdict=ladder.verdict(choice),
        family="errors",
        reason=choice.reason,
        stability=choice.stability[shared.argmax(axis=1)] * shared.any(axis=1),
        ladder=ladder,
    )


def _can_search(ladder: Ladder, count: int) -> bool:
    values = ladder.search.sample.values
    return 1 < count <= MOST_CLUSTERS and count_distinct_rows(values, enough=count + 1) > count


def _labelled(X: Floats, ladder: Ladder, n_clusters: int | None) -> tuple[Choice, Ints, bool]:
    """The ladder's answer; or, where the sample cannot give that many clusters, k-means on all the rows."""
    count = count_distinct_rows(X, enough=2) if n_clusters is None else n_clusters
    if _can_search(ladder, count):
        choice = ladder.default if n_clusters is None else ladder.with_count(n_clusters)
        labels = _assign(X, choice, ladder.search.progress)
        if cluster_sizes(labels, choice.n_clusters).all():
            return choice, labels, True
        count = choice.n_clusters
    choice = segmenting(whole_view(X), ladder.search.seed).choice(count, "silhouette")
    return choice, choice.labels, False


def _assign(X: Floats, choice: Choice, progress: Progress) -> Ints:
    rule, labels = choice.method.view.rule(choice.rule), np.empty(len(X), np.intp)
    for rows in runs(len(X), CELLS_AT_ONCE // X.shape[1] + 1):
        labels[rows] = rule.assign(X[rows])
        progress(min(rows.stop / len(X), 1))
    return labels
