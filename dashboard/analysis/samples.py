"""The tables that come with Clusterlab, public and simulated, and simulated errors over any table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from clusterlab.core import UncertainObjects, planted_objects, with_uncertainty
from clusterlab.core.arrays import Floats
from clusterlab.dashboard.analysis.known import known_classes
from clusterlab.dashboard.analysis.views import drawable_columns
from clusterlab.dashboard.analysis.workspace import Workspace
from clusterlab.dashboard.errors import UserError
from clusterlab.dashboard.preprocessing.features import Features

MOST_CELLS = 4_000_000

DATA = Path(__file__).resolve().parents[2] / "data"


def as_table(
    objects: UncertainObjects, names: Sequence[str], classes: pl.Series | None = None
) -> pl.DataFrame:
    """One row per sample if the objects have samples; otherwise one per object, with an `_err` per column."""
    if objects.samples is not None and objects.owners is not None and objects.weights is not None:
        rows = objects.owners
        columns = {"weight": objects.weights, **dict(zip(names, objects.samples.T, strict=True))}
    else:
        rows, columns = np.arange(len(objects)), {}
        for name, values, variances in zip(names, objects.values.T, objects.variances.T, strict=True):
            columns |= {name: values, f"{name}_err": np.sqrt(variances)}
    numbers = [_tidy(name, values) for name, values in columns.items()]
    known = [] if classes is None else [classes.gather(rows)]
    return pl.DataFrame([pl.Series("object", rows + 1), *numbers, *known])


def over_table(features: Features, *, n_samples: int, **options: Any) -> pl.DataFrame:
    """The numeric features, in their own units, with errors laid over them. Incomplete rows are left out."""
    names = [name for name in drawable_columns(features) if name in features.sources]
    if not names:
        raise UserError("Errors can be laid only over numbers, and no feature is one.")
    X = np.column_stack([features.numbers(name) for name in names])
    whole = np.flatnonzero(~np.isnan(X).any(axis=1))
    if len(whole) * len(names) * max(n_samples, 2) > MOST_CELLS:
        raise UserError(f"That would make over {MOST_CELLS:,} cells. Use fewer samples, columns or rows.")
    objects = with_uncertainty(X[whole], n_samples=n_samples, **options)
    names = [f"{name} value" if name.casefold() in ("object", "weight", "class") else name for name in names]
    known = known_classes(features)
    if known is None:
        return as_table(objects, names)
    return as_table(objects, names, pl.Series("class", [None, *known.names]).gather(known.codes[whole] + 1))


def _tidy(name: str, values: Floats) -> pl.Series:
    """Rounded far below the column's spread, which keeps files short without moving a row."""
    spread = float(values.std()) or float(np.abs(values).max()) or 1.0
    return pl.Series(name, values.round(4 - int(np.floor(np.log10(spread)))))


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    about: str
    read: Callable[[], bytes]

    def open(self) -> Workspace:
        return Workspace(self.read(), f"{self.key}.csv")


def _customers() -> pl.DataFrame:
    rng = np.random.default_rng(1)
    # Per segment: its share, then typical yearly spend, orders, days since the last order and discount.
    segments = np.array(
        [[0.4, 180, 4, 40, 8], [0.25, 520, 22, 9, 27], [0.2, 90, 2, 260, 18], [0.15, 2400, 14, 14, 4]]
    )
    group = rng.choice(4, 800, p=segments[:, 0])
    spend, orders, days, discount = (segments[group, 1:] * rng.lognormal(0, 0.27, (800, 4))).T
    online = rng.random(800) < np.array([0.5, 0.9, 0.4, 0.2])[group]
    return pl.DataFrame(
        {
            "customer": [f"C{number:04}" for number in range(1, 801)],
            "spend": spend.round(2),
            "orders": np.ceil(orders).astype(int),
            "days since order": np.ceil(days).astype(int),
            "discount (%)": discount.round(1),
            "channel": np.where(online, "online", "shop"),
        }
    )


def _orders() -> pl.DataFrame:
    rng = np.random.default_rng(2)
    # Per segment: its share, then typical orders, amount per order and days since the last one.
    segments = np.array([[0.4, 3, 35, 30], [0.25, 18, 28, 6], [0.2, 2, 45, 250], [0.15, 9, 260, 14]])
    group = rng.choice(4, 500, p=segments[:, 0])
    n_orders, amounts, days = (segments[group, 1:] * rng.lognormal(0, 0.25, (500, 3))).T
    owners = np.arange(500).repeat(np.ceil(n_orders).astype(int))
    is_earlier = np.diff(owners, prepend=-1) == 0
    ago = days[owners] + is_earlier * rng.uniform(0, 300, len(owners))
    table = {
        "date": np.datetime64("2026-06-30") - ago.astype("timedelta64[D]"),
        "customer": [f"C{number + 1:04}" for number in owners],
        "region": rng.choice(["North", "South", "West"], 500)[owners],
        "department": rng.choice(["Garden", "Home", "Toys"], len(owners)),
        "amount": (amounts[owners] * rng.lognormal(0, 0.3, len(owners))).round(2),
    }
    return pl.DataFrame(table).sort("date", "customer").with_row_index("order ID", 10_001)


def _survey() -> pl.DataFrame:
    rng = np.random.default_rng(3)
    topics = ["price", "quality", "delivery", "packaging", "range", "support"]
    words = np.array(["Very dissatisfied", "Dissatisfied", "Neutral", "Satisfied", "Very satisfied"])
    outlooks = np.array([[3.5] * 6, [0.6, 3.4, 3.2, 2, 0.8, 3], [3.3, 2.6, 0.5, 0.8, 3.2, 0.6]])
    group = rng.choice(3, 450, p=[0.45, 0.3, 0.25])
    scores = np.clip(outlooks[group] + rng.normal(0, 0.6, (450, 6)), 0, 4).round().astype(int)
    answers = {
        f"How satisfied are you with the {topic} of the product?": words[own]
        for topic, own in zip(topics, scores.T, strict=True)
    }
    return pl.DataFrame({"respondent": np.arange(1, 451), **answers})


def _moons() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    angle, side = rng.uniform(0, np.pi, 500), rng.choice([-1, 1], 500)
    x, y = side * np.array([np.cos(angle) - 0.5, np.sin(angle) - 0.25]) + rng.normal(0, 0.06, (2, 500))
    return pl.DataFrame({"x": x.round(3), "y": y.round(3), "class": np.where(side > 0, "upper", "lower")})


def _noise() -> pl.DataFrame:
    return pl.DataFrame(np.random.default_rng(0).normal(size=(400, 4)).round(3), schema=list("abcd"))


def _measurements() -> pl.DataFrame:
    objects, groups = planted_objects(n_objects=300, n_columns=3, error=1.2)
    return as_table(objects, ["mass", "radius", "velocity"], pl.Series("class", groups + 1))


def _simulated(key: str, title: str, about: str, make: Callable[[], pl.DataFrame]) -> Sample:
    return Sample(key, title, f"{about} Simulated.", lambda: make().write_csv().encode())


def _public(key: str, title: str, about: str) -> Sample:
    return Sample(key, title, about, partial(Path.read_bytes, DATA / f"{key}.csv"))


FEATURED = (
    _simulated("customers", "Customers", "Spending and orders of 800 customers.", _customers),
    _simulated("orders", "Order log", "The orders of 500 customers, one to a row.", _orders),
    _simulated("survey", "Survey", "How satisfied 450 people are, in words.", _survey),
    _public("penguins", "Penguins", "Bills, flippers and weights of three species."),
    _public("iris", "Iris", "Petals and sepals of 150 flowers."),
    _public("wine", "Wine", "Thirteen chemical measures of three cultivars."),
    _simulated("measurements", "Error bars", "Three quantities, each with its error.", _measurements),
    _simulated("moons", "Moons", "Two interlocked crescents that k-means gets wrong.", _moons),
    _simulated("noise", "Pure noise", "Random numbers, with no groups to find.", _noise),
)
_OTHERS = (
    _public("breast_cancer", "Breast cancer (diagnostic)", "Thirty measures of cell nuclei."),
    _public("wisconsin", "Breast cancer (Wisconsin)", "Nine ratings of cell samples."),
    _public("digits", "Digits", "Handwritten digits of 8 by 8 pixels."),
    _public("glass", "Glass", "The oxides in six kinds of glass."),
    _public("haberman", "Haberman", "Survival after breast surgery."),
    _public("bupa", "Bupa", "Blood tests and drinking."),
    _public("contraceptive", "Contraceptive", "A survey of contraceptive choice."),
    _public("balance", "Balance", "Weights and distances on a balance scale."),
    _public("hepatitis", "Hepatitis", "Symptoms and tests, with many missing values."),
    _public("heart", "Heart", "Heart disease tests from Cleveland."),
    _public("vowel", "Vowel", "Eleven spoken English vowels."),
)
SAMPLES = {sample.key: sample for sample in (*FEATURED, *_OTHERS)}


def find_sample(key: str) -> Sample:
    if key not in SAMPLES:
        raise UserError(f"There is no sample {key!r}. Choose one of {', '.join(SAMPLES)}.")
    return SAMPLES[key]
