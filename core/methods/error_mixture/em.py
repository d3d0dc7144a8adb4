"""Expectation-maximisation for a mixture whose every cell brings its own error.

A value in cluster i scatters about the mean with the variance T + S: the cluster's own T, plus the cell's
squared error S. Arrays are (clusters, columns, rows), a few rows at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Flags, Floats, Ints, Progress, no_progress
from ...distances import runs
from ...uncertain import UncertainObjects, UncertainRule
from ..fixed_point import Move, Path, iterate

# Smaller than the kernel's blocks, as a step holds several float64 arrays at once.
BLOCK_CELLS = 32_000
# Student's degrees of freedom for heavy tails.
FREEDOM = 4.0
TINY = 1e-300


class RowDensities(NamedTuple):
    """Some rows as every cluster sees them."""

    rows: slice
    log_densities: Floats  # (clusters, rows), times the clusters' shares
    pulls: Floats | float  # (clusters, rows): below 1 for a row far out in a heavy tail
    precisions: Floats  # 1 / (T + S), with one layer if T is shared
    scores: Floats  # (value - mean) / (T + S)


@dataclass(frozen=True, eq=False)
class ErrorMixture(UncertainRule):
    kind = "error_mixture"
    shares: Floats
    means: Floats
    variances: Floats  # (clusters, columns), or a single row that all clusters share
    heavy_tails: bool
    ignored: Flags | None = None  # columns that count as missing in every row
    ceilings: Floats | float = np.inf  # that a fit keeps the variances under

    def assign_objects(self, objects: UncertainObjects) -> tuple[Ints, Floats]:
        memberships = np.hstack([posterior(block.log_densities)[0] for block in self.blocks(objects)])
        return memberships.argmax(axis=0), memberships.T

    def reordered(self, order: Ints) -> Self:
        variances = self.variances[order] if len(self.variances) > 1 else self.variances
        return replace(self, shares=self.shares[order], means=self.means[order], variances=variances)

    def bic(self, cost: float, n_objects: int) -> float:
        """The Bayesian information criterion, from the negative log-likelihood. Lower is better."""
        n_parameters = len(self.shares) - 1 + self.means.size + self.variances.size + self.heavy_tails
        return float(2 * cost + n_parameters * math.log(n_objects))

    def log_densities(self, objects: UncertainObjects) -> Floats:
        return np.hstack([block.log_densities for block in self.blocks(objects)])

    def blocks(self, objects: UncertainObjects) -> Iterator[RowDensities]:
        n_columns = self.means.shape[1]
        constants = _log_constants(n_columns, self.heavy_tails)
        for rows in runs(len(objects), max(32, BLOCK_CELLS // self.means.size)):
            errors = np.ascontiguousarray(objects.variances[rows].T)
            if self.ignored is not None:
                errors = np.where(self.ignored[:, None], np.inf, errors)
            missing = np.isinf(errors)
            n_present = n_columns - missing.sum(axis=0)
            precisions = errors + self.variances[:, :, None]
            np.reciprocal(precisions, out=precisions)
            offsets = np.ascontiguousarray(objects.values[rows].T) - self.means[:, :, None]
            scores = offsets * precisions
            squares = np.einsum("kdn,kdn->kn", offsets, scores)
            # A missing value has no precision; counting it as 1 leaves it out of the determinant.
            heights = np.log(precisions + missing if missing.any() else precisions).sum(axis=1) / 2
            heights = heights + constants[n_present] + np.log(self.shares)[:, None]
            if self.heavy_tails:
                falls = (FREEDOM + n_present) / 2 * np.log1p(squares / FREEDOM)
                pulls = (FREEDOM + n_present) / (FREEDOM + squares)
                yield RowDensities(rows, heights - falls, pulls, precisions, scores)
            else:
                yield RowDensities(rows, heights - squares / 2, 1.0, precisions, scores)


def posterior(log_densities: Floats) -> tuple[Floats, Floats]:
    """The (clusters, rows) probabilities, and each row's log-likelihood."""
    peaks = log_densities.max(axis=0)
    odds = np.exp(np.maximum(log_densities - peaks, -200))  # numbers near underflow are slow
    totals = odds.sum(axis=0)
    return odds / totals, peaks + np.log(totals)


class Fitter:
    """Fits mixtures to one set of weighted objects, keeping each column's T above its `floor`."""

    def __init__(self, objects: UncertainObjects, weights: Floats, floor: Floats) -> None:
        self.objects = UncertainObjects(
            np.asfortranarray(objects.values), np.asfortranarray(objects.variances), objects.spreads
        )
        self.weights, self.floor = weights, floor
        self.least_errors = np.nan_to_num(self.objects.variances.min(axis=0), posinf=0)

    def fit(
        self, start: ErrorMixture, *, max_iter: int, tol: float, progress: Progress = no_progress
    ) -> tuple[list[ErrorMixture], Path]:
        """The mixture at the start and after each iteration, until one gains under `tol` per object."""
        units = np.sqrt(start.variances + self.least_errors)

        def unpack(state: Floats) -> ErrorMixture:
            n_clusters = len(start.means)
            log_shares, moves, growth = np.split(state, [n_clusters, n_clusters + start.means.size])
            shares = posterior(log_shares[:, None])[0][:, 0]
            variances = start.variances * np.exp(growth.clip(-200, 200)).reshape(start.variances.shape)
            means = start.means + units * moves.reshape(start.means.shape)
            return replace(start, shares=shares, means=means, variances=self._bounded(variances, start))

        def pack(mixture: ErrorMixture) -> Floats:
            """Free of units and of bounds, so that any blend of states is a mixture."""
            moves, growth = (mixture.means - start.means) / units, np.log(mixture.variances / start.variances)
            return np.concatenate([np.log(mixture.shares), moves.ravel(), growth.ravel()])

        def step(state: Floats) -> Move:
            likelihood, better, gain = self.improve(unpack(state))
            return Move(-likelihood, pack(better), bool(gain <= tol * len(self.objects)))

        path = iterate(step, pack(start), max_iter=max_iter, accelerate=True, progress=progress)
        return [unpack(state) for state in path.states], path

    def _bounded(self, variances: Floats, mixture: ErrorMixture) -> Floats:
        return np.maximum(np.minimum(variances, mixture.ceilings), self.floor)

    def improve(self, mixture: ErrorMixture) -> tuple[float, ErrorMixture, float]:
        """The log-likelihood, a mixture that is no less likely, and about how much that gains."""
        T = mixture.variances
        likelihood, sizes, sums = 0.0, np.zeros(len(mixture.means)), np.zeros((6, *mixture.means.shape))
        for rows, log_densities, pulls, P, z in mixture.blocks(self.objects):
            memberships, likelihoods = posterior(log_densities)
            likelihood += float(likelihoods @ self.weights[rows])
            q = memberships * self.weights[rows]
            sizes += q.sum(axis=1)
            w = q * pulls
            trust = P * T[:, :, None]
            terms = ((P, q), (P, w), (z, w), (z * z, w), (z * trust, w), (P * trust, w))
            for total, (term, weight) in zip(sums, terms, strict=True):
                total += (term @ weight[:, :, None])[:, :, 0]
        expected, P, z, zz, z_trust, P_trust = sums

        # Each mean moves to the precision-weighted mean of its values.
        moves = z / np.maximum(P, TINY)
        # T is right when the squared scores about the new mean add up to the precisions.
        observed = np.maximum(zz - moves / T * (2 * z_trust - moves * P_trust), 0)
        if len(T) == 1:
            observed, expected = observed.sum(axis=0, keepdims=True), expected.sum(axis=0, keepdims=True)
        # The square root makes it a minorise-maximise step, which cannot overshoot.
        factors = np.sqrt((observed + TINY) / (expected + TINY))
        variances = self._bounded(T * factors, mixture)
        shares = np.maximum(sizes / sizes.sum(), TINY)

        gain = (moves * z).sum() / 2 + sizes @ np.log(shares / mixture.shares)
        gain += ((T - variances) * (expected - observed * T / variances)).sum() / 2
        return (
            likelihood,
            replace(mixture, shares=shares, means=mixture.means + moves, variances=variances),
            gain,
        )


@cache
def _log_constants(n_columns: int, heavy_tails: bool) -> Floats:
    """The log of the density's constant factor, for 0, 1, 2 and so on cells that are not missing."""
    counts = np.arange(n_columns + 1)
    if not heavy_tails:
        return -counts / 2 * math.log(2 * math.pi)
    gammas = np.array([math.lgamma((FREEDOM + count) / 2) for count in range(n_columns + 1)])
    constants: Floats = gammas - gammas[0] - counts / 2 * math.log(FREEDOM * math.pi)
    return constants
