"""Clustering in NumPy and the standard library."""

from .auto import AutoClustering, auto_cluster, judge
from .checks import InputError, TooFewRowsError
from .embedding import tsne
from .generate import paper_objects, planted_objects, with_uncertainty
from .methods.density import dbscan, hdbscan, k_distances
from .methods.error_mixture import error_aware_mixture
from .methods.fuzzy import fuzzy_cmeans
from .methods.fuzzy.rough import rough_fuzzy_cmeans
from .methods.fuzzy.ufcm import iufcm, ufcm, uk_means
from .methods.gravitational import search_clusters
from .methods.guided import guided_kmeans, keep_share
from .methods.hierarchical import genie, hierarchical
from .methods.kmeans import kmeans
from .methods.kmeans.sweep import Sweep, sweep_k
from .methods.latent import latent_classes
from .methods.mixture import gaussian_mixture
from .methods.pca_weighted import pca_weighted_kmeans
from .metrics.external import (
    adjusted_rand,
    f_measure,
    match_clusters,
    matched_accuracy,
    matched_f1,
    normalized_mutual_information,
)
from .metrics.internal import (
    calinski_harabasz,
    davies_bouldin,
    i_index,
    inertia,
    laplacian_scores,
    partition_coefficient,
    partition_entropy,
    separation_q,
    xie_beni,
)
from .metrics.silhouette import sampled_silhouettes, silhouette
from .projection import pca, reduce_attributes
from .result import Clustering
from .scaling import scale_columns
from .stability import cluster_stability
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
    "latent_classes",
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
    "tsne",
    "ufcm",
    "uk_means",
    "with_uncertainty",
    "xie_beni",
]
