"""The search for a table with errors, whose every level is an error-aware mixture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from ..arrays import Flags, Floats, Ints, Progress, cluster_means
from ..checks import check_n_clusters
from ..methods.error_mixture import MOST_CLUSTERS, PATCH_SHARE, Form, FormSearch, allowed_forms, fitted_from
from ..methods.error_mixture.em import ErrorMixture
from ..methods.kmeans import kmeans
from ..rules import Rule
from ..stability import STABLE
from ..uncertain import UncertainClustering, UncertainObjects
from .choice import Choice, Method, Rules, verdict_from
from .sample import SearchSample
from .search import Search
from .subspaces import whole_view

TIGHT = 0.05  # of a column's variance


class ErrorSearch(Search):
    def __init__(
        self, objects: UncertainObjects, sample: SearchSample, seed: int, progress: Progress
    ) -> None:
        super().__init__(sample, seed, progress)
        self.values, self.variances = objects.values[sample.rows], objects.variances[sample.rows]

    def best(self, family: str) -> Choice:
        """Where BIC never settles, it is mending the crowd's shape. A dense group then names the columns."""
        sample = self.sample
        views = sample.separation_columns()
        is_idle = views[1] & ~views[0] if len(views) > 1 else np.zeros(len(sample.varying), bool)
        grown = _Grown.of(self._points(~is_idle), allowed_forms("auto", "auto"), self.seed)
        best = grown.search.best(None, self.progress)
        count, variances = len(best.mixture.means), best.mixture.variances
        if count == MOST_CLUSTERS and len(variances) > 1:
            densest = np.log(variances).sum(axis=1).argmin()
            patch = np.zeros((2, len(is_idle)))
            patch[:, ~is_idle] = best.mixture.means[densest], variances[densest]
            is_tight = (patch[1] < TIGHT * self.values.var(axis=0)) & ~is_idle
            is_tight &= np.median(self.variances, axis=0) > 0  # without errors, its true width is not known
            if is_tight.sum() > 1:
                return self._dense_group(is_tight | sample.guidance.required, patch)
        # Refits keep the form, as they do the columns.
        method = self._method(~is_idle, partial(_Grown.of, forms=[best.form], seed=self.seed))
        method.rules = grown
        by_bic = method.choice(count, "errors")
        if count < 3 or verdict_from(by_bic.stability, is_parted=False) != "none":
            return by_bic
        # Along correlated columns BIC buys ever more clusters, which do not come back.
        fewer = (method.choice(own, "most_stable") for own in range(count - 1, 1, -1))
        return next((own for own in fewer if own.stability.min() >= STABLE), by_bic)

    def _dense_group(self, columns: Flags, patch: Floats) -> Choice:
        """The group against the crowd. Its width is first measured with the crowd in many pieces."""
        fine = _AroundPatch.of(self._points(columns), patch[:, columns], self.seed)(MOST_CLUSTERS).mixture
        fit = partial(_AroundPatch.of, patch=np.array([fine.means[-1], fine.variances[-1]]), seed=self.seed)
        return self._method(columns, fit).choice(2, "dense_group")

    def _points(self, columns: Flags) -> Floats:
        return np.hstack([self.values[:, columns], self.variances[:, columns]])

    def _method(self, columns: Flags, fit: Callable[[Floats], Rules]) -> Method:
        return Method("errors", replace(whole_view(self._points(columns)), columns=columns), fit, self.seed)


def finished(choice: Choice, objects: UncertainObjects, seed: int, progress: Progress) -> UncertainClustering:
    """The choice, fitted on to all the objects."""
    assert isinstance(choice.rule, _OnPairs)
    columns = choice.method.view.columns
    some = _objects(objects.values[:, columns], objects.variances[:, columns])
    fit = fitted_from(choice.rule.mixture, some, np.random.default_rng(seed), 200, 1e-6, progress)
    if columns.all():
        return fit
    assert isinstance(fit.rule, ErrorMixture)
    means = cluster_means(objects.values, fit.labels, fit.n_clusters)
    variances = np.ones((len(fit.rule.variances), len(columns)))
    means[:, columns], variances[:, columns] = fit.rule.means, fit.rule.variances
    rule = replace(fit.rule, means=means, variances=variances, ignored=~columns)
    return replace(fit, centers=means, rule=rule, center_history=None, feature_weights=columns.astype(float))


def _objects(values: Floats, variances: Floats) -> UncertainObjects:
    return UncertainObjects(values, variances, variances.sum(axis=1, where=np.isfinite(variances)))


@dataclass(frozen=True, eq=False)
class _OnPairs(Rule):
    """For points that hold the values and then their variances."""

    mixture: ErrorMixture

    def assign(self, X: Floats) -> Ints:
        return self.mixture.assign_objects(_objects(*np.split(X, 2, axis=1)))[0]

    def reordered(self, order: Ints) -> Self:
        return replace(self, mixture=self.mixture.reordered(order))


@dataclass(frozen=True)
class _Grown(Rules):
    search: FormSearch

    @classmethod
    def of(cls, points: Floats, forms: list[Form], seed: int) -> Self:
        return cls(
            FormSearch.on(_objects(*np.split(points, 2, axis=1)), forms, 1, np.random.default_rng(seed))
        )

    def __call__(self, n_clusters: int) -> Rule:
        check_n_clusters(self.search.guesses, n_clusters)
        return _OnPairs(self.search.grown(n_clusters).mixture)


@dataclass(frozen=True)
class _AroundPatch(Rules):
    """Mixtures whose last cluster starts from a patch's means and variances.

    It may grow no wider, or the likelihood would draw it into mending the crowd's shape.
    """

    search: FormSearch
    patch: Floats

    @classmethod
    def of(cls, points: Floats, patch: Floats, seed: int) -> Self:
        return cls(_Grown.of(points, [Form(per_cluster=True, heavy_tails=True)], seed).search, patch)

    def __call__(self, n_clusters: int) -> _OnPairs:
        guesses = self.search.guesses
        crowd = self.search.from_labels(guesses, kmeans(guesses, max(n_clusters - 1, 1), n_init=3).labels)
        start = ErrorMixture(
            np.append(crowd.shares * (1 - PATCH_SHARE), PATCH_SHARE),
            np.vstack([crowd.means, self.patch[0]]),
            np.vstack([crowd.variances, self.patch[1]]),
            heavy_tails=True,
            ceilings=np.vstack([np.full_like(crowd.variances, np.inf), self.patch[1]]),
        )
        return _OnPairs(self.search.fitter.fit(start, max_iter=100, tol=1e-5)[0][-1])
