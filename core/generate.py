"""Seeded uncertain objects to experiment on."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints
from .checks import InputError, check_choice, check_count, check_matrix
from .uncertain import UncertainObjects

# Unequal errors are spread evenly in the logarithm, from this many times smaller to this many times larger.
UNEVENNESS = 5.0


def paper_objects(
    n_objects: int = 500,
    *,
    area: float = 100.0,
    box: float = 10.0,
    n_samples: int = 20,
    random_weights: bool = True,
    seed: int = 0,
) -> UncertainObjects:
    """Objects scattered evenly over a square, as in Xiao, He, Wan and Li (2015). They hold no groups.

    Parameters
    ----------
    n_objects, area : how many objects, and the side of that square.
    n_samples, box : each object has this many samples, drawn evenly in a square of side `box`.
    random_weights, seed : whether the samples' weights are random rather than equal; fixes the draws.

    Returns
    -------
    `UncertainObjects` with two columns.
    """
    check_count("n_objects", n_objects)
    check_count("n_samples", n_samples)
    _check_sizes(area=area, box=box)
    if box > area:
        raise InputError(f"box must be at most area ({area}), not {box}")
    rng = np.random.default_rng(seed)
    corners = rng.random((n_objects, 1, 2)) * (area - box)
    samples = corners + rng.random((n_objects, n_samples, 2)) * box
    weights = 1 - rng.random((n_objects, n_samples)) if random_weights else None
    return UncertainObjects.from_samples(samples, weights)


def planted_objects(
    n_objects: int = 600,
    *,
    n_clusters: int = 3,
    n_columns: int = 4,
    separation: float = 6.0,
    error: float = 2.0,
    shape: Literal["gaussian", "uniform"] = "gaussian",
    vary: Literal["equal", "per-row", "per-cell"] = "per-cell",
    n_samples: int = 0,
    outliers: float = 0.0,
    seed: int = 0,
) -> tuple[UncertainObjects, Ints]:
    """Round groups as measured with errors.

    Parameters
    ----------
    n_objects, n_clusters, n_columns : how many of each.
    separation, error : the distance of the two closest groups, and the typical error. A group's SD is 1.
    outliers : the share of objects strewn far around the groups.
    shape, vary, n_samples, seed : as for `with_uncertainty`.

    Returns
    -------
    The `UncertainObjects`, and each one's true group (-1 for an outlier).
    """
    for name, count in (("n_objects", n_objects), ("n_clusters", n_clusters), ("n_columns", n_columns)):
        check_count(name, count)
    _check_sizes(separation=separation, error=error)
    if not 0 <= outliers < 1:
        raise InputError(f"outliers must be from 0 to below 1, not {outliers!r}")
    rng = np.random.default_rng(seed)
    centers = separation * _spaced_centers(n_clusters, n_columns, rng)
    groups = rng.permutation(n_objects) % n_clusters
    X = centers[groups] + rng.standard_normal((n_objects, n_columns))
    scattered = rng.choice(n_objects, round(outliers * n_objects), replace=False)
    X[scattered] = rng.uniform(-10, 10, (len(scattered), n_columns)) * (np.abs(centers).max() + 1)
    groups[scattered] = -1
    return _measured(X, np.full(n_columns, error), shape, vary, n_samples, True, rng), groups


def with_uncertainty(
    X: ArrayLike,
    *,
    error: float = 0.3,
    shape: Literal["gaussian", "uniform"] = "gaussian",
    vary: Literal["equal", "per-row", "per-cell"] = "per-cell",
    n_samples: int = 0,
    displace: bool = True,
    seed: int = 0,
) -> UncertainObjects:
    """The rows of `X` with a typical error of `error` times their column's standard deviation.

    Parameters
    ----------
    shape, vary : "gaussian" or "uniform" errors; "equal", or 1/5 to 5 times that "per-row" or "per-cell".
    n_samples : above 0, each object is a cloud of that many samples; uniform ones cover a box.
    displace, seed : move each value by a draw of its error, as measuring it would; fixes the draws.

    Returns
    -------
    `UncertainObjects`, one per row.
    """
    X = check_matrix(X)
    _check_sizes(error=error)
    return _measured(X, error * X.std(axis=0), shape, vary, n_samples, displace, np.random.default_rng(seed))


def _measured(
    X: Floats,
    typical: Floats,
    shape: str,
    vary: str,
    n_samples: int,
    displace: bool,
    rng: np.random.Generator,
) -> UncertainObjects:
    check_choice("shape", shape, ("gaussian", "uniform"))
    check_choice("vary", vary, ("equal", "per-row", "per-cell"))
    check_count("n_samples", n_samples, least=0)

    def noise(*size: int) -> Floats:
        """Draws with a mean of 0 and a standard deviation of 1."""
        return rng.standard_normal(size) if shape == "gaussian" else rng.uniform(-1, 1, size) * math.sqrt(3)

    errors = np.broadcast_to(typical, X.shape)
    if vary != "equal":
        errors = errors * UNEVENNESS ** rng.uniform(-1, 1, X.shape if vary == "per-cell" else (len(X), 1))
    values = X + errors * noise(*X.shape) if displace else X
    if not n_samples:
        return UncertainObjects.from_errors(values, errors)
    return UncertainObjects.from_samples(
        values[:, None] + errors[:, None] * noise(len(X), n_samples, X.shape[1])
    )


def _spaced_centers(n_clusters: int, n_columns: int, rng: np.random.Generator) -> Floats:
    """Centres around the origin, the closest two 1 apart: each is the most remote of a few random points."""
    centers = rng.uniform(-1, 1, (1, n_columns))
    closest = 1.0 if n_clusters == 1 else np.inf
    while len(centers) < n_clusters:
        options = rng.uniform(-1, 1, (10, n_columns))
        distances = np.linalg.norm(options[:, None] - centers, axis=2).min(axis=1)
        centers, closest = np.vstack([centers, options[distances.argmax()]]), min(closest, distances.max())
    spaced: Floats = (centers - centers.mean(axis=0)) / closest
    return spaced


def _check_sizes(**sizes: float) -> None:
    for name, size in sizes.items():
        if not 0 <= size < math.inf:
            raise InputError(f"{name} must be a finite number, zero or more, not {size!r}")
