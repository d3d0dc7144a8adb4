"""One script per page of the dashboard."""
