"""Quantities that are more than digits: amounts, durations, coordinates and brackets.

Each parser takes stripped cells, and gives null where it does not understand one.
"""

import re

import polars as pl

from clusterlab.dashboard.reading.values import Mark, fits, value_of

CURRENCY = (
    r"(?:[A-Z]{1,3})?\$|[€£¥￥₹₩₽₺₪₫₱฿₴₦元円원]|(?i:kr\.?|zł|kč|ft|lei|лв\.?|руб\.?|грн\.?|rp\.?|rs\.?|rm|fr\.|euros?)|S/\.?|R"
    r"|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|TRY|TL|RUB|UAH|BRL|MXN|ARS"
    r"|CLP|COP|PEN|ZAR|NGN|KES|EGP|AED|SAR|QAR|ILS|PKR|BDT|LKR|THB|VND|IDR|MYR|SGD|PHP|HKD|TWD|KRW"
)
MAGNITUDES = {
    **dict.fromkeys(["k", "tsd", "thousand", "千"], 1e3),
    **{"万": 1e4, "萬": 1e4, "lakh": 1e5, "千万": 1e7, "crore": 1e7, "亿": 1e8, "億": 1e8},
    **dict.fromkeys(["m", "mn", "mio", "mln", "million", "百万"], 1e6),
    **dict.fromkeys(["b", "bn", "mrd", "billion"], 1e9),
    **dict.fromkeys(["t", "tn", "trillion", "万亿"], 1e12),
}
_DIGITS = r"[0-9]+(?:[.,'’\s][0-9]+)*|[.,][0-9]+"
_MAGNITUDE = "|".join(sorted(MAGNITUDES, key=len, reverse=True))
_AMOUNT = (
    rf"^(?P<lead>[-−(+])?\s*(?P<before>{CURRENCY})?\s*(?P<sign>[-−(])?(?P<digits>{_DIGITS})(?:[.,:][-–—]+)?"
    rf"(?P<space>\s*)(?:(?P<magnitude>(?i:{_MAGNITUDE}))\.?)?\+?\)?\s*(?P<after>{CURRENCY}|%)?\)?$"
)
_CLOCK = (
    r"(?i)^(?P<minus>-)?(?:(?P<days>\d+)(?:\.| ?d(?:ays?)?,? "
    r"?))?(?P<a>\d+):(?P<b>[0-5]\d)(?::(?P<c>[0-5]\d))?"
    r"(?P<fraction>[.,]\d+)? ?(?P<half>[ap]\.?m\.?)?$"
)
_SECONDS_IN = {
    r"w|weeks?|周": 604_800,
    r"d|days?|天": 86_400,
    r"h|hrs?|hours?|std|小时|时": 3600,
    r"m|mins?|minutes?|分钟|分": 60,
    r"s|secs?|seconds?|秒钟?": 1,
    r"ms": 1e-3,
    r"µs|us": 1e-6,
}
_IN_WORDS = (
    "(?i)^P?"
    + "".join(rf"(?:T?(\d+(?:[.,]\d+)?) ?(?:{unit})\.?,? ?(?:and )?)?" for unit in _SECONDS_IN)
    + "$"
)
_PART = r"\d+(?:[.,]\d+)?"
_SEXAGESIMAL = (
    rf"(?P<a>{_PART})\s*[°º]?\s*(?:(?P<b>{_PART})\s*['′’]\s*)?(?:(?P<c>{_PART})\s*(?:[\"″”]|'')\s*)?"
)
_COORDINATE = rf"^(?P<before>[-−NSEW])?\s*{_SEXAGESIMAL}(?P<after>[NSEW])?$"
POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
BOUND = r"\d+(?:[.,'\s]\d+)*(?:[kKM](?![a-z])|万)?"


def _number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def amount_parts(cells: pl.Series) -> pl.DataFrame:
    """`digits`, `magnitude`, `unit`, `space` before a magnitude, and whether `is_negative`."""
    return (
        cells.str.extract_groups(_AMOUNT)
        .struct.unnest()
        .with_columns(
            unit=pl.coalesce("before", "after"),
            is_negative=pl.concat_str("lead", "sign", ignore_nulls=True).str.contains(r"[-−(]"),
        )
    )


def decimal_mark(parts: pl.DataFrame, usual: Mark) -> Mark:
    """The mark that the cells show. Money, or 987 beside 1.644, has thousands and not three decimals."""
    digits = pl.col("digits")
    point, comma = fits(digits, "."), fits(digits, ",")
    only_point, only_comma = parts.select(a=(point & ~comma).sum(), b=(comma & ~point).sum()).row(0)
    is_a_slip = max(only_point, only_comma) <= parts.height / 4 and not parts["unit"].count()
    if only_point != only_comma and not is_a_slip:
        return "." if only_point > only_comma else ","
    plain = parts.filter(pl.col("magnitude").is_null())["digits"].drop_nulls()
    if parts["unit"].eq("%").any():
        return usual
    is_money = parts["unit"].count() > 0
    if plain.str.contains(r"^\d{3}$").any() or (is_money and plain.str.contains(r"^\d\d+[.,]").any()):
        marks = set(plain.str.extract(r"([.,])").drop_nulls())
        return "," if marks == {"."} else "." if marks == {","} else usual
    return usual


def amounts(parts: pl.DataFrame, decimal: Mark) -> pl.Series:
    """A second unit is never merged in. Among percentages, a bare 0.3 is 30 if that is more like them."""
    unit = parts["unit"].drop_nulls().mode().sort().first()
    size = (
        pl.col("magnitude")
        .str.to_lowercase()
        .replace_strict(MAGNITUDES, default=1.0, return_dtype=pl.Float64)
    )
    value = (value_of(pl.col("digits"), decimal) * size).round_sig_figs(15) * (
        1 - 2 * pl.col("is_negative").cast(pl.Int8)
    )
    parts = parts.with_columns(
        value=pl.when(pl.col("unit").is_null() | (pl.col("unit") == pl.lit(unit, pl.String))).then(value)
    )
    if unit == "%":
        value, is_bare = pl.col("value"), pl.col("unit").is_null()
        are_shares = value.filter(is_bare).abs().mean() < value.filter(~is_bare).abs().mean() / 10
        parts = parts.with_columns(
            value=pl.when(is_bare & are_shares).then((100 * value).round_sig_figs(15)).otherwise(value)
        )
    return parts["value"]


def seconds(cells: pl.Series, *, hours_first: bool) -> pl.Series:
    """From 1:02:03, 1h 2m or PT1H2M. `hours_first` says that 2:30 is hours and minutes."""
    a, b, c, half = (
        _number("a"),
        _number("b"),
        _number("c"),
        pl.col("half").str.to_lowercase().str.slice(0, 1),
    )
    hours = pl.when(half.is_null()).then(a).otherwise(a % 12 + 12 * (half == "p"))
    has_hours = c.is_not_null() | half.is_not_null() | (pl.col("fraction").is_null() & hours_first)
    clock = pl.when(has_hours).then(3600 * hours + 60 * b + c.fill_null(0)).otherwise(60 * a + b)
    clock += 86_400 * _number("days").fill_null(0) + _number("fraction").fill_null(0)
    found = (
        cells.str.replace(r"^(\d\d)\.(\d\d)\.(\d\d)$", "$1:$2:$3").str.extract_groups(_CLOCK).struct.unnest()
    )
    values = found.select(pl.when(pl.col("minus").is_null()).then(clock).otherwise(-clock)).to_series()
    if values.count() == cells.count():
        return values
    terms = [_number(str(place)) * size for place, size in enumerate(_SECONDS_IN.values(), start=1)]
    total = pl.when(pl.coalesce(terms).is_not_null()).then(pl.sum_horizontal(terms))
    return values.fill_null(cells.str.extract_groups(_IN_WORDS).struct.unnest().select(total).to_series())


def as_clock(value: float) -> str:
    minutes, rest = divmod(round(abs(value), 2 if abs(value) < 600 else 0), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:05.2f}"
    return "-" * (value < 0) + text.removesuffix(".00")


def degrees(cells: pl.Series) -> pl.Series:
    """From 33.8 S, S33.8 or 33°48'S. South and west are negative."""
    size = _number("a") + _number("b").fill_null(0) / 60 + _number("c").fill_null(0) / 3600
    is_negative = pl.concat_str("before", "after", ignore_nulls=True).str.contains("[-−SW]")
    parts = cells.str.to_uppercase().str.extract_groups(_COORDINATE).struct.unnest()
    return parts.select(pl.when(is_negative).then(-size).otherwise(size)).to_series()


def bearing(point: str) -> float | None:
    """From NNE or north-east."""
    letters = re.sub(r"ORTH|OUTH|AST|EST|[- ]", "", point.upper())
    return POINTS.index(letters) * 22.5 if letters in POINTS else None


def midpoint(bracket: str) -> float | None:
    """Of 18-24. An open one such as 65+ or under 18 lies a fifth beyond its bound."""
    bounds = []
    for text in re.findall(BOUND, bracket):
        digits = re.sub(r"[.,'\s](?=\d{3}(?!\d))|[^\d.,]", "", text).replace(",", ".")
        if digits.count(".") > 1:
            return None
        bounds.append((float(digits), MAGNITUDES.get(text[-1].lower(), 1.0)))
    words = re.sub(BOUND, "#", bracket).lower()
    if len(bounds) == 2 and re.fullmatch(
        r"\D{0,8}#\D{0,4}?(?:[-–—~至到]| to | and | bis )\D{0,14}#\D{0,12}", words
    ):
        (low, low_size), (high, high_size) = bounds
        low, high = low * (high_size if low_size == 1 and low <= high else low_size), high * high_size
        return (low + high) / 2 if low < high else None
    if len(bounds) != 1:
        return None
    bound = bounds[0][0] * bounds[0][1]
    if re.search(r"[>≥+]|over|above|more|older|greater|and up|at least|以上", words):
        return 1.2 * bound
    if re.search(r"[<≤]|under|below|less|younger|fewer|up to|以[下内]", words):
        return 0.8 * bound
    return bound if words == "#" else None
