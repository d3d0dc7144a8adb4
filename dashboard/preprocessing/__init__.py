"""From a Table to Features. `pipeline.py` is the way in, and `roles.py` for the columns' roles alone."""
