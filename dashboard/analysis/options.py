"""A method's setting: its words and its sane range."""

from dataclasses import dataclass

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
        except TypeError, ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (is_whole and not number.is_integer()):
            raise UserError(
                f"{self.label} ({self.name}) cannot be {value!r}. "
                f"Give a {'whole ' * is_whole}number from {self.low:,} to {self.high:,}."
            )
        return int(number) if is_whole else number


def number(name: str, label: str, help: str, span: tuple[float, float, float], *sweep: float) -> Option:
    """`span` is the lowest value, the highest and the step."""
    return Option(name, label, help, *span, sweep=sweep)


# The options that several methods have.
K = number(
    "n_clusters",
    "Clusters (k)",
    "How many groups to make. Left empty, it is chosen from the data.",
    (1, MOST_CLUSTERS, 1),
    *range(2, 11),
)
INIT = Option("init", "Start", "Where the centres start. Random rows show the plain algorithm at work.")
MAX_ITER = number(
    "max_iter",
    "Most iterations",
    "The fit stops here even if it still moves.",
    (1, 5000, 10),
    1,
    2,
    5,
    10,
    50,
)
TOL = number(
    "tol",
    "Tolerance",
    "The fit has converged when a step changes less than this.",
    (0.0, 0.1, 1e-4),
    *(1e-6, 1e-5, 1e-4, 1e-3, 1e-2),
)
M = number(
    "m",
    "Fuzziness (m)",
    "Near 1 each row has one cluster; more shares rows out. Left empty, it suits the table's size.",
    (1.01, 5.0, 0.1),
    *(1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0),
)
ACCELERATE = Option(
    "accelerate", "Accelerate", "Reach the same answer in fewer steps. Off, every plain step is taken."
)
PUBLISHED = Option(
    "published", "As published", "The paper's form, as far as it can be rebuilt from its text."
)
BY_SAMPLE = Option(
    "by_sample", "Sum sample by sample", "The same answer, computed the slow way that the paper timed."
)
MIN_SAMPLES = number(
    "min_samples",
    "Neighbours",
    "How many neighbours make a row's surroundings dense.",
    (1, 200, 1),
    3,
    5,
    8,
    12,
    20,
    30,
)
