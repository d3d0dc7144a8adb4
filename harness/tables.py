"""Seeded tables with every kind of column: some without groups, and some with clear ones."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

NAMES = np.array([a + b + c for a in "bdfgkm" for b in "aeiou" for c in ("ril", "nto", "sca")])
WORDS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
Kind = Callable[[Generator, np.ndarray], np.ndarray]  # from (rows, columns) of scores to cells


def _ratings(rng: Generator, scores: np.ndarray) -> np.ndarray:
    return np.clip(np.round(3.2 + 1.1 * scores + rng.uniform(-0.6, 0.6, scores.shape[1])), 1, 5)


def _categories(rng: Generator, scores: np.ndarray) -> np.ndarray:
    return NAMES[np.digitize(scores + rng.uniform(-0.4, 0.4, scores.shape[1]), [-0.7, 0, 0.7])]


def _mixed(rng: Generator, scores: np.ndarray) -> np.ndarray:
    kinds = [KINDS[name] for name in ("numbers", "ratings", "flags", "categories")]
    return np.hstack([kinds[j % 4](rng, scores[:, [j]]).astype(object) for j in range(scores.shape[1])])


def _with_gaps(kind: Kind, share: float, *, in_blocks: bool = False) -> Kind:
    def make(rng: Generator, scores: np.ndarray) -> np.ndarray:
        cells, (n_rows, n_columns) = kind(rng, scores), scores.shape
        if in_blocks:
            return np.where(
                (rng.random((n_rows, 1)) < share) & (np.arange(n_columns) % 2 == 1), np.nan, cells
            )
        return np.where(rng.random(scores.shape) < share, np.nan, cells)

    return make


KINDS: dict[str, Kind] = {
    "numbers": lambda rng, scores: (50 + 10 * scores).round(2),
    "skewed": lambda rng, scores: np.exp(3 + scores).round(2),
    "counts": lambda rng, scores: rng.poisson(np.exp(1.5 + 0.7 * scores)),
    "ratings": _ratings,
    "worded ratings": lambda rng, scores: WORDS[_ratings(rng, scores).astype(int) - 1],
    "flags": lambda rng, scores: np.where(scores > rng.uniform(-0.4, 0.4, scores.shape[1]), "yes", "no"),
    "categories": _categories,
    "mixed": _mixed,
    "missing values": _with_gaps(lambda rng, scores: scores.round(3), 0.15),
}
# These look like groups to a careless eye.
TRAPS: dict[str, Kind] = {
    "rankings": lambda rng, scores: (scores + rng.normal(0, 0.5, scores.shape[1])).argsort(1).argsort(1) + 1,
    "repeated rows": lambda rng, scores: scores.round(2)[rng.integers(len(scores) // 6, size=len(scores))],
    "repeated ratings": lambda rng, scores: _ratings(rng, scores)[np.arange(len(scores)) // 5],
    "floors": lambda rng, scores: np.maximum(scores + 0.2, 0).round(2),
    "ceilings": lambda rng, scores: np.minimum(90 + 15 * scores, 100).round(),
    "many zeros": lambda rng, scores: np.exp(3 + scores).round(1) * (rng.random(scores.shape) < 0.65),
    "skipped blocks": _with_gaps(lambda rng, scores: scores.round(3), 0.35, in_blocks=True),
    "skipped ratings": _with_gaps(_ratings, 0.35, in_blocks=True),
}


def _frame(cells: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(cells, columns=NAMES[: cells.shape[1]]).infer_objects()


def without_groups(kind: str, n_rows: int, n_columns: int, seed: int) -> pd.DataFrame:
    """The scores follow none, one or two normal traits."""
    rng = np.random.default_rng(seed)
    loadings = rng.uniform(0.5, 1.5, (seed % 3, n_columns)) * rng.choice([-1, 1], (seed % 3, n_columns))
    scores = rng.standard_normal((n_rows, seed % 3)) @ loadings + rng.standard_normal((n_rows, n_columns))
    return _frame((KINDS | TRAPS)[kind](rng, scores / scores.std(axis=0)))


def with_groups(
    kind: str, n_rows: int, n_columns: int, n_groups: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Any two groups differ in at least two fifths of the columns, there by 3.5 standard deviations."""
    rng = np.random.default_rng(seed)
    while True:
        sides = rng.choice([-1.0, 1.0], (n_groups, n_columns))
        if (sides[:, None] != sides).mean(axis=2)[np.triu_indices(n_groups, 1)].min() >= 0.4:
            break
    groups = rng.choice(n_groups, n_rows, p=rng.dirichlet(np.full(n_groups, 15)))
    return _frame(KINDS[kind](rng, sides[groups] + rng.normal(0, 2 / 3.5, (n_rows, n_columns)))), groups
