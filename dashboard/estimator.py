"""Clusterlab as a scikit-learn estimator. It follows that library's protocol, and does not need it."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from clusterlab.core.arrays import Ints
from clusterlab.core.result import column_names
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.api import Data, analysis_of
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.reading.table import ReadOptions
from clusterlab.dashboard.reading.typed import as_polars
from clusterlab.dashboard.scoring.batches import score_all


class Clusterer:
    """`clusterlab.cluster` for pipelines and searches. It takes text, categories and missing values.

    Parameters
    ----------
    n_clusters : chosen from the data if None.
    method : one of those that `clusterlab methods` lists.
    columns : those to cluster on. By default, the measurements.
    scale : "zscore", "minmax", "robust" or "none".
    options : any other keywords of `cluster`, such as `{"linkage": "average"}`.
    random_state : the seed. None is 0.

    Attributes
    ----------
    labels_ : each row's cluster, from 0 by falling size; -1 for noise and for rows that were left out.
    n_clusters_, cluster_names_, verdict_ : as in the `Result` of `cluster`.
    n_features_in_, feature_names_in_ : the columns of X. The names are there only if X had some.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        columns: Sequence[str] | None = None,
        scale: str = "zscore",
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_clusters, self.method, self.columns = n_clusters, method, columns
        self.scale, self.options, self.random_state = scale, options, random_state

    def fit(self, X: Data, y: object = None) -> Self:
        """Find the clusters of X, a DataFrame or an array of rows. `y` is ignored."""
        state, frame = self.random_state, as_polars(X)
        seed = state.randint(2**31) if isinstance(state, np.random.RandomState) else state or 0
        choices = {"method": self.method, "scale": self.scale, "seed": seed, **(self.options or {})}
        analysis = analysis_of(frame, k=self.n_clusters, columns=self.columns, **choices)
        if analysis.recipe.reshape.makes_new_rows:
            raise UserError("A Clusterer labels the rows of X. To reshape them, use clusterlab.cluster.")
        self._model, self._columns = analysis.model, frame.columns
        self.labels_ = np.maximum(analysis.row_labels, -1)
        self.n_clusters_, self.cluster_names_ = len(analysis.sizes), analysis.names
        self.verdict_, self.n_features_in_ = analysis.verdict.kind, frame.width
        vars(self).pop("feature_names_in_", None)
        if _has_names(X):
            self.feature_names_in_ = np.array(column_names(X), dtype=object)
        return self

    def fit_predict(self, X: Data, y: object = None) -> Ints:
        """Fit X, and give `labels_`."""
        return self.fit(X).labels_

    def predict(self, X: Data) -> Ints:
        """The cluster of each new row. Columns match by name or, where either X has none, by position."""
        if not hasattr(self, "labels_"):
            raise UserError("This Clusterer is not fitted yet. Call fit first.")
        frame = as_polars(X)
        are_named = _has_names(X) and hasattr(self, "feature_names_in_")
        if not are_named and set(frame.columns) != set(self._columns):
            if frame.width != self.n_features_in_:
                raise UserError(f"X has {frame.width} columns, but the fit had {self.n_features_in_}.")
            frame.columns = self._columns
        scored = score_all(self._model, Workspace(frame, "").read, ReadOptions(), self.cluster_names_)
        labels: Ints = scored.results["cluster"].fill_null(0).to_numpy().astype(np.intp) - 1
        return labels

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in inspect.signature(Clusterer).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := params.keys() - self.get_params().keys():
            raise UserError(
                f"Clusterer has no parameter {min(unknown)!r}. It has {', '.join(self.get_params())}."
            )
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags  # only scikit-learn calls this

        return Tags(
            "clusterer",
            TargetTags(False),
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )

    def __repr__(self) -> str:
        defaults = Clusterer().get_params()
        changed = [
            f"{name}={own!r}" for name, own in self.get_params().items() if repr(own) != repr(defaults[name])
        ]
        return f"Clusterer({', '.join(changed)})"


def _has_names(X: Data) -> bool:
    return all(isinstance(name, str) for name in column_names(X) or [None])
