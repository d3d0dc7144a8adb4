"""From bytes to a Table. `read.py` is the way in, and `stream.py` for a file of any length."""
