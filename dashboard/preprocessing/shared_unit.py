"""Columns in one unit, such as pixels, genes or the hours of a day.

Scaled one by one, those that hardly vary would count as much as those that carry the signal.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clusterlab.dashboard.preprocessing.distributions import Distribution
from clusterlab.dashboard.preprocessing.encoders import Encoder, NumberEncoder

FEWEST_COLUMNS = 12
MANY_COLUMNS = 200  # nobody measures so many different things
MOST_UNEVEN = 4  # the widest columns over the middling ones


def look_alike(columns: Sequence[Distribution]) -> bool:
    """Numbered alike or very many, and of similar width. Widths alone would take in an age among ratings."""
    if all(own.column.role == "matrix" for own in columns):
        return True
    if len(columns) < FEWEST_COLUMNS or len({own.column.unit for own in columns}) > 1:
        return False
    widths = np.array([own.bulk.std() for own in columns])
    if len(columns) >= MANY_COLUMNS:
        return bool(np.quantile(widths, 0.9) < MOST_UNEVEN * np.median(widths))
    stems = {re.sub(r"[\d\W_]+", "", own.column.name) for own in columns}
    return len(stems) == 1 and bool(widths.max() < MOST_UNEVEN * np.median(widths))


def on_one_scale(encoders: Sequence[Encoder]) -> list[Encoder]:
    """Each number is centred by itself, and all are divided by their mean spread."""
    spread = float(np.sqrt(np.mean([own.spread**2 for own in encoders if isinstance(own, NumberEncoder)])))
    return [replace(own, spread=spread) if isinstance(own, NumberEncoder) else own for own in encoders]
