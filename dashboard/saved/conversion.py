"""Between an analysis and its document."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import polars as pl

from clusterlab.core import AutoClustering, Clustering
from clusterlab.core.auto import Level, UncertainAutoClustering
from clusterlab.core.imputation import MOST_FACTORS, Imputer
from clusterlab.core.methods.error_mixture.em import ErrorMixture
from clusterlab.core.methods.fuzzy.iteration import FuzzyRule
from clusterlab.core.methods.fuzzy.ufcm import ExpectedFuzzyRule
from clusterlab.core.methods.gravitational.warping import Warped
from clusterlab.core.methods.guided import Clipped
from clusterlab.core.methods.latent import LatentClasses
from clusterlab.core.methods.mixture.gaussians import Gaussians
from clusterlab.core.neighbors.nearest_row import NearestRow
from clusterlab.core.rules import NearestCenter, Projected, Rule
from clusterlab.core.uncertain import UncertainClustering
from clusterlab.dashboard.analysis.answer import Analysis
from clusterlab.dashboard.analysis.cards import Card
from clusterlab.dashboard.analysis.known import Classes
from clusterlab.dashboard.analysis.methods import find_method
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.rules_of_thumb import RuleOfThumb
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.traits import Fact
from clusterlab.dashboard.analysis.verdict import REASONS, Verdict
from clusterlab.dashboard.analysis.views import Bubbles
from clusterlab.dashboard.analysis.workspace import Workspace, matrix_key, table_key
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.encoders import (
    AngleEncoder,
    CategoryEncoder,
    ErrorSource,
    Fences,
    NumberEncoder,
)
from clusterlab.dashboard.preprocessing.features import FittedPreparation, Step
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation
from clusterlab.dashboard.preprocessing.preparation import Assignment, Grouping, Preparation
from clusterlab.dashboard.preprocessing.transform import LARGEST
from clusterlab.dashboard.reading.reshaped import Reshape, Reshaped
from clusterlab.dashboard.reading.table import Column, Form, ReadOptions, SetAside, Table
from clusterlab.dashboard.saved import schema
from clusterlab.dashboard.saved.migrations import read_as_version_1
from clusterlab.dashboard.scoring.model import Model, Reach

# The schema's SavedX is read back as the X here.
CLASSES = {
    getattr(schema, f"Saved{own.__name__}"): own
    for own in (
        *(
            Form,
            ReadOptions,
            Reshape,
            Reshaped,
            Preparation,
            Recipe,
            Assignment,
            Step,
            SetAside,
            Level,
            Classes,
        ),
        *(Model, Reach, FittedPreparation, NumberEncoder, CategoryEncoder, Fences, ErrorSource, Grouping),
        *(NearestCenter, FuzzyRule, ExpectedFuzzyRule, Gaussians, ErrorMixture, NearestRow),
        *(LatentClasses, AngleEncoder, Imputer, Projected, Clipped, Warped),
        *(Verdict, Card, Fact, RuleOfThumb, NumberProfile, CategoryProfile, Bubbles),
    )
}


def live(saved: Any, kind: Any = None, /, **more: Any) -> Any:
    """A part of a document as Clusterlab's own objects. A field that a class no longer has is passed over."""
    if isinstance(saved, tuple):
        return tuple(map(live, saved))
    if isinstance(saved, dict):
        return {key: live(value) for key, value in saved.items()}
    if not isinstance(saved, schema.Part):
        return saved
    kind = kind or CLASSES[type(saved)]
    wanted = {item.name for item in fields(kind)} - more.keys()
    return kind(**{name: live(value) for name, value in saved if name in wanted}, **more)


def to_document(summary: Summary) -> schema.Document:
    data = None
    if isinstance(analysis := summary, Analysis):
        data = {
            "file": analysis.workspace.data,
            "table": _stored_table(analysis.table),
            "roles": analysis.features.roles,
            "steps": analysis.features.steps,
            "method": analysis.method.key,
            "parameters": analysis.parameters,
            "clustering": analysis.clustering,
            "seconds": analysis.seconds,
            "given": analysis.given,
        }
    return schema.Document.model_validate({"summary": summary, "data": data})


def from_document(document: schema.Document) -> Summary:
    """With its data, an Analysis in which every stored result is already there."""
    saved = document.summary
    summary: Summary = live(
        saved, Summary, profiles=live((*saved.numbers, *saved.categories)), renamed=saved.given_names
    )
    _require(_summary_fits(summary))
    if summary.model is not None:
        _require(_model_fits(summary.model, len(summary.sizes)))
    return summary if document.data is None else _analysis(summary, document.data)


def _analysis(summary: Summary, data: schema.SavedData) -> Analysis:
    recipe, model, method = summary.recipe, summary.model, find_method(data.method)
    if recipe is None or model is None:
        raise ValueError("there are data but no model")
    if data.table is None:
        table = read_as_version_1(data.file, summary.source, recipe.reading, model.decided)
    else:
        table = replace(_table(data.table, summary.source), reshaped=model.reshaped)
    features = replace(apply_preparation(model.fitted, table), roles=live(data.roles), steps=live(data.steps))
    found = table.n_rows, len(features.matrix), list(table.columns)
    if found != (summary.n_rows, len(data.clustering.labels), list(data.roles)):
        raise UserError("The data in this saved analysis do not match its results. Open the table itself.")
    _require(_results_fit(data, len(summary.sizes), len(features.names)))

    chosen = find_method(recipe.method)
    # A setting that its method has since lost does not keep the stored result from being shown.
    asked, used = (
        chosen.checked({name: value for name, value in own.items() if name in chosen.options})
        for own in (recipe.parameters, data.parameters)
    )
    recipe, workspace = replace(recipe, parameters=asked), Workspace(data.file, summary.source)
    workspace.keep(table, "rows", *table_key(recipe))
    if table.reshaped is None:
        workspace.keep(table, "table", recipe.reading)
    workspace.keep(features, "features", *matrix_key(recipe))
    if data.clustering.verdict:
        kind: type[Clustering] = UncertainAutoClustering if method.uses_errors else AutoClustering
    else:
        kind = UncertainClustering if method.uses_errors else Clustering
    clustering = live(data.clustering, kind, rule=model.rule)
    analysis = Analysis(workspace, recipe, method, used, clustering, data.seconds, live(data.given))
    workspace.keep(analysis, "analysis", recipe)
    for name in (
        "made",
        "release",
        "verdict",
        "suggested_names",
        "cards",
        "levels",
        "profiles",
        "methods",
        "model",
    ):
        setattr(analysis, name, getattr(summary, name))
    analysis.remember(lambda: np.array([card.stability for card in summary.cards]), "stability")
    for cluster, name in summary.given_names.items():
        analysis.rename(cluster, name)
    return analysis


def _plainly(cells: pl.Series, kind: str) -> pl.Series:
    return cells.cast(pl.Float64, strict=False) if kind == "number" else cells


def _stored_table(table: Table) -> dict[str, Any]:
    typed, values, errors = {}, {}, {}
    for place, (column, cells) in enumerate(zip(table.columns.values(), table.cells(), strict=True)):
        typed[str(place)] = cells = cells.alias(str(place))
        if not column.values.equals(_plainly(cells, column.kind), check_dtypes=True):
            values[str(place)] = column.values
        if column.errors is not None:
            errors[str(place)] = column.errors
    frames = {"cells": typed, "values": values, "errors": errors}
    return {
        **{name: pl.DataFrame(columns) if columns else None for name, columns in frames.items()},
        **{name: getattr(table, name) for name in ("options", "sheets", "set_aside", "notes", "hidden_rows")},
        "columns": tuple(table.columns.values()),
    }


def _table(saved: schema.SavedTable, name: str) -> Table:
    values, errors = (pl.DataFrame(frame).to_dict() for frame in (saved.values, saved.errors))
    typed, columns = [], {}
    for column, cells in zip(saved.columns, saved.cells, strict=True):
        own, spread = values.get(cells.name, _plainly(cells, column.kind)), errors.get(cells.name)
        dtype = {"number": pl.Float64, "date": pl.Datetime}.get(column.kind, pl.String)
        _require(iter([cells.dtype == pl.String, own.dtype == dtype, len(own) == len(cells)]))
        columns[column.name] = live(column, Column, values=own, errors=spread)
        typed.append(cells.alias(column.name))
    frame = pl.DataFrame(typed)
    _require(row < frame.height for row in saved.hidden_rows)
    table: Table = live(saved, Table, name=name, n_rows=frame.height, columns=columns, cells=lambda: frame)
    return table


# The schema has checked each part's type. What follows checks that the parts fit each other.


def _require(facts: Iterator[bool]) -> None:
    if not all(facts):
        raise ValueError("the parts do not fit each other")


def _summary_fits(summary: Summary) -> Iterator[bool]:
    k = len(summary.sizes)
    yield len(summary.suggested_names) == k >= len(summary.cards)
    yield sum(summary.sizes) + summary.n_noise + summary.n_left_out == summary.n_rows > summary.n_left_out
    for numbers in summary.numbers:
        yield len(numbers.contrasts) == len(numbers.means) == len(numbers.medians) == k
        yield len(numbers.counts) in (0, k) and len(numbers.spreads) == k * (numbers.place is not None)
        yield not numbers.answers or [len(own) for own in numbers.tallies] == [len(numbers.answers)] * k
    for category in summary.categories:
        yield len(category.shares) == k
        yield all(len(shares) == len(category.levels) for shares in (category.overall, *category.shares))
    yield all(cluster < k for cluster in (*summary.given_names, *(mark[0] for mark in summary.bubbles.marks)))


def _model_fits(model: Model, k: int) -> Iterator[bool]:
    fitted, reach, width = model.fitted, model.reach, len(model.fitted.names)
    yield model.n_clusters == k and width > 0
    yield reach.scales.shape == (width,) and reach.centers.shape == (*reach.radii.shape, width)
    yield len(fitted.reading_variances) in (0, width)
    for encoder in fitted.encoders:
        yield not isinstance(encoder, CategoryEncoder) or len(encoder.shares) - len(encoder.levels) in (0, 1)
        yield not isinstance(encoder, AngleEncoder) or len(encoder.center) == len(encoder.names)
    if imputer := fitted.imputer:
        n_columns, n_factors = imputer.loadings.shape
        yield imputer.columns.shape == imputer.means.shape == imputer.units.shape == (n_columns,)
        yield 0 < n_factors <= MOST_FACTORS and all(0 <= j < width for j in imputer.columns.tolist())
        yield all((np.abs(own) < LARGEST).all() for own in vars(imputer).values()) and 0 not in imputer.units
    # A rule that widened its rows could take far more memory than its file does.
    yield all(max(array.shape[1:], default=0) <= max(width, k) for array in _arrays(model.rule))
    yield not any(np.isnan(array).any() for array in _arrays(model.rule))
    with np.errstate(all="ignore"):
        model.assign(np.zeros((2, width)))


def _arrays(rule: Rule) -> Iterator[np.ndarray]:
    for value in vars(rule).values():
        if isinstance(value, Rule):
            yield from _arrays(value)
        elif isinstance(value, np.ndarray):
            yield value


def _results_fit(data: schema.SavedData, k: int, width: int) -> Iterator[bool]:
    result, given = data.clustering, data.given
    (n,) = result.labels.shape
    yield -1 <= result.labels.min() <= result.labels.max() < k
    yield result.verdict is None or (result.family is not None and result.reason in REASONS)
    shapes = [
        (result.centers, (k, width)),
        (result.memberships, (n, k)),
        (result.boundary, (n,)),
        (result.contradicted, (n,)),
        (result.feature_weights, (width,)),
        (result.importance, (width,)),
        (result.classes, (k,)),
        (result.stability, (k,)),
        (None if given is None else given.codes, (n,)),
    ]
    yield all(array is None or array.shape == shape for array, shape in shapes)
    yield given is None or given.codes.max() < len(given.names)
