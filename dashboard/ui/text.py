"""Users' text stays text.

Streamlit reads labels, captions and messages as Markdown, and would fetch an image named in one. Select
boxes, `st.text` and `st.dataframe` are literal; anywhere else, users' text goes through `literal`.
"""

import re

import streamlit as st

# Links, icons and arrows are found after escapes are read, so an invisible character breaks them up.
FOUND_LATE = re.compile(r":(?=\S)|@|www(?=\.)|[-<>~](?=[-=>])", re.IGNORECASE)
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    unlinked = FOUND_LATE.sub("\\g<0>\N{WORD JOINER}", " ".join(text.split()))
    return PUNCTUATION.sub(r"\\\g<0>", unlinked)


def note(text: str) -> None:
    st.caption(literal(text))


def problem(error: Exception) -> None:
    st.error(literal(str(error)), icon=":material/error:")
