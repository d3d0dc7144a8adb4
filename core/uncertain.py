"""Objects whose values are known only up to an error, and the rule and result types that accept them."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats, Ints
from .checks import InputError, check_matrix
from .result import Clustering, column_names
from .rules import Rule


@dataclass(frozen=True, eq=False)
class UncertainObjects:
    """Objects whose values have errors. Build them with `from_errors`, `from_samples` or `from_replicates`.

    A missing value has an infinite variance, is imputed by its column's mean and adds nothing to the spread.

    Attributes
    ----------
    values, variances : (objects, columns): the centroids, and the squared standard error of each value.
    spreads : per object, the expected squared distance from its centroid.
    samples, owners, weights : None, or all samples in object order, their objects, and their shares of those.
    columns : their names, if the values were a DataFrame.
    """

    values: Floats
    variances: Floats
    spreads: Floats
    samples: Floats | None = None
    owners: Ints | None = None
    weights: Floats | None = None
    columns: tuple[Hashable, ...] | None = None

    def __post_init__(self) -> None:
        for item in fields(self):
            if isinstance(value := getattr(self, item.name), np.ndarray):
                frozen = value.view()
                frozen.flags.writeable = False
                object.__setattr__(self, item.name, frozen)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> Flags:
        return np.isinf(self.variances)

    @classmethod
    def from_errors(cls, values: ArrayLike, errors: ArrayLike) -> Self:
        """Objects from values with standard deviations.

        Parameters
        ----------
        values : (objects, columns). NaN is a missing value.
        errors : one per cell, or anything that broadcasts to that. Zero means exact, and infinity missing.
            NaN or a negative one (such as -99) means none was reported, and takes its column's median error.
        """
        filled, missing = _zero_for_nan(values)
        try:
            sds = np.broadcast_to(np.asarray(errors, dtype=np.float64), filled.shape).copy()
        except TypeError, ValueError:
            raise InputError(f"errors must be numbers that fit the values' shape {filled.shape}") from None
        missing |= np.isposinf(sds)
        reported = (sds >= 0) & ~missing
        for column in np.flatnonzero(~reported.all(axis=0)):
            known = sds[reported[:, column], column]
            sds[~reported[:, column], column] = np.median(known) if len(known) else 0
        variances = np.where(missing, 0, check_matrix(sds) ** 2)
        return cls(
            _mean_imputed(filled, missing),
            np.where(missing, np.inf, variances),
            variances.sum(axis=1),
            columns=column_names(values),
        )

    @classmethod
    def from_samples(
        cls, samples: ArrayLike, weights: ArrayLike | None = None, *, ids: ArrayLike | None = None
    ) -> Self:
        """Objects from samples that trace where each may be, so their variance is its squared error.

        Parameters
        ----------
        samples : (objects, samples, columns). A cell with one sample takes its column's pooled variance.
        weights : one per sample, zero or more; equal by default.
        ids : each sample's object, for (all samples, columns). Objects are in order of first appearance.
        """
        if ids is None:
            cube = _numbers("samples", samples)
            if cube.ndim != 3 or cube.size == 0:
                raise InputError(f"samples must be objects x samples x columns, not {cube.shape}")
            samples, ids = cube.reshape(-1, cube.shape[2]), np.arange(len(cube)).repeat(cube.shape[1])
        return cls._from_groups(samples, ids, weights, of_the_mean=False)

    @classmethod
    def from_replicates(cls, values: ArrayLike, ids: ArrayLike) -> Self:
        """Objects from repeated readings: each is their mean, with the squared error variance / count.

        Parameters
        ----------
        values : (readings, columns). NaN is skipped, and a single reading takes its column's pooled variance.
        ids : each reading's object. Objects are in order of first appearance.
        """
        return cls._from_groups(values, ids, None, of_the_mean=True)

    @classmethod
    def _from_groups(
        cls, rows: ArrayLike, ids: ArrayLike, weights: ArrayLike | None, *, of_the_mean: bool
    ) -> Self:
        samples, absent = _zero_for_nan(rows)
        owners = _number_by_appearance(ids, len(samples))
        shares = _shares(weights, owners)
        order = np.argsort(owners, kind="stable")
        samples, absent, owners, shares = samples[order], absent[order], owners[order], shares[order]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))

        present = shares[:, None] * ~absent
        counts = np.add.reduceat(present > 0, starts, dtype=np.intp)
        mass = np.where(counts > 0, np.add.reduceat(present, starts), 1)
        values = _mean_imputed(np.add.reduceat(present * samples, starts) / mass, counts == 0)
        samples = np.where(absent, values[owners], samples)
        squares = np.add.reduceat(present * (samples - values[owners]) ** 2, starts)

        freedom = np.maximum(counts - 1, 0)
        variances = squares / mass * (counts / np.maximum(freedom, 1) if of_the_mean else 1)
        pooled = (freedom * variances).sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)
        variances = np.where(freedom > 0, variances, pooled) / (np.maximum(counts, 1) if of_the_mean else 1)
        variances[counts == 0] = np.inf
        return cls(values, variances, squares.sum(axis=1), samples, owners, shares, column_names(rows))

    def take(self, rows: Ints | Flags | slice) -> Self:
        """Some of the objects, in the order given. They may repeat."""
        summary = self.values[rows], self.variances[rows], self.spreads[rows]
        if self.samples is None or self.owners is None or self.weights is None:
            return type(self)(*summary)
        bounds = np.searchsorted(self.owners, np.arange(len(self) + 1))
        starts, counts = bounds[:-1][rows], np.diff(bounds)[rows]
        owners = np.arange(len(counts)).repeat(counts)
        picked = np.arange(len(owners)) + (starts - (counts.cumsum() - counts))[owners]
        return type(self)(*summary, self.samples[picked], owners, self.weights[picked])


def check_objects(objects: UncertainObjects | ArrayLike) -> UncertainObjects:
    """Uncertain objects as they are, or a plain matrix as objects with no error."""
    if isinstance(objects, UncertainObjects):
        check_matrix(objects.values)
        return objects
    X = check_matrix(objects)
    return UncertainObjects(X, np.broadcast_to(0.0, X.shape), np.zeros(len(X)))


@dataclass(frozen=True, eq=False)
class UncertainRule(Rule):
    """A rule that can use the errors of new objects. Plain rows count as exact."""

    @abstractmethod
    def assign_objects(self, objects: UncertainObjects) -> tuple[Ints, Floats]:
        """The cluster of each object, and its (objects, clusters) memberships."""

    def assign(self, X: Floats) -> Ints:
        return self.assign_objects(check_objects(X))[0]

    def memberships(self, X: Floats) -> Floats:
        return self.assign_objects(check_objects(X))[1]


class UncertainClustering(Clustering):
    """A clustering whose `predict` takes uncertain objects as well as plain rows."""

    def predict(self, X: UncertainObjects | ArrayLike) -> Ints:
        if not isinstance(X, UncertainObjects):
            return super().predict(X)
        if (order := self._column_order(X)) is not None:
            X = UncertainObjects(X.values[:, order], X.variances[:, order], X.spreads)
        values = check_matrix(X.values, n_columns=self.centers.shape[1])
        if isinstance(self.rule, UncertainRule):
            return self.rule.assign_objects(X)[0]
        return self.rule.assign(values)


def _numbers(name: str, array: ArrayLike) -> Floats:
    try:
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a regular array of numbers: {error}") from None


def _zero_for_nan(values: ArrayLike) -> tuple[Floats, Flags]:
    """A checked copy with zeros for NaN, and where those were."""
    matrix = _numbers("values", values)
    missing = np.isnan(matrix)
    return check_matrix(np.where(missing, 0, matrix)), missing


def _mean_imputed(values: Floats, missing: Flags) -> Floats:
    means = values.sum(axis=0, where=~missing) / np.maximum((~missing).sum(axis=0), 1)
    return np.where(missing, means, values)


def _number_by_appearance(ids: ArrayLike, n_rows: int) -> Ints:
    names = np.asarray(ids)
    if names.shape != (n_rows,):
        raise InputError(f"ids must have one entry for each of the {n_rows} rows, not shape {names.shape}")
    sortable = names.astype(str) if names.dtype == object else names
    _, first, inverse = np.unique(sortable, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def _shares(weights: ArrayLike | None, owners: Ints) -> Floats:
    """The weights, scaled to sum to 1 within each object."""
    flat = np.ones(len(owners)) if weights is None else _numbers("weights", weights).ravel()
    if len(flat) != len(owners) or not np.all(np.isfinite(flat) & (flat >= 0)):
        raise InputError("weights must hold one finite number, zero or more, for each sample")
    totals = np.bincount(owners, flat)
    if not totals.all():
        raise InputError("every object needs a sample with a weight above zero")
    return flat / totals[owners]
