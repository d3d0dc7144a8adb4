"""Columns that wrap, and places on the globe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from clusterlab.core.arrays import Flags
from clusterlab.dashboard.preprocessing.distributions import Distribution
from clusterlab.dashboard.preprocessing.encoders import AngleEncoder, Encoder, NumberEncoder
from clusterlab.dashboard.preprocessing.preparation import Preparation

# A region is drawn flat while a degree of longitude is this much longer at one edge than at the other.
MOST_STRETCH = 1.25


def with_angles(
    encoders: Sequence[Encoder], profiles: Mapping[str, Distribution], kept: Flags, preparation: Preparation
) -> tuple[Encoder, ...]:
    """The encoders, with those of cycles and places replaced. A column with errors stays a plain number."""
    plain = {own.column: own for own in encoders if isinstance(own, NumberEncoder) and not own.errors}
    forms = {name: profiles[name].column.form for name in plain}
    latitudes = iter([plain[name] for name in plain if forms[name].type == "latitude"])
    fitted = {own.column: own for own in encoders}
    for name, form in forms.items():
        if not form.period:
            continue
        latitude = next(latitudes, None) if form.type == "longitude" else None
        heights = np.radians(profiles[latitude.column].bulk) if latitude else np.zeros(1)
        is_flat = np.cos(heights).max() <= MOST_STRETCH * np.cos(heights).min()
        if not is_flat or np.ptp(profiles[name].bulk) > form.period / (4 if latitude else 2):
            fitted[name] = _on_a_curve(plain[name], latitude, form.period, profiles, kept, preparation)
            fitted.pop(latitude.column if latitude else "", None)
        elif latitude:
            fitted[name], fitted[latitude.column] = _on_a_map(
                plain[name], latitude, float(np.cos(heights).mean())
            )
    return tuple(fitted.values())


def _on_a_map(longitude: NumberEncoder, latitude: NumberEncoder, shrinking: float) -> tuple[Encoder, Encoder]:
    """A kilometre east counts as much as one north. Plain numbers keep their clipping of outliers."""
    spread = float(np.hypot(latitude.spread, longitude.spread * shrinking) / 2**0.5)
    return replace(longitude, spread=spread / shrinking), replace(latitude, spread=spread)


def _on_a_curve(
    turning: NumberEncoder,
    latitude: NumberEncoder | None,
    period: float,
    profiles: Mapping[str, Distribution],
    kept: Flags,
    preparation: Preparation,
) -> AngleEncoder:
    """Its axes together weigh as much as the columns that they replace."""
    lowest = -period / 2 if profiles[turning.column].low < 0 else 0.0
    encoder = AngleEncoder(turning.column, period, lowest, latitude.column if latitude else None, (), 1.0)
    points = encoder.points({name: profiles[name].values for name in encoder.needs})[kept]
    points = points[~np.isnan(points[:, 0])]
    center = points.sum(axis=0) / max(len(points), 1)
    variance = float(((points - center) ** 2).sum()) / max(len(points), 1) / len(encoder.needs)
    spread = {"none": 2 * np.pi / period, "minmax": 2.0}.get(preparation.scale, variance**0.5 or 1.0)
    weight = (turning.weight + (latitude or turning).weight) / 2
    return replace(encoder, center=tuple(center.tolist()), spread=spread / weight)
