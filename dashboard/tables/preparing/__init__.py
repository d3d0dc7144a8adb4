"""From a Table to Features. `prepare.py` is the way in, and `roles.py` for the columns' roles alone."""
