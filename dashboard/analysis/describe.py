"""The clusters in words: a name and a sentence for each, from what sets it apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from clusterlab.dashboard.analysis.profiles import CategoryProfile, NumberProfile, profile_columns
from clusterlab.dashboard.analysis.run import Analysis
from clusterlab.dashboard.wording import number, percent, short_name

NOTABLE = 0.65  # standard deviations from the other rows
SLIGHT = 0.2  # from the overall mean, as is EXTREME
EXTREME = 1.75
TIGHT = 0.3  # of the whole table's interquartile range
MOST_NAME_LENGTH = 80


@dataclass(frozen=True)
class Trait:
    """One way in which a cluster differs from the whole table."""

    profile: NumberProfile | CategoryProfile
    strength: float  # in standard deviations
    tag: str  # "high income"
    fact: str  # "median income 88 against 61 overall"


@dataclass(frozen=True)
class Description:
    numbers: tuple[NumberProfile, ...]
    categories: tuple[CategoryProfile, ...]
    suggested_names: tuple[str, ...]

    def names(self, edits: Mapping[int, str]) -> tuple[str, ...]:
        return tuple(
            edits.get(cluster, "").strip()[:MOST_NAME_LENGTH] or name
            for cluster, name in enumerate(self.suggested_names)
        )


def describe(analysis: Analysis) -> Description:
    result = analysis.clustering
    numbers, categories = profile_columns(
        analysis.table, analysis.features, result.labels, analysis.row_labels, result.n_clusters
    )
    shares = [size / (analysis.table.n_rows - analysis.n_left_out) for size in analysis.sizes]
    telling = [_telling(share, traits((*numbers, *categories), c)) for c, share in enumerate(shares)]
    names = _names(telling, [not own and _is_tight(analysis, c) for c, own in enumerate(telling)])
    if result.classes is not None and analysis.given is not None:
        given = analysis.given.names
        names = [given[code] if code >= 0 else name for code, name in zip(result.classes, names, strict=True)]
    return Description(numbers, categories, tuple(names))


def numbered(names: Sequence[str]) -> list[str]:
    """The names as charts show them."""
    return [f"{cluster} · {name}" for cluster, name in enumerate(names, start=1)]


def traits(profiles: Sequence[NumberProfile | CategoryProfile], cluster: int, most: int = 10) -> list[Trait]:
    """How the features set a cluster apart, the strongest first."""
    features = [profile for profile in profiles if profile.is_feature]
    features.sort(key=lambda profile: -_strength(profile, cluster)[0])
    return [_trait(profile, cluster) for profile in features[:most]]


def _strength(profile: NumberProfile | CategoryProfile, cluster: int) -> tuple[float, int]:
    """How far the cluster stands out in the column and, for a category, in which level."""
    if isinstance(profile, NumberProfile):
        return abs(profile.contrasts[cluster]), 0
    overall = np.array(profile.overall)
    excess = (np.array(profile.shares[cluster]) - overall) / np.sqrt(overall * (1 - overall) + 1e-9)
    return float(excess.max()), int(excess.argmax())


def _trait(profile: NumberProfile | CategoryProfile, cluster: int) -> Trait:
    strength, place = _strength(profile, cluster)
    is_year = profile.column.isdecimal()
    column = "in " * is_year + short_name(profile.column)
    if isinstance(profile, CategoryProfile):
        level, own, overall = profile.levels[place], profile.shares[cluster][place], profile.overall[place]
        fact = f"{profile.column} is {level} in {percent(own)} against {percent(overall)} overall"
        return Trait(profile, strength, f"{column} {short_name(level)}", fact)
    side = "high" if profile.contrasts[cluster] > 0 else "low"
    tag = f"{'very ' * (strength >= EXTREME)}{side} {column}"
    # Counts and flags often share their median with the table, and then only the mean tells them apart.
    kind, value, whole = ("median", profile.medians[cluster], profile.median)
    if value == whole and strength >= SLIGHT:
        kind, value, whole = "mean", profile.means[cluster], profile.mean
    if value is None:
        return Trait(profile, 0.0, tag, f"no values of {profile.column}")
    step = abs(value - whole) if strength >= SLIGHT else profile.spread
    own_text, whole_text = (_with_unit(number(figure, step=step), profile) for figure in (value, whole))
    what = f"{kind} {'in ' * is_year}{profile.column}{':' * profile.column[-1].isdecimal()}"
    return Trait(profile, strength, tag, f"{what} {own_text} against {whole_text} overall")


def _with_unit(text: str, profile: NumberProfile) -> str:
    unit = profile.unit
    if not unit or unit in profile.column:
        return text
    return unit + text if unit in "$€£¥₹" else text + unit if unit == "%" else f"{text} {unit}"


def sentence(share: float, own_traits: Sequence[Trait]) -> str:
    telling = _telling(share, own_traits) or own_traits[:1]
    return "; ".join([f"{percent(share).capitalize()} of rows", *(trait.fact for trait in telling)]) + "."


def _telling(share: float, own_traits: Sequence[Trait]) -> list[Trait]:
    """A large cluster is near the overall mean by its size alone, so it is set against the other rows."""
    return [trait for trait in own_traits[:3] if trait.strength > NOTABLE * (1 - share) + 1e-9]


def _is_tight(analysis: Analysis, cluster: int) -> bool:
    """A cluster in the middle of the table can still stand out, by how alike its rows are."""
    step = max(1, len(analysis.features.matrix) // 20_000)
    X = analysis.features.matrix[::step]
    own = X[analysis.clustering.labels[::step] == cluster]
    if len(own) < 10:
        return False
    inner, whole = (np.ptp(np.quantile(rows, [0.25, 0.75], axis=0), axis=0) for rows in (own, X))
    return bool(np.mean(inner < TIGHT * whole) > 0.5)


def _names(all_traits: list[list[Trait]], tight: list[bool]) -> list[str]:
    """Two traits each; a third where two clusters would share a name; then a count."""

    def name(own: list[Trait], length: int) -> str:
        text = ", ".join(trait.tag for trait in own[:length]) or "near average"
        return text[0].upper() + text[1:]

    names = [name(own, 2) for own in all_traits]
    names = [
        name(own, 3) if names.count(old) > 1 else old for own, old in zip(all_traits, names, strict=True)
    ]
    names = [
        "Tight group near average" if is_tight else text for text, is_tight in zip(names, tight, strict=True)
    ]
    seen: Counter[str] = Counter()
    distinct = []
    for text in names:
        seen[text] += 1
        distinct.append(f"{text} ({seen[text]})" if names.count(text) > 1 else text)
    return distinct
