"""What every method returns."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Any, Literal, ParamSpec, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats, Ints, cluster_sizes
from .checks import InputError, check_matrix
from .rules import Rule

# collapsed: fuzzy centres merged. cycled: the iteration repeats itself. few_labels: too few to weigh columns.
Caveat = Literal["collapsed", "cycled", "few_labels"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustering:
    """A fitted clustering. A field that a method has no use for is None."""

    labels: Ints  # from 0 by falling size; -1 for noise
    centers: Floats  # (clusters, columns), in the units of X
    objective: float
    n_iter: int
    converged: bool
    rule: Rule

    memberships: Floats | None = None  # (rows, clusters); each row sums to 1
    boundary: Flags | None = None  # rows that touch more than one cluster
    feature_weights: Floats | None = None  # 0 where a column was dropped
    importance: Floats | None = None  # per column, from 0 to 1
    classes: Ints | None = None  # per cluster, the given class it grew from; -1 for a group nobody labelled
    contradicted: Flags | None = None  # labelled rows that lie nearer to another class
    merges: Floats | None = None  # the tree, in the layout of SciPy's linkage matrix
    history: Floats | None = None  # the objective after each iteration
    center_history: Floats | None = None  # (steps, clusters, columns), from the start to the end
    sample_size: int | None = None  # set if a sample was fitted and the other rows were assigned
    chosen: Mapping[str, float] = field(default_factory=dict)  # what the method worked out, such as m or eps
    caveats: tuple[Caveat, ...] = ()
    columns: tuple[Hashable, ...] | None = None  # their names, if X was a DataFrame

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
        """The cluster of each new row. If both it and the fitted X are DataFrames, columns match by name."""
        given = column_names(X)
        if self.columns is not None and given is not None and given != self.columns:
            if lacking := [name for name in self.columns if given.count(name) != 1]:
                raise InputError(
                    f"X must have one column of each name that the fit had, such as {lacking[:5]}"
                )
            X = cast(Any, X)[list(self.columns)]
        return self.rule.assign(check_matrix(X, n_columns=self.centers.shape[1]))

    def numbered_by_size(self) -> Self:
        """The same clustering with the largest cluster first. Equal sizes go by their centres."""
        order = np.lexsort((*self.centers.T[2::-1], -self.sizes))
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


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Clustering)


def column_names(X: object) -> tuple[Hashable, ...] | None:
    return tuple(X.columns) if hasattr(X, "columns") else None


def remembers_columns(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a method note the column names of a DataFrame, for `predict` to match."""

    @wraps(method)
    def fit(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        result = method(*arguments, **options)
        names = column_names(arguments[0] if arguments else options.get("X", options.get("objects")))
        return result if names is None else replace(result, columns=names)

    return fit
