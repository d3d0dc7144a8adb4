"""Where the error-aware mixture starts, which form it takes, and how many clusters it has.

Clusters are added one at a time. Each count is tried briefly from k-means, and from the last count's winner
with a dense patch added, which finds the small tight groups that k-means never isolates.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Progress, cluster_means, cluster_sizes, part_of, sample_rows
from ..checks import count_distinct_rows
from ..distances import squared_distances
from ..uncertain import check_objects
from .error_em import TINY, ErrorMixture, Fitter, posterior
from .kmeans import kmeans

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


class Form(NamedTuple):
    per_cluster: bool
    heavy_tails: bool


class Trial(NamedTuple):
    form: Form
    start: ErrorMixture
    mixture: ErrorMixture
    bic: float
    score: float  # the BIC with credit for correlated columns, to compare forms and counts by
    smallest: int  # the objects in its smallest cluster


class Search:
    """Tries `forms`, of which the last is the most flexible, on the objects of `fitter`."""

    def __init__(self, fitter: Fitter, forms: list[Form], rng: np.random.Generator) -> None:
        self.fitter, self.objects, self.forms, self.rng = fitter, fitter.objects, forms, rng
        self.least_size = min(LEAST_SIZE, max(2, len(self.objects) // 8))
        self.guesses = self._best_guesses()
        self.patches = self._patches()
        self.patch_densities = self.patches.log_densities(self.objects)

    def with_count(self, n_clusters: int, progress: Progress) -> Trial:
        winner = None
        # Growing a cluster at a time would take too long for large counts.
        for count in range(1 if n_clusters <= MOST_CLUSTERS else n_clusters - 1, n_clusters):
            stage = part_of(progress, (count - 1) / n_clusters, count / n_clusters)
            winner = self._contest(count, self.forms[-1:], winner, 1, stage)
        return self._contest(n_clusters, self.forms, winner, 1, part_of(progress, 1 - 1 / n_clusters, 1))

    def with_best_count(self, progress: Progress) -> Trial:
        most = min(MOST_CLUSTERS, max(1, len(self.objects) // self.least_size))
        best = winner = self._contest(1, self.forms, None, 1, part_of(progress, 0, 1 / most))
        for count in range(2, count_distinct_rows(self.guesses, enough=most) + 1):
            stage = part_of(progress, (count - 1) / most, count / most)
            winner = self._contest(count, self.forms, winner, self.least_size, stage)
            if winner.smallest >= self.least_size and winner.score < best.score:
                best = winner
            if count >= len(best.mixture.means) + PATIENCE:
                break
        return best

    def _contest(
        self, count: int, forms: list[Form], previous: Trial | None, least_size: int, progress: Progress
    ) -> Trial:
        """The best mixture of `count` clusters. BIC picks the form, and peaks pick among its starts.

        By BIC alone, a second cluster would rather mend the shape of a skewed crowd than mark a real group.
        """
        entries = list(product(self._starts(count, previous), forms))
        trials = []
        for done, (start, form) in enumerate(entries):
            progress(done / len(entries))
            trials.append(self._try(start, form))
        sound = [t for t in trials if t.smallest >= (self.least_size if t.form.per_cluster else least_size)]
        pool = sound or [trial for trial in trials if trial.smallest] or trials
        form = min(pool, key=lambda trial: trial.score).form
        rivals = sorted((trial for trial in pool if trial.form == form), key=lambda trial: trial.bic)
        gainers = [trial for trial in rivals if previous and trial.bic < previous.bic]
        return max(gainers, key=lambda trial: _count_peaks(trial.mixture), default=rivals[0])

    def _try(self, start: ErrorMixture, form: Form) -> Trial:
        variances = start.variances if form.per_cluster else start.shares[None] @ start.variances
        start = replace(start, variances=variances, heavy_tails=form.heavy_tails)
        mixtures, path = self.fitter.fit(start, max_iter=25, tol=1e-4)
        mixture = mixtures[-1]
        sizes = cluster_sizes(mixture.assign_objects(self.objects)[0], len(mixture.means))
        bic = mixture.bic(path.costs[-1], len(self.objects))
        return Trial(form, start, mixture, bic, bic - 2 * self._correlation_gain(mixture), int(sizes.min()))

    def _correlation_gain(self, mixture: ErrorMixture) -> float:
        """The log-likelihood that a correlation between the columns would add.

        A cluster's columns are independent, so without this credit BIC cuts a slanted group into slices.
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

    def _starts(self, count: int, previous: Trial | None) -> Iterator[ErrorMixture]:
        labels = kmeans(self.guesses, count, n_init=3, seed=int(self.rng.integers(2**31))).labels
        yield self._from_labels(self.guesses, labels)
        if previous:
            yield from self._with_patches(previous.mixture)

    def _from_labels(self, X: Floats, labels: Ints) -> ErrorMixture:
        sizes = cluster_sizes(labels)
        means = cluster_means(X, labels, len(sizes))
        variances = cluster_means((X - means[labels]) ** 2, labels, len(sizes))
        return ErrorMixture(sizes / len(X), means, variances + self.fitter.floor, False)

    def _best_guesses(self) -> Floats:
        """The values, each drawn towards its column's mean as far as its error warrants."""
        X = self.objects.values
        whole = self._try(self._from_labels(X, np.zeros(len(X), np.intp)), Form(False, False)).mixture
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
