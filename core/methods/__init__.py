"""A module or package per family of methods. `fixed_point` and `sampled` hold what several of them share."""
