"""Clustering in NumPy and the standard library."""

from .methods.kmeans import kmeans
from .result import Clustering

__all__ = ["Clustering", "kmeans"]
