"""The error-aware mixture and its search: the noisier a cell, the less it says about its object's cluster.

Clusters are added one at a time. Each count is tried briefly from k-means, and from the last count's winner
with a dense patch added, which finds the small tight groups that k-means never isolates.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Ints, Progress, cluster_means, cluster_sizes, no_progress, part_of, sample_rows
from ...checks import InputError, check_choice, check_n_clusters, check_stopping, count_distinct_rows
from ...distances import Points, squared_distances
from ...result import Clustering, remembers_columns
from ...uncertain import UncertainClustering, UncertainObjects, check_objects
from ..kmeans import kmeans
from .em import TINY, ErrorMixture, Fitter, posterior

MOST_CLUSTERS = 12
# The count is settled once this many more clusters have not lowered the BIC.
PATIENCE = 2
# A cluster needs this many objects to have variances of its own, or to count when the number is chosen.
LEAST_SIZE = 5
N_PATCHES = 128
PATCH_SHARE = 0.025
PATCHES_TRIED = 3
# A cluster is a peak if the log of the density falls by this much on the way to every larger cluster.
PEAK_FALL = 0.5

# The search sees as many objects as make this many cells, within these limits.
SEARCH_CELLS = 16_000
SEARCH_ROWS = (400, 3000)
FIT_ROWS = 100_000
FARTHEST_ROWS = 30


class Form(NamedTuple):
    per_cluster: bool
    heavy_tails: bool


class Candidate(NamedTuple):
    form: Form
    start: ErrorMixture
    mixture: ErrorMixture
    bic: float
    score: float  # the BIC with credit for correlated columns, to compare forms and counts by
    smallest: int  # the objects in its smallest cluster


class FormSearch:
    """Tries `forms`, of which the last is the most flexible, on the objects of `fitter`."""

    def __init__(self, fitter: Fitter, forms: list[Form], rng: np.random.Generator) -> None:
        self.fitter, self.objects, self.forms, self.rng = fitter, fitter.objects, forms, rng
        self.least_size = min(LEAST_SIZE, max(2, len(self.objects) // 8))
        self.guesses = self._best_guesses()
        self.patches = self._patches()
        self.patch_densities = self.patches.log_densities(self.objects)
        self._grown: dict[int, tuple[list[Candidate], Candidate]] = {}

    @classmethod
    def on(
        cls, objects: UncertainObjects, forms: list[Form], count: int, rng: np.random.Generator
    ) -> FormSearch:
        """On a sample that can hold `count` clusters."""
        size = max(20 * count, int(np.clip(SEARCH_CELLS // objects.values.shape[1], *SEARCH_ROWS)))
        sample, weights = _sample(objects, size, count, rng)
        return cls(Fitter(sample, weights / weights.mean(), _variance_floor(sample.values)), forms, rng)

    def grown(self, count: int) -> Candidate:
        """The winner of that count, whatever BIC says of it."""
        previous = self.grown(count - 1) if count > 1 else None
        return self._grow(count, previous, no_progress)[1]

    def _grow(
        self, count: int, previous: Candidate | None, progress: Progress
    ) -> tuple[list[Candidate], Candidate]:
        if count not in self._grown:
            trials = self._trials(count, previous, progress)
            self._grown[count] = trials, self._winner(trials, previous, self.least_size)
        return self._grown[count]

    def best(self, n_clusters: int | None, progress: Progress) -> Candidate:
        """The best count by BIC, or the count given. Asking for the best one changes nothing."""
        most = min(MOST_CLUSTERS, max(1, len(self.objects) // self.least_size))
        most = max(count_distinct_rows(self.guesses, enough=most), n_clusters or 1)
        # Growing a cluster at a time would take too long for large counts.
        counts = range(1 if most <= MOST_CLUSTERS else most - 1, most + 1)
        best = winner = asked = None
        for count in counts:
            stage = part_of(progress, (count - 1) / most, count / most)
            trials, grown = self._grow(count, winner, stage)
            if count == n_clusters:  # the user may want a cluster of one outlier
                asked = self._winner(trials, winner, 1)
            winner = grown
            if best is None or (winner.smallest >= self.least_size and winner.score < best.score):
                best = winner
            n_best = len(best.mixture.means)
            if asked and (n_best != n_clusters or asked is best):
                return asked
            if count >= max(n_best + PATIENCE, n_clusters or 1):
                break
        assert best is not None
        return best

    def _trials(self, count: int, previous: Candidate | None, progress: Progress) -> list[Candidate]:
        entries = list(product(self._starts(count, previous), self.forms))
        trials = []
        for done, (start, form) in enumerate(entries):
            progress(done / len(entries))
            trials.append(self._try(start, form))
        return trials

    def _winner(self, trials: list[Candidate], previous: Candidate | None, least_size: int) -> Candidate:
        """BIC picks the form, and peaks pick among its starts.

        By BIC alone, a second cluster would rather mend the shape of a skewed crowd than mark a real group.
        """
        sound = [t for t in trials if t.smallest >= (self.least_size if t.form.per_cluster else least_size)]
        pool = sound or [trial for trial in trials if trial.smallest] or trials
        form = min(pool, key=lambda trial: trial.score).form
        rivals = sorted((trial for trial in pool if trial.form == form), key=lambda trial: trial.bic)
        gainers = [trial for trial in rivals if previous and trial.bic < previous.bic]
        return max(gainers, key=lambda trial: _count_peaks(trial.mixture), default=rivals[0])

    def _try(self, start: ErrorMixture, form: Form) -> Candidate:
        variances = start.variances if form.per_cluster else start.shares[None] @ start.variances
        start = replace(start, variances=variances, heavy_tails=form.heavy_tails)
        mixtures, path = self.fitter.fit(start, max_iter=25, tol=1e-4)
        mixture = mixtures[-1]
        sizes = cluster_sizes(mixture.assign_objects(self.objects)[0], len(mixture.means))
        bic = mixture.bic(path.costs[-1], len(self.objects))
        return Candidate(
            form, start, mixture, bic, bic - 2 * self._correlation_gain(mixture), int(sizes.min())
        )

    def _correlation_gain(self, mixture: ErrorMixture) -> float:
        """The log-likelihood that a correlation between the columns would add.

        A cluster's columns are independent, so without this credit BIC cuts a slanted group into pieces.
        """
        n_objects, n_columns = self.objects.values.shape
        if n_columns >= n_objects:
            return 0.0
        # Made-up uncorrelated objects keep a wide table's chance correlations from counting.
        products = n_columns**2 / n_objects * np.eye(n_columns)
        for block in mixture.blocks(self.objects):
            counts = posterior(block.log_densities)[0] * block.pulls * self.fitter.weights[block.rows]
            residuals = block.scores * np.sqrt(counts[:, None] / np.maximum(block.precisions, TINY))
            products += np.tensordot(residuals, residuals, axes=((0, 2), (0, 2)))
        return float(n_objects / 2 * (np.log(products.diagonal()).sum() - np.linalg.slogdet(products)[1]))

    def _starts(self, count: int, previous: Candidate | None) -> Iterator[ErrorMixture]:
        labels = kmeans(self.guesses, count, n_init=3, seed=int(self.rng.integers(2**31))).labels
        yield self.from_labels(self.guesses, labels)
        if previous:
            yield from self._with_patches(previous.mixture)

    def from_labels(self, X: Floats, labels: Ints) -> ErrorMixture:
        sizes = cluster_sizes(labels)
        means = cluster_means(X, labels, len(sizes))
        variances = cluster_means((X - means[labels]) ** 2, labels, len(sizes))
        return ErrorMixture(sizes / len(X), means, variances + self.fitter.floor, False)

    def _best_guesses(self) -> Floats:
        """The values, each drawn towards its column's mean as far as its error warrants."""
        X = self.objects.values
        whole = self._try(self.from_labels(X, np.zeros(len(X), np.intp)), Form(False, False)).mixture
        trust = whole.variances / (whole.variances + self.objects.variances)
        return trust * X + (1 - trust) * whole.means

    def _patches(self) -> ErrorMixture:
        """Small clusters to add, each made of a random object's nearest neighbours."""
        X = self.guesses
        size = max(2 * self.least_size, round(PATCH_SHARE * len(X)))
        seeds = X[sample_rows(len(X), N_PATCHES, self.rng)]
        neighbours = X[squared_distances(seeds, X).argsort(axis=1)[:, :size]]
        shares = np.full(len(seeds), min(0.5, size / len(X)))
        variances = neighbours.var(axis=1) + self.fitter.floor
        return ErrorMixture(shares, neighbours.mean(axis=1), variances, self.forms[-1].heavy_tails)

    def _with_patches(self, mixture: ErrorMixture) -> Iterator[ErrorMixture]:
        """The mixture with one more cluster, for each of the patches that raise its likelihood most."""
        share = self.patches.shares[0]
        variances = np.broadcast_to(mixture.variances, mixture.means.shape)
        explained = posterior(mixture.log_densities(self.objects))[1]
        for _ in range(PATCHES_TRIED):
            options = np.logaddexp(explained + math.log(1 - share), self.patch_densities)
            patch = int((options @ self.fitter.weights).argmax())
            explained = options[patch]  # so that the next patch lies elsewhere
            yield replace(
                mixture,
                shares=np.append(mixture.shares * (1 - share), share),
                means=np.vstack([mixture.means, self.patches.means[patch]]),
                variances=np.vstack([variances, self.patches.variances[patch]]),
            )


def _count_peaks(mixture: ErrorMixture) -> int:
    """How many clusters stand out from all larger ones, and are not just a shoulder or a halo of one."""
    peaks = 0
    for mean, share in zip(mixture.means, mixture.shares, strict=True):
        ways = mean + np.linspace(0, 1, 11)[:, None, None] * (mixture.means - mean)
        spots = check_objects(ways.reshape(-1, len(mean)))
        heights = posterior(mixture.log_densities(spots))[1].reshape(ways.shape[:2])
        falls = heights[0] - heights.min(axis=0)
        peaks += bool(np.all(falls[mixture.shares > share] > PEAK_FALL))
    return peaks


@remembers_columns
def error_aware_mixture(
    objects: UncertainObjects | ArrayLike,
    n_clusters: int | None = None,
    *,
    variances: Literal["auto", "shared", "per-cluster"] = "auto",
    tails: Literal["auto", "normal", "heavy"] = "auto",
    start: Clustering | None = None,
    max_iter: int = 200,
    tol: float = 1e-6,
    seed: int = 0,
    progress: Progress = no_progress,
) -> UncertainClustering:
    """Fit clusters whose scatter is their own variance plus each cell's squared error.

    What is left on "auto", and the number of clusters if it is None, is chosen by BIC on a sample.

    Parameters
    ----------
    objects, n_clusters : `UncertainObjects` or a plain matrix, and the count; None chooses from 1 to 12.
    variances, tails : "shared" by all clusters or "per-cluster"; "normal", or "heavy" for Student's t.
    start : an earlier result of this function to go on from, in place of the search.
    max_iter, tol : stop then, or once a step gains under `tol` of log-likelihood per object.
    seed, progress : fixes the samples and starts; is called with the share done.

    Returns
    -------
    A `Clustering` whose `memberships` are probabilities, and whose `predict` also takes uncertain objects.
    Its objective is the negative log-likelihood.
    """
    objects = check_objects(objects)
    if n_clusters is not None:
        check_n_clusters(objects.values, n_clusters)
    check_stopping(max_iter, tol)
    forms, rng, count = allowed_forms(variances, tails), np.random.default_rng(seed), n_clusters or 1

    if start is None:
        search = FormSearch.on(objects, forms, count, rng)
        best = search.best(n_clusters, part_of(progress, 0, 0.5))
        # A small table is fitted from the winner's start, so that the history shows the whole way.
        first = best.start if len(search.objects) == len(objects) else best.mixture
    elif isinstance(start.rule, ErrorMixture) and start.centers.shape[1] == objects.values.shape[1]:
        first = start.rule
    else:
        raise InputError("start must be a result of error_aware_mixture on the same columns")
    result = fitted_from(first, objects, rng, max_iter, tol, part_of(progress, 0.5, 1))
    is_capped = n_clusters is None and result.n_clusters == MOST_CLUSTERS
    return replace(result, caveats=("most_clusters",)) if is_capped else result


def fitted_from(
    first: ErrorMixture,
    objects: UncertainObjects,
    rng: np.random.Generator,
    max_iter: int,
    tol: float,
    progress: Progress,
) -> UncertainClustering:
    fitted, weights = _sample(objects, FIT_ROWS, len(first.means), rng)
    size = int(np.clip(SEARCH_CELLS // objects.values.shape[1], *SEARCH_ROWS))
    floor = _variance_floor(fitted.values[:: max(1, len(fitted) // size)])
    mixtures, path = Fitter(fitted, weights, floor).fit(first, max_iter=max_iter, tol=tol, progress=progress)
    mixture = replace(mixtures[-1], ceilings=np.inf)
    labels, memberships = mixture.assign_objects(objects)
    return UncertainClustering(
        labels=labels,
        centers=mixture.means,
        objective=float(path.costs[-1]),
        n_iter=len(path.costs),
        converged=path.converged,
        rule=mixture,
        memberships=memberships,
        history=path.costs,
        center_history=np.array([step.means for step in mixtures]),
        sample_size=None if fitted is objects else len(fitted),
        chosen={
            "bic": mixture.bic(path.costs[-1], len(objects)),
            "per_cluster_variances": float(len(mixture.variances) > 1),
            "heavy_tails": float(mixture.heavy_tails),
        },
    ).numbered_by_size()


def allowed_forms(variances: str, tails: str) -> list[Form]:
    """The forms that the options allow, the most flexible last."""
    per_cluster = {"auto": (False, True), "shared": (False,), "per-cluster": (True,)}
    heavy = {"auto": (False, True), "normal": (False,), "heavy": (True,)}
    check_choice("variances", variances, tuple(per_cluster))
    check_choice("tails", tails, tuple(heavy))
    return [Form(*pair) for pair in product(per_cluster[variances], heavy[tails])]


def _sample(
    objects: UncertainObjects, size: int, n_distinct: int, rng: np.random.Generator
) -> tuple[UncertainObjects, Floats]:
    """`size` objects, the farthest ones and the rest at random, with how many objects each stands for."""
    X = objects.values
    if len(X) <= size:
        return objects, np.ones(len(X))
    points, rows = Points(X), sample_rows(len(X), size, rng)
    certain = np.argpartition(points.distances(points.origin[None])[0], -FARTHEST_ROWS)[-FARTHEST_ROWS:]
    if count_distinct_rows(X[rows], enough=2 * n_distinct) < 2 * n_distinct:
        certain = np.union1d(certain, np.unique(X, axis=0, return_index=True)[1][:n_distinct])
    drawn = rng.choice(np.setdiff1d(rows, certain), size - len(certain), replace=False)
    weights = np.r_[np.ones(len(certain)), np.full(len(drawn), (len(X) - len(certain)) / len(drawn))]
    rows = np.r_[certain, drawn]
    return UncertainObjects(X[rows], objects.variances[rows], objects.spreads[rows]), weights


def _variance_floor(X: Floats) -> Floats:
    """The variance of rounding to each column's usual step, so that ties do not pass for a tight cluster."""
    steps = [np.diff(np.unique(column)) for column in X.T]
    return np.array([np.quantile(step**2 / 12, 0.5, method="lower") if len(step) else 1 for step in steps])
