"""Numbers as people write them: marks, signs, units, bounds and error bars."""

from typing import Literal

import polars as pl

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")

INFINITY = r"(?i)^[-+−]?(?:inf|infinity|∞)$"
# Zeros in front, or more digits than a float keeps.
CODE = r"^(?:0[0-9]+|[0-9]{16,})$"
# The letters with which statistical offices flag a value, as in "12.3 p" for provisional.
FLAG = r"[bcdefnprsuz]{1,3}"
# Digits and signs as East Asian keyboards type them.
FULL_WIDTH = {chr(ord(character) + 0xFEE0): character for character in "0123456789.,+-%()/:"}

_SPACE = "[ \u00a0\u202f\u2009]"
_GROUPING = "['’ \u00a0\u202f\u2009]"
_MINUS = "[-−–‐]"
_EXPONENT = r"(?:(?:[eE][-+−]?|D[-+])[0-9]+)?"
_DIGITS = rf"(?:[0-9]+(?:(?:[.,]|{_GROUPING})[0-9]+)*\.?|[.,][0-9]+){_EXPONENT}"
_CURRENCY = r"(?:US|R|A|C|NZ|HK)?\$|[€£¥￥₹₩₽₺₪₫₱฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?|Fr\.|kr\.?|zł"
_SHORT_UNIT = r"[kmcµμn]?[mgl]|m?L|m?s|min|h|[kMG]?(?:Hz|W|B)|[kKMV]|lbs?|ft|in|cc|[元円]"
_UNIT = rf"{_SPACE}?(?:[%‰]|[°º][CF]?|{_CURRENCY}|{_SHORT_UNIT})|{_SPACE}[A-Za-zµμ][A-Za-zµμ/²³]{{0,9}}"
_BARE = r"^[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+)?$"
NUMBER = (
    rf"""^(?:'|=")?(?P<bound>[<>]=?|[≤≥~≈])? ?(?P<lead>{_MINUS}|[+(])? ?"""
    rf"(?:(?P<before>{_CURRENCY}|%){_SPACE}*)?(?P<sign>{_MINUS}|[+(])?(?P<digits>{_DIGITS})"
    rf"(?:(?P<percent> ?%)? ?(?:±|\+/?{_MINUS}) ?(?P<error>{_DIGITS}))?"
    rf'(?P<close>\))?(?P<after>{_UNIT})?(?P<trail>[-+)])?(?: ?(?:[*†‡]+|\[[0-9a-z]+\]|\([a-z]\)))?"?$'
)


def take_apart(cells: pl.DataFrame) -> pl.DataFrame:
    """Add the parts of the number in each `text`: signed `digits`, `unit`, `bound`, `error`, `relative`."""
    text, part = pl.col("text"), pl.col("parts").struct.field
    cells = cells.with_columns(bare=text.str.contains(_BARE))
    # Capturing is slow, so it is kept for the cells that are more than digits.
    dressed = pl.when(~pl.col("bare")).then(text)
    cells = cells.with_columns(parts=pl.when(dressed.str.contains(NUMBER)).then(text))
    if not cells["parts"].count():
        nothing = pl.lit(None, pl.String)
        return cells.drop("parts").with_columns(
            digits=pl.when("bare").then(text), unit=pl.lit(""), bound=False, error=nothing, relative=False
        )
    cells = cells.with_columns(pl.col("parts").str.extract_groups(NUMBER))
    front = pl.concat_str(part("lead"), part("sign"), ignore_nulls=True)
    back = pl.concat_str(part("close"), part("trail"), ignore_nulls=True)
    balanced = front.str.contains("(", literal=True) == back.str.contains(")", literal=True)
    negative = (front + back).str.contains(rf"{_MINUS}|\(")
    digits = part("digits").str.replace("D", "e").str.replace("−", "-")
    unit = pl.concat_str(part("before"), part("after").str.strip_chars(), ignore_nulls=True)
    relative = (part("error").is_not_null() & part("percent").is_null()) & (unit == "%")
    return cells.with_columns(
        digits=pl.when("bare")
        .then(text)
        .when(balanced)
        .then(pl.when(negative).then("-" + digits).otherwise(digits)),
        unit=pl.when(relative).then(pl.lit("")).otherwise(unit),
        bound=part("bound").is_not_null() | (back == "+"),
        error=part("error"),
        relative=relative,
    ).drop("parts")


def fits(digits: pl.Expr, decimal: Mark) -> pl.Expr:
    """Whether the digits are a number when this is the decimal mark."""
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    thousands = rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:{_GROUPING}[0-9]{{3}})+)"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    number = rf"(?:[0-9]+|{thousands}{lakhs})(?:{point}[0-9]*)?|{point}[0-9]+"
    return digits.str.contains(rf"^[-+]?(?:{number})(?:[eE][-+]?[0-9]+)?$").fill_null(False)


def value_of(digits: pl.Expr, decimal: Mark) -> pl.Expr:
    """The digits as a float, or null where they do not fit the decimal mark."""
    marks = dict.fromkeys(_GROUPING[1:-1] + ".,", "") | {decimal: "."}
    return pl.when(fits(digits, decimal)).then(digits.str.replace_many(marks).cast(pl.Float64, strict=False))
