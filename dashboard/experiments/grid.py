"""Your own experiment: any methods on any tables, over several seeds."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clusterlab.core.arrays import Ints, Progress
from clusterlab.dashboard.analysis.answer import fit
from clusterlab.dashboard.analysis.known import SHARE_OF_FULL_COLUMN, given_labels, known_classes
from clusterlab.dashboard.analysis.methods import METHODS, Method
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.scores import MEANINGS, all_scores
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.experiments.exhibits import Exhibit, by_table
from clusterlab.dashboard.experiments.runs import TOLD_K, TOLD_LABELS, TOLD_NOTHING, Figures, Job, Run, Runs

LABEL_SHARE = SHARE_OF_FULL_COLUMN
FIRST_SHOWN = ("Accuracy", "ARI", "NMI", "F1", "Silhouette")
ABOUT = MEANINGS | {
    "Clusters": "The number of clusters that a run ended with.",
    "Noise rows": "Rows in no cluster. Against a class they count as wrong; internal scores leave them out.",
    "Seconds": "The time that the fit took, without choosing k for it and without the scores.",
}


@dataclass(frozen=True)
class Entrant:
    method: Method
    published: bool = False


def _entrants() -> Iterator[tuple[str, Entrant]]:
    for method in METHODS.values():
        yield method.title, Entrant(method)
        if "published" in method.options:
            yield f"{method.title}, as published", Entrant(method, published=True)


ENTRANTS = dict(_entrants())


@dataclass(frozen=True)
class Subject:
    """A table, and how to read and prepare it."""

    workspace: Workspace
    recipe: Recipe

    def n_classes(self) -> int:
        """0 without a known class. A table that cannot be prepared says why in each of its runs."""
        with suppress(UserError):
            if classes := known_classes(self.workspace.features(self.recipe)):
                return int(np.count_nonzero(np.bincount(classes.codes + 1)[1:]))
        return 0


def grid_jobs(
    subjects: Mapping[str, Subject], methods: Sequence[str], n_seeds: int, *, tell_k: bool
) -> Iterator[Job]:
    """`methods` are keys of `ENTRANTS`. With `tell_k`, those that take a k get the number of classes."""
    any_guided = any(ENTRANTS[name].method.uses_labels for name in methods)
    for table, subject in subjects.items():
        n_classes = subject.n_classes()
        for name in methods:
            recipe, told = _recipe(subject.recipe, ENTRANTS[name], n_classes if tell_k else 0)
            for seed in range(n_seeds):
                measure = partial(_measure, subject.workspace, replace(recipe, seed=seed), any_guided)
                yield Job(Run(table, name, seed, told=told), measure)


def _recipe(base: Recipe, entrant: Entrant, n_classes: int) -> tuple[Recipe, str]:
    """The method at its defaults, and what it is told."""
    method = entrant.method
    recipe = replace(base, method=method.key, parameters={"published": True} if entrant.published else {})
    if method.uses_labels:
        return recipe.with_parameters(label_share=LABEL_SHARE), TOLD_LABELS
    if n_classes > 1 and "n_clusters" in method.options:
        return recipe.with_parameters(n_clusters=n_classes), TOLD_K
    return recipe, TOLD_NOTHING


def _measure(workspace: Workspace, recipe: Recipe, any_guided: bool, progress: Progress) -> Figures:
    """The fit is not kept, so that a grid cannot push the other pages' results out of the workspace."""
    features = workspace.features(recipe)
    analysis = fit(workspace, recipe, progress)
    hidden: Ints | None = None
    if any_guided:  # every method is then scored on the rows whose label the guided one does not get
        with suppress(UserError):
            hidden = given_labels(features, recipe.marked, LABEL_SHARE, recipe.seed).codes
    counts = {"Clusters": analysis.clustering.n_clusters, "Noise rows": analysis.n_noise}
    return all_scores(analysis, hidden) | counts | {"Seconds": analysis.seconds}


def grid_exhibits(runs: Runs) -> dict[str, Exhibit]:
    """One for each figure. Those that every table has come first, so that no table starts out blank."""
    worked = runs.where(problem="")
    per_table = [worked.where(table=table).figures for table in worked.each("table")]
    found = [name for name in dict.fromkeys([*FIRST_SHOWN, *ABOUT]) if name in worked.figures]
    found.sort(key=lambda name: not all(name in figures for figures in per_table))
    return {name: by_table(name, ABOUT[name]) for name in found}


def what_was_told(runs: Runs) -> list[str]:
    """A sentence for each thing that methods were told, naming the tables if it was not so on all."""
    sentences = []
    for told in runs.each("told"):
        own = runs.where(told=told)
        tables_of = {method: tuple(own.where(method=method).each("table")) for method in own.each("method")}
        for tables in dict.fromkeys(tables_of.values()):
            methods = "; ".join(method for method in tables_of if tables_of[method] == tables)
            place = f" on {', '.join(tables)}" * (len(tables) < len(runs.each("table")))
            sentences.append(f"Told {told}{place}: {methods}.")
    if any(ENTRANTS[name].method.needs_k for name in runs.where(told=TOLD_NOTHING).each("method")):
        sentences.append("A method that needs k, and was not told it, got the k that suits k-means best.")
    if TOLD_LABELS in runs.each("told"):
        sentences.append(
            f"The labels given are {LABEL_SHARE:.0%} of each class, and any rows that you named. "
            "Every method is scored against the classes on the other rows only."
        )
    return sentences
