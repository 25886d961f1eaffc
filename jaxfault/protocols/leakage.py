"""What a task's two sides share. Shared samples stop a run; the rest is stated in every table."""

from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import PrecutWindow, Recording
from jaxfault.protocols.copies import near_copies
from jaxfault.protocols.task import Task

_STRETCH = 2048
_SNIPPET = 32
_FEWEST_LEVELS = 8  # a flat or clipped snippet recurs without being a copy


def fingerprints(signal: Floats) -> frozenset[bytes]:
    """The samples that follow each stretch's peak. A trimmed copy keeps most of its peaks."""
    if signal.ndim > 1:
        return frozenset().union(*map(fingerprints, signal.T))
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


def find_copies(
    recordings: Sequence[Recording], prints: Sequence[frozenset[bytes]]
) -> set[frozenset[int]]:
    """The groups of `recordings` that are copies of one another, whole or in part.

    The recordings must be at one rate. Their `prints`, taken before any resampling, also show an
    exact copy that is short, or that states another rate.
    """
    owners: dict[bytes, list[int]] = {}
    for index, snippets in enumerate(prints):
        for snippet in snippets:
            owners.setdefault(snippet, []).append(index)
    exact = {frozenset(group) for group in owners.values() if len(group) > 1}
    return exact | near_copies([recording.signal for recording in recordings])


def check_leakage(
    task: Task,
    recordings: Sequence[Recording],
    copies: Collection[frozenset[int]],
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
    if duplicate := copy_across(task, recordings, copies):
        raise InputError(duplicate)
    train = [recordings[index] for index in task.train.recordings]
    test = [recordings[index] for index in task.test.recordings]
    if set(task.train.recordings) & set(task.test.recordings):
        shares.append("recordings")
    elif _tables_of(train) & _tables_of(test):
        shares.append("perhaps recordings (they are rows of one table)")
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


def _tables_of(recordings: Sequence[Recording]) -> set[tuple[str, str]]:
    return {each.cut_from for each in recordings if isinstance(each, PrecutWindow)}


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


def copy_across(
    task: Task, recordings: Sequence[Recording], copies: Collection[frozenset[int]]
) -> str:
    """A message that names a test recording with a copy in training; empty if none has one."""
    trained = {*task.train.recordings, *(task.pretrain.recordings if task.pretrain else ())}
    tested = set(task.test.recordings)
    pairs = [
        (index, min(originals))
        for group in copies
        for index in group & tested
        if (originals := (group & trained) - {index})
    ]
    if not pairs:
        return ""
    copy, original = (recordings[index].name for index in min(pairs))
    return (
        f"{copy} is a duplicate of {original}, whole or in part, and perhaps rounded, scaled or "
        f"resampled. Task {task.name} would test on the one after training on the other. Leave "
        "one of them out."
    )


def _labels_told_by_rate(recordings: Sequence[Recording]) -> list[str]:
    """The labels that have a rate to themselves. Filters of other makes leave other traces."""
    labels_at: dict[float, set[str]] = {}
    for recording in recordings:
        rate = recording.resampled_from or recording.sample_rate
        labels_at.setdefault(rate, set()).add(recording.label)
    marked = {label for labels in labels_at.values() if len(labels) == 1 for label in labels}
    return sorted(marked) if len(labels_at) > 1 else []
