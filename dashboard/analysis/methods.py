"""Every method that the pages and the command offer. A new method needs one entry here."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args, get_origin, get_type_hints

from clusterlab import core
from clusterlab.core.methods.sampled import scaled_count
from clusterlab.dashboard.analysis.options import (
    ACCELERATE,
    BY_SAMPLE,
    INIT,
    MAX_ITER,
    MIN_SAMPLES,
    PUBLISHED,
    TOL,
    K,
    M,
    Option,
    number,
)
from clusterlab.dashboard.analysis.recipe import Recipe, Value
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.wording import counted

# Fits some of a result's rows again. It is given the method as it was set, the result, and those rows.
Refit = Callable[[Callable[..., core.Clustering], Any, Any], core.Clustering]


@dataclass(frozen=True)
class Method:
    key: str  # as typed on the command line
    title: str
    function: Callable[..., core.Clustering]
    summary: str
    settings: tuple[Option, ...]
    source: str = ""  # for the methods paragraph
    objective: str = "Objective"  # what its convergence curve shows
    refit: Refit = lambda fit, result, rows: fit(rows)
    follows_scale: bool = True  # false if it finds each column's own scale
    # What it worked out for the settings that were left to it.
    settled: Callable[[core.Clustering], Mapping[str, Value]] = lambda result: result.chosen

    @cached_property
    def accepts(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @property
    def uses_errors(self) -> bool:
        return "objects" in self.accepts

    @property
    def uses_labels(self) -> bool:
        return "known" in self.accepts

    @property
    def needs_k(self) -> bool:
        """Whether it cannot choose the number of clusters for itself."""
        return "n_clusters" in self.accepts and self.accepts["n_clusters"].default is not None

    @cached_property
    def options(self) -> Mapping[str, Option]:
        """Its settings by name, with the function's own defaults and choices."""
        hints, options = get_type_hints(self.function), {option.name: option for option in self.settings}
        for name in options.keys() & self.accepts.keys():
            given = self.accepts[name].default
            default = None if given is inspect.Parameter.empty else given
            options[name] = replace(options[name], default=default, choices=_choices(hints[name]))
        return options

    def checked(self, parameters: Mapping[str, Value]) -> dict[str, Value]:
        for name in parameters:
            if name not in self.options:
                wanted = "takes no number of clusters" if name == "n_clusters" else f"has no setting {name!r}"
                raise UserError(f"{self.title} {wanted}. Its settings are {', '.join(self.options)}.")
        return {name: self.options[name].checked(value) for name, value in parameters.items()}

    def fit(self, data: object, **arguments: Any) -> core.Clustering:
        """Call the function with those of the arguments that it takes."""
        return self.function(data, **{name: arguments[name] for name in arguments if name in self.accepts})


def _choices(hint: Any) -> tuple[str, ...]:
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(choice for part in get_args(hint) for choice in _choices(part))


def _form(result: core.Clustering) -> dict[str, Value]:
    variances = "per-cluster" if result.chosen["per_cluster_variances"] else "shared"
    return {"variances": variances, "tails": "heavy" if result.chosen["heavy_tails"] else "normal"}


def _on_chosen_columns(fit: object, result: core.Clustering, rows: Any) -> core.Clustering:
    """More searches would take too long, so k-means stands in for them."""
    weights = result.feature_weights
    return core.kmeans(rows if weights is None else rows[:, weights > 0], result.n_clusters)


def _fewer_neighbours(fit: Any, result: core.Clustering, rows: Any) -> core.Clustering:
    """Counts of rows that the user set shrink with the sample."""
    share = len(rows) / len(result.labels)
    counts = fit.keywords.keys() & {"min_samples", "min_cluster_size"}
    again: core.Clustering = fit(rows, **{name: scaled_count(fit.keywords[name], share) for name in counts})
    return again


SQUARES = "Sum of squared distances"
LIKELIHOOD = "Negative log-likelihood"
XIAO = "Xiao, He, Wan and Li 2015"

_ALL = (
    Method(
        "auto",
        "Automatic",
        core.auto_cluster,
        "Tries several methods and numbers of clusters, and keeps the best separated answer.",
        (
            K,
            Option("family", "Kind of cluster", "Which kind of method the automatic answer may use."),
            Option("select_columns", "Leave out irrelevant columns", "Ignore columns that only add noise."),
        ),
    ),
    Method(
        "kmeans",
        "k-means",
        core.kmeans,
        "Round groups of similar width. The fastest method, and the usual one for segments.",
        (
            K,
            INIT,
            number(
                "n_init",
                "Restarts",
                "How many starts are tried. The best is kept.",
                (1, 100, 1),
                1,
                2,
                5,
                10,
                20,
            ),
            MAX_ITER,
            TOL,
        ),
        "Lloyd 1982",
        SQUARES,
    ),
    Method(
        "pca-weighted",
        "PCA-weighted k-means",
        core.pca_weighted_kmeans,
        "k-means on principal components weighted by their variance, with an adaptive K. As published.",
        (
            K,
            number(
                "train_share",
                "Training share",
                "The share of the rows from which the components and K are learnt.",
                (0.01, 1.0, 0.1),
                *(0.1, 0.2, 0.3, 0.5, 0.7, 1.0),
            ),
            number(
                "variance_kept",
                "Variance kept",
                "Components are kept until they hold this share of the variance.",
                (0.1, 1.0, 0.05),
                *(0.5, 0.7, 0.8, 0.9, 0.95, 0.99),
            ),
            Option(
                "per_column",
                "Min-max per column",
                "The paper scales with the whole table's minimum and maximum.",
            ),
            MAX_ITER,
        ),
        "Pan, Zhou, Wu and Wang 2017",
        SQUARES,
    ),
    Method(
        "guided",
        "Guided k-means",
        core.guided_kmeans,
        "You know the group of a few rows. It learns which columns matter, and sorts the rest.",
        (
            number(
                "label_share",
                "Labelled share",
                "How much of the class column the method may see. Left empty: all of a partly filled column, "
                "or a tenth of a full one. Scores use the other rows only.",
                (0.0, 1.0, 0.05),
                *(0.02, 0.05, 0.1, 0.2, 0.3, 0.5),
            ),
            Option("find_new", "Look for unlabelled groups", "Also search for groups that no label names."),
            MAX_ITER,
        ),
        "after Pan, Zhou, Wu and Wang 2017",
        SQUARES,
        follows_scale=False,
    ),
    Method(
        "search",
        "Search for k and columns",
        core.search_clusters,
        "A population of candidate answers searches for the number of groups and the columns that show them.",
        (
            Option("optimizer", "Search", "Gravitational search, or one of the rivals that its paper names."),
            PUBLISHED,
            number(
                "max_clusters",
                "Most clusters",
                "The largest K that is considered.",
                (2, 40, 1),
                3,
                5,
                8,
                10,
                15,
            ),
            number(
                "n_agents",
                "Agents",
                "How many candidate answers search at once.",
                (4, 200, 5),
                10,
                20,
                30,
                60,
            ),
            number("n_iter", "Iterations", "How long the search runs.", (1, 1000, 10), 10, 25, 50, 100, 200),
        ),
        "after the gravitational search of Zhang, Du, Wang and Wang",
        "Best fitness",
        _on_chosen_columns,
        follows_scale=False,
    ),
    Method(
        "fuzzy",
        "Fuzzy c-means",
        core.fuzzy_cmeans,
        "Each row belongs to every group by degrees, so rows in doubt show.",
        (K, M, INIT, ACCELERATE, MAX_ITER, TOL),
        "Bezdek 1981",
    ),
    Method(
        "rough-fuzzy",
        "Rough-fuzzy c-means (RS-SFC)",
        core.rough_fuzzy_cmeans,
        "Splits each group into a sure core and a boundary that it shares with its neighbours.",
        (
            K,
            M,
            number(
                "suppression",
                "Suppression",
                "How much membership the losing clusters keep: 0 gives k-means, 1 leaves them as they are.",
                (0.0, 1.0, 0.1),
                *(0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0),
            ),
            number(
                "threshold",
                "Boundary width",
                "How near to a border a row must be to count as a boundary row.",
                (0.0, 0.9, 0.05),
                *(0.0, 0.1, 0.2, 0.3, 0.5),
            ),
            PUBLISHED,
            INIT,
            MAX_ITER,
            TOL,
        ),
        "after Zhang, Wu and Leng 2019",
    ),
    Method(
        "mixture",
        "Gaussian mixture",
        core.gaussian_mixture,
        "Stretched or tilted groups of different widths, with a probability for each row.",
        (
            K,
            Option(
                "covariance",
                "Shape",
                "Each cluster has its own ellipse (full), all share one, or none is tilted.",
            ),
            MAX_ITER,
            TOL,
        ),
        "Dempster, Laird and Rubin 1977",
        LIKELIHOOD,
        follows_scale=False,
    ),
    Method(
        "hierarchical",
        "Hierarchical",
        core.hierarchical,
        "Merges the closest groups step by step, which gives a tree of groups within groups.",
        (K, Option("linkage", "Linkage", "How the distance between two clusters is measured.")),
    ),
    Method(
        "genie",
        "Genie",
        core.genie,
        "Follows chains of near neighbours, so it finds rings and bands. It resists tiny clusters.",
        (
            K,
            number(
                "gini",
                "Gini threshold",
                "How unequal the clusters' sizes may get: low values favour equal sizes.",
                (0.0, 1.0, 0.1),
                *(0.1, 0.3, 0.5, 0.7, 1.0),
            ),
        ),
        "Gagolewski, Bartoszuk and Cena 2016",
    ),
    Method(
        "dbscan",
        "DBSCAN",
        core.dbscan,
        "Dense regions of any shape. Rows outside them are noise.",
        (
            Option(
                "eps",
                "Radius (eps)",
                "Rows this close are neighbours, in prepared units. Left empty, it is the k-distances' bend.",
                *(1e-9, 1e12, 0.05),
                sweep=(0.4, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0),
                is_relative=True,
            ),
            MIN_SAMPLES,
        ),
        "Ester, Kriegel, Sander and Xu 1996",
        refit=_fewer_neighbours,
    ),
    Method(
        "hdbscan",
        "HDBSCAN",
        core.hdbscan,
        "Dense regions of any shape and of different densities. Rows outside them are noise.",
        (
            number(
                "min_cluster_size",
                "Smallest cluster",
                "Smaller clumps count as noise. Left empty, it suits the table's size.",
                (2, 1_000_000, 5),
                *(5, 10, 20, 40, 80, 160),
            ),
            MIN_SAMPLES,
        ),
        "Campello, Moulavi and Sander 2013",
        refit=_fewer_neighbours,
    ),
    Method(
        "classes",
        "Latent classes",
        core.latent_classes,
        "For surveys and mixed tables: categories, ratings and numbers. An unrelated column gets no say.",
        (K, MAX_ITER, TOL),
        "Lazarsfeld and Henry 1968; Marbac and Sedki 2017",
        LIKELIHOOD,
        follows_scale=False,
    ),
    Method(
        "error-aware",
        "Error-aware mixture",
        core.error_aware_mixture,
        "Precise values count for more than vague ones. The default for a table with errors.",
        (
            K,
            Option(
                "variances",
                "Cluster widths",
                "Whether all clusters share one true width, or each has its own.",
            ),
            Option("tails", "Tails", "Heavy tails let a wide cluster hold outliers without bending to them."),
            MAX_ITER,
            TOL,
        ),
        "extreme deconvolution, after Bovy, Hogg and Roweis 2011",
        LIKELIHOOD,
        refit=lambda fit, result, rows: fit(rows, **_form(result)),  # the form is kept, like the count
        follows_scale=False,
        settled=_form,
    ),
    Method(
        "uk-means",
        "UK-means",
        core.uk_means,
        "k-means by expected distance. The errors never change its answer.",
        (K, BY_SAMPLE, INIT, MAX_ITER, TOL),
        "Chau, Cheng, Kao and Ng 2006",
    ),
    Method(
        "ufcm",
        "UFCM",
        core.ufcm,
        "Fuzzy c-means by expected distance. Vague objects get flatter memberships.",
        (K, M, PUBLISHED, BY_SAMPLE, INIT, ACCELERATE, MAX_ITER, TOL),
        XIAO,
    ),
    Method(
        "iufcm",
        "I-UFCM",
        core.iufcm,
        "Fuzzy c-means on centroids, with a distance that levels off so that outliers barely pull.",
        (K, M, INIT, ACCELERATE, MAX_ITER, TOL),
        XIAO,
    ),
)
METHODS = {method.key: method for method in _ALL}
AUTOMATIC = METHODS["auto"]
PLAIN = METHODS["kmeans"]
FOR_ERRORS = METHODS["error-aware"]


def find_method(key: str) -> Method:
    if key not in METHODS:
        raise UserError(f"There is no method {key!r}. Choose one of {', '.join(METHODS)}.")
    return METHODS[key]


def method_for(recipe: Recipe, features: Features) -> Method:
    """The recipe's method. Left to choose freely on a table with errors, it lets the errors count."""
    method = find_method(recipe.method)
    is_free = method is AUTOMATIC and recipe.parameters.keys() <= {"n_clusters", "select_columns"}
    return FOR_ERRORS if is_free and features.objects is not None else method


def with_method(recipe: Recipe, key: str, n_clusters: int | None = None) -> Recipe:
    """Another method at its defaults. The number of clusters carries over if the method takes one."""
    k = recipe.parameters.get("n_clusters", n_clusters) if "n_clusters" in find_method(key).options else None
    return replace(recipe, method=key, parameters={}).with_parameters(n_clusters=k)


@contextmanager
def refusals_in_words(work: str) -> Iterator[None]:
    try:
        yield
    except core.TooFewRowsError as error:
        remedy = f"Ask for at most {error.n_distinct}, or add" if error.n_distinct > 1 else "Add"
        raise UserError(
            f"{error.n_clusters} clusters cannot be made, because the chosen columns hold only "
            f"{counted(error.n_distinct, 'distinct row')}. {remedy} a column that tells the rows apart."
        ) from None
    except core.InputError as error:
        raise UserError(
            f"{work} cannot run on this table: {error}. Change the settings or columns."
        ) from None
