"""From a file or a DataFrame to a Table. `read.py` is the way in."""
