"""Arrays in, Plotly figure out."""
