"""The ways in which a cluster differs from the whole table, each in a few words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, Profile
from clusterlab.dashboard.analysis.rules_of_thumb import verb_of
from clusterlab.dashboard.wording import percent, short_name

SLIGHT, EXTREME = 0.2, 1.75  # standard deviations from the overall mean
MOST = 0.6  # of a cluster's rows
BOX = ("ticked", "not ticked")
PREFIXES = {"ticked": "", "not ticked": "not ", "yes": "", "no": "not "}


@dataclass(frozen=True)
class Fact:
    """A line of a card."""

    mark: str  # ▲ above the table, ▼ below it, ● neither
    column: str
    own: str
    overall: str
    is_feature: bool


@dataclass(frozen=True)
class Trait:
    profile: Profile
    strength: float  # in standard deviations
    tag: str  # "high income"
    words: str  # "median income 88 against 61 overall"
    fact: Fact
    level: str | None = None  # the category that it quotes


def traits(
    profiles: Sequence[Profile], names: Mapping[str, str], cluster: int, most: int = 10
) -> list[Trait]:
    """How the features set a cluster apart, the strongest first. `names` are the columns' short ones."""
    features = [profile for profile in profiles if profile.is_feature]
    curve = sorted(
        (own for own in features if isinstance(own, NumberProfile) and own.place is not None),
        key=lambda own: own.place or 0,
    )
    others = [own for own in features if not isinstance(own, NumberProfile) or own.place is None]
    others.sort(key=lambda profile: -_strength(profile, cluster)[0])
    found = [
        *_stretches(curve, cluster),
        *(trait_of(own, cluster, names[own.column]) for own in others[:most]),
    ]
    return sorted(found, key=lambda trait: -trait.strength)[:most]


def findings(profiles: Sequence[Profile], names: Mapping[str, str], cluster: int) -> list[Trait]:
    """The same for the columns that were not clustered on. A category must hold most of the cluster."""
    found: list[Profile] = []
    for profile in (own for own in profiles if not own.is_feature):
        if isinstance(profile, CategoryProfile):
            found += [profile] * (profile.shares[cluster][_strength(profile, cluster)[1]] >= MOST)
        elif profile.is_flag or profile.medians[cluster] != profile.median:
            found.append(profile)
    found.sort(key=lambda own: -_strength(own, cluster)[0])
    # A name for the rows says more than one more number does.
    first = sorted(found[:8], key=lambda own: isinstance(own, NumberProfile))
    return [trait_of(own, cluster, names[own.column]) for own in first]


def _stretches(curve: Sequence[NumberProfile], cluster: int) -> Iterator[Trait]:
    """Neighbouring columns that are all high, or all low, are one trait."""
    contrasts = np.array([own.contrasts[cluster] for own in curve])
    sides = np.sign(contrasts) * (np.abs(contrasts) >= 0.5 * np.abs(contrasts).max(initial=0))
    if abs(np.sign(contrasts).sum()) >= 0.9 * len(curve) and np.count_nonzero(sides) >= 0.75 * len(curve):
        sides[:] = np.sign(contrasts.sum())
    for side, places in groupby(range(len(curve)), key=sides.__getitem__):
        run = [curve[place] for place in places]
        if side:
            peak = max(run, key=lambda own: abs(own.contrasts[cluster]))
            span = "in " * run[0].column.isdecimal() + short_name(run[0].column)
            span += f"–{short_name(run[-1].column)}" * (len(run) > 1)
            trait = trait_of(peak, cluster, "throughout" if len(run) == len(curve) else span)
            yield replace(trait, fact=replace(trait.fact, column=short_name(peak.column)))


def _strength(profile: Profile, cluster: int) -> tuple[float, int]:
    """How far the cluster stands out in the column and, for a category, in which level."""
    if isinstance(profile, NumberProfile):
        return abs(profile.contrasts[cluster]), 0
    overall = np.array(profile.overall)
    excess = (np.array(profile.shares[cluster]) - overall) / np.sqrt(overall * (1 - overall) + 1e-9)
    return float(excess.max()), int(excess.argmax())


def trait_of(profile: Profile, cluster: int, name: str) -> Trait:
    strength, place = _strength(profile, cluster)
    if isinstance(profile, CategoryProfile):
        level = profile.levels[place]
        own, overall = (
            percent(np.nan_to_num(shares[place])) for shares in (profile.shares[cluster], profile.overall)
        )
        words = f"{profile.column} {verb_of(profile)} {level} in {own} against {overall} overall"
        speaks = profile.separator or (level not in BOX and {f"not {level}", level[4:]} & set(profile.levels))
        label = short_name(level, 50) if speaks else f"{name}: {short_name(level)}"
        prefix = PREFIXES.get(level.lower()) if level in BOX or len(name) <= 20 else None
        tag = (
            prefix + name
            if prefix is not None
            else label.replace(": ", " ")
            if len(label) < 30 and not speaks
            else label
        )
        return Trait(profile, strength, tag, words, Fact("●", label, own, overall, profile.is_feature), level)
    is_high = profile.contrasts[cluster] > 0
    tag = f"{'very ' * (strength >= EXTREME)}{'high' if is_high else 'low'} {'in ' * name.isdecimal()}{name}"
    # Counts and flags often share their median with the table, and then only the mean tells them apart.
    kind, value, whole = ("median", profile.medians[cluster], profile.median)
    is_between_words = profile.levels and not {value, whole} <= dict(profile.levels).keys()
    if (value == whole and strength >= SLIGHT) or is_between_words:
        kind, value, whole = "mean", profile.means[cluster], profile.mean
    if value is None:
        return Trait(
            profile,
            0.0,
            tag,
            f"no values of {profile.column}",
            Fact("●", name, "–", profile.shown(whole), profile.is_feature),
        )
    step = abs(value - whole) if strength >= SLIGHT else profile.spread
    said = replace(profile, levels=()) if kind == "mean" else profile
    own, overall = (_with_unit(said.shown(figure, step), profile) for figure in (value, whole))
    mark = "▲" if is_high else "▼"
    if profile.type == "ordered" and (word := dict(said.levels).get(value)):  # "low price" would mislead
        tag = f"{word[0].lower()}{word[1:]}: {name}"
    if profile.wraps or profile.type in ("latitude", "longitude"):
        mark, tag = "●", f"{name} near {_with_unit(profile.shown(value, 10 * step), profile)}"
    what = (
        f"{kind} {'in ' * profile.column.isdecimal()}{profile.column}{':' * profile.column[-1].isdecimal()}"
    )
    fact = Fact(mark, name + " (mean)" * (kind == "mean"), own, overall, profile.is_feature)
    return Trait(profile, strength, tag, f"{what} {own} against {overall} overall", fact)


def _with_unit(text: str, profile: NumberProfile) -> str:
    unit = profile.unit
    if not unit or unit in profile.column:
        return text
    return unit + text if unit in "$€£¥₹" else text + unit if unit in "%°" else f"{text} {unit}"
