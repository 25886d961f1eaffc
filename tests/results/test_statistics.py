import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from jaxfault.results.score_grids import ScoreGrids
from jaxfault.results.statistics import Recordings, ScoreGrid, difference, estimate
from tests.report.made_up_runs import made_up_run, method, part, task


def test_seeds_alone_give_students_interval_on_each_seeds_mean():
    values = np.random.default_rng(0).uniform(0.6, 0.8, (6, 4))
    found, means = estimate(ScoreGrid(values)), values.mean(axis=1)
    assert found.interval == pytest.approx(tuple(stats.ttest_1samp(means, 0).confidence_interval()))
    assert found.seed_sd == pytest.approx(means.std(ddof=1))
    assert found.task_sd == pytest.approx(values.mean(axis=0).std(ddof=1))
    assert (found.worst.seed, found.best.seed) == (means.argmin(), means.argmax())
    assert not found.covers_recordings


def test_more_tasks_from_one_fit_do_not_narrow_the_interval():
    values = np.array([[0.7], [0.8], [0.75]])
    alone, repeated = estimate(ScoreGrid(values)), estimate(ScoreGrid(values.repeat(12, axis=1)))
    assert repeated.interval == pytest.approx(alone.interval)


@pytest.mark.parametrize(
    "grid", [ScoreGrid(np.array([[0.9]])), ScoreGrid(np.full((3, 1), 0.9), False)]
)
def test_what_cannot_be_measured_is_absent(grid):
    found = estimate(grid)
    assert found.mean == pytest.approx(0.9)
    assert found.seed_sd is found.task_sd is found.interval is found.best is None


def test_a_failed_fit_does_not_tilt_the_mean_towards_other_tasks():
    found = estimate(ScoreGrid(np.array([[1.0, 0.5], [1.0, np.nan], [1.0, 0.5]])))
    assert (found.mean, found.seed_sd) == (0.75, 0)
    assert estimate(ScoreGrid(np.full((2, 2), np.nan))) is None


def test_a_difference_is_the_paired_t_interval_over_common_seeds():
    ours, theirs = np.random.default_rng(1).uniform(0.5, 0.9, (2, 8, 3))
    expected = stats.ttest_rel(ours[:5].mean(axis=1), theirs[:5].mean(axis=1))
    found = difference(ScoreGrid(ours), ScoreGrid(theirs[:5]))
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def simulated(rng, ease, seeds, windows=100):
    """One task; each recording has its own ease, and each seed its own skill."""
    right = rng.binomial(windows, expit(ease + rng.normal(0, 0.3, (seeds, 1)))) / windows
    influence = (right.mean(axis=0) - right.mean()) / len(ease)
    sizes = np.full((1, len(ease)), windows)
    recordings = Recordings(np.arange(len(ease)) % 4, sizes, influence[None])
    return ScoreGrid(right.mean(axis=1, keepdims=True), True, recordings)


def true_rate(level, spread=1):
    return stats.norm(level, np.hypot(spread, 0.3)).expect(expit)


@pytest.mark.parametrize(("level", "seeds", "recordings"), [(1, 3, 12), (1, 8, 40), (4, 8, 40)])
def test_coverage(level, seeds, recordings):
    rng, rate, lower = np.random.default_rng(0), true_rate(level), true_rate(level - 0.5)
    covered = []
    for _ in range(500):
        ease = rng.normal(level, 1, recordings)
        ours, theirs = simulated(rng, ease, seeds), simulated(rng, ease - 0.5, seeds)
        ends = [
            (estimate(ours).interval, rate),
            (difference(ours, theirs).interval, rate - lower),
            (estimate(ScoreGrid(ours.values)).interval, rate),
        ]
        covered.append([low <= truth <= high for (low, high), truth in ends])
        assert 0 <= ends[0][0][0] <= ours.values.mean() <= ends[0][0][1] <= 1
    single, paired, seeds_only = np.mean(covered, axis=0)
    assert 0.93 <= single <= 0.99
    assert 0.93 <= paired <= 0.99
    assert seeds_only < 0.9


@pytest.mark.parametrize("recordings", [10, 40])
def test_coverage_falls_a_little_where_rare_recordings_cause_the_errors(recordings):
    rng, rate = np.random.default_rng(1), true_rate(5, spread=2)
    found = [estimate(simulated(rng, rng.normal(5, 2, recordings), 8)) for _ in range(1500)]
    assert np.mean([each.interval[0] <= rate <= each.interval[1] for each in found]) >= 0.88


def test_a_perfect_score_has_an_interval_of_some_width():
    recordings = Recordings(np.zeros(10, int), np.full((1, 10), 10.0), np.zeros((1, 10)))
    found = estimate(ScoreGrid(np.ones((3, 1)), True, recordings))
    assert found.interval == pytest.approx(tuple(stats.binomtest(100, 100).proportion_ci()))


@pytest.mark.parametrize(("recordings", "enough"), [(2, False), (3, True)])
def test_too_few_recordings_leave_the_seeds_alone(tmp_path, recordings, enough):
    one = part({"a": method()}, [task("A", "B")])
    grids = ScoreGrids(made_up_run(tmp_path, one, recordings=recordings), one)
    assert estimate(grids.grid("a", "accuracy", one.tasks)).covers_recordings == enough


@pytest.mark.parametrize(
    "metric", ["accuracy", "balanced_accuracy", "known_accuracy", "unknown_accuracy"]
)
def test_the_closed_form_agrees_with_drawing_recordings(tmp_path, metric):
    tasks = [task("A", "B", f"hide {label}", hidden=label) for label in ("inner", "outer")]
    one = part({"a": method(2)}, tasks)
    run = made_up_run(tmp_path, one, recordings=30)
    counts = run.counts
    hidden = (counts.task == "hide " + counts.label).to_numpy()
    right = np.where(hidden, counts.unknown, (counts.prediction == counts.label) & ~counts.unknown)
    groups = {
        "accuracy": [hidden | ~hidden],
        "balanced_accuracy": [(counts.label == c).to_numpy() for c in counts.label.unique()],
        "known_accuracy": [~hidden],
        "unknown_accuracy": [hidden],
    }[metric]
    draws = np.random.default_rng(0).multinomial(30, [1 / 30] * 30, (3000, 3)).reshape(3000, 90)
    draws[0] = 1
    weights = draws[:, counts.recording.str[1:].astype(int)] * counts.windows.to_numpy(float)
    cells = [group & (counts.task == t.name).to_numpy() for t in tasks for group in groups]
    scores = np.mean([weights @ (cell & right) / (weights @ cell) for cell in cells], axis=0)

    grid = ScoreGrids(run, one).grid("a", metric, tasks)
    assert scores[0] == pytest.approx(grid.values.mean())
    influence, classes = grid.recordings.influence.mean(axis=0), grid.recordings.classes
    error = np.sqrt(sum(30 * influence[classes == c].var() for c in range(3)))
    assert error == pytest.approx(scores.std(), rel=0.06)
