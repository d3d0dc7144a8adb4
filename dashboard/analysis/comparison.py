"""Several runs on the same rows: over a setting, over seeds, and by other methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count

import numpy as np

from clusterlab.core import UncertainObjects, adjusted_rand
from clusterlab.core.arrays import Floats, Ints, Progress, no_progress, part_of
from clusterlab.core.metrics.external import contingency, match_clusters
from clusterlab.dashboard.analysis.answer import Analysis, analyse
from clusterlab.dashboard.analysis.known import shown_share
from clusterlab.dashboard.analysis.methods import find_method, method_for, refusals_in_words, with_method
from clusterlab.dashboard.analysis.options import Option
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import TooSlowError, UserError
from clusterlab.dashboard.wording import rounded

FEWEST_RUNS, MOST_RUNS = 2, 6
MOST_FULL_COLUMNS = 100  # a full covariance grows with their square
# Past this, methods that look for each row's neighbours take minutes, and so do the others' last iterations.
MOST_WIDE_CELLS, FEW_ITERATIONS = 2_000_000, 20
OF_NEIGHBOURS = {"hdbscan", "hierarchical", "genie", "dbscan"}
RIVALS = ("kmeans", "mixture", "hdbscan", "hierarchical", "fuzzy", "genie", "dbscan", "classes")
RIVALS_WITH_ERRORS = ("kmeans", "iufcm", "mixture", "ufcm", "hdbscan", "hierarchical", "genie")


def rivals(
    workspace: Workspace, answer: Recipe, taken: Sequence[Recipe], progress: Progress = no_progress
) -> list[Recipe]:
    """Methods unlike the answer's and those taken, asked for as many clusters as the answer has."""
    features, current = workspace.features(answer), try_analysis(workspace, answer, progress)
    used, k = {method_for(recipe, features).key for recipe in (answer, *taken)}, None
    if isinstance(current, Analysis):
        k = min(max(len(current.sizes), 2), 50)
        used.add(getattr(current.clustering, "family", ""))  # what the automatic answer chose
    offered = RIVALS if features.objects is None else RIVALS_WITH_ERRORS
    keys = [key for key in ("guided",) * (len(answer.marked) > 1) + offered if key not in used]
    is_wide = len(features.names) > MOST_FULL_COLUMNS
    is_large = is_wide and features.matrix.size > MOST_WIDE_CELLS
    if features.categorical.mean() > 0.5:
        keys.sort(key=lambda key: key not in ("guided", "kmeans", "classes"))
    keys.sort(key=lambda key: is_large and key in OF_NEIGHBOURS)
    return [
        with_method(answer, key, k).with_parameters(
            covariance="diagonal" if is_wide and key == "mixture" else None,
            max_iter=FEW_ITERATIONS if is_large and "max_iter" in find_method(key).options else None,
        )
        for key in keys
    ]


def title_of(recipe: Recipe) -> str:
    settings = [
        f"{'k' if name == 'n_clusters' else name} = {value}" for name, value in recipe.parameters.items()
    ]
    settings += [f"seed {recipe.seed}"] * (recipe.seed != 0)
    return ", ".join([find_method(recipe.method).title, *settings])


def matched_to(labels: Ints, n_clusters: int, reference: Ints) -> list[int]:
    """For each cluster, the reference cluster that it overlaps, or a number of its own after those."""
    matches = match_clusters(labels, reference).tolist()
    matches += [-1] * (n_clusters - len(matches))
    spare = count(int(reference.max()) + 1)
    return [match if match >= 0 else next(spare) for match in matches]


def in_terms_of(labels: Ints, reference: Ints) -> Ints:
    """The labels, renumbered after the reference clusters that they match."""
    return np.array([*matched_to(labels, int(labels.max()) + 1, reference), -1])[labels]


def disagreeing(labelings: Sequence[Ints]) -> Ints:
    """The rows that the runs do not all put in one cluster, once clusters are matched to the first run's."""
    first, *others = labelings
    return np.flatnonzero(np.any([in_terms_of(labels, first) != first for labels in others], axis=0))


def agreement(labelings: Sequence[Ints]) -> Floats:
    scores = np.eye(len(labelings))
    for a, b in combinations(range(len(labelings)), 2):
        scores[a, b] = scores[b, a] = adjusted_rand(labelings[a] + 1, labelings[b])
    return scores


def crossed(left: Ints, right: Ints, most: int = 30) -> tuple[Ints, list[int], list[int]]:
    """Rows per pair of clusters, and the cluster behind each line of that table.

    Noise (-1) comes first if there is any. Clusters from `most` on are pooled under that number.
    """
    counts = contingency(np.minimum(left, most) + 1, np.minimum(right, most) + 1)
    down, across = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts.any(axis=0))
    return counts[down][:, across], (down - 1).tolist(), (across - 1).tolist()


def labels_shown(analyses: Sequence[Analysis]) -> Ints | None:
    """Marks every row whose class any of the runs was given, so that all are scored on the same rows."""
    given = [analysis.given.codes for analysis in analyses if analysis.given is not None]
    return np.max(given, axis=0) if given else None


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
        return analyse(workspace, recipe, progress)
    except TooSlowError:
        raise
    except UserError as error:
        return error


def value_in_use(analysis: Analysis, option: Option) -> Value:
    """As it was set, or else as it was worked out."""
    worked_out = {**analysis.clustering.chosen, "n_clusters": len(analysis.sizes)}
    if analysis.given is not None:
        worked_out["label_share"] = shown_share(analysis.features, analysis.recipe.marked)
    value = analysis.parameters.get(option.name, option.default)
    if value is None:
        value = (
            int(worked_out[option.name]) if isinstance(option.low, int) else float(worked_out[option.name])
        )
    return value


def sweep_option(around: Analysis, option: Option, progress: Progress) -> list[Trial]:
    values, now = option.sweep_values, value_in_use(around, option)
    if option.is_relative:
        values = tuple(rounded(float(now) * float(factor)) for factor in values if factor != 1)
    values = values if now in values else tuple(sorted((*values, now), key=float))
    trials = []
    for index, value in enumerate(values):
        recipe = around.recipe if value == now else around.recipe.with_parameters(**{option.name: value})
        outcome = try_analysis(
            around.workspace, recipe, part_of(progress, index / len(values), (index + 1) / len(values))
        )
        if isinstance(outcome, UserError):
            trials.append(Trial(value, {}, str(outcome)))
            continue
        result = outcome.clustering
        counts = {"Clusters": result.n_clusters, "Iterations": result.n_iter}
        problem = None if result.converged else "It did not converge."
        trials.append(Trial(value, outcome.scores | counts, problem))
    return trials


def over_seeds(workspace: Workspace, recipe: Recipe, n_seeds: int, progress: Progress) -> list[Analysis]:
    return [
        analyse(
            workspace,
            replace(recipe, seed=recipe.seed + run),
            part_of(progress, run / n_seeds, (run + 1) / n_seeds),
        )
        for run in range(n_seeds)
    ]


def how_often_chosen(runs: Sequence[Analysis]) -> tuple[dict[int, float], Floats]:
    """The share of the runs that chose each number of clusters, and each column of the matrix."""
    counts = [run.clustering.n_clusters for run in runs]
    everything = np.ones(len(runs[0].features.names))
    weights = [everything if (w := run.clustering.feature_weights) is None else w for run in runs]
    return {k: counts.count(k) / len(runs) for k in sorted(set(counts))}, (np.array(weights) > 0).mean(axis=0)


def without_errors(analysis: Analysis, progress: Progress = no_progress) -> Analysis:
    """The same fit with every error set to 0. A method that searches goes on from where it ended."""
    objects, method, result = analysis.features.objects, analysis.method, analysis.clustering
    if objects is None or not (objects.variances[~objects.missing].any() or objects.spreads.any()):
        return analysis
    exact = UncertainObjects(objects.values, np.where(objects.missing, np.inf, 0), np.zeros(len(objects)))
    settings = {**analysis.parameters, "n_clusters": result.n_clusters, "seed": analysis.recipe.seed}
    with refusals_in_words(method.title):
        again = method.fit(exact, **settings, start=result, progress=progress)
    return Analysis(analysis.workspace, analysis.recipe, method, analysis.parameters, again)
