"""The settings that methods have: their words, and their sane ranges. Defaults come from the functions."""

from dataclasses import dataclass, replace
from typing import Self

from clusterlab.dashboard.analysis.recipe import Value
from clusterlab.dashboard.errors import UserError

MOST_CLUSTERS = 200


@dataclass(frozen=True)
class Option:
    """A number if it has a range, a choice if it has choices, and otherwise a switch."""

    name: str
    label: str
    help: str
    low: float | None = None  # a whole number if the option is one
    high: float | None = None
    step: float = 1
    sweep: tuple[float, ...] = ()  # the values that a sweep tries
    is_relative: bool = False  # they multiply the value in use
    choices: tuple[str, ...] = ()
    default: Value | None = None  # None: worked out from the data

    def for_method(self, default: Value | None, choices: tuple[str, ...]) -> Self:
        return replace(self, default=default, choices=choices)

    @property
    def has_control(self) -> bool:
        """False where a function gives the name another meaning, such as starting labels for `init`."""
        return bool(self.choices) or self.low is not None or isinstance(self.default, bool)

    @property
    def sweep_values(self) -> tuple[Value, ...]:
        return self.choices or (self.sweep if self.low is not None else (False, True))

    def checked(self, value: Value) -> Value:
        """The value, which may come as text, in the option's own type."""
        if self.choices:
            if value not in self.choices:
                raise UserError(f"{self.name} cannot be {value!r}. Choose one of {', '.join(self.choices)}.")
            return value
        if self.low is None or self.high is None:
            if str(value).lower() not in ("true", "false"):
                raise UserError(f"{self.name} cannot be {value!r}. Give true or false.")
            return str(value).lower() == "true"
        is_whole = isinstance(self.low, int)
        try:
            number = float(value)
        except ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (is_whole and not number.is_integer()):
            raise UserError(
                f"{self.label} ({self.name}) cannot be {value!r}. "
                f"Give a {'whole ' * is_whole}number from {self.low:,} to {self.high:,}."
            )
        return int(number) if is_whole else number


def _number(name: str, label: str, help: str, span: tuple[float, float, float], *sweep: float) -> Option:
    return Option(name, label, help, *span, sweep=sweep)


_ALL = (
    _number(
        "n_clusters",
        "Clusters (k)",
        "How many groups to make. Left empty, it is chosen from the data.",
        (1, MOST_CLUSTERS, 1),
        *range(2, 11),
    ),
    Option("family", "Kind of cluster", "Which kind of method the automatic answer may use."),
    Option("select_columns", "Leave out irrelevant columns", "Ignore columns that only add noise."),
    Option("init", "Start", "Where the centres start. Random rows show the plain algorithm at work."),
    _number(
        "n_init", "Restarts", "How many starts are tried. The best is kept.", (1, 100, 1), 1, 2, 5, 10, 20
    ),
    _number(
        "max_iter",
        "Most iterations",
        "The fit stops here even if it still moves.",
        (1, 5000, 10),
        1,
        2,
        5,
        10,
        50,
    ),
    _number(
        "tol",
        "Tolerance",
        "The fit has converged when a step changes less than this.",
        (0.0, 0.1, 1e-4),
        *(1e-6, 1e-5, 1e-4, 1e-3, 1e-2),
    ),
    _number(
        "train_share",
        "Training share",
        "The share of the rows from which the components and K are learnt.",
        (0.01, 1.0, 0.1),
        *(0.1, 0.2, 0.3, 0.5, 0.7, 1.0),
    ),
    _number(
        "variance_kept",
        "Variance kept",
        "Components are kept until they hold this share of the variance.",
        (0.1, 1.0, 0.05),
        *(0.5, 0.7, 0.8, 0.9, 0.95, 0.99),
    ),
    Option(
        "per_column", "Min-max per column", "The paper scales with the whole table's minimum and maximum."
    ),
    _number(
        "label_share",
        "Labelled share",
        "How much of the class column the method may see. Left empty: all of a partly filled column, "
        "or a tenth of a full one. Scores use the other rows only.",
        (0.0, 1.0, 0.05),
        *(0.02, 0.05, 0.1, 0.2, 0.3, 0.5),
    ),
    Option("find_new", "Look for unlabelled groups", "Also search for groups that no label names."),
    Option("optimizer", "Search", "Gravitational search, or one of the rivals that its paper names."),
    Option("published", "As published", "The paper's form, as far as it can be rebuilt from its text."),
    _number(
        "max_clusters", "Most clusters", "The largest K that is considered.", (2, 40, 1), 3, 5, 8, 10, 15
    ),
    _number("n_agents", "Agents", "How many candidate answers search at once.", (4, 200, 5), 10, 20, 30, 60),
    _number("n_iter", "Iterations", "How long the search runs.", (1, 1000, 10), 10, 25, 50, 100, 200),
    _number(
        "m",
        "Fuzziness (m)",
        "Near 1 each row has one cluster; more shares rows out. Left empty, it suits the table's size.",
        (1.01, 5.0, 0.1),
        *(1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0),
    ),
    Option(
        "accelerate", "Accelerate", "Reach the same answer in fewer steps. Off, every plain step is taken."
    ),
    _number(
        "suppression",
        "Suppression",
        "How much membership the losing clusters keep: 0 gives k-means, 1 leaves them as they are.",
        (0.0, 1.0, 0.1),
        *(0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0),
    ),
    _number(
        "threshold",
        "Boundary width",
        "How near to a border a row must be to count as a boundary row.",
        (0.0, 0.9, 0.05),
        *(0.0, 0.1, 0.2, 0.3, 0.5),
    ),
    Option(
        "by_sample", "Sum sample by sample", "The same answer, computed the slow way that the paper timed."
    ),
    Option("variances", "Cluster widths", "Whether all clusters share one true width, or each has its own."),
    Option("tails", "Tails", "Heavy tails let a wide cluster hold extreme rows without bending to them."),
    Option(
        "covariance", "Shape", "Each cluster has its own ellipse (full), all share one, or none is tilted."
    ),
    Option("linkage", "Linkage", "How the distance between two clusters is measured."),
    _number(
        "gini",
        "Gini threshold",
        "How unequal the clusters' sizes may get: low values favour equal sizes.",
        (0.0, 1.0, 0.1),
        *(0.1, 0.3, 0.5, 0.7, 1.0),
    ),
    Option(
        "eps",
        "Radius (eps)",
        "Rows this close are neighbours, in prepared units. Left empty, the k-distance curve's bend is used.",
        *(1e-9, 1e12, 0.05),
        sweep=(0.4, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0),
        is_relative=True,
    ),
    _number(
        "min_samples",
        "Neighbours",
        "How many neighbours make a row's surroundings dense.",
        (1, 200, 1),
        *(3, 5, 8, 12, 20, 30),
    ),
    _number(
        "min_cluster_size",
        "Smallest cluster",
        "Smaller clumps count as noise. Left empty, it suits the table's size.",
        (2, 1_000_000, 5),
        *(5, 10, 20, 40, 80, 160),
    ),
)
OPTIONS = {option.name: option for option in _ALL}
