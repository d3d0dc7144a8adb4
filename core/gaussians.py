"""A weighted set of Gaussians: the rule of a mixture, and the pass over the rows that refits it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Floats, Ints
from .distances import BLOCK_CELLS
from .rules import Rule

# A share below exp(-50) is made zero: subnormal numbers are slow, and a very far row must weigh nothing.
LEAST_LOG_SHARE = -50.0


def lay_out(X: Floats, origin: Floats, unit: Floats, dtype: DTypeLike) -> Floats:
    """`(X - origin) / unit` with the rows along the last axis and a 1 appended, as in the distance kernel."""
    data = np.empty((X.shape[1] + 1, len(X)), dtype)
    for rows in _blocks(len(X), X.shape[1]):
        centred = np.subtract(X[rows].T, origin[:, None], order="C")
        np.multiply(centred, 1 / unit[:, None], out=data[:-1, rows], casting="same_kind")
    data[-1] = 1
    return data


def _blocks(n_rows: int, height: int) -> Iterator[slice]:
    step = max(256, BLOCK_CELLS // height)
    return (slice(start, start + step) for start in range(0, n_rows, step))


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
        labels: Ints = self.grade(X)[0].argmax(axis=1)
        return labels

    def memberships(self, X: Floats) -> Floats:
        return self.grade(X)[0]

    def reordered(self, order: Ints) -> Self:
        covariances = self.covariances if self.tied else self.covariances[order]
        return replace(self, weights=self.weights[order], means=self.means[order], covariances=covariances)

    def grade(self, X: Floats) -> tuple[Floats, float]:
        """Each row's probability of each cluster, and the log-likelihood of X."""
        frames = Frames(self)
        shares, log_likelihood = np.empty((len(self.means), len(X))), 0.0
        for rows in _blocks(len(X), frames.height):
            block = lay_out(X[rows], self.origin, self.unit, np.float64)
            _, shares[:, rows], part = frames.weigh(block)
            log_likelihood += part
        return shares.T, log_likelihood


class Frames:
    """For each Gaussian, the coordinates in which it is a standard normal.

    Moments are summed in those coordinates, where nothing large is subtracted. That is what lets float32
    serve for most tables, and float64 for groups that lie millions of widths apart.
    """

    def __init__(self, model: Gaussians) -> None:
        self.model = model
        if model.diagonal:
            self.roots = np.sqrt(model.covariances)
            self.whiteners, widths = 1 / self.roots, self.roots
            extents = self.whiteners * (np.abs(model.means) + widths)
        else:
            self.roots = np.linalg.cholesky(model.covariances)
            self.whiteners, widths = np.linalg.inv(self.roots), np.einsum("kii->ki", self.roots)
            spans = np.abs(model.means) + np.sqrt(np.einsum("kii->ki", model.covariances))
            extents = (np.abs(self.whiteners) @ spans[..., None])[..., 0]
        # How large the terms of a whitened coordinate get, which is how much rounding is magnified.
        self.extent = float(extents.max())
        self.log_peaks = np.log(model.weights) - np.log(np.sqrt(2 * np.pi) * widths * model.unit).sum(axis=1)
        self.shared = model.tied and self.extent < 1e4
        self.dtype: Any = np.float32 if self.extent < 300 and not self.shared else np.float64
        self.height = sum(model.means.shape) if self.shared else model.means.size

    @cached_property
    def probes(self) -> Floats:
        """[W, -W mean] for each Gaussian: its product with a block is the block in that one's coordinates."""
        means = self.model.means
        whiteners = np.broadcast_to(self.whiteners, (len(means), *self.whiteners.shape[1:]))
        return np.concatenate([whiteners, -whiteners @ means[..., None]], axis=2)

    def weigh(self, block: Floats) -> tuple[Floats, Floats, float]:
        """The block's whitened coordinates, its (clusters, rows) probabilities, and its log-likelihood."""
        means, dtype = self.model.means, block.dtype
        if self.shared:
            # With one covariance the rows are whitened once, and the clusters differ by a linear term.
            white, white_means = self.whiteners[0] @ block[:-1], means @ self.whiteners[0].T
            logs = white_means @ white
            logs += (self.log_peaks - 0.5 * (white_means**2).sum(axis=1))[:, None]
            common = -0.5 * float(np.vdot(white, white))
        else:
            if self.model.diagonal:
                white = block[:-1] - means.astype(dtype)[..., None]
                white *= self.whiteners.astype(dtype)[..., None]
            else:
                probes = self.probes.astype(dtype, copy=False).reshape(means.size, -1)
                white = (probes @ block).reshape(*means.shape, -1)
            logs, common = np.einsum("kdn,kdn->kn", white, white), 0.0
            logs *= -0.5
            logs += self.log_peaks.astype(dtype)[:, None]
        return white, logs, common + _normalise(logs)

    def refit(self, data: Floats) -> tuple[Floats, Floats, Floats, float]:
        """One step of EM: each cluster's share of the rows, mean and covariance, and the log-likelihood before it."""
        model = self.model
        counts, firsts = np.full(len(model.means), 1e-14), np.zeros(model.means.shape)
        seconds = np.zeros(
            model.covariances.shape if self.shared else (len(counts), *model.covariances.shape[1:])
        )
        log_likelihood = 0.0
        for rows in _blocks(data.shape[1], self.height):
            white, shares, part = self.weigh(data[:, rows])
            log_likelihood += part
            counts += shares.sum(axis=1)
            if self.shared:
                firsts += shares @ white.T
                seconds += white @ white.T
                continue
            firsts += (white @ shares[..., None])[..., 0]
            if model.diagonal:
                seconds += (np.square(white, out=white) @ shares[..., None])[..., 0]
            else:
                seconds += (white * shares[:, None]) @ white.transpose(0, 2, 1)
        return (
            counts / counts.sum(),
            *self._unwhitened(counts, firsts / counts[:, None], seconds),
            log_likelihood,
        )

    def _unwhitened(self, counts: Floats, shifts: Floats, seconds: Floats) -> tuple[Floats, Floats]:
        """The means and covariances that whitened moments stand for."""
        model, roots = self.model, self.roots
        if model.diagonal:
            variances = np.maximum(seconds / counts[:, None] - shifts**2, 0)
            return model.means + shifts * roots, variances * model.covariances
        means = (roots @ shifts[..., None])[..., 0]
        if self.shared:
            return means, roots @ (seconds - (shifts.T * counts) @ shifts) @ roots.mT / counts.sum()
        # The allowance for rounding keeps a covariance positive when its cluster flattens in one step.
        rounding = 4 * np.finfo(self.dtype).eps * np.einsum("kii->k", seconds)
        seconds -= counts[:, None, None] * shifts[:, :, None] * shifts[:, None, :]
        np.einsum("kii->ki", seconds)[:] += rounding[:, None]
        pooled = (
            seconds.sum(axis=0, keepdims=True) / counts.sum()
            if model.tied
            else seconds / counts[:, None, None]
        )
        return model.means + means, roots @ pooled @ roots.mT


def _normalise(logs: Floats) -> float:
    """Turn log-densities into probabilities that sum to 1 down each column; return the sum of the log-totals."""
    top = logs.max(axis=0)
    logs -= top
    np.exp(np.maximum(logs, LEAST_LOG_SHARE, out=logs), out=logs)
    logs -= np.exp(logs.dtype.type(LEAST_LOG_SHARE))
    totals = logs.sum(axis=0)
    logs *= 1 / totals
    return float(top.sum(dtype=np.float64) + np.log(totals).sum(dtype=np.float64))
