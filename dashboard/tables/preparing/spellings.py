"""One category typed in several ways: Winter, winter and WINTER."""

import unicodedata

import polars as pl

# In shorter codes, and in mixed ones such as AaBb, the case may be the meaning.
LEAST_LETTERS = 3


def with_one_spelling(values: pl.Series) -> pl.Series:
    """Each category under its commonest spelling. It is the same series if none has two."""
    counts = values.alias("text").drop_nulls().value_counts().sort("count", "text", descending=[True, False])
    commonest: dict[str, str] = {}
    spelling = {text: commonest.setdefault(_key(text), text) for text in counts["text"]}
    return values.replace(spelling) if len(commonest) < len(spelling) else values


def _key(text: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", text).split())
    bare = words.removesuffix(".")
    is_plain = bare in (bare.lower(), bare.upper(), bare.title(), bare.capitalize())
    is_word = sum(map(str.isalpha, bare)) >= LEAST_LETTERS or bare.lower() == "no"
    return bare.casefold() if is_plain and is_word else words
