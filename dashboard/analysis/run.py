"""Fitting a recipe's method to prepared features."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clusterlab.core import Clustering, InputError, TooFewRowsError
from clusterlab.core.arrays import Ints, Progress, cluster_sizes, no_progress, part_of
from clusterlab.dashboard.analysis.catalogue import AUTOMATIC, FOR_ERRORS, Method, find_method
from clusterlab.dashboard.analysis.known import Classes, given_labels
from clusterlab.dashboard.analysis.recipe import Recipe, Value, fingerprint
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.wording import counted

NOISE = -1
LEFT_OUT = -2


@dataclass(frozen=True, eq=False)
class Analysis:
    """One recipe, run on one table."""

    table: Table
    recipe: Recipe
    features: Features
    method: Method
    parameters: Mapping[str, Value]  # as the method got them, with k filled in if it was chosen for it
    clustering: Clustering
    seconds: float = 0.0
    given: Classes | None = None  # the labels that the method was shown

    @cached_property
    def key(self) -> str:
        """It tells apart the analyses of one workspace."""
        return fingerprint(self.recipe)

    @property
    def row_labels(self) -> Ints:
        return labels_of_rows(self.features, self.clustering.labels)

    @cached_property
    def n_noise(self) -> int:
        return int(np.count_nonzero(self.row_labels == NOISE))

    @cached_property
    def n_left_out(self) -> int:
        return int(np.count_nonzero(self.features.object_of_row < 0))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Table rows per cluster."""
        return tuple(cluster_sizes(np.maximum(self.row_labels, NOISE), self.clustering.n_clusters).tolist())


def labels_of_rows(features: Features, labels: Ints) -> Ints:
    """Each table row's cluster, NOISE or LEFT_OUT, from the labels of the matrix's rows."""
    return np.append(labels, LEFT_OUT)[features.object_of_row]


def method_for(recipe: Recipe, features: Features) -> Method:
    """The recipe's method. Left to choose freely on a table with errors, it lets the errors count."""
    method = find_method(recipe.method)
    is_free = method is AUTOMATIC and recipe.parameters.keys() <= {"n_clusters"}
    return FOR_ERRORS if is_free and features.objects is not None else method


def run(
    table: Table,
    recipe: Recipe,
    features: Features,
    choose_k: Callable[[Progress], int],
    progress: Progress = no_progress,
) -> Analysis:
    method = method_for(recipe, features)
    parameters = method.checked(recipe.parameters)
    if method.needs_k and "n_clusters" not in parameters:
        parameters["n_clusters"] = choose_k(part_of(progress, 0, 0.5))
        progress = part_of(progress, 0.5, 1)
    given = None
    if method.uses_labels:
        share = parameters.get("label_share")
        given = given_labels(features, recipe.marked, None if share is None else float(share), recipe.seed)
    data = features.objects if method.uses_errors and features.objects is not None else features.matrix
    start = time.perf_counter()
    with refusals_in_words(method.title):
        clustering = call(
            method,
            data,
            parameters,
            known=None if given is None else given.codes,
            categorical=features.categorical,
            seed=recipe.seed,
            progress=progress,
        )
    return Analysis(
        table, recipe, features, method, parameters, clustering, time.perf_counter() - start, given
    )


def call(method: Method, data: object, parameters: Mapping[str, Value], **more: Any) -> Clustering:
    """Call the method's function with those of the arguments that it takes."""
    arguments = {**parameters, **more}
    return method.function(data, **{name: arguments[name] for name in arguments if name in method.accepts})


@contextmanager
def refusals_in_words(work: str) -> Iterator[None]:
    try:
        yield
    except TooFewRowsError as error:
        remedy = f"Ask for at most {error.n_distinct}, or add" if error.n_distinct > 1 else "Add"
        raise UserError(
            f"{error.n_clusters} clusters cannot be made, because the chosen columns hold only "
            f"{counted(error.n_distinct, 'distinct row')}. {remedy} a column that tells the rows apart."
        ) from None
    except InputError as error:
        raise UserError(
            f"{work} cannot run on this table: {error}. Change the settings or columns."
        ) from None
