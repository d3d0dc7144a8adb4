"""t-SNE: a map on which each row lies beside its nearest neighbours."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats, Ints, Progress, no_progress
from .checks import check_matrix
from .neighbors import nearest_neighbors
from .projection import main_axes

MOST_DIMENSIONS = 30
N_NEIGHBORS = 10
N_STEPS, N_EARLY_STEPS = 400, 75
EXAGGERATION = 12
MOMENTUM = 0.8
MANY_ROWS = 3000  # more get twice the steps and a finer grid
MOST_EXACT = 250  # rows, up to which every pair is cheaper than the grid
GRIDS = (16, 24, 32, 48, 64, 96, 128, 192)  # nodes along each side; each is quick to transform

Places = NDArray[np.complexfloating]  # x + iy


def tsne(X: ArrayLike, *, seed: int = 0, progress: Progress = no_progress) -> Floats:
    """Lay the rows out in two dimensions, so that near rows stay near. Long distances mean little.

    Parameters
    ----------
    X : (rows, columns) of finite numbers, on the scale that distances should have.
    seed, progress : parts equal rows at the start; is called with the share done.

    Returns
    -------
    (rows, 2) positions.

    References
    ----------
    Van der Maaten and Hinton (2008); the repulsion is a particle mesh, after Linderman et al. (2019).
    """
    X = check_matrix(X)
    if (n_rows := len(X)) < 2:
        return np.zeros((n_rows, 2))
    centred = X - X.mean(axis=0)
    centred /= np.abs(centred).max() or 1
    points = centred @ main_axes(centred, MOST_DIMENSIONS)
    start = np.random.default_rng(seed).normal(0, 1e-3, (n_rows, 2))
    flat = points @ main_axes(points, 2)
    start[:, : flat.shape[1]] += flat / (flat.std() or 1)
    places = (1e-2 * (start[:, 0] + 1j * start[:, 1])).astype(np.complex64)
    neighbors = np.ascontiguousarray(nearest_neighbors(points, min(N_NEIGHBORS, max(1, n_rows // 4)))[0].T)
    moves = np.zeros_like(places)
    n_steps = N_STEPS * (1 + (n_rows > MANY_ROWS))  # a large map takes longer to unfold
    for step in range(n_steps):
        if step % 25 == 0:
            progress(step / n_steps)
        exaggeration = EXAGGERATION if step < N_EARLY_STEPS else 1
        moves *= MOMENTUM
        moves += _attraction(places, neighbors) + _repulsion(places) * (n_rows / exaggeration)
        places += moves
    progress(1.0)
    return np.column_stack([places.real, places.imag]).astype(np.float64)


def _kernel(offsets: Places) -> Floats:
    """Student's t with one degree of freedom."""
    weights: Floats = 1 / (1 + offsets.real**2 + offsets.imag**2)
    return weights


def _attraction(places: Places, neighbors: Ints) -> Places:
    """Each link pulls on both its ends, and all links weigh the same."""
    pulls = places.take(neighbors) - places
    pulls *= _kernel(pulls)
    forces: Places = pulls.sum(axis=0)
    np.subtract.at(forces, neighbors.ravel(), pulls.ravel())
    return forces / (2 * len(neighbors))


def _repulsion(places: Places) -> Places:
    """The rows are spread over the corners of their grid cells, where a convolution gives every force."""
    if len(places) <= MOST_EXACT:
        offsets = places[:, None] - places
        weights = _kernel(offsets)
        return np.asarray((offsets * weights**2).sum(axis=1) / (weights.sum() - len(places)))
    x, y = places.real - places.real.min(), places.imag - places.imag.min()
    width = max(float(x.max()), float(y.max()), 1e-6)
    size = next((own for own in GRIDS if own >= width / (0.8 if len(x) <= MANY_ROWS else 0.6)), GRIDS[-1])
    spacing = 1.1 ** np.ceil(np.log(width / (size - 1.01)) / np.log(1.1))  # in steps, so that kernels recur
    (right, column), (up, row) = np.modf(x / np.float32(spacing)), np.modf(y / np.float32(spacing))
    corners = (column * size + row).astype(np.intp) + np.array([[0], [1], [size], [size + 1]])
    shares = np.stack([(1 - right) * (1 - up), (1 - right) * up, right * (1 - up), right * up])
    density = np.bincount(corners.ravel(), shares.ravel(), size * size).reshape(size, size)
    spectrum = np.fft.fft2(density.astype(np.complex64), (2 * size, 2 * size), norm="ortho")
    of_weights, of_forces = _spectra(size, float(spacing))
    total = np.vdot(spectrum, spectrum * of_weights).real
    field = np.fft.ifft(np.fft.ifft(spectrum * of_forces, norm="ortho")[:, :size], axis=0, norm="ortho")[
        :size
    ]
    return np.asarray(
        (field.ravel().take(corners) * shares).sum(axis=0) / max(total - len(places), len(places))
    )


@lru_cache(maxsize=2)
def _spectra(size: int, spacing: float) -> tuple[Floats, Places]:
    steps = np.fft.fftfreq(2 * size) * 2 * size * spacing
    offsets = (steps[:, None] + 1j * steps).astype(np.complex64)
    weights = _kernel(offsets)
    return np.fft.fft2(weights).real, np.fft.fft2(offsets * weights**2)
