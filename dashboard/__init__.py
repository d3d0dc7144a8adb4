"""Everything between a file and the screen."""
