"""Columns that are points along one curve, such as hours, years or wavelengths."""

import re

import numpy as np

from clusterlab.dashboard.preprocessing.encoders import NumberEncoder
from clusterlab.dashboard.preprocessing.features import Features

FEWEST_POINTS = 5
SMOOTH = 0.7  # the usual correlation of neighbouring columns
CALENDARS = ("jan feb mar apr may jun jul aug sep oct nov dec", "mon tue wed thu fri sat sun")
NUMBERED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(?::(\d\d)|(?:[-/]|[-_ ]?[QM])(\d\d?)(?:-(\d\d))?)?(\D*)")


def places_along_curve(features: Features) -> dict[str, float]:
    """Each one's place, if most features are. "Q1" to "Q9" are numbered too, but make no smooth curve."""
    series: dict[str, dict[str, float]] = {}
    for encoder in features.fitted.encoders:
        if isinstance(encoder, NumberEncoder) and (found := _stem_and_place(encoder.column)):
            series.setdefault(found[0], {})[encoder.column] = found[1]
    stem = max(series, key=lambda own: len(series[own]), default="")
    places = series.get(stem, {})
    if len(set(places.values())) < max(len(places), FEWEST_POINTS, 0.6 * len(features.fitted.encoders)):
        return {}
    index = {name: column for column, name in enumerate(features.sources)}
    X = features.matrix[
        :: len(features.matrix) // 1000 + 1, [index[name] for name in sorted(places, key=places.__getitem__)]
    ]
    X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-300)
    near, far = (np.median((X[:, step:] * X[:, :-step]).mean(axis=0)) for step in (1, len(places) // 2))
    is_time = stem in (*CALENDARS, "time")
    return places if is_time or (near > SMOOTH and 1 - far > 1.3 * (1 - near)) else {}


def _stem_and_place(name: str) -> tuple[str, float] | None:
    for calendar in CALENDARS:
        if (
            re.fullmatch(
                r"[a-z]{3}(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|(s|nes|rs|ur)?day)?", name.lower()
            )
            and name[:3].lower() in calendar.split()
        ):
            return calendar, calendar.split().index(name[:3].lower())
    if not (found := NUMBERED.fullmatch(name)):
        return None
    before, number, minutes, part, day, after = found.groups()
    place = float(number) + int(minutes or 0) / 60 + (int(part or 0) + int(day or 0) / 32) / 100
    is_time = minutes or (not before and not after and re.fullmatch(r"(18|19|20)\d\d", number))
    return "time" if is_time else f"{before}|{after}", place
