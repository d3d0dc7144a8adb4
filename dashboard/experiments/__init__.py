"""Methods x tables x seeds, and the presets that put each paper's claims to the test. No Streamlit."""
