"""How a fitted clustering assigns new rows.

A rule is a frozen dataclass of arrays, numbers, None and other rules. It is saved field by field under
its `kind`, so those names are part of the saved format.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from .arrays import Floats, Ints
from .distances import Points


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    kind: ClassVar[str]

    @abstractmethod
    def assign(self, X: Floats) -> Ints:
        """The cluster of each row, or -1 for noise. A row's answer does not depend on the other rows."""

    @abstractmethod
    def reordered(self, order: Ints) -> Self:
        """The same rule with cluster `order[i]` renumbered as `i`."""

    def memberships(self, X: Floats) -> Floats | None:
        """(rows, clusters), for a rule that grades its answer."""
        return None


@dataclass(frozen=True, eq=False)
class NearestCenter(Rule):
    kind = "nearest_center"
    centers: Floats

    def assign(self, X: Floats) -> Ints:
        return Points(X, precise=True).nearest(self.centers)[0]

    def reordered(self, order: Ints) -> Self:
        return replace(self, centers=self.centers[order])


@dataclass(frozen=True, eq=False)
class Projected(Rule):
    """A rule that was fitted on `(X - origin) @ axes`, or on weighted columns if `axes` is a vector."""

    kind = "projected"
    origin: Floats
    axes: Floats
    inner: Rule

    def project(self, X: Floats) -> Floats:
        if self.axes.ndim == 2:
            rotated: Floats = (X - self.origin) @ self.axes
            return rotated
        used = slice(None) if self.axes.all() else self.axes != 0
        projected: Floats = X[:, used] - self.origin[used]
        projected *= self.axes[used]
        return projected

    def assign(self, X: Floats) -> Ints:
        return self.inner.assign(self.project(X))

    def memberships(self, X: Floats) -> Floats | None:
        return self.inner.memberships(self.project(X))

    def reordered(self, order: Ints) -> Self:
        return replace(self, inner=self.inner.reordered(order))
