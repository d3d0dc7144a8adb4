"""Scores: from the data alone (`internal`, `silhouette`), and against known classes (`external`)."""
