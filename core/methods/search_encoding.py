"""How an agent of the search spells out a clustering.

An agent is a row of genes in [0, 1]: a threshold per centre, a threshold per column, and then every
centre's coordinates, from a column's least value at 0 to its greatest at 1.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints

LEAST_CENTERS = 2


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
