"""How an agent spells out a clustering, and five ways to move a population of agents.

An agent is a row of genes in [0, 1]: a threshold per centre, a threshold per column, and then every
centre's coordinates, from a column's least value at 0 to its greatest at 1.

The four rivals of the gravitational search are the textbook update rules, not any author's program.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Flags, Floats, Ints

LEAST_CENTERS = 2

OptimizerName = Literal["gravitational", "swarm", "harmony", "memetic", "ants"]


@dataclass(frozen=True, eq=False)
class Encoding:
    n_centers: int
    low: Floats
    span: Floats

    @property
    def n_thresholds(self) -> int:
        return self.n_centers + len(self.low)

    @property
    def blocks(self) -> Ints:
        """For each gene, the threshold that it travels with: a centre's coordinates go with the centre's."""
        owners = np.repeat(np.arange(self.n_centers), len(self.low))
        return np.concatenate([np.arange(self.n_thresholds), owners])

    def center_thresholds(self, agents: Floats) -> Floats:
        return agents[..., : self.n_centers]

    def column_thresholds(self, agents: Floats) -> Floats:
        return agents[..., self.n_centers : self.n_thresholds]

    def centers(self, agents: Floats) -> Floats:
        """(agents, centres, columns), in the table's units."""
        genes = agents[..., self.n_thresholds :]
        return self.low + self.span * genes.reshape(*agents.shape[:-1], self.n_centers, -1)

    def write_centers(self, agents: Floats, centers: Floats) -> None:
        genes = np.clip((centers - self.low) / self.span, 0, 1)
        agents[..., self.n_thresholds :] = genes.reshape(*agents.shape[:-1], -1)

    def random_agents(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.random((count, len(self.blocks)))


def active(thresholds: Floats, cutoff: Floats | float, least: int) -> Flags:
    """Which thresholds are above the cutoff. If fewer than `least` are, the highest ones count."""
    on: Flags = thresholds > cutoff
    np.put_along_axis(on, np.argsort(thresholds, axis=-1)[..., -least:], True, axis=-1)
    return on


class Population(NamedTuple):
    agents: Floats  # (agents, genes)
    fitness: Floats

    @property
    def best(self) -> Floats:
        return self.agents[int(self.fitness.argmax()), :]

    def fittest(self, others: Population, count: int) -> Population:
        """The best `count` agents of both populations; among equals, those of this one."""
        fitness = np.concatenate([self.fitness, others.fitness])
        kept = np.argsort(-fitness, kind="stable")[:count]
        return Population(np.concatenate([self.agents, others.agents])[kept], fitness[kept])

    def improved_by(self, moved: Population) -> Population:
        """Each agent's new position where it is no worse, and otherwise its old one."""
        accepted = moved.fitness >= self.fitness
        agents = np.where(accepted[:, None], moved.agents, self.agents)
        return Population(agents, np.maximum(moved.fitness, self.fitness))


class Problem(ABC):
    """A table and a fitness to climb on it."""

    encoding: Encoding
    gravity: float  # G0
    cooling: float  # alpha
    greedy: bool  # whether the gravitational search refuses a move that lowers an agent's fitness

    @abstractmethod
    def start(self, n_agents: int, rng: Generator) -> Floats:
        """The first agents."""

    @abstractmethod
    def evaluate(self, agents: Floats) -> Population:
        """Repaired copies of the agents, and their fitness."""

    @abstractmethod
    def switched_on(self, agents: Floats) -> tuple[Flags, Flags]:
        """The active centres and the active columns."""


def gravitational(problem: Problem, now: Population, n_iter: int, rng: Generator) -> Iterator[Population]:
    n_agents = len(now.agents)
    velocity = np.zeros_like(now.agents)
    for elapsed in np.arange(n_iter) / n_iter:
        gravity = problem.gravity * np.exp(-problem.cooling * elapsed)
        lead = now.fitness - now.fitness.min()
        masses = lead / lead.sum() if lead.any() else np.full(n_agents, 1 / n_agents)
        heaviest = np.argsort(-masses)[: max(1, round(n_agents * (1 - 0.98 * elapsed)))]
        velocity *= rng.random(velocity.shape)
        for heavy in heaviest:
            towards = now.agents[heavy] - now.agents
            distances = np.sqrt(np.einsum("ij,ij->i", towards, towards))
            pull = rng.random(n_agents) * gravity * masses[heavy] / (distances + 1e-12)
            velocity += pull[:, None] * towards
        moved = problem.evaluate(_redraw_outside(now.agents + velocity, rng))
        now = now.improved_by(moved) if problem.greedy else moved
        yield now


def swarm(problem: Problem, now: Population, n_iter: int, rng: Generator) -> Iterator[Population]:
    own_best = now
    velocity = np.zeros_like(now.agents)
    for _ in range(n_iter):
        to_own, to_best = rng.random((2, *velocity.shape))
        pull = to_own * (own_best.agents - now.agents) + to_best * (own_best.best - now.agents)
        velocity = np.clip(0.72 * velocity + 1.49 * pull, -0.5, 0.5)
        now = problem.evaluate(_redraw_outside(now.agents + velocity, rng))
        own_best = own_best.improved_by(now)
        yield now


def harmony(problem: Problem, now: Population, n_iter: int, rng: Generator) -> Iterator[Population]:
    shape = now.agents.shape
    for _ in range(n_iter):
        recalled = np.take_along_axis(now.agents, rng.integers(shape[0], size=shape), axis=0)
        recalled += (rng.random(shape) < 0.3) * rng.uniform(-0.05, 0.05, shape)
        agents = np.where(rng.random(shape) < 0.9, recalled, rng.random(shape))
        now = now.fittest(problem.evaluate(_redraw_outside(agents, rng)), shape[0])
        yield now


def memetic(problem: Problem, now: Population, n_iter: int, rng: Generator) -> Iterator[Population]:
    n_agents, n_blocks, blocks = len(now.agents), problem.encoding.n_thresholds, problem.encoding.blocks
    for _ in range(n_iter):
        mates = now.agents[rng.integers(n_agents, size=n_agents)]
        crossed, redrawn = rng.random((2, n_agents, n_blocks))[..., blocks]
        children = np.where(crossed < 0.5, mates, now.agents)
        children = np.where(redrawn < 2 / n_blocks, rng.random(children.shape), children)
        now = now.improved_by(problem.evaluate(children))
        yield now


def ants(problem: Problem, now: Population, n_iter: int, rng: Generator) -> Iterator[Population]:
    n_agents, n_blocks, blocks = len(now.agents), problem.encoding.n_thresholds, problem.encoding.blocks
    pheromone = np.hstack(problem.switched_on(now.agents)).mean(axis=0)
    for _ in range(n_iter):
        copied = (rng.random((n_agents, n_blocks)) < 0.8)[:, blocks]
        agents = np.where(copied, now.best, problem.encoding.random_agents(n_agents, rng))
        on = rng.random((n_agents, n_blocks)) < pheromone
        agents[:, :n_blocks] = (on + rng.random(on.shape)) / 2
        now = now.fittest(problem.evaluate(agents), 1)
        pheromone = np.clip(0.9 * pheromone + 0.1 * np.hstack(problem.switched_on(now.best)), 0.05, 0.95)
        yield now


def _redraw_outside(agents: Floats, rng: Generator) -> Floats:
    outside = (agents < 0) | (agents > 1)
    agents[outside] = rng.random(int(np.count_nonzero(outside)))
    return agents


OPTIMIZERS: dict[OptimizerName, Callable[[Problem, Population, int, Generator], Iterator[Population]]] = {
    "gravitational": gravitational,
    "swarm": swarm,
    "harmony": harmony,
    "memetic": memetic,
    "ants": ants,
}
