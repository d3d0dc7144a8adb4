"""How far a result can be trusted: its verdict, its cautions, and each cluster's stability."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from clusterlab import core
from clusterlab.core import auto
from clusterlab.core.arrays import Floats, Ints, Progress, no_progress, sample_rows
from clusterlab.core.stability import halves_agree
from clusterlab.dashboard.wording import counted, joined, number, percent, quoted

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

UNRELIABLE, STABLE = 0.6, 0.75  # Hennig's bands
STABILITY_HELP = (
    "Stability is how much of a cluster comes back when the method is run again on other rows: "
    f"from {STABLE} it is stable, and under {UNRELIABLE} unreliable."
)
DOMINANT = 0.8  # of the variance
N_REFITS = 6
REFIT_ROWS, REFIT_ROWS_PER_CLUSTER = (1000, 3000), 150
REFIT_DISTANCES = 10_000  # rows times clusters

FAMILIES = {
    "kmeans": "k-means",
    "mixture": "a Gaussian mixture",
    "shapes": "nearest-neighbour graph clustering",
}
REASONS = {
    "straight_gaps": "these are the most groups that all have few rows between them",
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
    "most_clusters": "That is the most clusters that it tries, so there may be more: set k to see.",
}


@dataclass(frozen=True)
class Verdict:
    kind: auto.Verdict
    headline: str
    meaning: str
    choice: str  # what was chosen, and why
    cautions: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join([self.meaning, self.choice, *self.cautions])


def judge(analysis: Analysis) -> Verdict:
    kind, k = _kind(analysis), analysis.clustering.n_clusters
    headline, meaning = {
        "distinct": (
            f"{k} distinct groups",
            "They are well separated: few rows lie between them, so they are not only the method's doing.",
        ),
        "slices": (
            f"{k} stable segments",
            "They are not all well separated, but other rows would be cut much the same way.",
        ),
        "none": (
            "No reliable grouping",
            f"You can go on with {'these' if k > 1 else 'this'}, but other rows would be cut another way. "
            "Fewer or other columns may show more.",
        ),
    }[kind]
    if kind == "slices" and analysis.features.objects is not None:
        meaning += " Errors can blur a real separation, and a dense group inside a wide one has none."
    return Verdict(kind, headline, meaning, _choice(analysis), _cautions(analysis))


def _kind(analysis: Analysis) -> auto.Verdict:
    result, features = analysis.clustering, analysis.features
    if isinstance(result, core.AutoClustering):
        return result.verdict
    weights = result.feature_weights
    used = slice(None) if weights is None or weights.all() else weights > 0
    verdict = core.judge(features.matrix[:, used], result.labels, categorical=features.categorical[used])
    if verdict == "slices" and result.importance is not None:
        # Any one column gives stable segments, but on other rows the search may pick another.
        verdict = core.judge(features.matrix, result.labels, categorical=features.categorical)
    return "slices" if verdict == "none" and _repeats_itself(analysis) else verdict


def _repeats_itself(analysis: Analysis) -> bool:
    """`core.judge` asks whether k-means would find the clusters again. Their own method still may."""
    result = analysis.clustering
    if result.importance is not None or np.count_nonzero(result.sizes) < 2:
        return False
    rows = sample_rows(len(result.labels), 2 * _refit_size(result), np.random.default_rng(0))
    data = analysis.data_for_method(rows)
    try:
        return halves_agree(result.labels[rows], lambda half: _refit(analysis, rows[half]).predict(data))
    except core.TooFewRowsError:
        return False


def _refit_size(result: core.Clustering) -> int:
    """Enough rows for the smallest cluster to be found again, as far as the time allows."""
    smallest_share = max(int(result.sizes.min()), 1) / len(result.labels)
    affordable = REFIT_DISTANCES / result.n_clusters
    return int(np.clip(min(REFIT_ROWS_PER_CLUSTER / smallest_share, affordable), *REFIT_ROWS))


def _choice(analysis: Analysis) -> str:
    result, method = analysis.clustering, analysis.method
    clusters = counted(result.n_clusters, "cluster")
    if isinstance(result, core.AutoClustering):
        return f"Chose {FAMILIES[result.family]} with {clusters}, because {REASONS[result.reason]}."
    text = f"{method.title} with {clusters}"
    if "n_clusters" not in analysis.recipe.parameters:
        if method.needs_k:
            text += (
                f", the number from 2 to {analysis.workspace.sweep(analysis.recipe).ks[-1]} with the best "
                "silhouette"
            )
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
    is_swept = analysis.method.needs_k and "n_clusters" not in analysis.recipe.parameters
    if is_swept and analysis.workspace.sweep(analysis.recipe).best_at_edge:
        cautions.append(CAVEATS["most_clusters"])
    if result.n_clusters == result.chosen.get("max_clusters"):
        cautions.append(
            'That is the most clusters that it tries, so there may be more: raise "Most clusters".'
        )
    if not result.converged and "cycled" not in result.caveats:
        cautions.append(f"It did not converge in {counted(result.n_iter, 'iteration')}.")
    if n_noise := analysis.n_noise:
        cautions.append(f"Noise: {counted(n_noise, 'row')} ({percent(n_noise / analysis.n_rows)}).")
    if result.sample_size is not None:
        cautions.append(f"Fitted on a sample of {result.sample_size:,} rows; the others were then assigned.")
    is_weighted = any(weight not in (0, 1) for weight in analysis.recipe.preparation.weights.values())
    is_rescaled = isinstance(result, core.AutoClustering) and result.family != "kmeans"
    if analysis.method.follows_scale and not is_rescaled:
        cautions += _dominance(analysis)
    if is_weighted and is_rescaled:
        cautions.append("Column weights did not shape these groups. k-means, on the Tune page, follows them.")
    if analysis.features.objects is not None and not analysis.method.uses_errors:
        cautions.append("This method does not use the table's errors.")
    return tuple(cautions)


def _dominance(analysis: Analysis) -> list[str]:
    """Unscaled, the column with the largest numbers may be all that distances see."""
    if analysis.recipe.preparation.scale != "none" or len(used := analysis.used_columns) < 2:
        return []
    X, sources = analysis.features.matrix, np.array(analysis.features.sources, dtype=object)
    variances = X[:: max(1, len(X) // 20_000)].var(axis=0) * np.isin(sources, used)
    name = sources[variances.argmax()]
    if (share := variances[sources == name].sum() / variances.sum()) < DOMINANT:
        return []
    return [f"Unscaled, {quoted(name)} has {percent(share)} of the variance, so it decides almost alone."]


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
    result, method = analysis.clustering, analysis.method
    known = None if analysis.given is None else analysis.given.codes[rows]
    fit = partial(method.fit, **{**analysis.parameters, "n_clusters": result.n_clusters}, known=known)
    try:
        return method.refit(fit, result, analysis.data_for_method(rows))
    except core.InputError:  # such as a sample without a labelled row
        raise core.TooFewRowsError(result.n_clusters, 0) from None


def stability_word(score: float) -> str:
    return "stable" if score >= STABLE else "unreliable" if score < UNRELIABLE else "fairly stable"
