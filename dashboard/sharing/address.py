"""A sample's settings, small enough to stand in an address. Nothing is stored for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError, with_config

from clusterlab.dashboard.analysis.catalogue import find_method
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.errors import UserError

MOST_CHARACTERS = 2000  # proxies refuse much longer addresses


@with_config(extra="forbid")
@dataclass(frozen=True)
class Settings(Recipe):
    names: Mapping[int, str] = field(default_factory=dict)


def to_query(sample: str, recipe: Recipe, edits: Mapping[int, str]) -> dict[str, str] | None:
    """None if the settings are too long for an address."""
    text = TypeAdapter(Settings).dump_json(Settings(**vars(recipe), names=edits), exclude_defaults=True)
    if len(text) > MOST_CHARACTERS:
        return None
    return {"sample": sample} | ({} if text == b"{}" else {"settings": text.decode()})


def from_query(text: str) -> tuple[Recipe, dict[int, str]]:
    """The recipe, and the clusters' names."""
    refusal = UserError("The settings in this address are damaged or cut short. Ask for the address again.")
    try:
        values = dict(vars(TypeAdapter(Settings).validate_json(text[:MOST_CHARACTERS])))
    except ValidationError:
        raise refusal from None
    names, recipe = dict(values.pop("names")), Recipe(**values)
    if recipe.seed < 0:
        raise refusal
    return replace(recipe, parameters=find_method(recipe.method).checked(recipe.parameters)), names
