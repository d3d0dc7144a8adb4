"""Dataclasses that hold arrays, as JSON with the arrays set apart. Reading follows the classes' own types.

The JSON names no code to run. Its `kind` only picks among the subclasses that a field allows.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Union, cast, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from clusterlab.core import Clustering
from clusterlab.core.rules import Rule

Part = bytes | np.ndarray
FAMILIES = (Rule, Clustering)  # the classes whose subclasses may stand in for them
# JSON has no infinity and no NaN, so they are written as text.
PLAIN = ConfigDict(extra="forbid", ser_json_inf_nan="strings")


def pack(value: Any, hint: Any, set_apart: Callable[[Part], dict[str, Any]]) -> Any:
    """JSON data. `set_apart` stores an array or bytes, and gives what stands in its place."""
    if isinstance(value, Part):
        return set_apart(value)
    cls: Any = type(value)
    if not _holds_parts(cls):
        plain = value.item() if isinstance(value, np.generic) else value
        return json.loads(_adapter(_plain_options(hint)).dump_json((plain,)))[0]
    kind = {"kind": kind_of(cls)} if isinstance(value, FAMILIES) else {}
    return kind | {name: pack(getattr(value, name), hint, set_apart) for name, hint in _hints(cls).items()}


def unpack(data: Any, hint: Any, fetch: Callable[[dict[str, Any]], Part]) -> Any:
    """The inverse of `pack`. Data that does not fit the hint raises a ValueError, TypeError or KeyError."""
    special = [option for option in _options(hint) if _holds_parts(option)]
    if not special or not isinstance(data, dict):
        return _adapter(_plain_options(hint)).validate_python((data,))[0]
    wanted: Any = special[0]
    if wanted is bytes or get_origin(wanted) is np.ndarray:
        return _checked_part(fetch(data), wanted)
    data = dict(data)
    if issubclass(wanted, FAMILIES):
        wanted = {kind_of(option): option for option in family_of(wanted)}[data.pop("kind")]
    hints = _hints(wanted)
    return wanted(**{name: unpack(value, hints[name], fetch) for name, value in data.items()})


def kind_of(cls: type) -> str:
    return str(getattr(cls, "kind", cls.__name__))


def family_of(cls: type[object]) -> Iterator[type]:
    """The class and all that derive from it, without the rules that only serve as a base."""
    if "kind" in vars(cls) or not issubclass(cls, Rule):
        yield cls
    for child in cls.__subclasses__():
        yield from family_of(child)


def _checked_part(part: Part, hint: Any) -> Part:
    if isinstance(part, bytes) != (hint is bytes):
        raise TypeError("a part is of the wrong kind")
    if isinstance(part, np.ndarray):
        scalar = get_args(get_args(hint)[1])[0]
        if not np.issubdtype(part.dtype, get_origin(scalar) or scalar):
            raise TypeError("an array holds the wrong kind of number")
    return part


@cache
def _hints(cls: Any) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {item.name: hints[item.name] for item in fields(cls)}


@cache
def _holds_parts(hint: Any) -> bool:
    if hint is bytes or hint in FAMILIES or get_origin(hint) is np.ndarray:
        return True
    inner = _hints(cast(Any, hint)).values() if is_dataclass(hint) else ()
    return any(_holds_parts(option) for field in inner for option in _options(field))


def _options(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _plain_options(hint: Any) -> tuple[Any, ...]:
    return tuple(option for option in _options(hint) if not _holds_parts(option))


@cache
def _adapter(options: tuple[Any, ...]) -> TypeAdapter[Any]:
    """For a one-item tuple, because pydantic takes no settings for a bare dataclass."""
    return TypeAdapter(tuple[Union[options]], config=PLAIN)  # type: ignore[valid-type]  # noqa: UP007
