"""Saved analyses and links. `archive.py` is the way in."""
