"""What is told about a set of clusters. It is all that an analysis without its rows consists of."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from clusterlab.core.auto import Level
from clusterlab.dashboard.analysis.cards import Card
from clusterlab.dashboard.analysis.naming import MOST_NAME_LENGTH, distinct
from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.analysis.verdict import Verdict
from clusterlab.dashboard.analysis.views import Bubbles
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.limits import LEAST_ROWS
from clusterlab.dashboard.scoring.model import Model
from clusterlab.dashboard.wording import short_names


@dataclass(kw_only=True, eq=False, repr=False)
class Summary:
    source: str  # the file's name
    made: date
    release: str
    n_rows: int
    n_noise: int
    n_left_out: int
    sizes: tuple[int, ...]  # table rows per cluster
    verdict: Verdict
    suggested_names: tuple[str, ...]
    cards: tuple[Card, ...]  # of the largest clusters
    profiles: tuple[Profile, ...]
    bubbles: Bubbles
    receipt: tuple[str, ...]  # how the file was read
    steps: tuple[str, ...]  # how it was prepared
    methods: str  # a paragraph for a paper
    levels: tuple[Level, ...] = ()  # of the automatic answer
    recipe: Recipe | None = None  # a link has neither this nor a model
    model: Model | None = None
    renamed: dict[int, str] = field(default_factory=dict)

    @property
    def given_names(self) -> dict[int, str]:
        """By cluster, as they were typed."""
        return self.renamed

    def rename(self, cluster: int, name: str) -> None:
        """An empty name brings back the suggested one."""
        self.renamed[cluster] = name[:MOST_NAME_LENGTH]

    @property
    def names(self) -> tuple[str, ...]:
        return distinct(self.suggested_names, self.given_names)

    @property
    def numbered_names(self) -> list[str]:
        """As charts show them."""
        return [f"{cluster} · {name}" for cluster, name in enumerate(self.names, start=1)]

    @cached_property
    def short_names(self) -> dict[str, str]:
        """Of the profiled columns."""
        return short_names([profile.column for profile in self.profiles])

    @property
    def numbers(self) -> list[NumberProfile]:
        return [profile for profile in self.profiles if isinstance(profile, NumberProfile)]

    @property
    def categories(self) -> list[CategoryProfile]:
        return [profile for profile in self.profiles if isinstance(profile, CategoryProfile)]

    def scoring_model(self) -> Model:
        if self.model is None:
            raise UserError(
                "This copy holds summaries and no model. To score new rows, ask its author for a saved file, "
                f"with its data if no cluster has {LEAST_ROWS} rows."
            )
        return self.model

    def without_rows(self, *, with_model: bool = False) -> Summary:
        """What may be sent to someone who is not to see the rows."""
        is_safe = with_model and self.model is not None and self.model.agreement is not None
        return replace(self) if is_safe else replace(self, recipe=None, model=None)
