"""One file per clustering method."""
