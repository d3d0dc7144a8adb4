"""Changes to a recipe: what each altered, in words, and how to take it back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from clusterlab.dashboard.analysis.comparison import title_of
from clusterlab.dashboard.analysis.recipe import Recipe
from clusterlab.dashboard.preprocessing.preparation import ERROR_KINDS, ROLES, SCALES, Preparation
from clusterlab.dashboard.reading.receipt import ways_of_reading
from clusterlab.dashboard.reading.reshaped import Reshape
from clusterlab.dashboard.reading.table import EDITION, ReadOptions
from clusterlab.dashboard.wording import counted, joined, listed, quoted

# A choice that can be changed by itself: a field of the preparation, with a column if it has one for each.
Path = tuple[str, ...]
READING, RESHAPE, METHOD, MARKED = ("reading",), ("reshape",), ("method",), ("marked",)
Change = Mapping[Path, tuple[Any, Any]]  # the value before and after; None where a column had none
SWITCHES = {
    "use_errors": "the use of errors",
    "missing_codes": "reading codes like -999 as missing",
    "tame_extremes": "the clipping of outliers",
    "reduce": "attribute reduction",
    "shared_unit": "the scaling of all columns as one",
    "keep_hidden": "the use of hidden rows",
}


def _choices(recipe: Recipe) -> dict[Path, Any]:
    found: dict[Path, Any] = {
        READING: recipe.reading,
        RESHAPE: recipe.reshape,
        METHOD: Recipe().with_method_of(recipe),
        MARKED: recipe.marked,
    }
    for name, value in vars(recipe.preparation).items():
        found |= (
            {(name, key): own for key, own in value.items()}
            if isinstance(value, Mapping)
            else {(name,): value}
        )
    return found


def difference(old: Recipe, new: Recipe) -> Change:
    before, after = _choices(old), _choices(new)
    return {
        path: (before.get(path), after.get(path))
        for path in before | after
        if before.get(path) != after.get(path)
    }


def applied(recipe: Recipe, change: Change) -> Recipe:
    """The change, made to a recipe that may itself have changed since."""
    choices = _choices(recipe) | {path: after for path, (_, after) in change.items()}
    if METHOD in change and change[METHOD][0].method == change[METHOD][1].method == recipe.method:
        old, new = (own.parameters for own in change[METHOD])
        moved = {name: new.get(name) for name in {*old, *new} if old.get(name) != new.get(name)}
        choices[METHOD] = replace(choices[METHOD], parameters=recipe.with_parameters(**moved).parameters)
    fitting, reading, marked = choices.pop(METHOD), choices.pop(READING), choices.pop(MARKED)
    reshape, preparation = choices.pop(RESHAPE), dict(vars(Preparation()))
    for (name, *column), value in choices.items():
        if not column:
            preparation[name] = value
        elif value is not None:
            preparation[name][column[0]] = value
    return Recipe(reading, Preparation(**preparation), marked=marked, reshape=reshape).with_method_of(fitting)


def reversed_change(change: Change) -> Change:
    return {path: (after, before) for path, (before, after) in change.items()}


def standing(history: Sequence[Change], recipe: Recipe) -> dict[int, Change]:
    """What is left of each change, by its place, now that later ones have overruled parts of it."""
    now, seen, left = _choices(recipe), set[Path](), {}
    for place, change in reversed(list(enumerate(history))):
        if own := {
            path: pair for path, pair in change.items() if path not in seen and now.get(path) == pair[1]
        }:
            left[place] = own
            seen |= own.keys()
    return dict(sorted(left.items()))


def in_words(change: Change) -> str:
    columns: dict[tuple[str, Any], list[str]] = {}
    for (name, *column), (_, after) in change.items():
        if column:
            columns.setdefault((name, after), []).append(column[0])
    parts = [_of_columns(name, value, listed(names)) for (name, value), names in columns.items()]
    parts += _of_table({path[0]: after for path, (_, after) in change.items() if len(path) == 1})
    return f"You {joined(parts)}."


def _of_columns(name: str, value: Any, columns: str) -> str:
    if value is None:
        what = {"roles": "role", "logs": "log", "weights": "weight", "error_of": "pairing"}[name]
        return f"put the {what} of {columns} back as suggested"
    if name == "roles":
        return f"gave {columns} the role {quoted(ROLES[value].lower())}"
    if name == "error_of":
        return f"made {columns} the error of {quoted(value)}"
    return (
        f"weighted {columns} by {value:g}"
        if name == "weights"
        else f"turned {'on' if value else 'off'} the log of {columns}"
    )


def _of_reading(options: ReadOptions) -> Iterator[str]:
    if options.edition < EDITION:
        yield "opened an analysis that reads its file as release 0.1.0 did"
    if options.forms:
        yield f"said how to read {listed(list(options.forms))}"
    if how := ways_of_reading(options):
        yield f"had the file read with {how}"
    elif options == ReadOptions():
        yield "had the file read automatically"


def _of_table(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        if name == "method":
            yield f"chose {title_of(value)}"
        elif name == "reading":
            yield from _of_reading(value)
        elif name == "reshape":
            yield "went back to the file's own rows" if value == Reshape() else "reshaped the table"
        elif name == "marked":
            yield (
                f"labelled {counted(sum(map(len, value.values())), 'row')} on the map"
                if value
                else "cleared the labels"
            )
        elif name == "scale":
            yield f"set the scaling to {quoted(SCALES[value].lower())}"
        elif name == "gaps":
            yield "had missing values imputed" if value == "fill" else "had incomplete rows left out"
        elif name == "error_kind":
            yield f"had the errors read as {ERROR_KINDS[value]}"
        elif name in SWITCHES:
            yield f"turned {'on' if value else 'off'} {SWITCHES[name]}"
    if values.keys() & {"group_by", "group_cut", "group_as", "sample_weight"}:
        yield "changed how rows are gathered into objects"


def limited_to(recipe: Recipe, columns: Sequence[str]) -> Recipe:
    """Without the choices that name a column which the table does not have."""
    has, preparation = set(columns), recipe.preparation
    gone = {
        path: (value, None)
        for path, value in _choices(recipe).items()
        if not has.issuperset(path[1:]) or (path[0] == "error_of" and value not in has)
    }
    if not has.issuperset(filter(None, (preparation.group_by, preparation.sample_weight))):
        gone |= {(name,): (None, None) for name in ("group_by", "group_cut", "sample_weight")}
    return applied(recipe, gone)
