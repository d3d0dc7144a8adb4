"""What every method returns, and how it remembers a DataFrame's column names for `predict`."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats, Ints, cluster_sizes
from .checks import InputError, check_matrix
from .rules import Rule

Caveat = Literal["collapsed", "cycled", "few_labels", "most_clusters"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustering:
    """A fitted clustering. Its arrays are read-only, and a field that a method has no use for is None.

    Attributes
    ----------
    labels : each row's cluster, numbered from 0 by falling size; -1 for noise.
    centers, center_history : (clusters, columns) in the units of X; and those at each step from the start.
    objective, history : the method's own measure of the fit, at the end and after each iteration.
    n_iter, converged : the iterations that were run, and whether the method's stopping rule was met.
    rule, columns : what `predict` applies; and the column names, if X was a DataFrame.
    memberships, boundary : (rows, clusters), each row summing to 1; and the rows that touch several clusters.
    feature_weights, importance : per column, its weight (0 if dropped); and its importance, from 0 to 1.
    classes : per cluster, the given class it grew from; -1 for a group nobody labelled.
    contradicted : the labelled rows that lie nearer to another centre.
    merges : the tree, in the layout of SciPy's linkage matrix.
    sample_size : set if a sample was fitted and the other rows were assigned.
    chosen, caveats : what the method worked out, such as m or eps; and any of "collapsed" (fuzzy centres
        merged), "cycled" (the iteration repeats itself), "few_labels" (too few to weigh the columns) and
        "most_clusters" (it chose the largest count that it tried).
    """

    labels: Ints
    centers: Floats
    objective: float
    n_iter: int
    converged: bool
    rule: Rule

    memberships: Floats | None = None
    boundary: Flags | None = None
    feature_weights: Floats | None = None
    importance: Floats | None = None
    classes: Ints | None = None
    contradicted: Flags | None = None
    merges: Floats | None = None
    history: Floats | None = None
    center_history: Floats | None = None
    sample_size: int | None = None
    chosen: Mapping[str, float] = field(default_factory=dict)
    caveats: tuple[Caveat, ...] = ()
    columns: tuple[Hashable, ...] | None = None

    def __post_init__(self) -> None:
        for name, plain in (("objective", float), ("n_iter", int), ("converged", bool)):
            object.__setattr__(self, name, plain(getattr(self, name)))  # NumPy's scalars are not JSON
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, np.ndarray):
                frozen = value.view()
                frozen.flags.writeable = False
                object.__setattr__(self, item.name, frozen)

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    @property
    def sizes(self) -> Ints:
        return cluster_sizes(self.labels, self.n_clusters)

    def predict(self, X: ArrayLike) -> Ints:
        """The cluster of each row of `X`, or -1 for noise. `X` must be scaled as the fitted rows were.

        If both it and the fitted X are DataFrames, columns match by name and extra ones are ignored.
        Otherwise they match by position.
        """
        if self._column_order(X) is not None:
            X = cast(Any, X)[list(self.columns or ())]
        return self.rule.assign(check_matrix(X, n_columns=self.centers.shape[1]))

    def _column_order(self, X: object) -> list[int] | None:
        """Where X has each of the fit's columns. None if they are in place, or have no names."""
        given = column_names(X)
        if self.columns is None or given is None or given == self.columns:
            return None
        if lacking := [name for name in self.columns if given.count(name) != 1]:
            raise InputError(f"X must have one column of each name that the fit had, such as {lacking[:5]}")
        return [given.index(name) for name in self.columns]

    def order_by_size(self) -> Ints:
        """The clusters from the largest. Equal sizes go by their centres."""
        return np.lexsort((*self.centers.T[2::-1], -self.sizes))

    def numbered_by_size(self) -> Self:
        """The same clustering with the largest cluster first."""
        order = self.order_by_size()
        number = np.append(np.argsort(order), -1)  # the last entry keeps noise at -1
        return replace(
            self,
            labels=number[self.labels],
            centers=self.centers[order],
            rule=self.rule.reordered(order),
            memberships=None if self.memberships is None else self.memberships[:, order],
            classes=None if self.classes is None else self.classes[order],
            center_history=None if self.center_history is None else self.center_history[:, order],
        )


def column_names(X: object) -> tuple[Hashable, ...] | None:
    names = getattr(X, "columns", None)
    return None if names is None else tuple(names)


def remembers_columns[**Arguments, Result: Clustering](
    method: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Make a method note the column names of a DataFrame, for `predict` to match."""

    @wraps(method)
    def fit(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        result = method(*arguments, **options)
        names = column_names(arguments[0] if arguments else options.get("X", options.get("objects")))
        return result if names is None else replace(result, columns=names)

    return fit
