"""Missing values, numbers and dates as people write them. Patterns match a whole, stripped cell."""

from typing import Literal

import polars as pl

# These mean "missing" among words as well as among numbers.
_ANYWHERE = r"|n/a|n\.a\.?|#n/?[av]|<na>|\(?null\)?|\?+|\\n|#[a-z/0]+[!?]|#+|\.\.+|…|(?-i:NaN|nan|NaT)"
# Among words these may be meant: "None" is an answer, "ND" a state and "-" a strand.
_AMONG_VALUES = (
    r"(?-i:N[./]? ?[ADR]|n[./]? ?[adr])\.?|-?nan|none|nil|missing|unknown|undefined|no data"
    r"|not available|not applicable"
    r"|k\. ?a\.|s/d|bdl|< ?lo[dq]|[$€£]? ?[-–—]+ ?€?|[.*_/]|\*+|:(?: [a-z]+)?|\([xdsz]\)|\[[xczu]\]"
)

MISSING_AMONG_WORDS = rf"(?i)^(?:{_ANYWHERE})$"
MISSING = rf"(?i)^(?:{_ANYWHERE}|{_AMONG_VALUES})$"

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

_MONTH_NAMES = (
    "jan january januar janv janvier ene enero gen",
    "feb february februar févr février febrero fev",
    "mar march mär märz mrz mars marzo mrt",
    "apr april avr avril abr abril",
    "may mai mayo mag mei",
    "jun june juni juin junio giu",
    "jul july juli juil juillet julio lug",
    "aug august août ago agosto",
    "sep sept september septembre septiembre set",
    "oct october okt oktober octobre octubre ott out",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_MONTHS = {name: str(number) for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_NAME = f"(?:{'|'.join(_MONTHS)})"
_DAY = "(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = "(?:0?[1-9]|1[0-2])"
_YEAR = "[12][0-9]{3}"
_ANY_YEAR = f"(?:{_YEAR}|[0-9]{{2}})"
_FORMS = (
    rf"{_YEAR}[-/.年]{_MONTH}[-/.月]{_DAY}日?",
    rf"{_YEAR}-(?:0[1-9]|1[0-2])",
    rf"{_DAY}[-/]{_DAY}[-/]{_ANY_YEAR}",
    rf"{_DAY}\. ?{_DAY}\. ?{_YEAR}",
    r"(?:0[1-9]|[12][0-9]|3[01])\.(?:0[1-9]|1[0-2])\.[0-9]{2}",  # padded, or it may be a version number
    rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}\.?,?[-/ ]?{_ANY_YEAR}",
    rf"{_NAME}\.?[- ]{_DAY}(?:st|nd|rd|th)?,?[- ]{_ANY_YEAR}",
    rf"{_NAME}\.?[- ]{_YEAR}",
)
DATE = (
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{'|'.join(_FORMS)})"
    r"(?:(?:T|,? +)(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-9]{2})(?:[:.](?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?:(?P<zone>[-+][0-9]{2}):?(?P<zone_minutes>[0-9]{2})?)?)?$"
)
ORDER_MATTERS = r"^(?:[A-Za-z]+,? )?[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.]"
DAY_FIRST = r"^(?:[A-Za-z]+,? )?(?:(?:1[3-9]|[23][0-9])[-/.] ?[0-9]|[0-9]{1,2}\. ?(?:0?[1-9]|1[0-2])\.)"
MONTH_FIRST = r"^(?:[A-Za-z]+,? )?[0-9]{1,2}[-/.] ?(?:1[3-9]|[23][0-9])[-/.]"

_ONE_SIGN = r"^(?:[$€£][0-9]+(?:[.,][0-9]+)*|[0-9]+(?:[.,][0-9]+)* ?[%€])$"
_ISO_TIME = rf"^{_YEAR}-[0-9]{{2}}-[0-9]{{2}}[ T][0-9]{{2}}:[0-9]{{2}}:[0-5][0-9]$"
_CENTURY_TURNS_AT = 69  # as in POSIX: 68 is 2068 and 69 is 1969


def take_apart(cells: pl.DataFrame) -> pl.DataFrame:
    """Add the parts of the number in each `text`: signed `digits`, `unit`, `bound`, `error`, `relative`."""
    text, part = pl.col("text"), pl.col("parts").struct.field
    cells = cells.with_columns(bare=text.str.contains(_BARE))
    # Capturing is slow, so it is kept for the cells that are more than digits and one sign.
    cells = cells.with_columns(
        signed=pl.when(~pl.col("bare")).then(text).str.contains(_ONE_SIGN).fill_null(False)
    )
    dressed = pl.when(~pl.col("bare") & ~pl.col("signed")).then(text)
    cells = cells.with_columns(parts=pl.when(dressed.str.contains(NUMBER)).then(text))
    simple = pl.coalesce(pl.when("bare").then(text), pl.when("signed").then(text).str.strip_chars("$€£% "))
    sign = pl.when("signed").then(text).str.strip_chars("0123456789., ")
    if not cells["parts"].count():
        return cells.with_columns(
            digits=simple, unit=sign.fill_null(""), bound=False, error=pl.lit(None, pl.String), relative=False
        ).drop("parts", "signed")
    cells = cells.with_columns(pl.col("parts").str.extract_groups(NUMBER))
    front = pl.concat_str(part("lead"), part("sign"), ignore_nulls=True)
    back = pl.concat_str(part("close"), part("trail"), ignore_nulls=True)
    balanced = front.str.contains("(", literal=True) == back.str.contains(")", literal=True)
    negative = (front + back).str.contains(rf"{_MINUS}|\(")
    digits = part("digits").str.replace("D", "e").str.replace("−", "-")
    unit = pl.concat_str(part("before"), part("after").str.strip_chars(), ignore_nulls=True)
    relative = (part("error").is_not_null() & part("percent").is_null()) & (unit == "%")
    return cells.with_columns(
        digits=pl.coalesce(
            simple, pl.when(balanced).then(pl.when(negative).then("-" + digits).otherwise(digits))
        ),
        unit=pl.when(relative).then(pl.lit("")).otherwise(pl.coalesce(sign, unit)),
        bound=part("bound").is_not_null() | (back == "+"),
        error=part("error"),
        relative=relative,
    ).drop("parts", "signed")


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


def parse_dates(text: pl.Series, day_first: bool) -> pl.Series:
    """The moment in each stripped cell, in UTC if it names a zone; null where there is none."""
    if text.str.contains(_ISO_TIME).all():
        return text.str.replace("T", " ").str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    distinct = text.drop_nulls().unique()
    parts = distinct.str.extract_groups(DATE).struct.unnest()
    moments = (_days(parts["date"], day_first) + parts.select(_time_of_day()).to_series()).cast(
        pl.Datetime("us")
    )
    return text.replace_strict(distinct, moments, default=None, return_dtype=pl.Datetime("us"))


def _days(dates: pl.Series, day_first: bool) -> pl.Series:
    words = (
        dates.str.to_lowercase()
        .str.replace(r"([0-9])(?:st|nd|rd|th)", "$1")
        .str.extract_all(r"[0-9]+|[a-zäéû]+")
    )
    frame = pl.DataFrame({name: words.list.get(i, null_on_oob=True) for i, name in enumerate("abc")})
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")

    def iso(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
        number = year.cast(pl.Int32, strict=False)
        century = pl.when(number < _CENTURY_TURNS_AT).then(2000).when(number < 100).then(1900).otherwise(0)
        return pl.concat_str(number + century, month.replace(_MONTHS), day, separator="-")

    written = (
        pl.when(a.str.contains("^[0-9]{4}$")).then(iso(a, b, c.fill_null("1")))
        .when(c.is_null()).then(iso(b, a, pl.lit("1")))
        .when(a.is_in(list(_MONTHS))).then(iso(c, a, b))
        .when(b.is_in(list(_MONTHS)) | day_first).then(iso(c, b, a))
        .otherwise(iso(c, a, b))
    )  # fmt: skip
    return frame.select(written.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))).to_series()


def _time_of_day() -> pl.Expr:
    hour, minute, second, zone, zone_minutes = (
        pl.col(name).cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "zone", "zone_minutes")
    )
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    ahead = zone * 60 + pl.when(pl.col("zone").str.starts_with("-")).then(-zone_minutes).otherwise(
        zone_minutes
    )
    seconds = (hours * 60 + minute - ahead) * 60 + second
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    return pl.when(valid).then(pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64)))
