"""Streamlit widgets and session state."""
