"""The methods paragraph: what was done, in words that a paper can use."""

from typing import TYPE_CHECKING

from clusterlab.core import AutoClustering
from clusterlab.dashboard.analysis.methods import METHODS
from clusterlab.dashboard.analysis.scores import class_scores
from clusterlab.dashboard.analysis.verdict import FAMILIES
from clusterlab.dashboard.wording import counted, in_full, joined, number

if TYPE_CHECKING:
    from clusterlab.dashboard.analysis.answer import Analysis

SHAPES = "rows joined along links to their nearest neighbours, until only sparse borders were left"
VERDICTS = {
    "distinct": "The clusters were separated by regions of low density, so we treat them as distinct groups.",
    "slices": "The clusters were not all both stable and separated by regions of low density, but most "
    "recurred in other samples of the rows, so we treat them as segments rather than natural groups.",
    "none": "Most clusters did not recur in other samples of the rows, so they are no evidence of groups.",
}


def methods_paragraph(analysis: Analysis) -> str:
    columns, features = list(dict.fromkeys(analysis.features.sources)), analysis.features
    every, unit = in_full(columns), _unit(analysis)
    steps = [
        step.text.replace(every, "these variables") if len(columns) > 2 else step.text
        for step in analysis.used_steps
    ]
    ignores_errors = features.objects is not None and not analysis.method.uses_errors
    sentences = [
        f"We clustered {counted(len(features.matrix), unit)} on {counted(len(columns), 'variable')} "
        f"({joined(columns, len(columns))}) with Clusterlab {analysis.release}.",
        *(f"We {text[0].lower()}{text[1:]}" for text in steps),
        *_method(analysis),
        *["It did not use the errors of the values."] * ignores_errors,
        _sizes(analysis),
        *_quality(analysis),
        analysis.verdict.meaning if analysis.pools_measures else VERDICTS[analysis.verdict.kind],
    ]
    return " ".join(sentences)


def _unit(analysis: Analysis) -> str:
    """Replicates are not cases of their own."""
    done = analysis.table.reshaped
    return "object" if analysis.features.fitted.grouping else done.noun if done else "row"


def _method(analysis: Analysis) -> list[str]:
    result, method, recipe = analysis.clustering, analysis.method, analysis.recipe
    given = "n_clusters" in recipe.parameters
    if isinstance(result, AutoClustering):
        source = SHAPES if result.family == "shapes" else METHODS.get(result.family, analysis.method).source
        what = "The method" if given else "The method and the number of clusters"
        sentences = [
            f"{what} {'was' if given else 'were'} chosen automatically, which gave {FAMILIES[result.family]} "
            f"({source}) with random seed {recipe.seed}."
        ]
        if result.family == "errors":
            form = [f"{name} = {value}" for name, value in method.settled(result).items()]
            sentences.append(f"It had {joined(form)}.")
    else:
        values = {name: option.default for name, option in method.options.items()}
        values |= {name: value for name, value in method.settled(result).items() if name in values}
        values |= {name: value for name, value in analysis.parameters.items() if value != "auto"}
        settings = [
            f"{name} = {number(value) if isinstance(value, float) else value}"
            for name, value in values.items()
            if value is not None and name != "n_clusters"
        ]
        settings += [f"random seed {recipe.seed}"] * ("seed" in method.accepts)
        source = f" ({method.source})" if method.source else ""
        sentences = [
            f"The method was {method.title}{source}{f', with {joined(settings, 20)}' * bool(settings)}."
        ]
        if not given and method.needs_k:
            most = analysis.workspace.sweep(recipe).ks[-1]
            sentences.append(
                f"The number of clusters was that from 2 to {most} with the best mean silhouette under "
                "k-means."
            )
        elif not given and "bic" in result.chosen:
            sentences.append("The number of clusters was that with the best Bayesian information criterion.")
    sentences += ["We set the number of clusters."] * given
    sentences += ["That was the largest number tried."] * ("most_clusters" in result.caveats)
    if analysis.given is not None:
        sentences.append(
            f"It was given the class of {counted(int((analysis.given.codes >= 0).sum()), _unit(analysis))}."
        )
    if dropped := analysis.dropped_columns:
        sentences.append(f"It gave no weight to {joined(dropped, len(dropped))}.")
    if result.sample_size is not None:
        sentences.append(
            f"It was fitted on {result.sample_size:,} sampled {_unit(analysis)}s, and the rest were assigned."
        )
    return sentences + ["The fit did not converge."] * (not result.converged)


def _sizes(analysis: Analysis) -> str:
    result, unit = analysis.clustering, _unit(analysis)
    sizes = joined([f"{size:,}" for size in result.sizes], result.n_clusters) + " objects" * (
        unit == "object"
    )
    n_noise = len(result.labels) - int(result.sizes.sum())
    noise = f", with {counted(n_noise, unit)} left as noise" * bool(n_noise)
    return (
        "This gave "
        f"{counted(result.n_clusters, 'cluster')}{f' (n = {sizes})' * bool(result.n_clusters)}{noise}."
    )


def _quality(analysis: Analysis) -> list[str]:
    sentences = []
    scored = analysis.silhouettes
    if scored.mean is not None:
        sample = f", on a sample of {counted(len(scored.rows), _unit(analysis))}" * (
            len(scored.rows) < len(analysis.features.matrix)
        )
        sentences.append(f"The mean silhouette (Rousseeuw 1987) was {scored.mean:.2f}{sample}.")
    if len(analysis.cards) > 1:
        low, high = (f"{end(card.stability for card in analysis.cards):.2f}" for end in (min, max))
        sentences.append(
            "Cluster stability, the mean Jaccard overlap with the clusters refitted on random subsamples "
            f"(Hennig 2007), {f'was {low} for each' if low == high else f'ranged from {low} to {high}'}."
        )
    if "ARI" in (scores := class_scores(analysis)):
        sentences.append(f"The adjusted Rand index against the known class was {scores['ARI']:.2f}.")
    return sentences
