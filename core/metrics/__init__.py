"""Scores for a clustering: internal, against known classes, and fuzzy."""
