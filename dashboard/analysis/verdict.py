"""How far a result can be trusted: its verdict, its cautions, and each cluster's stability."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterlab import core
from clusterlab.core import auto
from clusterlab.core.arrays import Floats, Ints, Progress, no_progress
from clusterlab.core.stability import STABLE, UNRELIABLE
from clusterlab.dashboard.wording import counted, joined, number, percent, quoted

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

STABILITY_HELP = (
    "Stability is how much of a cluster comes back when the method is run again on other rows: "
    f"from {STABLE} it is stable, and under {UNRELIABLE} unreliable."
)
DOMINANT = 0.8  # of the variance
N_REFITS = 6
REFIT_ROWS, REFIT_ROWS_PER_CLUSTER = (1000, 3000), 150
REFIT_DISTANCES = 10_000  # rows times clusters
REFIT_CELLS, FEWEST_WIDE_ROWS = 5_000_000, 400

FAMILIES = {
    "kmeans": "k-means",
    "mixture": "a Gaussian mixture",
    "shapes": "nearest-neighbour graph clustering",
    "classes": "latent class analysis",
    "errors": "an error-aware mixture",
}
REASONS = {
    "straight_gaps": "these are the most groups that all have few rows between them",
    "winding_gaps": "the groups hang together in shapes that no straight cut follows",
    "sharp_classes": "these are the most classes that are sharper than a gradual trait would make them",
    "errors": "the table has errors, and that many groups describe it best",
    "most_stable": "the table has errors, and more groups would not all be stable",
    "dense_group": "a dense group stands out from the crowd in some columns",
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
    if analysis.pools_measures:
        meaning = (
            "One column holds several measures, so its clusters only tell those apart. Give each measure "
            "a column."
        )
        return Verdict("none", "These rows pool different measures", meaning, _choice(analysis), ())
    kind, scores = _kind(analysis), analysis.stability()
    meaning = {
        "distinct": (
            "They are well separated: few rows lie between them, so they are not only the method's doing."
        ),
        "slices": (
            f"They are not all {'well separated' if all(scores >= UNRELIABLE) else 'stable'}, but other "
            "rows would be cut much the same way."
        ),
        "none": f"You can go on with {'these' if len(scores) > 1 else 'this'}, but other rows would be cut "
        f"{'mostly ' * bool(len(scores) > 1 and (scores >= STABLE).any())}another way. Fewer or other "
        "columns may show more.",
    }[kind]
    if kind == "slices" and analysis.features.objects is not None:
        meaning += " Errors can blur a real separation, and a dense group inside a wide one has none."
    return Verdict(kind, headline_of(kind, scores.tolist()), meaning, _choice(analysis), _cautions(analysis))


def headline_of(kind: auto.Verdict, scores: Sequence[float], *, short: bool = False) -> str:
    """A `short` one starts with the number of clusters."""
    k, n_stable = len(scores), sum(score >= STABLE for score in scores)
    if kind == "distinct":
        return f"{k} distinct groups"
    if kind == "slices" and n_stable == k:
        return f"{k} stable segments"
    if short:
        return f"{k} segments, {n_stable or 'none'} stable" if k > 1 else "1 group"
    if 0 < n_stable < k:
        return (
            f"{'Only ' * (kind == 'none')}{n_stable} of {k} segments "
            f"{'is' if n_stable == 1 else 'are'} stable"
        )
    return "No reliable grouping"


def level_in_short(level: auto.Level) -> str:
    """Those that release 0.1.0 offered came without a verdict."""
    if not level.stability:
        return f"{level.n_clusters} clusters"
    return headline_of(level.verdict, level.stability, short=True)


def level_in_full(level: auto.Level) -> dict[str, Any]:
    return {
        "k": level.n_clusters,
        "verdict": level.verdict,
        "headline": headline_of(level.verdict, level.stability),
        "stability": list(level.stability),
        "family": level.family,
        "default": level.relation == "default",
    }


def _kind(analysis: Analysis) -> auto.Verdict:
    result, features = analysis.clustering, analysis.features
    if isinstance(result, core.AutoClustering):
        return result.verdict
    weights, missing = result.feature_weights, features.imputed_cells()
    used = slice(None) if weights is None or weights.all() else weights > 0
    is_parted = len(result.sizes) > 1 and auto.are_separated(
        features.matrix[:, used],
        result.labels,
        features.categorical[used],
        None if missing is None else missing[:, used],
    )
    verdict = auto.verdict_from(analysis.stability(), is_parted=is_parted)
    if verdict == "slices" and result.importance is not None:
        # Any one column gives stable segments, but on other rows the search may pick another.
        on_all = core.judge(features.matrix, result.labels, categorical=features.categorical)
        return "none" if on_all == "none" else verdict
    return verdict


def _refit_size(result: core.Clustering) -> int:
    """Enough rows for the smallest cluster to be found again, as far as the time allows."""
    smallest_share = max(int(result.sizes.min()), 1) / len(result.labels)
    affordable = REFIT_DISTANCES / result.n_clusters
    wanted = int(np.clip(min(REFIT_ROWS_PER_CLUSTER / smallest_share, affordable), *REFIT_ROWS))
    return min(wanted, max(REFIT_CELLS // int(result.centers.shape[1]), FEWEST_WIDE_ROWS))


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
    is_automatic = isinstance(result, core.AutoClustering) and result.family != "errors"
    if is_automatic or analysis.method.follows_scale:
        cautions += _dominance(analysis) or _one_column(analysis)
    elif any(weight not in (0, 1) for weight in analysis.recipe.preparation.weights.values()):
        cautions.append("This method finds each column's own scale, so weights do not shape its groups.")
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


def _one_column(analysis: Analysis) -> list[str]:
    sources = set(analysis.features.sources)
    offered = (own for own in analysis.profiles if own.column in sources)
    features = sorted(offered, key=lambda own: -own.separation)
    if len(features) < 2 or features[0].separation < DOMINANT - 0.1 or features[1].separation > 0.1:
        return []
    return [
        f"{quoted(features[0].column)} alone makes this split: the clusters hardly differ in the other "
        "columns."
    ]


def stability(analysis: Analysis, progress: Progress = no_progress) -> Floats:
    """Per cluster, its mean overlap with its best match when the method is refitted on other rows."""
    result = analysis.clustering
    if isinstance(result, core.AutoClustering):
        return result.stability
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
        fit = partial(fit, categorical=analysis.features.categorical)
        return method.refit(fit, result, analysis.data_for_method(rows))
    except core.InputError:  # such as a sample without a labelled row
        raise core.TooFewRowsError(result.n_clusters, 0) from None


def stability_word(score: float) -> str:
    return "stable" if score >= STABLE else "unreliable" if score < UNRELIABLE else "fairly stable"
