"""One file and what has been worked out from it. A step is redone only when a choice before it changes."""

from collections.abc import Callable
from typing import TypeVar, cast

from clusterlab.core import Sweep, sweep_k
from clusterlab.core.arrays import Progress, no_progress
from clusterlab.dashboard.analysis.cache import Cache
from clusterlab.dashboard.analysis.recipe import Recipe, fingerprint
from clusterlab.dashboard.analysis.run import Analysis, refusals_in_words, run
from clusterlab.dashboard.limits import MEGABYTE, current_limits
from clusterlab.dashboard.preprocessing.features import Features
from clusterlab.dashboard.preprocessing.pipeline import prepare
from clusterlab.dashboard.reading.read import read_table
from clusterlab.dashboard.reading.table import Table

T = TypeVar("T")


class Workspace:
    """The cache belongs to these very bytes, so an edited file can never meet an old result."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name = data, name
        self._cache = Cache(current_limits().session_megabytes * MEGABYTE)
        self._kept: dict[str, object] = {}

    def remember(self, make: Callable[[], T], *key: object) -> T:
        """The result of `make`, which must depend on nothing but the file and the plain data in `key`."""
        digest = fingerprint(*key)
        return cast(T, self._kept[digest]) if digest in self._kept else self._cache.get(digest, make)

    def keep(self, result: object, *key: object) -> None:
        """Give `remember` a result from a saved analysis. It is never dropped, so never made anew."""
        self._kept[fingerprint(*key)] = result

    def table(self, recipe: Recipe) -> Table:
        return self.remember(
            lambda: read_table(self.data, self.name, recipe.reading), "table", recipe.reading
        )

    def features(self, recipe: Recipe) -> Features:
        table = self.table(recipe)
        return self.remember(lambda: prepare(table, recipe.preparation), "features", *matrix_key(recipe))

    def sweep(self, recipe: Recipe, progress: Progress = no_progress) -> Sweep:
        def make() -> Sweep:
            X = self.features(recipe).matrix
            with refusals_in_words("Choosing k"):
                return sweep_k(X, range(2, max(3, min(13, len(X)))), seed=recipe.seed, progress=progress)

        return self.remember(make, "sweep", *matrix_key(recipe), recipe.seed)

    def analyse(self, recipe: Recipe, progress: Progress = no_progress) -> Analysis:
        table, features = self.table(recipe), self.features(recipe)

        def choose_k(part: Progress) -> int:
            return self.sweep(recipe, part).best_k

        return self.remember(lambda: run(table, recipe, features, choose_k, progress), "analysis", recipe)

    def has_analysed(self, recipe: Recipe) -> bool:
        digest = fingerprint("analysis", recipe)
        return digest in self._kept or digest in self._cache


def matrix_key(recipe: Recipe) -> tuple[object, ...]:
    """The part of a recipe that fixes the matrix."""
    return recipe.reading, recipe.preparation
