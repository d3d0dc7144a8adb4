"""Every choice that, with the file, fixes a result."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from clusterlab.dashboard.preprocessing.preparation import Preparation
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import ReadOptions

Value = bool | int | float | str


@dataclass(frozen=True)
class Recipe:
    """Every choice, as plain data. Pages, programs and the command all run one through the same code.

    Parameters
    ----------
    reading, preparation : how the file is read, and how its columns become a matrix.
    method, parameters : one that `clusterlab methods` lists, and the settings that leave their default.
    seed : the same seed gives the same result.
    marked : names given to some table rows, counted from 0, which guide the method "guided".
    reshape : what a row is, if not a row of the file.
    """

    reading: ReadOptions = field(default_factory=ReadOptions)
    preparation: Preparation = field(default_factory=Preparation)
    method: str = "auto"
    parameters: Mapping[str, Value] = field(default_factory=dict)
    seed: int = 0
    marked: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    reshape: Reshape = field(default_factory=Reshape)

    def with_parameters(self, **changes: Value | None) -> Self:
        """None puts a parameter back to its default."""
        merged = {**self.parameters, **changes}
        return replace(self, parameters={name: value for name, value in merged.items() if value is not None})

    def with_method_of(self, other: Recipe) -> Self:
        """This reading, preparation and labels, with the other's method and settings."""
        return replace(self, method=other.method, parameters=other.parameters, seed=other.seed)


def fingerprint(*parts: object) -> str:
    """A key that is equal exactly when the plain data in `parts` is."""
    return hashlib.sha256(json.dumps(parts, default=_plain, sort_keys=True).encode()).hexdigest()


def _plain(part: object) -> object:
    return part.item() if isinstance(part, np.generic) else vars(part)
