"""What a task's two sides share. Shared samples stop a run; the rest is stated in every table."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import Recording
from jaxfault.protocols.task import Task

_STRETCH = 2048
_SNIPPET = 32
_FEWEST_LEVELS = 8  # a flat or clipped snippet recurs without being a copy


def fingerprints(signal: Floats) -> frozenset[bytes]:
    """The samples that follow each stretch's peak. A trimmed copy keeps most of its peaks."""
    stretch = min(_STRETCH, len(signal) - _SNIPPET)
    if stretch < 1:
        return frozenset()
    count = (len(signal) - _SNIPPET) // stretch
    peaks = signal[: count * stretch].reshape(count, stretch).argmax(axis=1)
    snippets = signal[(peaks + stretch * np.arange(count))[:, None] + np.arange(_SNIPPET)]
    levels = 1 + np.count_nonzero(np.diff(np.sort(snippets, axis=1), axis=1), axis=1)
    return frozenset(snippet.tobytes() for snippet in snippets[levels >= _FEWEST_LEVELS])


def fingerprint_checksums(recording: Recording, prints: frozenset[bytes]) -> list[int]:
    """In rising order, so that the first few are a fair sample. They give no samples away."""
    pieces = prints or [recording.signal.tobytes()]  # a coarse signal is known only whole
    return sorted(int.from_bytes(sha256(piece).digest()[:6]) for piece in pieces)


def check_leakage(
    task: Task,
    recordings: Sequence[Recording],
    prints: Sequence[frozenset[bytes]],
    datasets: Mapping[str, str] = {},
) -> list[str]:
    """What train and test share, most serious first, in words that follow "they share".

    `datasets` names the public set of each machine that comes from one.
    """
    shares = []
    if shared := _shared_samples(task):
        if task.train.lottery is None:
            raise InputError(
                f"Task {task.name} has samples of {recordings[shared[0]].name} on both sides. "
                "Only the leaky protocol may."
            )
        shares.append("samples")
    _refuse_duplicates(task, recordings, prints)
    train = [recordings[index] for index in task.train.recordings]
    test = [recordings[index] for index in task.test.recordings]
    if set(task.train.recordings) & set(task.test.recordings):
        shares.append("recordings")
    machines = {recording.machine for recording in train}
    same_machine = [recording for recording in test if recording.machine in machines]
    trained = {(recording.machine, recording.bearing) for recording in train}
    seen = {r.label for r in same_machine if r.bearing and (r.machine, r.bearing) in trained}
    if seen:
        everywhere = seen >= {recording.label for recording in test} - {task.hidden}
        shares.append("bearings" if everywhere else f"the bearings of {', '.join(sorted(seen))}")
    elif not all(recording.bearing for recording in same_machine):
        shares.append("perhaps bearings (they are not named)")
    if same_machine:
        shares.append("the machine")
    if telling := _labels_told_by_rate(train + test):
        shares.append(f"a recorded sample rate that marks {', '.join(telling)}")
    trained_sets = {datasets[machine] for machine in machines & datasets.keys()}
    if any(datasets.get(r.machine) in trained_sets for r in test if r.machine not in machines):
        shares.append("a data set, and perhaps its rig")
    return shares


def _shared_samples(task: Task) -> list[int]:
    tested: dict[int, list[tuple[float, float]]] = {}
    for span in task.test.spans:
        tested.setdefault(span.recording, []).append((span.start, span.stop))
    return [
        span.recording
        for span in task.train.spans + (task.pretrain.spans if task.pretrain else ())
        for start, stop in tested.get(span.recording, ())
        if span.start < stop and start < span.stop
    ]


def _refuse_duplicates(
    task: Task, recordings: Sequence[Recording], prints: Sequence[frozenset[bytes]]
) -> None:
    trained = task.train.recordings + (task.pretrain.recordings if task.pretrain else [])
    owners: dict[bytes, set[int]] = {}
    for index in trained:
        for snippet in prints[index]:
            owners.setdefault(snippet, set()).add(index)
    for index in task.test.recordings:
        copies = {owner for snippet in prints[index] for owner in owners.get(snippet, ())}
        if copies := copies - {index}:
            raise InputError(
                f"{recordings[index].name} is a duplicate of {recordings[min(copies)].name}, "
                f"whole or in part, and task {task.name} would test on the one after training "
                "on the other. Leave one of them out."
            )


def _labels_told_by_rate(recordings: Sequence[Recording]) -> list[str]:
    """The labels that have a rate to themselves. Filters of other makes leave other traces."""
    labels_at: dict[float, set[str]] = {}
    for recording in recordings:
        rate = recording.resampled_from or recording.sample_rate
        labels_at.setdefault(rate, set()).add(recording.label)
    marked = {label for labels in labels_at.values() if len(labels) == 1 for label in labels}
    return sorted(marked) if len(labels_at) > 1 else []
