"""Whether latent classes are distinct: sharper than those in tables that only follow continuous traits.

BIC finds classes in almost any table of correlated ratings. So tables are drawn with the data's own answers
and correlations but no groups (a Gaussian copula), and the classes are fitted to those as well.
"""

from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, cluster_means, cluster_sizes
from ..discrete import Variable
from ..methods.latent import Fit, Fitter
from ..metrics.external import adjusted_rand
from ..scaling import standardised
from .subspaces import least_size

N_DRAWS = 8
N_STEPS = 10  # of EM, in each draw
UNSURE = 0.6  # a row is so if its lead over the next class is under this share of its class's usual lead
# The data may have this share of the draws' unsure rows, if that is this many standard deviations fewer.
BARS = ((0.75, 3.0), (0.3, 2.0))
MOST_ON_A_BORDER = 0.3  # of the smaller class


class Traits:
    """Tables like the fitter's, whose variables hang together only through normal traits."""

    def __init__(self, fitter: Fitter) -> None:
        self.fitter, self.rng = fitter, np.random.default_rng(0)
        X = fitter.X
        some = slice(None, None, X.shape[1] // 200 + 1)  # so many columns are enough to order a category
        others = np.arange(X.shape[1])[some], standardised(X[:, some])
        scores = [_scores(own, X, *others) for own in fitter.variables]
        self.scores = np.column_stack([*scores, X[:, fitter.blank.numbers]])
        self.order = self.scores.argsort(axis=0)

    @cached_property
    def draws(self) -> list[Fitter]:
        """Rounding to levels weakens a correlation, so the traits' is raised until the answers' is met."""
        wanted = correlations = _correlations(self.scores)
        for _ in range(6):
            mixing = _mixing(correlations)
            tables = [np.take_along_axis(self.scores, self._donors(mixing), axis=0) for _ in range(2)]
            correlations = correlations + wanted - _correlations(np.vstack(tables))
        mixing = _mixing(correlations)
        return [self.fitter.shuffled(self._donors(mixing)) for _ in range(N_DRAWS)]

    def _donors(self, mixing: Floats) -> Ints:
        """For each cell, the row whose answer it takes: the one at the rank of its trait."""
        donors, traits = np.empty_like(self.order), self.rng.standard_normal(self.scores.shape) @ mixing
        np.put_along_axis(donors, traits.argsort(axis=0), self.order, axis=0)
        return donors

    def part(self, labels: Ints) -> bool:
        """Whether these clusters are classes that are too sharp for traits."""
        count = int(labels.max()) + 1
        fit = self.fitter.refine(labels, count, N_STEPS, 0)
        sizes = cluster_sizes(fit.labels, count)
        if sizes.min() < min(least_size(len(labels)), 5) or adjusted_rand(labels, fit.labels) < 0.8:
            return False
        unsure, (second, first) = _doubts(fit)
        borders = np.bincount(first * count + second, unsure, count**2).reshape(count, count)
        if (borders + borders.T > MOST_ON_A_BORDER * np.minimum.outer(sizes, sizes)).any():
            return False
        drawn = np.empty(N_DRAWS)
        for turn, own in enumerate(self.draws):
            refit = own.refine(own.logs(fit.rule.coefficients).argmax(axis=0), count, N_STEPS, 0)
            drawn[turn] = _doubts(refit)[0].sum()
            if drawn[turn] <= unsure.sum():  # one table without groups that is as sharp settles it
                return False
        score = (drawn.mean() - unsure.sum()) / max(drawn.std(ddof=1), 1)
        return any(unsure.sum() <= share * drawn.mean() and score >= least for share, least in BARS)


def _scores(variable: Variable, X: Floats, columns: Ints, scaled: Floats) -> Floats:
    """A category's levels get the scores that the other columns predict best (optimal scaling)."""
    if variable.is_ordered:
        return X[:, variable.columns[0]]
    codes = np.unique(variable.codes(X), return_inverse=True)[1]
    roots = np.sqrt(np.bincount(codes))
    means = cluster_means(scaled, codes, len(roots)) * ~np.isin(columns, variable.columns)
    scores: Floats = np.linalg.svd(means * roots[:, None], full_matrices=False).U[:, 0] / roots
    return scores[codes]


def _mixing(correlations: Floats) -> Floats:
    """What turns independent traits into ones with these correlations."""
    spreads, axes = np.linalg.eigh(correlations)
    mixing: Floats = (axes * np.sqrt(spreads.clip(0))).T
    return mixing


def _correlations(scores: Floats) -> Floats:
    scaled = standardised(scores)
    products: Floats = scaled.T @ scaled / len(scaled)
    return products


def _doubts(fit: Fit) -> tuple[Floats, Ints]:
    """How unsure each row is, from 0 to 1; and its second and first class."""
    rivals = fit.logs.argsort(axis=0)[-2:]
    leads = np.diff(np.take_along_axis(fit.logs, rivals, axis=0), axis=0)[0]
    usual = np.bincount(rivals[1], leads) / np.maximum(np.bincount(rivals[1]), 1)
    return np.maximum(1 - leads / (UNSURE * usual[rivals[1]] + 1e-12), 0), rivals
