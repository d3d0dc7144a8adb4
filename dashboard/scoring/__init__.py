"""Giving new rows the clusters of an analysis, and telling how they differ from the first ones."""
