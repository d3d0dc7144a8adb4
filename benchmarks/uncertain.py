"""The methods for uncertain objects: the paper's timing claim, and speed beside scikit-fuzzy."""

from collections.abc import Iterator
from functools import partial

from benchmarks.fuzzy import N_CLUSTERS, at_scale, per_iteration
from benchmarks.timing import Row, timed
from clusterlab.core.generate import paper_objects, planted_objects, with_uncertainty
from clusterlab.core.methods.error_mixture import error_aware_mixture
from clusterlab.core.methods.fuzzy.ufcm import iufcm, ufcm, uk_means
from harness.matrices import SHAPES, make_matrix
from harness.measures import extra_megabytes


def paper_claim(n_objects: int, n_samples: int) -> Iterator[Row]:
    """The paper claims 90% less time than summing over samples. All take plain steps from one start."""
    objects = paper_objects(n_objects, n_samples=n_samples)
    options = {"n_clusters": N_CLUSTERS, "init": objects.values[:N_CLUSTERS], "tol": 1e-3}
    size = f"{n_objects:,} objects of {n_samples} samples"
    ours, result = timed(partial(iufcm, objects, accelerate=False, **options), budget=0.3)
    for name, method in (("UK-means", uk_means), ("UFCM", partial(ufcm, accelerate=False))):
        slow, summed = timed(partial(method, objects, by_sample=True, **options), budget=0.3)
        closed, _ = timed(partial(method, objects, **options), budget=0.3)
        note = f"{ours / slow - 1:+.0%} time; {result.n_iter} iterations against {summed.n_iter}"
        yield Row(f"I-UFCM, {size}", ours, f"{name} by sample", slow, note=note)
        yield Row(f"{name} in closed form, {size}", closed, f"{name} by sample", slow)


def mixtures() -> Iterator[Row]:
    planted = planted_objects(100_000, n_clusters=5, n_columns=8)[0]
    cases = [("planted, k by BIC", planted, None), ("planted, k = 5", planted, 5)]
    cases += [(f"{shape}, k = 5", with_uncertainty(make_matrix(shape, 100_000, 8)), 5) for shape in SHAPES]
    for name, objects, n_clusters in cases:
        fit = partial(error_aware_mixture, objects, n_clusters)
        seconds, result = timed(fit)
        work, note = f"Error-aware mixture, 100,000 x 8, {name}", f"{result.n_iter} iterations"
        yield Row(work, seconds, target_seconds=3, megabytes=extra_megabytes(fit), note=note)


def run() -> Iterator[Row]:
    for n_objects, n_samples in (
        (1000, 20),
        (1000, 100),
        (1000, 500),
        (10_000, 20),
        (10_000, 100),
        (50_000, 100),
    ):
        yield from paper_claim(n_objects, n_samples)
    objects = with_uncertainty(make_matrix("overlapping", 100_000, 16, N_CLUSTERS))
    for name, method in (("UFCM", ufcm), ("I-UFCM", iufcm)):
        yield per_iteration(name, partial(method, objects, accelerate=False), objects.values, 4)
    yield from mixtures()
    large = with_uncertainty(make_matrix("overlapping", 1_000_000, 8))
    methods = {
        "UK-means": uk_means,
        "UFCM": ufcm,
        "I-UFCM": iufcm,
        "Error-aware mixture": error_aware_mixture,
    }
    for name, method in methods.items():
        yield at_scale(name, partial(method, large, 5))
