"""Whole tables, in polars: read, give columns a role, prepare, export."""
