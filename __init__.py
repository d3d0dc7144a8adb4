"""Clusterlab: the library is `clusterlab.core`; the pages and the command are `clusterlab.dashboard`."""
