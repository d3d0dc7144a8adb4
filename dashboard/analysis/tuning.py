"""What a setting does: one parameter over a range, and one recipe over several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clusterlab.core.arrays import Floats, Progress, part_of
from clusterlab.dashboard.analysis.options import Option
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.analysis.scores import all_scores
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import TooSlowError, UserError
from clusterlab.dashboard.wording import rounded


@dataclass(frozen=True)
class Trial:
    """One run of a sweep."""

    value: Value
    figures: dict[str, float]
    problem: str | None = None


def try_analysis(workspace: Workspace, recipe: Recipe, progress: Progress) -> Analysis | UserError:
    """The analysis or why there is none, so that one failing run does not sink the others."""
    try:
        progress(0.0)
        return workspace.analyse(recipe, progress)
    except TooSlowError:
        raise
    except UserError as error:
        return error


def scores_of(workspace: Workspace, analysis: Analysis) -> dict[str, float]:
    return workspace.remember(lambda: all_scores(analysis), "scores", analysis.key)


def sweep_option(workspace: Workspace, around: Analysis, option: Option, progress: Progress) -> list[Trial]:
    values = option.sweep_values
    if option.is_relative:
        now = around.parameters.get(option.name) or around.clustering.chosen[option.name]
        values = tuple(rounded(float(now) * float(factor)) for factor in values)
    trials = []
    for index, value in enumerate(values):
        recipe = around.recipe.with_parameters(**{option.name: value})
        outcome = try_analysis(
            workspace, recipe, part_of(progress, index / len(values), (index + 1) / len(values))
        )
        if isinstance(outcome, UserError):
            trials.append(Trial(value, {}, str(outcome)))
            continue
        result = outcome.clustering
        counts = {"Clusters": result.n_clusters, "Iterations": result.n_iter}
        problem = None if result.converged else "It did not converge."
        trials.append(Trial(value, scores_of(workspace, outcome) | counts, problem))
    return trials


def over_seeds(workspace: Workspace, recipe: Recipe, n_seeds: int, progress: Progress) -> list[Analysis]:
    return [
        workspace.analyse(
            replace(recipe, seed=recipe.seed + run), part_of(progress, run / n_seeds, (run + 1) / n_seeds)
        )
        for run in range(n_seeds)
    ]


def how_often_chosen(runs: Sequence[Analysis]) -> tuple[dict[int, float], Floats]:
    """The share of the runs that chose each number of clusters, and each column of the matrix."""
    counts = [run.clustering.n_clusters for run in runs]
    everything = np.ones(len(runs[0].features.names))
    weights = [everything if (w := run.clustering.feature_weights) is None else w for run in runs]
    return {k: counts.count(k) / len(runs) for k in sorted(set(counts))}, (np.array(weights) > 0).mean(axis=0)
