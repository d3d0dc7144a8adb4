"""The Analysis: one recipe run on one table, and all that follows from it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from clusterlab import __version__, core
from clusterlab.core.arrays import Floats, Ints, Progress, cluster_sizes, no_progress, part_of
from clusterlab.core.auto import Level
from clusterlab.dashboard.analysis import privacy, views
from clusterlab.dashboard.analysis.cards import Card, make_cards, suggest_names
from clusterlab.dashboard.analysis.known import Classes, given_labels
from clusterlab.dashboard.analysis.methods import AUTOMATIC, Method, method_for, refusals_in_words
from clusterlab.dashboard.analysis.paragraph import methods_paragraph
from clusterlab.dashboard.analysis.profiles import Profile, profile_columns
from clusterlab.dashboard.analysis.recipe import Recipe, Value, fingerprint
from clusterlab.dashboard.analysis.scores import Silhouettes, all_scores, silhouettes
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import Verdict, judge, stability
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import result_columns, with_results
from clusterlab.dashboard.preprocessing.features import NOISE, Step
from clusterlab.dashboard.reading.receipt import receipt
from clusterlab.dashboard.reading.table import Table
from clusterlab.dashboard.reshaping.reshape import rows_of_lines
from clusterlab.dashboard.scoring.model import Model, reach_of
from clusterlab.dashboard.scoring.summarised import summarised
from clusterlab.dashboard.wording import abridged

DOUBT = 0.6  # a row whose largest membership is under this is in doubt
MOST_PLACED = 100_000  # rows on a neighbour map that nobody asked for


class Analysis(Summary):
    """A summary that still has its rows. It works each part out when first asked, and keeps it."""

    recipe: Recipe

    def __init__(
        self,
        workspace: Workspace,
        recipe: Recipe,
        method: Method,
        parameters: Mapping[str, Value],
        clustering: core.Clustering,
        seconds: float = 0.0,
        given: Classes | None = None,
    ) -> None:
        self.workspace, self.recipe, self.method = workspace, recipe, method
        self.parameters = parameters  # as the method got them, with k filled in if it was chosen for it
        self.clustering, self.seconds = clustering, seconds
        self.given = given  # the labels that the method was shown
        self.key = fingerprint(recipe)  # it tells apart the analyses of one workspace
        self.table, self.features = workspace.table(recipe), workspace.features(recipe)
        self.source, self.made, self.release = workspace.name, date.today(), __version__
        labels = self.row_labels
        self.n_rows = len(labels)
        self.n_noise = int(np.count_nonzero(labels == NOISE))
        self.n_left_out = int(np.count_nonzero(labels < NOISE))
        self.sizes = tuple(cluster_sizes(np.maximum(labels, NOISE), clustering.n_clusters).tolist())
        self.receipt = tuple(receipt(self.table))
        self.steps = tuple(abridged(step.text) for step in self.used_steps)
        self._remembered: dict[object, object] = {}

    def remember[T](self, make: Callable[[], T], *key: object) -> T:
        """The result of `make`, which must be small and depend on nothing but this analysis and `key`."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return cast(T, self._remembered[key])

    @property
    def row_labels(self) -> Ints:
        return self.features.row_labels(self.clustering.labels)

    @cached_property
    def verdict(self) -> Verdict:  # type: ignore[override]
        return judge(self)

    @property
    def pools_measures(self) -> bool:
        """Then its clusters are only glucose apart from BMI."""
        offer = self.workspace.offer(self.recipe)
        return offer is not None and offer.pools_measures

    def stability(self, progress: Progress = no_progress) -> Floats:
        """It takes several refits, so call it with `progress` before asking for the cards."""
        return self.remember(lambda: stability(self, progress), "stability")

    @cached_property
    def levels(self) -> tuple[Level, ...]:  # type: ignore[override]
        return self.find_levels()

    def find_levels(self, progress: Progress = no_progress) -> tuple[Level, ...]:
        """Those of the automatic answer. They take a while, so call it with `progress` first."""
        if "levels" in vars(self):
            return self.levels
        ladder = self.clustering.ladder if isinstance(self.clustering, core.AutoClustering) else None
        return ladder.levels(progress) if ladder and not self.pools_measures else ()

    @cached_property
    def profiles(self) -> tuple[Profile, ...]:  # type: ignore[override]
        return profile_columns(self, self.features, self.clustering.labels, self.row_labels)

    @cached_property
    def suggested_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return suggest_names(self)

    @property
    def given_names(self) -> dict[int, str]:
        return self.workspace.cluster_names.of(
            self._rows_key, self.key, self.row_labels, self.suggested_names
        )

    def rename(self, cluster: int, name: str) -> None:
        self.workspace.cluster_names.give(self._rows_key, self.row_labels == cluster, name)

    @property
    def _rows_key(self) -> tuple[object, ...]:
        return self.table.options.sheet, self.n_rows, self.recipe.reshape.one_row_per

    @cached_property
    def cards(self) -> tuple[Card, ...]:  # type: ignore[override]
        return make_cards(self, self.profiles, self.features.values)

    @cached_property
    def bubbles(self) -> views.Bubbles:  # type: ignore[override]
        return views.bubbles_of(self.view(), self.clustering.labels)

    def view(self) -> views.View:
        """The axes that a map starts with: a neighbour map if principal components hide the groups."""
        weights, labels = self.clustering.feature_weights, self.clustering.labels
        flat = views.view_of(
            self.workspace, self.recipe, views.natural_columns(self.features, weights), weights
        )
        is_worth_it = (
            len(self.used_columns) > 3 and len(labels) <= MOST_PLACED and self.verdict.kind != "none"
        )
        if is_worth_it and self.remember(lambda: views.hides_groups(flat, labels), "hidden"):
            return views.neighbour_view(self.workspace, self.recipe, weights)
        return flat

    @cached_property
    def methods(self) -> str:  # type: ignore[override]
        return methods_paragraph(self)

    @cached_property
    def silhouettes(self) -> Silhouettes:
        return silhouettes(self)

    @cached_property
    def scores(self) -> dict[str, float]:
        return all_scores(self)

    @cached_property
    def model(self) -> Model:  # type: ignore[override]
        """The one that repeats the fit exactly. It may hold rows."""
        result, width = self.clustering, None
        if result.boundary is not None:
            width = float(self.parameters.get("threshold", self.method.accepts["threshold"].default))
        return Model(
            fitted=self.features.fitted,
            rule=result.rule,
            reach=reach_of(self.features, result.labels, result.feature_weights),
            n_clusters=result.n_clusters,
            has_memberships=result.memberships is not None,
            boundary_width=width,
            overrides=self.recipe.reading,
            decided=self.table.options,
            reshaped=self.table.reshaped,
        )

    def without_rows(self, *, with_model: bool = False) -> Summary:
        """Built field by field, so that a new field goes to others only once it is listed here."""
        told = self.remember(lambda: privacy.tellable(self), "tellable")
        return Summary(
            source=self.source,
            made=self.made,
            release=self.release,
            n_rows=self.n_rows,
            n_noise=self.n_noise,
            n_left_out=self.n_left_out,
            sizes=self.sizes,
            verdict=self.verdict,
            levels=self.levels,
            suggested_names=told.names,
            renamed=self.given_names,
            cards=told.cards,
            profiles=told.profiles,
            bubbles=self.bubbles,
            receipt=tuple(receipt(self.table, quoting=False)),
            steps=self.steps,
            methods=self.methods,
            recipe=replace(self.recipe, marked={}) if with_model else None,
            model=self.remember(self._summarised_model, "model") if with_model else None,
        )

    def _summarised_model(self) -> Model | None:
        return summarised(
            self.model, self.table, self.features, self.clustering, self.recipe.preparation.scale
        )

    @property
    def used_steps(self) -> list[Step]:
        return [step for step in self.features.steps if self.method.uses_errors or not step.is_about_errors]

    @property
    def used_columns(self) -> list[str]:
        """The features that the method gave any weight."""
        weights = self.clustering.feature_weights
        sources = enumerate(self.features.sources)
        return list(dict.fromkeys(name for place, name in sources if weights is None or weights[place] > 0))

    @property
    def dropped_columns(self) -> list[str]:
        used = set(self.used_columns)
        return [name for name in dict.fromkeys(self.features.sources) if name not in used]

    def data_for_method(self, rows: Ints) -> Any:
        """Some matrix rows, with their errors if the method takes those."""
        objects = self.features.objects if self.method.uses_errors else None
        return self.features.matrix[rows] if objects is None else objects.take(rows)

    def in_doubt(self) -> Ints:
        """The matrix rows that have no clear cluster, the least sure first."""
        result = self.clustering
        if result.memberships is None:
            return np.arange(0)
        certainty = result.memberships.max(axis=1)
        rows = np.flatnonzero(certainty < DOUBT if result.boundary is None else result.boundary)
        return rows[np.argsort(certainty[rows], kind="stable")]

    def results(self) -> pl.DataFrame:
        """The columns that an export adds."""
        result = self.clustering
        given = None if self.given is None else self.given.codes >= 0
        flags = {
            "on a boundary": result.boundary,
            "label given": given,
            "label contradicted": result.contradicted,
        }
        added = result_columns(self.features, result.labels, self.names, result.memberships, flags)
        return added if added["cluster_note"].count() else added.drop("cluster_note")

    def export(self, *, lines: bool = False) -> pl.DataFrame:
        """Every row and cell as typed, with the results beside them."""
        return self.sheet(lines=lines)[1]

    def sheet(self, *, lines: bool = False) -> tuple[Table, pl.DataFrame]:
        """The export with its table. With `lines`, that is the file's own, and not the reshaped one."""
        table, results = self.table, self.results()
        if table.reshaped and (lines or not table.reshaped.asked.makes_new_rows):
            table = self.workspace.read(self.recipe.reading)
            results = results[rows_of_lines(table, self.table)]
        return table, with_results(table, results)


def analyse(workspace: Workspace, recipe: Recipe, progress: Progress = no_progress) -> Analysis:
    """The workspace keeps it for the next call."""
    workspace.features(recipe)  # so that what the analysis stands on is as recently used as it is
    return workspace.remember(lambda: fit(workspace, recipe, progress), "analysis", recipe)


def fit(workspace: Workspace, recipe: Recipe, progress: Progress = no_progress) -> Analysis:
    if not isinstance(recipe.seed, int | np.integer) or recipe.seed < 0:
        raise UserError(f"The seed cannot be {recipe.seed!r}. Give a whole number that is 0 or more.")
    features = workspace.features(recipe)
    method = method_for(recipe, features)
    if recipe.method == AUTOMATIC.key:
        return _automatic(workspace, recipe, method, progress)
    parameters = method.checked(recipe.parameters)
    if method.needs_k and "n_clusters" not in parameters:
        parameters["n_clusters"] = workspace.sweep(recipe, part_of(progress, 0, 0.5)).best_k
        progress = part_of(progress, 0.5, 1)
    given = None
    if method.uses_labels:
        share = parameters.get("label_share")
        given = given_labels(features, recipe.marked, None if share is None else float(share), recipe.seed)
    data = features.objects if method.uses_errors and features.objects is not None else features.matrix
    start = time.perf_counter()
    with refusals_in_words(method.title):
        clustering = method.fit(
            data,
            **parameters,
            known=None if given is None else given.codes,
            categorical=features.categorical,
            seed=recipe.seed,
            progress=progress,
        )
    return Analysis(workspace, recipe, method, parameters, clustering, time.perf_counter() - start, given)


def _automatic(workspace: Workspace, recipe: Recipe, method: Method, progress: Progress) -> Analysis:
    """Every count comes of one search, so asking for the k that it chose changes nothing."""
    features, preparation = workspace.features(recipe), recipe.preparation
    parameters = AUTOMATIC.checked(recipe.parameters)
    data = features.objects if method.uses_errors and features.objects is not None else features.matrix
    free = None
    if "n_clusters" in parameters:
        free = analyse(workspace, recipe.with_parameters(n_clusters=None), part_of(progress, 0, 0.5))
        if len(free.sizes) == parameters["n_clusters"]:
            return Analysis(workspace, recipe, method, parameters, free.clustering, free.seconds)
        progress = part_of(progress, 0.5, 1)
    weighted = {name for name, weight in preparation.weights.items() if weight != 1}
    chosen = weighted | {name for name, role in preparation.roles.items() if role == "feature"}
    start = time.perf_counter()
    with refusals_in_words(AUTOMATIC.title):
        if free and isinstance(free.clustering, core.AutoClustering) and free.clustering.ladder:
            clustering: core.Clustering = free.clustering.with_count(
                data, int(parameters["n_clusters"]), progress
            )
        else:
            clustering = AUTOMATIC.fit(
                data,
                **parameters,
                categorical=features.categorical,
                required=np.isin(features.sources, list(chosen)),
                missing=features.imputed_cells(),
                follow_scale=bool(weighted) or preparation.scale != "zscore" or features.fitted.shared_unit,
                seed=recipe.seed,
                progress=progress,
            )
    return Analysis(workspace, recipe, method, parameters, clustering, time.perf_counter() - start)
