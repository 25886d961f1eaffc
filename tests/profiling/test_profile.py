import json

import pytest

import jaxfault
from jaxfault.common.stopwatch import measured, stage
from jaxfault.profiling import sweeps
from jaxfault.profiling.measurements import Profile, summarise
from jaxfault.profiling.plots import plot_profile
from jaxfault.profiling.timing import Timing
from jaxfault.profiling.workloads import Case


def timing(rounds, setup=0.0):
    return Timing(1.5, setup, rounds, [0.001, 0.003], 2e9, 1e6, 10**8, None)


def test_workers_rates_add_up_and_are_set_against_the_ceilings():
    case = Case("fft", window=1200, windows=1000)
    result = summarise(case, [timing([0.1, 0.1, 9]), timing([0.2] * 3)], flops=1e11, bandwidth=1e9)
    assert result.windows_per_second == pytest.approx(15_000)
    assert result.times_real_time == pytest.approx(1500)
    assert (result.arithmetic_share, result.bandwidth_share) == pytest.approx((0.3, 0.015))


def test_the_graph_pays_once_its_building_is_saved():
    exact, graph = (Case("neighbors", m, windows=1000, references=9) for m in ("exact", "approx"))
    both = [summarise(exact, [timing([1])], 1, 1), summarise(graph, [timing([0.5], 4)], 1, 1)]
    assert Profile("", 1, "", {}, 1, 1, both).break_even() == {9: pytest.approx(8000)}


def test_a_profile_of_every_stage_is_saved_drawn_and_traced(tmp_path, monkeypatch):
    cases = [Case("fft", window=window, windows=8) for window in (64, 128)]
    cases += [Case("neighbors", "exact", windows=8, references=size) for size in (40, 50)]
    cases += [Case(name, "mlcae-knn", 64, 32) for name in ("encoder", "train")]
    monkeypatch.setattr(sweeps, "_cases", lambda *flags: cases)
    result = jaxfault.profile(trace=tmp_path / "trace")
    saved = json.loads(json.dumps(result.as_json()))["measurements"]
    assert [each["case"]["stage"] for each in saved] == [case.stage for case in cases]
    assert all(each["arithmetic_share"] > 0 and each["peak_bytes"] > 0 for each in saved)
    assert [each["compilation_seconds"] > 0 for each in saved] == [
        False,
        False,
        True,
        False,
        True,
        True,
    ]
    assert list((tmp_path / "trace").rglob("*.xplane.pb"))
    plot_profile(result, tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == {"fft", "neighbors"}


def test_an_inner_stages_time_is_not_counted_twice(monkeypatch):
    monkeypatch.setattr("jaxfault.common.stopwatch.perf_counter", iter([0, 1, 3, 7]).__next__)
    with measured() as costs, stage("training", 5), stage("compilation"):
        pass
    assert (costs.seconds, costs.windows) == ({"training": 5, "compilation": 2}, {"training": 5})
