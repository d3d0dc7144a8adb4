"""Clustering in NumPy and the standard library."""

from .auto import AutoClustering, auto_cluster, judge
from .checks import InputError, TooFewRowsError
from .generate import paper_objects, planted_objects, with_uncertainty
from .methods.dbscan import dbscan, k_distances
from .methods.error_mixture import error_aware_mixture
from .methods.fuzzy import fuzzy_cmeans
from .methods.genie import genie
from .methods.guided import guided_kmeans, keep_share
from .methods.hdbscan import hdbscan
from .methods.hierarchical import hierarchical
from .methods.kmeans import kmeans
from .methods.mixture import gaussian_mixture
from .methods.pca_weighted import pca_weighted_kmeans
from .methods.rough_fuzzy import rough_fuzzy_cmeans
from .methods.search import search_clusters
from .methods.uncertain_fcm import iufcm, ufcm, uk_means
from .metrics.external import (
    adjusted_rand,
    f_measure,
    matched_accuracy,
    matched_f1,
    normalized_mutual_information,
)
from .metrics.fuzzy import partition_coefficient, partition_entropy, xie_beni
from .metrics.internal import calinski_harabasz, davies_bouldin, i_index, inertia
from .metrics.laplacian import laplacian_scores
from .metrics.matching import match_clusters
from .metrics.silhouette import sampled_silhouettes, silhouette
from .metrics.uncertain import separation_q
from .projection import pca
from .reduction import reduce_attributes
from .result import Clustering
from .scaling import scale_columns
from .stability import cluster_stability
from .sweep import Sweep, sweep_k
from .uncertain import UncertainObjects

__all__ = [
    "AutoClustering",
    "Clustering",
    "InputError",
    "Sweep",
    "TooFewRowsError",
    "UncertainObjects",
    "adjusted_rand",
    "auto_cluster",
    "calinski_harabasz",
    "cluster_stability",
    "davies_bouldin",
    "dbscan",
    "error_aware_mixture",
    "f_measure",
    "fuzzy_cmeans",
    "gaussian_mixture",
    "genie",
    "guided_kmeans",
    "hdbscan",
    "hierarchical",
    "i_index",
    "inertia",
    "iufcm",
    "judge",
    "k_distances",
    "keep_share",
    "kmeans",
    "laplacian_scores",
    "match_clusters",
    "matched_accuracy",
    "matched_f1",
    "normalized_mutual_information",
    "paper_objects",
    "partition_coefficient",
    "partition_entropy",
    "pca",
    "pca_weighted_kmeans",
    "planted_objects",
    "reduce_attributes",
    "rough_fuzzy_cmeans",
    "sampled_silhouettes",
    "scale_columns",
    "search_clusters",
    "separation_q",
    "silhouette",
    "sweep_k",
    "ufcm",
    "uk_means",
    "with_uncertainty",
    "xie_beni",
]
