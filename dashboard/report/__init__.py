"""What is shown and handed over: the panels, the report, and a script that repeats the analysis."""
