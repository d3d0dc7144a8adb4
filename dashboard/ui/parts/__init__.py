"""Each page's own widgets, in a module of the page's name."""
