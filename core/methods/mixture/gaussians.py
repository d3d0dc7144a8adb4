"""A weighted set of Gaussians, and one step of EM for it: a quick one, and one that no table upsets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from ...arrays import Floats, Ints
from ...distances import smallest
from ...rules import Rule

# A share below exp(-50) is made zero: subnormal numbers are slow, and a very far row must weigh nothing.
LEAST_LOG_SHARE = -50.0
STEP_CELLS = 400_000


def lay_out(X: Floats, origin: Floats, unit: Floats, dtype: DTypeLike) -> Floats:
    """`(X - origin) / unit` with the rows along the last axis and a 1 appended, as in the distance kernel."""
    data = np.empty((X.shape[1] + 1, len(X)), dtype)
    for rows in blocks(len(X), 8 * X.shape[1]):
        centred = np.subtract(X[rows].T, origin[:, None], order="C")
        np.multiply(centred, 1 / unit[:, None], out=data[:-1, rows], casting="same_kind")
    data[-1] = 1
    return data


def blocks(n_rows: int, height: int) -> Iterator[slice]:
    step = max(min(512, 8_000_000 // height), STEP_CELLS // height, 8)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def variances_of(covariances: Floats) -> Floats:
    """The diagonals, as a view that can be written to."""
    return covariances if covariances.ndim == 2 else np.einsum("kii->ki", covariances)


def step_for(weights: Floats, means: Floats, covariances: Floats, tolerance: float) -> EMStep:
    """The quickest step whose rounding moves a row's log-likelihood by well under `tolerance`."""
    diagonal = covariances.ndim == 2
    roots = np.sqrt(covariances) if diagonal else np.linalg.cholesky(covariances)
    whiteners = 1 / roots if diagonal else np.linalg.inv(roots)
    spans = np.abs(means) + np.sqrt(variances_of(covariances))
    # A polynomial cancels terms as large as the square of a cluster's distance, in its own widths.
    largest_term = float(_times(np.abs(whiteners), spans).max()) ** 2
    n_clusters, n_columns = means.shape
    if diagonal or len(covariances) < n_clusters or n_columns <= 4 * n_clusters + 4:
        # The square of a far enough outlier overflows float32.
        for dtype in (np.float32, np.float64) if spans.max() < 1e9 else (np.float64,):
            if 4 * largest_term * float(np.finfo(dtype).eps) < min(max(tolerance, 1e-8), 1e-3):
                return PolynomialStep(weights, means, roots, whiteners, dtype)
    return CentredStep(weights, means, roots, whiteners, np.float64)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    """Each cluster's matrix, given whole or by its diagonal, times its vector."""
    return matrices * vectors if matrices.ndim == 2 else (matrices @ vectors[..., None])[..., 0]


@cache
def _pairs_of(n_columns: int) -> tuple[tuple[Ints, Ints], Floats]:
    """Each pair of columns once, and the factor of its product in a log-density."""
    pairs = np.triu_indices(n_columns)
    return pairs, np.where(np.equal(*pairs), -0.5, -1)


class EMStep(ABC):
    """Weighs laid-out rows under the given Gaussians, and refits them. A covariance is root @ root.T."""

    def __init__(
        self, weights: Floats, means: Floats, roots: Floats, whiteners: Floats, dtype: type[np.floating]
    ) -> None:
        self.means, self.roots, self.whiteners, self.dtype = means, roots, whiteners, np.dtype(dtype)
        self.diagonal, self.tied = roots.ndim == 2, len(roots) < len(means)
        self.log_peaks = np.log(weights) - np.log(np.sqrt(2 * np.pi) * variances_of(roots)).sum(axis=1)

    @property
    @abstractmethod
    def height(self) -> int:
        """How many working values a row needs."""

    @abstractmethod
    def weigh(self, block: Floats) -> tuple[Floats, Floats, float]:
        """The terms that moments are made of, the (clusters, rows) probabilities, and the log-likelihood."""

    @abstractmethod
    def refit(self, data: Floats) -> tuple[Floats, Floats, Floats, float]:
        """The new weights, means and covariances, and the log-likelihood before the step."""

    def _covariances(self, counts: Floats, shifts: Floats, seconds: Floats) -> Floats:
        """Covariances from summed second moments about a point `shifts` away from each mean."""
        # The allowance for rounding keeps a covariance positive when its cluster flattens in one step.
        allowance = 2 * shifts.shape[1] * np.finfo(self.dtype).eps * variances_of(seconds)
        weighted = counts[:, None] * shifts
        if self.diagonal:
            variances: Floats = (seconds - weighted * shifts + allowance) / counts[:, None]
            return np.maximum(variances, 0)
        variances_of(seconds)[:] += allowance
        if self.tied:
            pooled: Floats = (seconds.sum(axis=0, keepdims=True) - weighted.T @ shifts) / counts.sum()
            return pooled
        scatters: Floats = seconds - weighted[:, :, None] * shifts[:, None, :]
        return scatters / counts[:, None, None]


class PolynomialStep(EMStep):
    """Treats each log-density as a polynomial, whose terms are the columns, 1 and products of columns.

    One matrix product with those terms weighs the rows under every cluster, and one more sums their moments.
    """

    def __init__(
        self, weights: Floats, means: Floats, roots: Floats, whiteners: Floats, dtype: type[np.floating]
    ) -> None:
        super().__init__(weights, means, roots, whiteners, dtype)
        self.precisions = whiteners**2 if self.diagonal else whiteners.mT @ whiteners
        linear = _times(self.precisions, means)
        parts = [linear, self.log_peaks - 0.5 * (linear * means).sum(axis=1)]
        if self.diagonal:
            parts.append(-0.5 * self.precisions)
        elif not self.tied:
            self.pairs, factors = _pairs_of(means.shape[1])
            parts.append(self.precisions[:, *self.pairs] * factors)
        self.coefficients = np.column_stack(parts).astype(dtype)

    @property
    def height(self) -> int:
        return sum(self.coefficients.shape)

    def weigh(self, block: Floats) -> tuple[Floats, Floats, float]:
        terms = self._terms(block)
        logs = self.coefficients @ terms
        # With one covariance, the quadratic part is the same for every cluster.
        common = -0.5 * np.vdot(self.precisions, block[:-1] @ block[:-1].T) if self.tied else 0
        return terms, logs, float(common) + _normalise(logs)

    def _terms(self, block: Floats) -> Floats:
        if self.tied:
            return block
        terms = np.empty((self.coefficients.shape[1], block.shape[1]), block.dtype)
        terms[: len(block)], columns, products = block, block[:-1], terms[len(block) :]
        if self.diagonal:
            np.square(columns, out=products)
            return terms
        for number, column in enumerate(columns):
            later = columns[number:]
            np.multiply(column, later, out=products[: len(later)])
            products = products[len(later) :]
        return terms

    def refit(self, data: Floats) -> tuple[Floats, Floats, Floats, float]:
        n_columns = len(data) - 1
        sums, seconds, log_likelihood = np.zeros(self.coefficients.shape), np.zeros(self.roots.shape), 0.0
        for rows in blocks(data.shape[1], self.height):
            terms, shares, part = self.weigh(data[:, rows])
            sums += _times(terms[None], shares)
            log_likelihood += part
            if self.tied:
                seconds += terms[:-1] @ terms[:-1].T
        counts, products = sums[:, n_columns] + 1e-14, sums[:, n_columns + 1 :]
        means = sums[:, :n_columns] / counts[:, None]
        if self.diagonal:
            seconds = products
        elif not self.tied:
            seconds[:, *self.pairs] = seconds.mT[:, *self.pairs] = products
        return counts / counts.sum(), means, self._covariances(counts, means, seconds), log_likelihood


class CentredStep(EMStep):
    """Measures the rows from each cluster's own mean, so that no large terms cancel.

    It serves groups that lie millions of widths apart, and tables too wide for all products of columns.
    """

    @property
    def height(self) -> int:
        return self.means.size

    def weigh(self, block: Floats) -> tuple[Floats, Floats, float]:
        offsets = block[:-1] - self.means[..., None]
        white = offsets * self.whiteners[..., None] if self.diagonal else self.whiteners @ offsets
        logs = self.log_peaks[:, None] - 0.5 * np.einsum("kdn,kdn->kn", white, white)
        return offsets, logs, _normalise(logs)

    def refit(self, data: Floats) -> tuple[Floats, Floats, Floats, float]:
        counts, shifts = np.full(len(self.means), 1e-14), np.zeros(self.means.shape)
        seconds, log_likelihood = np.zeros((len(counts), *self.roots.shape[1:])), 0.0
        for rows in blocks(data.shape[1], self.height):
            offsets, shares, part = self.weigh(data[:, rows])
            log_likelihood += part
            counts += shares.sum(axis=1)
            shifts += _times(offsets, shares)
            offsets *= np.sqrt(shares)[:, None]
            seconds += np.einsum("kdn,kdn->kd", offsets, offsets) if self.diagonal else offsets @ offsets.mT
        shifts /= counts[:, None]
        return (
            counts / counts.sum(),
            self.means + shifts,
            self._covariances(counts, shifts, seconds),
            log_likelihood,
        )


def _normalise(logs: Floats) -> float:
    """Turn each column of log-densities into probabilities, and return the sum of the log-totals."""
    top = logs.max(axis=0)
    logs -= top
    np.exp(np.maximum(logs, LEAST_LOG_SHARE, out=logs), out=logs)
    logs -= np.exp(logs.dtype.type(LEAST_LOG_SHARE))
    totals = logs.sum(axis=0)
    logs *= 1 / totals
    return float(top.sum(dtype=np.float64) + np.log(totals).sum(dtype=np.float64))


@dataclass(frozen=True, eq=False)
class Gaussians(Rule):
    """Each row goes to its most probable Gaussian. Means and covariances are of `(X - origin) / unit`."""

    kind = "gaussians"
    origin: Floats
    unit: Floats
    weights: Floats
    means: Floats
    covariances: Floats  # (clusters, d, d); (1, d, d) if tied; (clusters, d) if diagonal

    @property
    def centers(self) -> Floats:
        return self.means * self.unit + self.origin

    @property
    def diagonal(self) -> bool:
        return self.covariances.ndim == 2

    @property
    def tied(self) -> bool:
        return len(self.covariances) < len(self.means)

    @property
    def n_parameters(self) -> int:
        n_columns = len(self.origin)
        per_covariance = n_columns if self.diagonal else n_columns * (n_columns + 1) // 2
        return len(self.weights) - 1 + self.means.size + len(self.covariances) * per_covariance

    def assign(self, X: Floats) -> Ints:
        return self.grade(X)[0]

    def memberships(self, X: Floats) -> Floats:
        return self.grade(X)[1]

    def reordered(self, order: Ints) -> Self:
        covariances = self.covariances if self.tied else self.covariances[order]
        return replace(self, weights=self.weights[order], means=self.means[order], covariances=covariances)

    def grade(self, X: Floats) -> tuple[Ints, Floats, float]:
        """Each row's likeliest cluster and its probability of each, and the log-likelihood of X."""
        step = step_for(self.weights, self.means, self.covariances, tolerance=1e-8)
        labels, shares, total = np.empty(len(X), np.intp), np.empty((len(self.means), len(X))), 0.0
        for rows in blocks(len(X), step.height):
            _, shares[:, rows], part = step.weigh(lay_out(X[rows], self.origin, self.unit, step.dtype))
            labels[rows] = smallest(1 - shares[:, rows])[0]
            total += part
        return labels, shares.T, total - len(X) * float(np.log(self.unit).sum())
