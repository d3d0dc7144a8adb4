"""How far a result can be trusted: its verdict, its cautions, and each cluster's stability."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterlab import core
from clusterlab.core.arrays import Floats, Ints, Progress, no_progress, sample_rows
from clusterlab.core.auto import Verdict, refit_like
from clusterlab.core.methods.sampled import scaled_count
from clusterlab.core.stability import halves_agree
from clusterlab.dashboard.analysis.run import Analysis, call
from clusterlab.dashboard.wording import counted, joined, number, percent

UNRELIABLE, STABLE = 0.6, 0.75  # Hennig's bands
N_REFITS = 6
REFIT_ROWS, REFIT_ROWS_PER_CLUSTER = (1000, 3000), 150
REFIT_DISTANCES = 10_000  # rows times clusters
COUNTS_OF_ROWS = ("min_samples", "min_cluster_size")

FAMILIES = {"kmeans": "k-means", "mixture": "a Gaussian mixture", "shapes": "neighbour linking"}
REASONS = {
    "straight_gaps": "these are the most groups that all have a thinly filled band between them",
    "winding_gaps": "the groups hang together in shapes that no straight cut follows",
    "overlapping": "that many bell-shaped groups describe the rows well, though they run into each other",
    "silhouette": "this cut has the best silhouette",
    "count_given": "it suits the number of clusters that you asked for",
    "family_given": "you asked for it",
}
CAVEATS = {
    "collapsed": "Two or more centres have merged, so the memberships say little. Lower the fuzziness.",
    "cycled": "The iteration went round in a cycle, and was stopped there.",
    "few_labels": "There are too few labels to weigh the columns, so all of them count equally.",
}


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    headline: str
    meaning: str
    choice: str  # what was chosen, and why
    cautions: tuple[str, ...]


def find(analysis: Analysis) -> Finding:
    verdict, k = _verdict(analysis), analysis.clustering.n_clusters
    headline, meaning = {
        "distinct": (
            f"{k} distinct groups",
            "MissingValues part them: they are in the data, not only in the method.",
        ),
        "slices": (
            f"{k} repeatable slices",
            "There are no gaps between them, or not between all. Other rows would be cut much the same way, "
            "so they work as segments.",
        ),
        "none": (
            "No reliable grouping",
            f"You can go on with {'these' if k > 1 else 'this'}, but other rows would be cut another way. "
            "Fewer or other columns may show more.",
        ),
    }[verdict]
    if verdict == "slices" and analysis.features.objects is not None:
        meaning += " Errors can fill real gaps, and a dense group inside a wide one has none."
    return Finding(verdict, headline, meaning, _choice(analysis), _cautions(analysis))


def _verdict(analysis: Analysis) -> Verdict:
    result, features = analysis.clustering, analysis.features
    if isinstance(result, core.AutoClustering):
        return result.verdict
    used = _used_columns(result)
    verdict = core.judge(features.matrix[:, used], result.labels, categorical=features.categorical[used])
    if verdict == "slices" and result.importance is not None:
        # Any one column slices repeatably, but on other rows the search may pick another.
        verdict = core.judge(features.matrix, result.labels, categorical=features.categorical)
    return "slices" if verdict == "none" and _repeats_itself(analysis) else verdict


def _repeats_itself(analysis: Analysis) -> bool:
    """`judge` asks whether k-means would find the clusters again. Their own method may, where it cannot."""
    result = analysis.clustering
    if result.importance is not None or np.count_nonzero(result.sizes) < 2:
        return False
    rows = sample_rows(len(result.labels), 2 * _refit_size(result), np.random.default_rng(0))
    data = _data(analysis, rows)
    try:
        return halves_agree(result.labels[rows], lambda half: _refit(analysis, rows[half]).predict(data))
    except core.TooFewRowsError:
        return False


def _refit_size(result: core.Clustering) -> int:
    """Enough rows for the smallest cluster to be found again, as far as the time allows."""
    smallest_share = max(int(result.sizes.min()), 1) / len(result.labels)
    affordable = REFIT_DISTANCES / result.n_clusters
    return int(np.clip(min(REFIT_ROWS_PER_CLUSTER / smallest_share, affordable), *REFIT_ROWS))


def _data(analysis: Analysis, rows: Ints) -> Any:
    """Some rows, in the form that the method takes."""
    objects = analysis.features.objects if analysis.method.uses_errors else None
    return analysis.features.matrix[rows] if objects is None else objects.take(rows)


def _used_columns(result: core.Clustering) -> np.ndarray | slice:
    weights = result.feature_weights
    return slice(None) if weights is None or weights.all() else weights > 0


def dropped_columns(analysis: Analysis) -> list[str]:
    """The features that the method gave no weight."""
    sources = np.array(analysis.features.sources, dtype=object)
    used = set(sources[_used_columns(analysis.clustering)])
    return [name for name in dict.fromkeys(sources) if name not in used]


def _choice(analysis: Analysis) -> str:
    result, method = analysis.clustering, analysis.method
    clusters = counted(result.n_clusters, "cluster")
    if isinstance(result, core.AutoClustering):
        return f"Chose {FAMILIES[result.family]} with {clusters}, because {REASONS[result.reason]}."
    text = f"{method.title} with {clusters}"
    if "n_clusters" not in analysis.recipe.parameters:
        if method.needs_k:
            text += ", the number with the best silhouette"
        elif "bic" in result.chosen:
            text += ", the number with the best BIC"
    if method.key != analysis.recipe.method:
        text += ". This method was chosen because the table has errors"
    worked_out = [
        f'"{method.options[name].label}" to {number(value)}'
        for name, value in result.chosen.items()
        if name in method.options and name not in analysis.parameters
    ]
    return f"{text}{f'; it set {joined(worked_out)}' if worked_out else ''}."


def _cautions(analysis: Analysis) -> tuple[str, ...]:
    result = analysis.clustering
    cautions = [CAVEATS[caveat] for caveat in result.caveats]
    if not result.converged and "cycled" not in result.caveats:
        cautions.append(f"It did not converge in {counted(result.n_iter, 'iteration')}.")
    if n_noise := analysis.n_noise:
        cautions.append(f"Noise: {counted(n_noise, 'row')} ({percent(n_noise / analysis.table.n_rows)}).")
    if result.sample_size is not None:
        cautions.append(f"Fitted on a sample of {result.sample_size:,} rows; the others were then assigned.")
    is_weighted = any(weight not in (0, 1) for weight in analysis.recipe.preparation.weights.values())
    if is_weighted and isinstance(result, core.AutoClustering) and result.family != "kmeans":
        cautions.append("Column weights did not shape these groups. k-means, on the Tune page, follows them.")
    if analysis.features.objects is not None and not analysis.method.uses_errors:
        cautions.append("This method does not use the table's errors.")
    return tuple(cautions)


def stability(analysis: Analysis, progress: Progress = no_progress) -> Floats:
    """Per cluster, its mean overlap with its best match when the method is refitted on other rows."""
    result = analysis.clustering
    if result.n_clusters == 0:
        return np.empty(0)

    # Row numbers are resampled rather than rows, so that errors and given labels can follow them.
    numbers = np.arange(len(result.labels), dtype=float)[:, None]
    return core.cluster_stability(
        numbers,
        result.labels,
        lambda drawn: _refit(analysis, drawn[:, 0].astype(int)),
        n_rounds=N_REFITS,
        max_rows=_refit_size(result),
        progress=progress,
    )


def _refit(analysis: Analysis, rows: Ints) -> core.Clustering:
    result, features, method = analysis.clustering, analysis.features, analysis.method
    if isinstance(result, core.AutoClustering):
        return refit_like(result)(features.matrix[rows])
    if result.importance is not None:  # more searches take too long, so the columns that it chose are kept
        return core.kmeans(features.matrix[rows][:, _used_columns(result)], result.n_clusters)
    parameters = dict(analysis.parameters)
    if "n_clusters" in method.options:
        parameters["n_clusters"] = result.n_clusters
    if "heavy_tails" in result.chosen:  # the form is kept, like the count, and not searched for again
        parameters["tails"] = "heavy" if result.chosen["heavy_tails"] else "normal"
        parameters["variances"] = "per-cluster" if result.chosen["per_cluster_variances"] else "shared"
    for name in set(COUNTS_OF_ROWS) & parameters.keys():
        parameters[name] = scaled_count(int(parameters[name]), len(rows) / len(result.labels))
    known = None if analysis.given is None else analysis.given.codes[rows]
    try:
        return call(method, _data(analysis, rows), parameters, known=known)
    except core.InputError:  # such as a sample without a labelled row
        raise core.TooFewRowsError(result.n_clusters, 0) from None


def stability_word(score: float) -> str:
    return "stable" if score >= STABLE else "unreliable" if score < UNRELIABLE else "fairly stable"
