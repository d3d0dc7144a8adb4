"""What the pages do to a table, for programs and notebooks."""

import hashlib
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import polars as pl

from clusterlab.dashboard.analysis.answer import Analysis, fit
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.summary import Summary
from clusterlab.dashboard.analysis.verdict import level_in_full
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.columns.interpret import check_forms, read_table
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.export import cluster_numbers, to_csv
from clusterlab.dashboard.files import read_bytes, refuse_replacing_analysis, writing
from clusterlab.dashboard.preprocessing.pipeline import apply_preparation, prepare
from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.preprocessing.roles import with_features
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import Form, ReadOptions, Table
from clusterlab.dashboard.reading.typed import as_polars, is_pandas
from clusterlab.dashboard.scoring.batches import score_all
from clusterlab.dashboard.scoring.model import assumed_note
from clusterlab.dashboard.wording import counted

__all__ = [
    "Form",
    "Preparation",
    "ReadOptions",
    "Recipe",
    "Reshape",
    "Result",
    "UserError",
    "apply_preparation",
    "cluster",
    "cluster_file",
    "load",
    "prepare",
    "read_table",
]

Data = Any  # a pandas or polars DataFrame, an array of rows, or a file's path
FilePath = str | os.PathLike[str]


class Result:
    """The clusters of a table, as `cluster` and `load` give them. A notebook shows its verdict and cards.

    Clusters count from 1, the largest first, as on the pages and in the export. Noise is 0, and a row that
    was left out has a missing value. Tables come as pandas if pandas was given, and otherwise as polars.
    """

    def __init__(self, answer: Summary, like: Data = None) -> None:
        self._answer, self._index = answer, like.index if is_pandas(like) else None

    @property
    def labels(self) -> Any:
        """Each row's cluster: a Series, on a pandas DataFrame's index or on the IDs of reshaped rows."""
        return _on_index(cluster_numbers(self._with_rows.row_labels), self._with_rows.table, self._index)

    @property
    def details(self) -> Any:
        """The columns that an export adds: `cluster`, `cluster_name`, and any memberships and notes."""
        return _on_index(self._with_rows.results(), self._with_rows.table, self._index)

    def export(self, *, lines: bool = False) -> Any:
        """The table that was clustered, as text, with `details`. With `lines`, the rows before reshaping."""
        table = self._with_rows.export(lines=lines)
        return table if self._index is None else table.to_pandas()

    @property
    def verdict(self) -> str:
        """`"distinct"` (well separated groups), `"slices"` (stable segments) or `"none"`."""
        return self._answer.verdict.kind

    @property
    def levels(self) -> list[dict[str, Any]]:
        """The automatic answer from coarse to fine: each level's `k`, `verdict` and so on."""
        return [level_in_full(level) for level in self._answer.levels]

    @property
    def names(self) -> dict[int, str]:
        """Each cluster's name, by its number."""
        return dict(enumerate(self._answer.names, start=1))

    @property
    def notes(self) -> list[str]:
        """How the table was read and prepared, and what to be careful of."""
        return [*self._answer.receipt, *self._answer.steps, *self._answer.verdict.cautions]

    @property
    def summary(self) -> Any:
        """One row per cluster: `cluster`, `name`, `rows`, `share`, `stability`, `description` and `rule`."""
        answer = self._answer
        cards = [*answer.cards, *[None] * (len(answer.sizes) - len(answer.cards))]
        table = {
            "cluster": range(1, len(cards) + 1),
            "name": answer.names,
            "rows": answer.sizes,
            "share": [size / (answer.n_rows - answer.n_left_out) for size in answer.sizes],
            "stability": [card and card.stability for card in cards],
            "description": [card and card.sentence for card in cards],
            "rule": [card and card.rule and card.rule.text for card in cards],
        }
        return pl.DataFrame(table) if self._index is None else pl.DataFrame(table).to_pandas()

    def rename(self, names: Mapping[int, str]) -> None:
        """Give clusters, by their numbers, the names that exports, reports and saved files then use."""
        if unknown := [number for number in names if number not in self.names]:
            raise UserError(f"There is no cluster {unknown[0]!r}. They count from 1 to {len(self.names)}.")
        for number, name in names.items():
            self._answer.rename(number - 1, str(name))

    def predict(self, data: Data, *, as_of: str | None = None, **reading: Any) -> Any:
        """The cluster of each new row, prepared as the first rows were.

        Parameters
        ----------
        data : a DataFrame or a file's path. Columns match by name, in any order; others are ignored.
        as_of : the date that recency counts from, if the rows are reshaped. By default, their last.
        **reading : fields of `ReadOptions`, such as `decimal=","`.

        Returns
        -------
        A Series like `labels`.

        Raises
        ------
        UserError : if a column is lacking, or the analysis has no model.
        """
        model = self._answer.scoring_model()
        scored = score_all(
            model, workspace_of(data).read, ReadOptions(**reading), self._answer.names, as_of=as_of
        )
        if scored.assumed:
            warnings.warn(assumed_note(scored.assumed), stacklevel=2)
        return _on_index(scored.results["cluster"], scored.table, data.index if is_pandas(data) else None)

    def save(self, path: FilePath, *, with_data: bool = False) -> float:
        """Write a `.clusterlab` file, for `load`, `clusterlab apply` or the dashboard.

        Parameters
        ----------
        path : where to write it.
        with_data : whether it holds the table. Without, it holds only summaries of five or more rows.

        Returns
        -------
        The share of the fitted rows that the saved model gives their own cluster again: 1 with the data.
        """
        from clusterlab.dashboard.saved.archive import to_bytes

        model = (self._answer if with_data else self._answer.without_rows(with_model=True)).model
        if model is None and self._answer.model is not None:
            raise UserError(
                "A model that holds no rows cannot be made: the clusters are too small, or release 0.1.0 "
                "made this one. Save it with with_data=True."
            )
        with writing(Path(path)) as file:
            file.write(to_bytes(self._answer, with_data=with_data))
        return 0.0 if model is None else 1.0 if model.agreement is None else model.agreement

    def report(self, path: FilePath, *, with_data: bool = False) -> None:
        """Write the report to `path`, as one HTML file. It holds the rows only `with_data`."""
        from clusterlab.dashboard.report.html import report

        with writing(Path(path)) as file:
            file.write(report(self._answer, with_rows=with_data))

    @property
    def _with_rows(self) -> Analysis:
        if not isinstance(self._answer, Analysis):
            raise UserError("This analysis was saved without its data. Use predict to label rows.")
        return self._answer

    def __repr__(self) -> str:
        answer = self._answer
        clusters = [
            f"{name} ({counted(size, 'row')})"
            for name, size in zip(answer.numbered_names, answer.sizes, strict=True)
        ]
        return "\n".join([f"{answer.verdict.headline}. {answer.verdict.text}", *clusters])

    def _repr_html_(self) -> str:
        from clusterlab.dashboard.report.html import in_notebook

        return in_notebook(self._answer)


def cluster(data: Data, recipe: Recipe | None = None, **choices: Any) -> Result:
    """Find the groups in a table, as the dashboard does.

    Parameters
    ----------
    data : a pandas or polars DataFrame, an array of rows, or the path of a CSV, Excel or Parquet file. It may
        have text, categories, dates and missing values. A DataFrame's index is never clustered on.
    recipe : every choice at once. The keywords overrule it.
    **choices : `method` ("auto"), `k` (chosen from the data), `columns` to cluster on, `label` (the column of
        known classes) and `seed` (0); any field of `Reshape`, `Preparation` or `ReadOptions`, such as
        `one_row_per="customer"` or `scale="robust"`; and any setting of the method, as `linkage="average"`.

    Returns
    -------
    A `Result`, with `labels`, `verdict`, `summary`, `predict` and `save`.

    Raises
    ------
    UserError : for a table or a choice that cannot be used, with the cause and the remedy.

    Examples
    --------
    >>> result = cluster(customers, k=4, columns=["spend", "orders"])
    >>> customers["segment"] = result.labels
    """
    return Result(analysis_of(data, recipe, **choices), data)


def load(path: FilePath) -> Result:
    """Open a `.clusterlab` file of any release. Nothing is fitted again, and nothing in the file is run.

    Parameters
    ----------
    path : a file from `Result.save`, `clusterlab run --save` or the Share page.

    Returns
    -------
    A `Result`. It has `labels` only if the file was saved with its data.

    Raises
    ------
    UserError : if the file is damaged, too large, or from a newer release.
    """
    from clusterlab.dashboard.saved.archive import from_bytes

    return Result(from_bytes(read_bytes(Path(path))))


def cluster_file(
    path: FilePath,
    recipe: Recipe | None = None,
    *,
    names: Mapping[int, str] | None = None,
    sha256: str | None = None,
    out: FilePath | None = None,
) -> pl.DataFrame:
    """The dashboard's export of a file.

    Parameters
    ----------
    path, recipe : the file, and every choice.
    names : new names for clusters, which count from 1.
    sha256 : of the file that is meant. Another gets a warning.
    out : where to write the export as CSV.

    Returns
    -------
    Every row and cell as typed, with `cluster` and the other results.
    """
    analysis = analysis_of(path, recipe)
    if sha256 not in (None, hashlib.sha256(analysis.workspace.data).hexdigest()):
        warnings.warn(f"{path} is not the file that was analysed, so its clusters may differ.", stacklevel=2)
    for number, name in (names or {}).items():
        analysis.rename(number - 1, name)
    table = analysis.export()
    if out is not None:
        refuse_replacing_analysis(Path(out))
        with writing(Path(out)) as file:
            file.write(to_csv(table, analysis.table.options))
    return table


def workspace_of(data: Data) -> Workspace:
    if isinstance(data, str | os.PathLike):
        return Workspace(read_bytes(Path(data)), Path(data).name)
    workspace = Workspace(as_polars(data), "table.parquet")
    if is_pandas(data):
        workspace.index = data.index
    return workspace


def analysis_of(
    data: Data,
    recipe: Recipe | None = None,
    *,
    k: int | None = None,
    columns: Sequence[str] | None = None,
    label: str | None = None,
    **choices: Any,
) -> Analysis:
    """The one way from keywords to an analysis, for `cluster`, `Clusterer` and the command."""

    def with_choices(part: Any) -> Any:
        return replace(
            part, **{own.name: choices.pop(own.name) for own in fields(part) if own.name in choices}
        )

    recipe = with_choices(recipe or Recipe())
    reading, preparation = with_choices(recipe.reading), with_choices(recipe.preparation)
    recipe = replace(recipe, reading=reading, reshape=with_choices(recipe.reshape)).with_parameters(
        **choices | ({} if k is None else {"n_clusters": k})
    )
    workspace = workspace_of(data)
    check_forms(workspace.read(reading), reading)
    if label is not None:
        preparation = replace(preparation, roles={**preparation.roles, str(label): "class"})
    if names := [columns] if isinstance(columns, str) else list(map(str, () if columns is None else columns)):
        preparation = with_features(workspace.table(recipe), preparation, names)
        preparation = replace(preparation, roles={**preparation.roles, **dict.fromkeys(names, "feature")})
    return fit(workspace, replace(recipe, preparation=preparation))


def _on_index(results: pl.Series | pl.DataFrame, rows: Table, index: Any) -> Any:
    if index is None:
        return results
    if rows.reshaped and (key := rows.reshaped.key):
        ids = rows.columns[key]
        index = (rows.cells().get_column(key) if ids.code_like else ids.values.alias(key)).to_pandas()
    table = pl.DataFrame(results).to_pandas().astype({"cluster": "Int64"}).set_axis(index)
    return table["cluster"] if isinstance(results, pl.Series) else table
