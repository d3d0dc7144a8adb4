"""Keeping an analysis, sending it, and using it on new rows. No Streamlit."""
