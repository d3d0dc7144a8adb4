"""An analysis, frozen so that it can be written down; and the way back to a live one, without refitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from clusterlab.core import Clustering
from clusterlab.core.arrays import Progress, no_progress
from clusterlab.dashboard.analysis.catalogue import find_method
from clusterlab.dashboard.analysis.describe import Description
from clusterlab.dashboard.analysis.known import Classes
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.summary import description_of
from clusterlab.dashboard.analysis.workspace import Workspace, matrix_key
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import Step
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation
from clusterlab.dashboard.preprocessing.preparation import Assignment
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.sharing.account import Account, account_of
from clusterlab.dashboard.sharing.model import Model, model_of


@dataclass(frozen=True, eq=False)
class Rows:
    """The data, and every result that is about its rows."""

    file: bytes  # as it was given
    roles: Mapping[str, Assignment]
    steps: tuple[Step, ...]
    method: str
    parameters: Mapping[str, Value]
    clustering: Clustering
    seconds: float
    given: Classes | None
    suggested_names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Saved:
    """A link without rows has the account alone, since a model can hold rows."""

    account: Account
    recipe: Recipe | None = None
    model: Model | None = None
    rows: Rows | None = None


def freeze(
    workspace: Workspace,
    analysis: Analysis,
    edits: Mapping[int, str],
    *,
    with_rows: bool,
    progress: Progress = no_progress,
) -> Saved:
    """`edits` are the names that the user gave to clusters."""
    account = account_of(workspace, analysis, edits, with_rows=with_rows, progress=progress)
    model = stored_model(workspace, analysis)
    if not with_rows:
        # New rows must get the very same names, and what those quote is in the model anyway.
        summary = replace(account.summary, names=description_of(workspace, analysis).names(edits))
        return Saved(replace(account, summary=summary), replace(analysis.recipe, marked={}), model)
    rows = Rows(
        file=workspace.data,
        roles=analysis.features.roles,
        steps=analysis.features.steps,
        method=analysis.method.key,
        parameters=analysis.parameters,
        clustering=analysis.clustering,
        seconds=analysis.seconds,
        given=analysis.given,
        suggested_names=description_of(workspace, analysis).suggested_names,
    )
    return Saved(account, analysis.recipe, model, rows)


def stored_model(workspace: Workspace, analysis: Analysis) -> Model:
    return workspace.remember(lambda: model_of(analysis), "model", analysis.key)


def thaw(saved: Saved) -> tuple[Workspace, Analysis, dict[int, str]] | None:
    """A workspace in which the stored results are already there, and the user's names. None without data."""
    recipe, model, rows, summary = saved.recipe, saved.model, saved.rows, saved.account.summary
    if recipe is None or model is None or rows is None:
        return None
    table = read_table(rows.file, summary.source, recipe.reading)
    if table.options != model.decided:  # another release may guess otherwise
        table = read_table(rows.file, summary.source, model.decided)
    features = replace(apply_preparation(model.fitted, table), roles=rows.roles, steps=rows.steps)
    found = table.n_rows, len(features.matrix), list(table.columns)
    if found != (summary.n_rows, len(rows.clustering.labels), list(rows.roles)):
        raise UserError(
            "The data in this saved analysis do not match its results. Open the table itself, or use "
            "the release of Clusterlab that saved it."
        )
    method = find_method(rows.method)
    parameters = method.checked(rows.parameters)
    analysis = Analysis(
        table, recipe, features, method, parameters, rows.clustering, rows.seconds, rows.given
    )

    workspace = Workspace(rows.file, summary.source)
    workspace.keep(table, "table", recipe.reading)
    workspace.keep(features, "features", *matrix_key(recipe))
    workspace.keep(analysis, "analysis", recipe)
    description = Description(summary.numbers, summary.categories, rows.suggested_names)
    results = {"finding": summary.finding, "description": description, "cards": summary.cards, "model": model}
    for name, result in results.items():
        workspace.keep(result, name, analysis.key)
    pairs = enumerate(zip(summary.names, rows.suggested_names, strict=True))
    return workspace, analysis, {cluster: name for cluster, (name, suggested) in pairs if name != suggested}
