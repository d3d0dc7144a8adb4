"""Repeat a step until it settles, leaping ahead by Anderson's method where that lowers the cost."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Progress, no_progress

MEMORY = 8
# A return counts as a cycle, not as a dying swing, if it misses by less than this share of one step.
CYCLE_CLOSENESS = 1e-4


class Move(NamedTuple):
    """What one step found: the cost where it stood, where to go, and whether that is as good as staying."""

    cost: float
    target: Floats
    settled: bool
    rounding: float = 0.0  # a change in cost below this means nothing


class Path(NamedTuple):
    states: Floats  # the start, then the state after each iteration
    costs: Floats  # after each iteration
    converged: bool
    cycled: bool


Step = Callable[[Floats], Move]


def iterate(
    step: Step, start: Floats, *, max_iter: int, accelerate: bool, progress: Progress = no_progress
) -> Path:
    """Follow `step` from `start`. Accelerate only a step that never raises the cost."""
    states, moves = [start], [step(start)]
    remembered, cycled = 1, False
    for done in range(max_iter):
        progress(max(done / max_iter, done / (done + 30)))
        last = moves[-1]
        leaps = accelerate and remembered > 1
        state = _leap(states[-remembered:], moves[-remembered:]) if leaps else last.target
        move = step(state)
        if leaps and not move.cost <= last.cost + last.rounding:
            state, move, remembered = last.target, step(last.target), 1
        states.append(state)
        moves.append(move)
        remembered = min(remembered + 1, MEMORY)
        cycled = not (accelerate or move.settled) and _returns(states, move.target)
        if move.settled or cycled:
            break
    progress(1.0)
    return Path(np.array(states), np.array([move.cost for move in moves[1:]]), moves[-1].settled, cycled)


def _leap(states: list[Floats], moves: list[Move]) -> Floats:
    """The blend of recent targets whose steps most nearly cancel."""
    targets = np.array([move.target.ravel() for move in moves])
    steps = targets - np.reshape(states, targets.shape)
    blend = np.linalg.lstsq(np.diff(steps, axis=0).T, steps[-1], rcond=1e-8)[0]
    leap: Floats = targets[-1] - blend @ np.diff(targets, axis=0)
    # A leap against the step heads for a saddle, and the way down lies on the other side.
    if (leap - states[-1].ravel()) @ steps[-1] < 0:
        leap = 2 * targets[-1] - leap
    return leap.reshape(states[-1].shape)


def _returns(states: list[Floats], target: Floats) -> bool:
    """Whether `target` is a state that was left earlier."""
    misses = np.abs(np.array(states[-50:]) - target).max(axis=(1, 2))
    return bool(misses[:-1].min() <= CYCLE_CLOSENESS * misses[-1])
