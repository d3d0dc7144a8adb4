"""Latent class analysis for categories, ratings and numbers together, with a choice of columns."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, Ints, Progress, cluster_means, no_progress, sample_rows
from ..checks import check_flags, check_matrix, check_n_clusters, check_stopping, count_distinct_rows
from ..discrete import Variable, find_variables
from ..distances import runs
from ..projection import main_axes
from ..result import Clustering, remembers_columns
from ..rules import Rule
from ..scaling import standardised
from .kmeans import kmeans

# BIC finds ever more classes along continuous traits, so only classes that leave no doubt may be many.
MOST_CLASSES, MOST_SURE_CLASSES, SURE = 12, 24, 0.98
FIT_ROWS, SEARCH_ROWS = 20_000, 2000
MOST_AXES = 30
PATIENCE = 2  # the count is settled once this many more classes have not lowered the BIC
PRIOR_ROWS = 2.0  # average rows that are added to every class, so that no level is impossible in it


@dataclass(frozen=True, eq=False)
class LatentClasses(Rule):
    """A row's log-likelihood in each class is `terms @ coefficients`.

    Its terms are a mark for each level that it is at, then its standardised `numbers`, their squares, and 1.
    """

    kind = "latent_classes"
    columns: Ints
    lows: Floats
    highs: Floats
    numbers: Ints
    origin: Floats
    unit: Floats
    coefficients: Floats

    def terms(self, X: Floats, dtype: type[np.floating] = np.float64) -> Floats:
        values, scaled = X.take(self.columns, axis=1), (X[:, self.numbers] - self.origin) / self.unit
        marks = (values > self.lows) & (values <= self.highs)
        return np.hstack([marks, scaled, scaled**2, np.ones((len(X), 1))], dtype=dtype)

    def _logs(self, X: Floats) -> Floats:
        return np.concatenate(
            [
                self.terms(X[rows]) @ self.coefficients
                for rows in runs(len(X), 1 + 500_000 // len(self.coefficients))
            ]
        )

    def assign(self, X: Floats) -> Ints:
        return np.asarray(self._logs(X).argmax(axis=1))

    def memberships(self, X: Floats) -> Floats:
        return _posterior(self._logs(X).T)[0].T

    def reordered(self, order: Ints) -> Self:
        return replace(self, coefficients=self.coefficients[:, order])


class Fit(NamedTuple):
    rule: LatentClasses
    logs: Floats  # (classes, rows)
    has_say: Flags  # per column of X
    costs: list[float]  # the BIC after each step
    log_likelihood: float

    @property
    def labels(self) -> Ints:
        return np.asarray(self.logs.argmax(axis=0))

    @property
    def most_classes(self) -> int:
        """That are worth trying, if this is the best fit so far."""
        return MOST_SURE_CLASSES if _posterior(self.logs)[0].max(axis=0).mean() >= SURE else MOST_CLASSES


class Fitter:
    """EM on some rows. Each step gives each variable the form that gains most by BIC, or no say at all."""

    def __init__(self, X: Floats, variables: Sequence[Variable]) -> None:
        self.X, self.variables = X, variables
        columns, lows, highs = (
            np.concatenate([np.empty(0, kind), *(getattr(own, name) for own in variables)])
            for name, kind in (("columns", np.intp), ("lows", float), ("highs", float))
        )
        numbers = np.setdiff1d(np.arange(X.shape[1]), columns)
        numbers = numbers[np.ptp(X[:, numbers], axis=0) > 0]
        origin, unit = X[:, numbers].mean(axis=0), X[:, numbers].std(axis=0)
        self.blank = LatentClasses(columns, lows, highs, numbers, origin, unit, np.empty(0))
        self.terms = self.blank.terms(X, np.float32)  # a step's time goes to reading them
        sizes = np.array([len(own.columns) for own in variables], np.intp)
        self.is_level = np.arange(sizes.max(initial=1)) < sizes[:, None]
        self.is_ordered = np.array([own.is_ordered for own in variables], bool) & (sizes > 2)
        self._fits: dict[int, Fit] = {}

    @cached_property
    def _least_variances(self) -> Floats:
        """A pile of rows on one value is no tight class."""
        ordered, places = np.sort(self.X[:, self.blank.numbers].T, axis=1), np.arange(len(self.X))
        starts = np.maximum.accumulate(places * (np.diff(ordered, prepend=np.nan) != 0), axis=1)
        variances: Floats = np.maximum((places - starts + 1).max(axis=1) / len(self.X), 0.1) ** 2
        return variances

    def shuffled(self, donors: Ints) -> Self:
        """For `refine` and `logs`: each variable, and then each number, in its own order of the rows."""
        other = copy(self)
        other.terms = np.ones_like(self.terms)
        ends, n_numbers = np.cumsum([0, *self.is_level.sum(axis=1)]), len(self.blank.numbers)
        blocks = [
            *starmap(slice, pairwise(ends)),
            *(slice(ends[-1] + j, -1, n_numbers) for j in range(n_numbers)),
        ]
        for block, rows in zip(blocks, donors.T, strict=True):
            other.terms[:, block] = self.terms[rows, block]
        return other

    def best(self, n_classes: int, seed: int = 0, max_iter: int = 50, tol: float = 2e-4) -> Fit:
        if n_classes not in self._fits:
            fits = (self.refine(start, n_classes, max_iter, tol) for start in self._starts(n_classes, seed))
            self._fits[n_classes] = min(fits, key=lambda fit: (-len(np.unique(fit.labels)), fit.costs[-1]))
        return self._fits[n_classes]

    def by_bic(self, seed: int, progress: Progress) -> int:
        """The number of classes."""
        best = 1
        for count in range(
            2, count_distinct_rows(self.X, enough=min(MOST_SURE_CLASSES, len(self.X) // 5)) + 1
        ):
            if count > MOST_CLASSES and count > self.best(best, seed).most_classes:
                break
            progress(min(count / MOST_CLASSES, 1))
            fit = self.best(count, seed)
            if fit.costs[-1] < self.best(best, seed).costs[-1] and len(np.unique(fit.labels)) == count:
                best = count
            elif count >= best + PATIENCE:
                break
        return best

    def _starts(self, n_classes: int, seed: int) -> Iterator[Ints]:
        """k-means on the standardised columns, and on their main axes, where unrelated ones count little."""
        for points in self.layouts[0], self.layouts[1][:, : max(n_classes - 1, 1)]:
            yield kmeans(points, count_distinct_rows(points, enough=n_classes), n_init=3, seed=seed).labels

    @cached_property
    def layouts(self) -> tuple[Floats, Floats]:
        scaled = standardised(self.X)
        if scaled.shape[1] > 4 * MOST_AXES:
            scaled = scaled @ main_axes(scaled, MOST_AXES)
        left, spreads, _ = np.linalg.svd(scaled, full_matrices=False)
        return scaled, left * spreads

    def refine(self, labels: Ints, n_classes: int, max_iter: int, tol: float) -> Fit:
        n_rows, costs = len(self.X), list[float]()
        shares = (labels == np.arange(n_classes)[:, None]).astype(float)
        price = np.log(n_rows) / 2 * (n_classes - 1)  # of one more parameter in each class
        while len(costs) < max_iter and (len(costs) < 3 or abs(costs[-2] - costs[-1]) > 2 * tol * n_rows):
            sums = (shares.astype(np.float32) @ self.terms).astype(float)
            sizes, n_levels = sums[:, -1:], len(self.blank.columns)
            # While the start is still rough, no column is silenced.
            asked = price * bool(costs)
            levels, of_levels = self._levels(sums[:, :n_levels], asked)
            numbers, of_numbers = self._numbers(sums[:, n_levels:-1], sizes, asked)
            coefficients = np.hstack([levels, numbers])
            coefficients[:, -1:] += np.log((sizes + 1) / (n_rows + n_classes))
            logs = self.logs(coefficients.T)
            shares, log_likelihood = _posterior(logs)
            costs.append(2 * (price * (1 + of_levels.sum() + of_numbers.sum()) - log_likelihood))
        has_say = np.zeros(self.X.shape[1], bool)
        has_say[self.blank.numbers] = of_numbers > 0
        has_say[self.blank.columns] = (of_levels > 0).repeat(self.is_level.sum(axis=1))
        return Fit(replace(self.blank, coefficients=coefficients.T), logs, has_say, costs, log_likelihood)

    def logs(self, coefficients: Floats) -> Floats:
        """Each row's log-likelihood, as (classes, rows)."""
        return np.ascontiguousarray((self.terms @ coefficients.astype(np.float32)).T, float)

    def _levels(self, sums: Floats, price: float) -> tuple[Floats, Ints]:
        """Each level's log-probability in each class, and each variable's parameters per class."""
        is_level = self.is_level.T
        # As (levels, classes, variables), since NumPy sums slowly along a short last axis.
        counts = np.zeros((len(is_level), len(sums), is_level.shape[1]))
        variables, levels = self.is_level.nonzero()
        counts[levels, :, variables] = sums.T
        overall = counts.sum(axis=1, keepdims=True) + 0.5 * is_level[:, None]
        overall /= overall.sum(axis=0)
        free = counts + PRIOR_ROWS * overall
        free /= free.sum(axis=0)
        tilted = _tilted(overall, free) if self.is_ordered.any() else free
        forms = np.log(np.stack([np.broadcast_to(overall, free.shape), tilted, free]) + 1e-12)
        n_free = is_level.sum(axis=0) - 1
        n_parameters = np.stack([0 * n_free, np.where(self.is_ordered, 1, n_free + 1), n_free])
        gains = np.einsum("flcv,lcv->fv", forms, counts) - price * n_parameters
        gains[1, ~self.is_ordered] = -np.inf
        best = gains.argmax(axis=0)
        return forms[best[variables], levels, :, variables].T, n_parameters[best, np.arange(len(best))]

    def _numbers(self, moments: Floats, sizes: Floats, price: float) -> tuple[Floats, Ints]:
        """The coefficients of each normal density: one for all classes, or own means, or own widths too."""
        if not moments.size:
            return np.zeros((len(sizes), 1)), np.zeros(0, np.intp)
        sums, squares = np.hsplit(moments, 2)
        means = sums / (sizes + PRIOR_ROWS)
        scatters = squares - 2 * means * sums + sizes * means**2
        shared = scatters.sum(axis=0) / sizes.sum() + 0 * means
        own = (scatters + PRIOR_ROWS * shared) / (sizes + PRIOR_ROWS)
        centers = np.stack([0 * means, means, means])
        variances = np.maximum(np.stack([1 + 0 * means, shared, own]), self._least_variances)
        constants = -0.5 * (np.log(2 * np.pi * variances) + centers**2 / variances)
        forms = np.stack([centers / variances, -0.5 / variances, constants])
        gains = (forms[0] * sums + forms[1] * squares + forms[2] * sizes).sum(axis=1)
        best = (gains - price * np.arange(3)[:, None]).argmax(axis=0)
        linear, quadratic, constant = np.take_along_axis(forms, best[None, None, None], axis=1)[:, 0]
        return np.column_stack([linear, quadratic, constant.sum(axis=1)]), best


def _tilted(overall: Floats, free: Floats) -> Floats:
    """An ordered variable's overall shares, leaning by one slope per class to that class's mean level."""
    places = np.arange(len(overall), dtype=float)[:, None, None]
    slopes, means, shares = np.zeros(free.shape[1:]), (free * places).sum(axis=0), overall
    for _ in range(5):  # Newton's steps
        now = (shares * places).sum(axis=0)
        slopes += ((means - now) / ((shares * places**2).sum(axis=0) - now**2 + 1e-9)).clip(-1, 1)
        shares = overall * np.exp(slopes * places)
        shares /= shares.sum(axis=0)
    return shares


def _posterior(logs: Floats) -> tuple[Floats, float]:
    top = logs.max(axis=0)
    shares = np.exp(np.maximum(logs - top, -50))
    totals = shares.sum(axis=0)
    return shares / totals, float((np.log(totals) + top).sum())


@remembers_columns
def latent_classes(
    X: ArrayLike,
    n_clusters: int | None = None,
    *,
    categorical: Flags | None = None,
    max_iter: int = 200,
    tol: float = 1e-5,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Clustering:
    """Find classes within which the columns are independent. A column that does not help gets no say.

    A column with up to 11 values is a rating or a flag, and one with more is normal within each class.

    Parameters
    ----------
    X, n_clusters : (rows, columns), and the number of classes; None: by BIC, up to 12 (24 if sharp).
    categorical : a flag per column, true for one-hot ones. Those of one category must stand together.
    max_iter, tol : stop then, or once a step gains under `tol` of log-likelihood per row.
    seed, progress : fixes the samples and the starts; is called with the share done.

    Returns
    -------
    A `Clustering` whose `memberships` are probabilities, and whose `feature_weights` are 0 for the columns
    without a say. Its objective is the negative log-likelihood.

    References
    ----------
    Lazarsfeld and Henry (1968); Marbac and Sedki (2017).
    """
    X = check_matrix(X)
    check_stopping(max_iter, tol)
    if n_clusters is not None:
        check_n_clusters(X, n_clusters)
    rng = np.random.default_rng(seed)
    sample = X[sample_rows(len(X), FIT_ROWS, rng)]
    variables = find_variables(sample, check_flags(categorical, X.shape[1]))
    search = Fitter(sample[sample_rows(len(sample), SEARCH_ROWS, rng)], variables)
    count = n_clusters or search.by_bic(seed, progress)
    fit = Fitter(sample, variables).refine(search.best(count, seed).rule.assign(sample), count, max_iter, tol)
    memberships = fit.rule.memberships(X)
    labels = memberships.argmax(axis=1)
    is_most = n_clusters is None and count >= search.best(count, seed).most_classes
    progress(1.0)
    return Clustering(
        labels=labels,
        centers=cluster_means(X, labels, count),
        objective=-fit.log_likelihood,
        n_iter=len(fit.costs),
        converged=len(fit.costs) < max_iter,
        rule=fit.rule,
        memberships=memberships,
        feature_weights=None if fit.has_say.all() or not fit.has_say.any() else fit.has_say.astype(float),
        sample_size=len(sample) if len(sample) < len(X) else None,
        chosen={"bic": fit.costs[-1]},
        caveats=("most_clusters",) if is_most else (),
    ).numbered_by_size()
