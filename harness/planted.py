"""Seeded tables whose truth is known: clear groups, hard groups, and no groups at all.

A maker of groups takes a generator and a rough number of rows, and returns one array of rows per group.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

Groups = list[np.ndarray]
Maker = Callable[[Generator, int], Groups]


def planted(make: Maker, n_rows: int, seed: int, noise_columns: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The z-scored rows in random order, and their groups. Rows added by `with_outliers` are in group -1."""
    rng = np.random.default_rng(seed)
    groups = make(rng, n_rows)
    numbers = np.arange(len(groups)) - getattr(make, "has_outliers", False)
    classes = np.repeat(numbers, [len(group) for group in groups])
    X = np.column_stack([np.concatenate(groups), rng.standard_normal((len(classes), noise_columns))])
    order = rng.permutation(len(X))
    return _zscore(X[order]), classes[order]


def structureless(kind: str, n_rows: int, n_columns: int, seed: int) -> np.ndarray:
    return _zscore(NO_GROUPS[kind](np.random.default_rng(seed), (n_rows, n_columns)).astype(float))


def _zscore(X: np.ndarray) -> np.ndarray:
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


def _blob(rng: Generator, n: int, center, spread=1.0) -> np.ndarray:
    return center + spread * rng.standard_normal((n, len(center)))


def _box(rng: Generator, n: int, low, high) -> np.ndarray:
    return rng.uniform(low, high, (n, len(low)))


def _arc(rng: Generator, n: int, radius: float, blur: float, turn=(0, 2), center=(0, 0)) -> np.ndarray:
    angle = np.pi * rng.uniform(*turn, n)
    return radius * np.column_stack([np.cos(angle), np.sin(angle)]) + _blob(rng, n, center, blur)


def _centers(rng: Generator, count: int, n_columns: int, apart: float) -> np.ndarray:
    """Random centres, packed about as tightly as a least distance of `apart` allows."""
    centers, side = [np.zeros(n_columns)], apart / np.sqrt(n_columns)
    while len(centers) < count:
        center, side = rng.uniform(-side, side, n_columns), side * 1.003
        if np.linalg.norm(centers - center, axis=1).min() >= apart:
            centers.append(center)
    return np.array(centers)


def blobs(count: int, n_columns: int, apart: float, *, uneven: float = 1, stretch: float = 1) -> Maker:
    """`uneven` is the largest size over the smallest; `stretch` a blob's longest axis over its shortest."""

    def make(rng: Generator, n: int) -> Groups:
        shares = np.geomspace(1, uneven, count)
        sizes = np.maximum(n * shares / shares.sum(), 25).astype(int)
        widths = np.geomspace(1, 1 / stretch, n_columns)
        turns = np.linalg.qr(rng.standard_normal((count, n_columns, n_columns))).Q
        parts = zip(sizes, _centers(rng, count, n_columns, apart), turns, strict=True)
        return [_blob(rng, size, 0 * center, widths) @ turn + center for size, center, turn in parts]

    return make


def with_outliers(make: Maker, share: float, reach: float = 1) -> Maker:
    """The same groups among rows spread evenly over `reach` times their range."""

    def make_with_outliers(rng: Generator, n: int) -> Groups:
        groups = make(rng, n)
        low, high = np.concatenate(groups).min(axis=0), np.concatenate(groups).max(axis=0)
        margin = (reach - 1) * (high - low) / 2
        return [_box(rng, max(2, int(share * n)), low - margin, high + margin), *groups]

    make_with_outliers.has_outliers = True
    return make_with_outliers


def moons(rng: Generator, n: int, blur: float = 0.06) -> Groups:
    return [_arc(rng, n // 2, 1, blur, (0, 1)), _arc(rng, n // 2, 1, blur, (1, 2), (1, 0.5))]


def rings(rng: Generator, n: int, count: int = 2) -> Groups:
    return [_arc(rng, n // count, 1 + ring, 0.06) for ring in range(count)]


def spirals(rng: Generator, n: int, count: int = 2, turns: float = 1.25) -> Groups:
    def arm(phase: float) -> np.ndarray:
        along = np.sqrt(rng.uniform(0.04, 1, n // count))
        angle = 2 * np.pi * (turns * along + phase)
        return along[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])

    return [arm(i / count) + _blob(rng, n // count, (0, 0), 0.015) for i in range(count)]


def chain(rng: Generator, n: int) -> Groups:
    links = [np.column_stack([_arc(rng, n // 2, 1, 0.07), rng.normal(0, 0.07, n // 2)]) for _ in range(2)]
    return [links[0], links[1][:, [0, 2, 1]] + (1, 0, 0)]


def bars(rng: Generator, n: int) -> Groups:
    return [_box(rng, n // 3, (0, 2 * bar), (10, 2 * bar + 1)) for bar in range(3)]


def skewed_groups(rng: Generator, n: int) -> Groups:
    return [np.exp(0.2 * group) for group in blobs(3, 4, 8)(rng, n)]


def face(rng: Generator, n: int) -> Groups:
    eyes = [_blob(rng, n // 8, (side, 0.35), 0.05) for side in (-0.35, 0.35)]
    return [_arc(rng, n // 2, 1, 0.02), _arc(rng, n // 4, 0.55, 0.02, (1.15, 1.85)), *eyes]


def dense_and_sparse(rng: Generator, n: int) -> Groups:
    return [_blob(rng, n // 2, (0, 0), 0.25), _blob(rng, n // 2, (4, 1), 1.2)]


def sparse_moon(rng: Generator, n: int) -> Groups:
    return [_arc(rng, n // 5, 1, 0.08, (0, 1)), _arc(rng, 4 * n // 5, 1, 0.05, (1, 2), (1, 0.4))]


def waves(rng: Generator, n: int) -> Groups:
    along = rng.uniform(0, 10, (4, n // 4))
    return [np.column_stack([x, np.sin(x) + rng.normal(1.3 * i, 0.07, len(x))]) for i, x in enumerate(along)]


def ring_and_touching_blobs(rng: Generator, n: int) -> Groups:
    return [_arc(rng, n // 2, 10, 0.3), _blob(rng, n // 4, (-2.4, 0)), _blob(rng, n // 4, (2.4, 0))]


def touching_diamonds(rng: Generator, n: int) -> Groups:
    return [_box(rng, n // 2, (low, low), (low + 1, low + 1)) @ [[1, 1], [1, -1]] for low in (0, 1)]


CLEAR: dict[str, Maker] = {
    "2 blobs, 1 column": blobs(2, 1, 7),
    "3 blobs": blobs(3, 2, 7),
    "5 blobs, 8 columns": blobs(5, 8, 7),
    "4 blobs, 60 columns": blobs(4, 60, 9),
    "uneven blobs": blobs(4, 3, 8, uneven=10),
    "stretched blobs": blobs(4, 3, 6, stretch=5),
    "skewed groups": skewed_groups,
    "blobs and far rows": with_outliers(blobs(3, 3, 8), 0.004, reach=15),
    "moons": moons,
    "rings": rings,
    "spirals": spirals,
    "chain": chain,
    "bars": bars,
    "face": face,
}

HARD: dict[str, Maker] = {
    "touching blobs": blobs(4, 2, 4),
    "touching blobs, 6 columns": blobs(3, 6, 4),
    "20 blobs": blobs(20, 2, 5),
    "50 blobs": blobs(50, 2, 5.5),
    "15 stretched blobs": blobs(15, 2, 3.5, stretch=2.5),
    "blobs among outliers": with_outliers(blobs(6, 2, 7, stretch=3), 0.25),
    "moons among outliers": with_outliers(moons, 0.2),
    "rings and far rows": with_outliers(rings, 0.02, reach=3),
    "blurred moons": lambda rng, n: moons(rng, n, 0.13),
    "4 rings": lambda rng, n: rings(rng, n, 4),
    "3 spirals": lambda rng, n: spirals(rng, n, 3, 1),
    "dense and sparse": dense_and_sparse,
    "sparse moon": sparse_moon,
    "waves": waves,
    "ring and touching blobs": ring_and_touching_blobs,
    "touching diamonds": touching_diamonds,
}


def _correlated(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.standard_normal(shape) + rng.standard_normal((shape[0], 1)) * rng.uniform(0.5, 2, shape[1])


def _with_far_rows(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    X = rng.standard_normal(shape)
    X[:3] *= 40
    return X


NO_GROUPS: dict[str, Callable[[Generator, tuple[int, int]], np.ndarray]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "correlated": _correlated,
    "uniform": lambda rng, shape: rng.random(shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "skewed and correlated": lambda rng, shape: np.exp(_correlated(rng, shape) / 2),
    "heavy-tailed": lambda rng, shape: rng.standard_t(2, shape),
    "counts": lambda rng, shape: rng.poisson(rng.uniform(0.3, 6, shape[1]), shape),
    "ratings": lambda rng, shape: np.clip(np.round(3.4 + 0.7 * _correlated(rng, shape)), 1, 5),
    "flags": lambda rng, shape: np.column_stack([_correlated(rng, shape), rng.random((shape[0], 2)) < 0.4]),
    "categories": lambda rng, shape: np.column_stack(
        [rng.random(shape), np.eye(4)[rng.integers(4, size=shape[0])]]
    ),
    "far rows": _with_far_rows,
}
