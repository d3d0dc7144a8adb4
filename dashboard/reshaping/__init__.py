"""From the rows of a file to one row for each thing that is to be clustered."""
