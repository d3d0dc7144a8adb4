"""What columns mean: the table of their types. `interpret.py` is the way in."""
