from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.bearings import Grouped, UnseenBearing
from jaxfault.protocols.conditions import ConditionTransfer, UnseenCondition, UnseenMachine
from jaxfault.protocols.leakage import check_leakage, find_copies, fingerprints
from jaxfault.protocols.task import Span, Split, Task
from jaxfault.protocols.within import (
    LeakyOpenSet,
    MachineTransfer,
    OpenSet,
    SelfLearning,
    TimeSplit,
)
from jaxfault.windows.tiling import tile
from jaxfault.windows.views import Spectrum

BEARINGS = {"N": "normal"} | {f"{k}{n}": k for k in ("inner", "outer") for n in (7, 14, 21)}
VIEW = Spectrum(256, 32)


def rig(machine="m", samples=4000):
    rng = np.random.default_rng(list(machine.encode()))
    return [
        Recording(
            f"{machine}{b}{c}", rng.normal(size=samples).astype("f"), 1000, label, c, b, machine, c
        )
        for (b, label), c in product(BEARINGS.items(), ("C0", "C1", "C2", "C3"))
    ]


def facts(split, recordings, name):
    return {getattr(recordings[index], name) for index in split.recordings}


def samples(split, recordings, view=VIEW, role=None):
    windows = tile(split, recordings, view, {})
    windows = windows[getattr(windows, role)] if role else windows
    return np.unique((windows.recording * 10**6 + windows.start)[:, None] + np.arange(view.window))


def shares(task, recordings):
    copies = find_copies(recordings, [fingerprints(each.signal) for each in recordings])
    return check_leakage(task, recordings, copies)


PROTOCOLS = [
    ConditionTransfer(),
    UnseenCondition(),
    UnseenBearing(),
    UnseenBearing(unseen_condition=True),
    UnseenMachine(),
    Grouped(),
    TimeSplit(),
    OpenSet(balanced=True),
    MachineTransfer(by_trial=("b",)),
    SelfLearning(examples=(2,)),
]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(PROTOCOLS), st.integers(1000, 1500), st.integers(16, 256), st.integers(20, 300)
)
def test_no_sample_lies_on_both_sides(protocol, length, window, hop):
    recordings, view = rig("a", length) + rig("b", length + 1), Spectrum(window, hop)
    for task in protocol.tasks(recordings)[-2:]:
        tested = samples(task.test, recordings, view)
        for split in filter(None, (task.train, task.pretrain)):
            assert not np.isin(samples(split, recordings, view), tested).any()
        assert "samples" not in shares(task, recordings)


def test_the_calibration_stretch_shares_no_sample_with_the_references():
    recordings = rig()
    train = OpenSet().tasks(recordings)[0].train
    calibration, reference = (
        samples(train, recordings, role=r) for r in ("calibration", "reference")
    )
    assert 0.2 < len(calibration) / len(samples(train, recordings)) < 0.35
    assert not np.isin(calibration, reference).any()


def test_the_leaky_split_shares_samples_but_no_window_and_says_so():
    recordings, protocol = rig(), LeakyOpenSet()
    task = protocol.tasks(recordings)[0]
    train, test = (tile(side, recordings, VIEW, {}) for side in (task.train, task.test))
    assert not set(zip(train.recording, train.start, strict=True)) & set(
        zip(test.recording, test.start, strict=True)
    )
    assert shares(task, recordings)[0] == "samples"
    assert "LEAKY" in protocol.description()


def test_shared_samples_stop_any_other_task():
    task = Task("t", "", "", Split((Span(0, 0, 0.6),)), Split((Span(0, 0.5, 1),)))
    with pytest.raises(InputError, match="on both sides"):
        shares(task, rig())


def test_a_trimmed_copy_under_another_name_stops_the_run():
    recordings = rig(samples=20_000)
    recordings[1] = replace(recordings[1], signal=recordings[0].signal[3333:15_000])
    with pytest.raises(InputError, match="mNC1 is a duplicate of mNC0"):
        shares(ConditionTransfer().tasks(recordings)[0], recordings)


def test_four_conditions_are_twelve_tasks_on_four_training_sets():
    tasks = ConditionTransfer().tasks(rig())
    assert (len(tasks), len({task.train for task in tasks})) == (12, 4)
    assert shares(tasks[0], rig()) == ["bearings", "the machine"]


def test_each_fault_size_is_held_out_once_and_the_lone_healthy_bearing_is_split_by_condition():
    recordings = rig()
    tasks = UnseenBearing().tasks(recordings)
    for task, size in zip(tasks, (7, 14, 21), strict=True):
        assert facts(task.test, recordings, "bearing") == {"N", f"inner{size}", f"outer{size}"}
        assert shares(task, recordings) == ["the bearings of normal", "the machine"]
        assert "by condition: normal" in task.note
    assert sorted(index for task in tasks for index in task.test.recordings) == list(range(28))


def test_unseen_bearing_and_condition_shares_neither():
    recordings = rig()
    tasks = UnseenBearing(unseen_condition=True).tasks(recordings)
    assert len(tasks) == 12
    for task, name in product(tasks, ("bearing", "condition")):
        assert facts(task.train, recordings, name) & facts(task.test, recordings, name) <= {"N"}


def test_unseen_machines_share_nothing_and_a_telling_rate_is_named():
    recordings = rig("a") + rig("b")
    task = UnseenMachine().tasks(recordings)[0]
    assert shares(task, recordings) == []
    told = [replace(r, resampled_from=4000) if r.label == "normal" else r for r in recordings]
    assert shares(task, told) == ["a recorded sample rate that marks normal"]


def test_thinning_is_even_over_classes_and_recordings():
    recordings = rig()
    task = SelfLearning(balanced=True, examples=(6,)).tasks(recordings)[0]
    owners = tile(task.train, recordings, VIEW, {"m": 64}).recording
    assert Counter(recordings[i].label for i in owners) == {"normal": 160, "outer": 160, "inner": 6}
    assert {n for i, n in Counter(owners).items() if recordings[i].label == "outer"} == {13, 14}
    assert "inner" not in facts(task.pretrain, recordings, "label")


def test_noisy_tasks_share_the_clean_tasks_training_sets():
    tasks = UnseenCondition(snr_db=(0, -5)).tasks(rig())
    assert (len(tasks), len({task.train for task in tasks})) == (12, 4)
    assert tasks[-1].name == "rest->C3 at -5 dB"


@pytest.mark.parametrize("failed", ["ABD", "AC"])
def test_bearings_that_were_healthy_and_then_failed_stay_whole_and_reach_every_fold(failed):
    pairs = [(name, "normal") for name in "ABCD"] + [(name, "outer") for name in failed]
    recordings = [replace(r, bearing=b, label=c) for r, (b, c) in zip(rig(), pairs, strict=False)]
    for task in Grouped().tasks(recordings):
        assert facts(task.test, recordings, "label") == {"normal", "outer"}
        assert shares(task, recordings) == ["the machine"]
