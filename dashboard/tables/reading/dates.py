"""Dates, with or without a time of day."""

import polars as pl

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

_ISO_TIME = rf"^{_YEAR}-[0-9]{{2}}-[0-9]{{2}}[ T][0-9]{{2}}:[0-9]{{2}}:[0-5][0-9]$"
_CENTURY_TURNS_AT = 69  # as in POSIX: 68 is 2068 and 69 is 1969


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
