"""UFCM's iteration as published, in which the centres are uncertain objects too.

A centre is the weighted mean of independent objects. Expected squared distances need only its centroid and
its spread, so its distribution is never built. A state has a row for each centre: the centroid, and then the
root of the spread, which is in the same units.
"""

import numpy as np

from ...arrays import Floats
from ...distances import Points
from ...uncertain import UncertainObjects
from ..fixed_point import Move, Step
from .iteration import Distances, fuzzy_weights


def first_state(objects: UncertainObjects, centers: Floats) -> Floats:
    """A centre that starts on an object is that object, as in the paper. Any other starts as a point."""
    matches = (objects.spreads[(objects.values == center).all(axis=1)] for center in centers)
    return np.column_stack([centers, np.sqrt([own[0] if len(own) else 0.0 for own in matches])])


def centroids_and_spreads(state: Floats) -> tuple[Floats, Floats]:
    return state[:, :-1].copy(), state[:, -1] ** 2


def uncertain_center_step(objects: UncertainObjects, distances: Distances, m: float, tol: float) -> Step:
    """`distances` are the expected ones from the objects to points. It settles as `center_step` does."""
    points = Points(objects.values, precise=True)
    rounding = 4 * np.spacing(np.abs(objects.values).max(axis=0))

    def step(state: Floats) -> Move:
        centers, spreads = centroids_and_spreads(state)
        sums, scatter, cost = np.zeros((len(state), points.n_columns + 2)), np.zeros(len(state)), 0.0
        for rows, block in distances(points, centers):
            block += spreads[:, None]
            weights, part = fuzzy_weights(block, m)
            sums += points.weighted_sums(rows, weights)
            scatter += weights**2 @ objects.spreads[rows]
            cost += part
        mass = sums[:, -2]
        radii = np.divide(np.sqrt(scatter), mass, out=state[:, -1].copy(), where=mass > 0)
        target = np.column_stack([points.means(sums, centers), radii])
        still = tol * np.sqrt(cost / len(objects)) + np.append(rounding, 4 * np.spacing(radii.max()))
        return Move(cost, target, bool(np.all(np.abs(target - state) <= still)))

    return step
