"""A weighted set of Gaussians: the rule of a mixture."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Floats, Ints
from .distances import smallest
from .gaussian_steps import blocks, lay_out, step_for
from .rules import Rule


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
