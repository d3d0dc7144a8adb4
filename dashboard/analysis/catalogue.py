"""Every method that the pages and the command offer. A new method needs one entry here."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args, get_origin, get_type_hints

from clusterlab import core
from clusterlab.dashboard.analysis.options import OPTIONS, Option
from clusterlab.dashboard.analysis.recipe import Value
from clusterlab.dashboard.errors import UserError


@dataclass(frozen=True)
class Method:
    key: str  # as typed on the command line
    title: str
    function: Callable[..., core.Clustering]
    summary: str
    source: str = ""  # for the methods paragraph
    objective: str = "Objective"  # what its convergence curve shows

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
        """Its parameters that have words in `OPTIONS`, with the function's own defaults and choices."""
        hints = get_type_hints(self.function)
        options = {"label_share": OPTIONS["label_share"]} if self.uses_labels else {}
        for name, parameter in self.accepts.items():
            if name in OPTIONS:
                default = None if parameter.default is parameter.empty else parameter.default
                options[name] = OPTIONS[name].for_method(default, _choices(hints[name]))
        return {name: option for name, option in options.items() if option.has_control}

    def checked(self, parameters: Mapping[str, Value]) -> dict[str, Value]:
        for name in parameters:
            if name not in self.options:
                wanted = "takes no number of clusters" if name == "n_clusters" else f"has no setting {name!r}"
                raise UserError(f"{self.title} {wanted}. Its settings are {', '.join(self.options)}.")
        return {name: self.options[name].checked(value) for name, value in parameters.items()}


def _choices(hint: Any) -> tuple[str, ...]:
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(choice for part in get_args(hint) for choice in _choices(part))


SQUARES = "Sum of squared distances"
LIKELIHOOD = "Negative log-likelihood"
XIAO = "Xiao, He, Wan and Li 2015"

_ALL = (
    Method(
        "auto",
        "Automatic",
        core.auto_cluster,
        "Tries several methods and numbers of clusters, and keeps the answer that the data's gaps support.",
    ),
    Method(
        "kmeans",
        "k-means",
        core.kmeans,
        "Round groups of similar width. The fastest method, and the usual one for segments.",
        "Lloyd 1982",
        SQUARES,
    ),
    Method(
        "pca-weighted",
        "PCA-weighted k-means",
        core.pca_weighted_kmeans,
        "k-means on principal components weighted by their variance, with an adaptive K. As published.",
        "Pan, Zhou, Wu and Wang 2017",
        SQUARES,
    ),
    Method(
        "guided",
        "Guided k-means",
        core.guided_kmeans,
        "You know the group of a few rows. It learns which columns matter, and sorts the rest.",
        "after Pan, Zhou, Wu and Wang 2017",
        SQUARES,
    ),
    Method(
        "search",
        "Search for k and columns",
        core.search_clusters,
        "A population of candidate answers searches for the number of groups and the columns that show them.",
        "after the gravitational search of Zhang, Du, Wang and Wang",
        "Best fitness",
    ),
    Method(
        "fuzzy",
        "Fuzzy c-means",
        core.fuzzy_cmeans,
        "Each row belongs to every group by degrees, so rows in doubt show.",
        "Bezdek 1981",
    ),
    Method(
        "rough-fuzzy",
        "Rough-fuzzy c-means (RS-SFC)",
        core.rough_fuzzy_cmeans,
        "Splits each group into a sure core and a boundary that it shares with its neighbours.",
        "after Zhang, Wu and Leng 2019",
    ),
    Method(
        "mixture",
        "Gaussian mixture",
        core.gaussian_mixture,
        "Stretched or tilted groups of different widths, with a probability for each row.",
        "Dempster, Laird and Rubin 1977",
        LIKELIHOOD,
    ),
    Method(
        "hierarchical",
        "Hierarchical",
        core.hierarchical,
        "Merges the closest groups step by step, which gives a tree of groups within groups.",
    ),
    Method(
        "genie",
        "Genie",
        core.genie,
        "Follows chains of near neighbours, so it finds rings and bands. It resists tiny clusters.",
        "Gagolewski, Bartoszuk and Cena 2016",
    ),
    Method(
        "dbscan",
        "DBSCAN",
        core.dbscan,
        "Dense regions of any shape. Rows outside them are noise.",
        "Ester, Kriegel, Sander and Xu 1996",
    ),
    Method(
        "hdbscan",
        "HDBSCAN",
        core.hdbscan,
        "Dense regions of any shape and of different densities. Rows outside them are noise.",
        "Campello, Moulavi and Sander 2013",
    ),
    Method(
        "error-aware",
        "Error-aware mixture",
        core.error_aware_mixture,
        "Precise values count for more than vague ones. The default for a table with errors.",
        "extreme deconvolution, after Bovy, Hogg and Roweis 2011",
        LIKELIHOOD,
    ),
    Method(
        "uk-means",
        "UK-means",
        core.uk_means,
        "k-means by expected distance. The errors never change its answer.",
        "Chau, Cheng, Kao and Ng 2006",
    ),
    Method(
        "ufcm",
        "UFCM",
        core.ufcm,
        "Fuzzy c-means by expected distance. Vague objects get flatter memberships.",
        XIAO,
    ),
    Method(
        "iufcm",
        "I-UFCM",
        core.iufcm,
        "Fuzzy c-means on centroids, with a distance that levels off so that outliers barely pull.",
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
