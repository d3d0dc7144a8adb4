"""A recipe and a table in; clusters and their description out."""
