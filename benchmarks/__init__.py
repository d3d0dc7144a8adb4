"""Timings beside the tools that users would otherwise run. Each suite is a module with `run()`."""
