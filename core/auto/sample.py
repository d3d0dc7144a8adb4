"""The search's sample, cleaned of what would fake or hide a separation, and its views on chosen columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints, cluster_means, sample_rows
from ..checks import InputError, check_flags
from ..discrete import MOST_RATINGS, MOST_VARIABLES, Dependence, Variable, find_variables
from ..distances import Points, squared_distances
from ..methods.latent import SEARCH_ROWS
from ..scaling import standardised
from .subspaces import (
    FEW_DIMENSIONS,
    MOST_DIMENSIONS,
    Subspace,
    are_noise,
    has_two_peaks,
    is_related,
    least_far_size,
    least_size,
    view_on,
)

MOST_CELLS = 2_000_000
FAR_SHARE = 0.02  # at each end of a column
LEAST_TIES = 5
FEWEST_ORIGINALS = 8  # fewer different rows are the groups themselves
MOST_RANKS = 30
MOST_CODES = 3  # a column with no more values than this is a flag or a code, not a measurement


@dataclass(frozen=True, eq=False)
class Guidance:
    """What the caller knows of the matrix, and asks of the answer."""

    categorical: Flags
    required: Flags  # the columns that may not be dropped
    missing: Flags | None = None  # the cells that were imputed
    follow_scale: bool = False


def checked_guidance(X: Floats, categorical: Flags | None, missing: Flags | None) -> Guidance:
    if missing is not None and (np.shape(missing) != X.shape or np.asarray(missing).dtype != bool):
        raise InputError("missing must hold true or false for each cell of X")
    cells = None if missing is None else np.asarray(missing)
    return Guidance(check_flags(categorical, X.shape[1]), np.zeros(X.shape[1], bool), cells)


class SearchSample:
    """Random rows of X without repeats and stray far rows."""

    def __init__(self, X: Floats, most_rows: int, guidance: Guidance, seed: int) -> None:
        rng, self.guidance = np.random.default_rng(seed), guidance
        self.size = min(len(X), most_rows, max(500, MOST_CELLS // X.shape[1]))
        rows = sample_rows(len(X), self.size, rng)
        # Sorted before they are shuffled, so that the order of a table that is taken whole changes nothing.
        rows = rng.permutation(rows[np.lexsort(X[rows, :8].T)])
        rows = rows[_are_originals(X[rows], rng)]
        values, size = X[rows], len(rows)
        if guidance.missing is not None:
            _redraw(values, guidance.missing[rows] & ~guidance.categorical, rng)
        ordered = np.sort(values.T, axis=1)
        n_far = min(max(least_size(size) - 1, int(FAR_SHARE * size)), (size - 1) // 2)
        inner = ordered[:, n_far : size - n_far]
        self.varying: Flags = ordered[:, 0] < ordered[:, -1]
        self.measured: Flags = (
            np.count_nonzero(np.diff(inner), axis=1) >= MOST_CODES
        ) & ~guidance.categorical
        margins = np.where(self.measured, (inner[:, -1] - inner[:, 0]) / 2, np.inf)
        clipped = np.clip(values, inner[:, 0] - margins, inner[:, -1] + margins)
        near = (clipped == values).all(axis=1)
        grouped = _in_far_groups(values[:, self.measured], near)
        clipped[grouped] = values[grouped]
        # In a wide table with long tails most rows are far in some column, and clipping has to do.
        kept = near | grouped if near.mean() > 0.8 else np.ones(size, bool)
        self.rows, self.values, self.is_far = rows[kept], clipped[kept], grouped[kept]
        self._rng = rng
        self.is_spare = ~self.varying  # constant, or a repeat of another column
        self.is_spare[self.measured] = ~_are_firsts(self.values[:, self.measured])
        self.measured &= ~self.is_spare
        self.variables = find_variables(self.values, guidance.categorical)
        # Very many flags or genotypes add up to measurements, with no steps left to smooth.
        self.adds_up = len(self.variables) > MOST_VARIABLES and self.measured.mean() < 0.5
        if self.adds_up:
            self.measured = ~self.is_spare
        self.ranked = _are_ranks(values[np.flatnonzero(kept)[:SEARCH_ROWS]], ~guidance.categorical)
        self.battery = self._battery()
        self.measured &= ~self.in_battery & ~self.ranked

    def _battery(self) -> list[Variable]:
        """The discrete variables, if several depend on one another. Dips do not judge those."""
        variables = [own for own in self.variables if not self.ranked[own.columns[0]]]
        if not 3 <= len(variables) <= MOST_VARIABLES:
            return []
        found = Dependence(np.column_stack([own.codes(self.values[:SEARCH_ROWS]) for own in variables]))
        is_kept = ~found.is_repeat & found.forms_a_battery
        return [own for own, kept in zip(variables, is_kept, strict=True) if kept]

    @cached_property
    def jittered(self) -> Floats:
        return _jittered(self.values, self._rng)

    @cached_property
    def in_battery(self) -> Flags:
        return np.isin(np.arange(len(self.varying)), [j for own in self.battery for j in own.columns])

    @cached_property
    def suits_classes(self) -> bool:
        """Among many more related measurements, latent classes would only follow their correlations."""
        if not self.battery or not self.measured.any():
            return bool(self.battery)
        return bool((self.measured & self.related).sum() <= 2 * len(self.battery))

    @cached_property
    def related(self) -> Flags:
        return is_related(self.jittered, self.variables)

    def ends_sat_on(self, labels: Ints) -> Ints:
        """Per cluster and column, -1 or 1 if it sits on the lowest or highest value, and not all do."""
        values, counted = self.values[labels >= 0], labels[labels >= 0]
        found = np.zeros((counted.max() + 1, len(self.measured)), np.intp)
        for side, end in ((-1, values.min(axis=0)), (1, values.max(axis=0))):
            shares = cluster_means((values == end).astype(float), counted, len(found))
            found[shares - shares.min(axis=0) > 0.5] = side
        return found

    def separation_columns(self) -> list[Flags]:
        """The columns to look for separation in: those that show some structure, then all measurements."""
        if self.measured.sum() < 3 or self.adds_up:
            return [self.measured] if self.measured.any() else []
        telling = self.measured & (self.related | self.guidance.required)
        lone = self.measured & ~telling
        telling[lone] = has_two_peaks(self.jittered[:, lone]) | _are_far(self.values[:, lone], self.is_far)
        lone = self.measured & ~telling
        # A few idle columns do no harm, unless the others could be searched in few dimensions.
        is_worth_it = telling.sum() <= max(FEW_DIMENSIONS, int(lone.sum()))
        is_choice = telling.any() and lone.any() and is_worth_it and are_noise(self.jittered[:, lone])
        return [telling, self.measured] if is_choice else [self.measured]

    def segment_columns(self) -> Flags:
        """All but the codes that say nothing about any other column, which k-means would cut first."""
        if self.battery or self.adds_up or self.measured.sum() < 2:
            return self.varying
        return (self.measured | self.ranked | self.related | self.guidance.required) & self.varying

    def separation_view(self, columns: Flags) -> Subspace:
        """Jittered, and scaled anew: a dip is a dip in any unit, and far rows may have set the old scale."""
        values = (self.values if self.adds_up else self.jittered)[:, columns]
        units = values[~self.is_far].std(axis=0)
        if self.guidance.follow_scale or self.adds_up:
            units = np.full(len(units), units.max())
        view = view_on(values, columns, units, min(MOST_DIMENSIONS, max(2, len(values) // 10)))
        return replace(view, has_far_group=bool(self.is_far.any()))

    def segment_view(self, columns: Flags) -> Subspace:
        """On the caller's scale, since where to cut a cloud depends on how its columns are weighed."""
        return view_on(self.values[:, columns], columns, np.ones(columns.sum()), MOST_DIMENSIONS)


def _are_originals(values: Floats, rng: np.random.Generator) -> Flags:
    """False for a copy of an earlier row, unless rows may as well be alike by chance or by their group."""
    marks = (values * rng.random(values.shape[1])).sum(axis=1)
    _, firsts, counts = np.unique(marks, return_index=True, return_counts=True)
    if not FEWEST_ORIGINALS <= len(firsts) < len(values):
        return np.ones(len(values), bool)
    n_values = 1 + np.count_nonzero(np.diff(np.sort(values[firsts], axis=0), axis=0), axis=0)
    room = np.log(n_values).sum() / np.log(len(firsts))
    # Where rows meet by chance, or as the answers of one group, many patterns still occur only once.
    are_copies = (room > 2.2 and n_values.max() > MOST_RATINGS) or (room > 1.5 and np.mean(counts == 1) < 0.2)
    return np.isin(np.arange(len(values)), firsts) | (not are_copies)


def _are_ranks(some: Floats, is_number: Flags) -> Flags:
    """Neighbouring columns whose steps add up alike in most rows. Ranks cannot tie, which leaves holes."""
    is_rank = np.zeros(len(is_number), bool)
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(some, axis=0), axis=0), axis=0)
    is_short = is_number & (n_levels > 1) & (n_levels <= MOST_RANKS)
    if not 3 <= is_short.sum() <= MOST_VARIABLES:
        return is_rank
    columns = np.flatnonzero(is_short)
    # By their places, so that a log does not hide them.
    places = np.column_stack([np.unique(column, return_inverse=True)[1] for column in some[:, columns].T])
    totals, n_unusual = (
        np.cumulative_sum(own, axis=1, include_initial=True)
        for own in (places, places != np.median(places, axis=0))
    )
    for first in range(len(columns) - 2):
        sums, unusual = (
            own[:, first + 3 : first + MOST_RANKS + 1] - own[:, [first]] for own in (totals, n_unusual)
        )
        # Rows with nothing but the usual values, such as the zeros of sparse counts, add up alike anyway.
        is_alike = (sums == np.median(sums, axis=0)) & (unusual > 0)
        for width in 3 + np.flatnonzero(is_alike.sum(axis=0) > 0.7 * np.count_nonzero(unusual, axis=0)):
            own = columns[first : first + width]
            is_rank[own] |= 2 < n_levels[own].max() <= width
    return is_rank


def _redraw(values: Floats, missing: Flags, rng: np.random.Generator) -> None:
    """Imputed cells would pile up. Each takes, in place, a value of its column that suits its row."""
    columns = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    for column in columns:
        is_gap = missing[:, column]
        values[is_gap, column] = rng.choice(values[~is_gap, column], is_gap.sum())
    for _ in range(5 if len(columns) and values.shape[1] < len(values) else 0):
        scaled = standardised(values)
        precisions = np.linalg.inv(scaled.T @ scaled / len(scaled) + 0.01 * np.eye(scaled.shape[1]))
        for column in columns:  # predictive mean matching
            gaps, seen = np.flatnonzero(missing[:, column]), np.flatnonzero(~missing[:, column])
            guesses = scaled[:, column] - scaled @ precisions[column] / precisions[column, column]
            seen = seen[guesses[seen].argsort()]
            places = np.searchsorted(guesses[seen], guesses[gaps]) + rng.integers(-5, 5, len(gaps))
            donors = seen[np.abs(len(seen) - 1 - np.abs(len(seen) - 1 - np.abs(places))) % len(seen)]
            values[gaps, column], scaled[gaps, column] = values[donors, column], scaled[donors, column]


def _in_far_groups(values: Floats, near: Flags) -> Flags:
    """The far rows that lie as close to one another as the others do, and well away from those."""
    grouped, least = np.zeros(len(near), bool), least_far_size(len(near))
    if not least <= np.count_nonzero(~near) <= 0.2 * len(near):
        return grouped
    scaled = (values - values[near].mean(axis=0)) / (values[near].std(axis=0) + 1e-300)
    far, usual = scaled[~near], 2 * values.shape[1]  # the squared distance between two ordinary rows
    is_apart = Points(far).nearest(scaled[near][:1000])[1] > 2 * usual + 25
    is_close = squared_distances(far, far) < 2 * usual + 4
    cores = is_apart & (np.count_nonzero(is_close & is_apart, axis=1) >= least)
    grouped[~near] = is_close[cores].any(axis=0)
    return grouped


def _are_far(values: Floats, is_far: Flags) -> Flags:
    """The columns in which the far groups are so."""
    near = values[~is_far]
    beyond: Flags = (np.abs(values[is_far] - near.mean(axis=0)) > np.ptp(near, axis=0)).any(axis=0)
    return beyond


def _are_firsts(values: Floats) -> Flags:
    """False for a column that repeats another in any unit. Jittered apart, two ratings form lumps."""
    centred, mixes = values - values.mean(axis=0), np.random.default_rng(0).standard_normal((2, len(values)))
    marks = np.abs(mixes @ centred) / (centred.std(axis=0) + 1e-300)
    return np.isin(np.arange(values.shape[1]), np.unique(marks.round(5), axis=1, return_index=True)[1])


def _jittered(values: Floats, rng: np.random.Generator) -> Floats:
    """Each value moved by up to half its column's usual step, which smooths ratings and counts.

    A pile of rows on one value, such as imputed values, is spread the wider the more rows it has.
    """
    jittered = rng.random(values.shape[::-1]) - 0.5
    columns = np.ascontiguousarray(values.T)
    ordered = np.sort(columns, axis=1)
    steps = np.sort(np.diff(ordered, axis=1, prepend=ordered[:, :1]), axis=1)
    usual = steps[np.arange(len(steps)), -1 - np.count_nonzero(steps, axis=1) // 2]
    has_piles = (ordered[:, LEAST_TIES - 1 :] == ordered[:, : 1 - LEAST_TIES]).any(axis=1)
    has_piles &= np.count_nonzero(steps, axis=1) > 1  # a flag's one step is wide enough
    jittered[~has_piles] *= usual[~has_piles, None]
    for place in np.flatnonzero(has_piles):
        levels, counts = np.unique(ordered[place], return_counts=True)
        piles = counts - np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
        widths = np.maximum(usual[place], 3 * ordered[place].std() * piles / len(values))
        widths = np.where(counts >= LEAST_TIES, np.maximum(widths, _own_steps(levels)), widths)
        jittered[place] *= widths[np.searchsorted(levels, columns[place])]
    moved: Floats = (jittered + columns).T
    return moved


def _own_steps(levels: Floats) -> Floats:
    """The step around each value, as a log makes those of counts uneven. A sudden wide one is real."""
    steps = np.diff(levels)
    if len(steps) < MOST_CODES:
        return np.zeros(len(levels))
    below, above = np.append(steps[1], steps), np.append(steps, steps[-2])
    widths: Floats = np.minimum(np.maximum(below, above), 2 * np.minimum(below, above))
    return widths
