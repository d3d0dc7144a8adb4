import numpy as np
import pytest
from sklearn.cluster import KMeans

from clusterlab.core.checks import InputError
from clusterlab.core.methods.gravitational import search_clusters
from clusterlab.core.methods.gravitational.fitness import LikelihoodGain, PenalizedIIndex, importance
from clusterlab.core.methods.gravitational.optimizers import OPTIMIZERS, Encoding, Population, Problem, active
from clusterlab.core.methods.gravitational.warping import choose_warps
from clusterlab.core.metrics.external import adjusted_rand, contingency, matched_accuracy
from clusterlab.core.metrics.internal import i_index
from harness.matrices import among_noise
from harness.samples import load, zscore

IRIS, SPECIES = load("iris")


def columns_of(result):
    return np.flatnonzero(result.feature_weights).tolist()


def test_the_papers_examples_of_an_agent():
    centers = [[4.9, 3.2, 1.6], [5.7, 4.4, 1.0], [6.9, 3.0, 4.9], [7.7, 3.1, 2.4]]
    problem = PenalizedIIndex(np.array([[0.0] * 3, [10.0] * 3]), 4)
    agent = np.r_[0.6, 0.7, 0.4, 0.3, 0.7, 0.3, 0.8, np.ravel(centers) / 10]
    assert problem.encoding.centers(agent) == pytest.approx(np.array(centers))
    assert problem.encoding.center_thresholds(agent).mean() == pytest.approx(0.5)
    assert problem.encoding.column_thresholds(agent).mean() == pytest.approx(0.6)
    centers_on, columns_on = problem.switched_on(agent)
    assert centers_on.tolist() == [True, True, False, False]
    assert columns_on.tolist() == [True, False, True]


def test_too_few_active_thresholds_are_topped_up():
    assert active(np.array([0.1, 0.4, 0.9, 0.2]), 0.5, 2).tolist() == [False, True, True, False]


def test_a_centres_coordinates_cross_over_with_its_threshold():
    assert Encoding(2, np.zeros(3), np.ones(3)).blocks.tolist() == [0, 1, 2, 3, 4, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(("name", "expected"), [("iris", [3, 4]), ("wine", [1, 6, 7, 13])])
def test_importance_picks_the_papers_columns(name, expected):
    X = load(name)[0]
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(X)
    scores = importance(np.array([X[labels == i].var(axis=0) for i in range(3)]), X.var(axis=0))
    assert (np.flatnonzero(scores > scores.mean()) + 1).tolist() == expected


def test_published_fitness_is_the_penalized_i_index():
    X, groups = among_noise(200, 2)
    X[:, :3] += 20 * np.eye(3)[groups]
    X -= X.mean(axis=0)
    problem = PenalizedIIndex(X, 5)
    agent = np.zeros(35)
    problem.encoding.write_centers(agent, np.array([X[groups == i % 3].mean(axis=0) for i in range(5)]))
    on = np.arange(5) < 3
    assert problem._fitness(agent, on, on) == pytest.approx(i_index(X[:, :3], groups) * (5 - 3) * (5 - 3) / 4)


def test_default_fitness_follows_its_formula():
    X, groups = among_noise(200, 2)
    X[:, :3] += 20 * np.eye(3)[groups]
    Z = zscore(X)
    means = np.array([Z[groups == i % 3].mean(axis=0) for i in range(5)])
    problem = LikelihoodGain(Z, 5, 5)
    agents = np.zeros((1, 35))
    agents[0, [0, 1, 2, 5, 6, 7]] = 1
    problem.encoding.write_centers(agents, means[None])

    floor = np.diag(0.001 + np.median(np.diff(np.sort(Z[:, :3], axis=0), axis=0), axis=0) ** 2 / 12)
    total, within = (np.cov(A[:, :3].T, bias=True) + floor for A in (Z, Z - means[groups]))
    shares = np.bincount(groups) / 200
    gain = np.log(np.linalg.det(total) / np.linalg.det(within)) / 2
    gain -= (np.log(3) - shares @ np.log(shares)) / 2 + (2 * 4 * np.log(200) / 2 + 3 * np.log(5)) / 200
    assert problem.evaluate(agents).fitness[0] == pytest.approx(gain * (1 - 3 / np.sqrt(200)), rel=1e-3)


def test_planted_count_and_no_noise_column_in_nine_runs_of_ten():
    right = 0
    for seed in range(10):
        n_groups = 2 + seed % 4
        result = search_clusters(among_noise(300, 20, n_groups, seed)[0], seed=seed)
        right += result.n_clusters == n_groups and max(columns_of(result)) < 3
    assert right >= 9


def test_four_groups_in_a_square_are_not_left_as_two():
    for seed in range(5):
        X, groups = among_noise(300, 20, 4, seed=200 + seed)
        assert adjusted_rand(groups, search_clusters(X, seed=seed).labels) > 0.9


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("published", [False, True])
def test_every_optimizer_climbs_both_fitness_forms(optimizer, published):
    groups = np.arange(150) % 3
    X = np.random.default_rng(0).normal(size=(150, 7)) + np.outer(groups, [5, 5, 5, 0, 0, 0, 0])
    result = search_clusters(X, optimizer=optimizer, published=published, n_iter=30)
    assert len(result.history) == result.n_iter == 30
    assert (np.diff(result.history) >= 0).all()
    assert result.history[-1] == result.objective > 0
    assert max(columns_of(result)) < 3
    assert result.importance[:3].min() > result.importance[3:].max()
    # The published fitness tends to cut groups further, but no cluster may mix them.
    assert contingency(result.labels, groups).max(axis=1).sum() > 0.95 * 150
    assert published or result.n_clusters == 3
    assert (result.predict(X) == result.labels).all()


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_beats_as_many_random_agents(optimizer):
    class Bowl(Problem):
        encoding, gravity, cooling, greedy = Encoding(2, np.zeros(20), np.ones(20)), 1, 2, True
        start = None

        def switched_on(self, agents):
            return agents[..., :2] > 0.5, agents[..., 2:22] > 0.5

        def evaluate(self, agents):
            return Population(agents, -((agents - 0.8) ** 2).sum(axis=1))

    problem, rng = Bowl(), np.random.default_rng(0)
    at_random = problem.evaluate(problem.encoding.random_agents(3000, rng))
    *_, last = OPTIMIZERS[optimizer](problem, Population(*(part[:30] for part in at_random)), 100, rng)
    assert last.fitness.max() > at_random.fitness.max()


def test_both_forms_find_the_species_of_iris():
    assert matched_accuracy(SPECIES, search_clusters(IRIS).labels) > 0.9
    assert columns_of(search_clusters(IRIS, published=True, n_iter=30)) == [2, 3]


def skewed(X, rng):
    return np.exp(zscore(X))


def with_long_tails(X, rng):
    return np.c_[X, np.exp(rng.normal(size=(len(X), 2))), rng.standard_t(2, len(X))]


def with_codes(X, rng):
    codes = [rng.choice(levels, len(X)) for levels in ([0, 1], [0] * 9 + [1], [1, 2, 3, 9], [3, 6, 7])]
    return np.column_stack([X, *codes, np.maximum(rng.normal(size=len(X)), 0) ** 2])


def with_far_offsets(X, rng):
    return np.vstack([X[:-1] + 1.7e9, np.full(X.shape[1], 1.7e9) + 1e12 * np.eye(X.shape[1])[0]])


@pytest.mark.parametrize("spoil", [skewed, with_long_tails, with_codes, with_far_offsets])
def test_skew_codes_and_outliers_do_not_make_or_hide_groups(spoil):
    X, groups = among_noise(400, 3)
    result = search_clusters(spoil(X, np.random.default_rng(1)), n_iter=30)
    assert np.count_nonzero(result.sizes > 1) == 3
    assert max(columns_of(result)) < 3
    assert adjusted_rand(groups, result.labels) > 0.9


def test_a_small_far_group_is_not_taken_for_a_tail():
    noise = np.random.default_rng(0).normal(size=500)
    X = np.c_[noise + 8 * (np.arange(500) < 40), np.exp(noise)]
    widths = choose_warps(X, lambda share: None)[1]
    assert (widths > np.ptp(X, axis=0)).tolist() == [True, False]
    assert search_clusters(X[:, :1], n_iter=10).sizes.tolist() == [460, 40]


def test_one_bell_curve_has_negative_fitness():
    assert search_clusters(np.random.default_rng(0).normal(size=(300, 4)), n_iter=20).objective < 0


def test_a_wide_table_is_shortlisted_and_a_long_one_sampled():
    X, groups = among_noise(2500, 300)
    result = search_clusters(X[:, ::-1], n_iter=10)
    assert (columns_of(result), result.sample_size) == ([300, 301, 302], 2000)
    assert adjusted_rand(groups, result.labels) > 0.95


def test_published_fitness_is_bounded_on_a_flag():
    flag = np.arange(60.0)[:, None] % 2
    result = search_clusters(flag, published=True, n_iter=10)
    assert result.sizes.tolist() == [30, 30]
    assert result.objective < 10


@pytest.mark.parametrize("published", [False, True])
def test_nothing_to_split_gives_one_cluster(published):
    assert search_clusters(np.full((9, 2), 0.1), published=published).sizes.tolist() == [9]
    assert search_clusters(IRIS, published=published, max_clusters=1).sizes.tolist() == [150]


@pytest.mark.parametrize(
    "options", [{"optimizer": "bees"}, {"n_agents": 1}, {"n_iter": 0}, {"max_clusters": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        search_clusters(IRIS, **options)


@pytest.mark.parametrize(("most", "factor"), [(2, 1), (3, 1), (4, 2), (7, 5)])
def test_equation_20_is_exact_unless_it_would_zero_every_fitness(most, factor):
    X = np.array([[-6.1], [-5.0], [-3.9], [3.9], [5.0], [6.1]])
    problem, agent = PenalizedIIndex(X, most), np.zeros(2 * most + 1)
    problem.encoding.write_centers(agent, np.resize([-5.0, 5.0], (most, 1)))
    fitness = problem._fitness(agent, np.arange(most) < 2, np.array([True]))
    assert fitness == pytest.approx(i_index(X, np.arange(6) // 3) * factor)
