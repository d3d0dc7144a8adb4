"""The automatic answer: which columns, which method, how many clusters, and whether they are real."""

from .choice import Alternative, AutoClustering, Family, Reason, Verdict
from .choosing import auto_cluster, refit_like
from .separation import judge

__all__ = [
    "Alternative",
    "AutoClustering",
    "Family",
    "Reason",
    "Verdict",
    "auto_cluster",
    "judge",
    "refit_like",
]
