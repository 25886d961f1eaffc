"""A suite's recordings, in memory, and the sample rate at which each view sees them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from jaxfault.common.errors import InputError
from jaxfault.data.recording import PrecutWindow, Provenance, Recording
from jaxfault.data.rig import simulate_rig
from jaxfault.data.spec import DataSpec
from jaxfault.engine.fits import Domains
from jaxfault.protocols.held_out import Parted, for_validation
from jaxfault.protocols.leakage import find_copies, fingerprints
from jaxfault.protocols.task import Split
from jaxfault.results.record import DataRecord
from jaxfault.suites.loading import Suite
from jaxfault.windows.resampling import resample
from jaxfault.windows.views import View


def digest(*parts: object) -> str:
    """A short name for values whose `repr` says all there is to them."""
    return sha256(repr(parts).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Sources:
    """Where data is found, and what to assume of a manifest's files where it is silent."""

    data: str | Path | None = None
    sample_rate: float | None = None
    channel: str | None = None

    @property
    def root(self) -> Path | None:
        return Path(self.data) if self.data else None

    def check_they_apply(self, suite: Suite) -> None:
        own_files = any(spec.manifest for part in suite.parts for spec in part.file.data)
        if (self.sample_rate or self.channel) and not own_files:
            raise InputError(
                f"--sample-rate and --channel are for your own files, and have no effect on "
                f"{suite.name}. Set sample_rate or select in a suite's [[data]] table."
            )


@dataclass(eq=False)
class Corpus:
    name: str
    one_rate: bool = True
    """Whether all machines are brought to one rate, for the views that need that, or each apart."""
    recordings: list[Recording] = field(default_factory=list)
    prints: list[frozenset[bytes]] = field(default_factory=list)
    data: list[DataRecord] = field(default_factory=list)
    hops: dict[str, int] = field(default_factory=dict)
    """By machine, where its table sets one."""
    _parted: dict[Split, Parted] = field(default_factory=dict)

    def add(
        self, provenance: Provenance, recordings: Iterator[Recording], rate: float | None
    ) -> None:
        content, before = sha256(), len(self.recordings)
        for recording in recordings:  # one at a time: only the resampled signals are ever held
            content.update(repr({**vars(recording), "signal": len(recording.signal)}).encode())
            content.update(recording.signal.tobytes())
            self.prints.append(fingerprints(recording.signal))
            self.recordings.append(resample(recording, rate or recording.sample_rate))
        count = len(self.recordings) - before
        self.data.append(
            DataRecord(**vars(provenance), recordings=count, sha256=content.hexdigest())
        )
        self._check_channels()

    def extend(self, other: "Corpus") -> None:
        self.recordings += other.recordings
        self.prints += other.prints
        self.data += other.data
        self.hops |= other.hops
        self._check_channels()

    def classes(self, split: Split) -> tuple[str, ...]:
        return tuple(sorted({self.recordings[index].label for index in split.recordings}))

    def domains(self, split: Split) -> Domains:
        """How many conditions, machines and bearings it holds."""
        own = [self.recordings[index] for index in split.recordings]
        facts = ((r.condition, r.machine, (r.machine, r.bearing)) for r in own)
        return Domains(*(len(set(column)) for column in zip(*facts, strict=True)))

    def for_validation(self, source: Split) -> Parted:
        if source not in self._parted:
            self._parted[source] = for_validation(source, self.recordings)
        return self._parted[source]

    def seen_by(self, view: View) -> list[Recording]:
        return self._at_one_rate if view.needs_one_rate else self.recordings

    @cached_property
    def digest(self) -> str:
        rates = [recording.sample_rate for recording in self.recordings]
        return digest([data.sha256 for data in self.data], rates, self.hops)

    @cached_property
    def copies(self) -> set[frozenset[int]]:
        alike = self._at_one_rate if self.one_rate else self._at_lowest_rate(per_machine=False)
        return find_copies(alike, self.prints)

    @cached_property
    def listing(self) -> tuple[tuple[str, ...], ...]:
        return tuple((r.name, r.label, r.condition, r.machine, r.bearing) for r in self.recordings)

    @property
    def samples_per_turn(self) -> float:
        """At the lowest rate and the lowest speed, or a four-pole motor's where none is given."""
        speeds = [recording.rpm for recording in self.recordings if recording.rpm]
        rate = min(recording.sample_rate for recording in self.recordings)
        rows = [r for r in self.recordings if isinstance(r, PrecutWindow)]
        # The default window, the power of two nearest to two turns, must fit in a table's rows.
        longest = (2 ** math.floor(math.log2(len(r.signal) * rate / r.sample_rate)) for r in rows)
        return min(rate * 60 / min(speeds, default=1500), min(longest, default=math.inf) / 2)

    def _check_channels(self) -> None:
        one, *others = {r.channels: r for r in reversed(self.recordings)}.values()
        if others:
            raise InputError(
                f"{one.name} and {others[0].name} have {one.channels} and {others[0].channels} "
                "channels. Choose as many channels of every recording."
            )

    @cached_property
    def _at_one_rate(self) -> list[Recording]:
        return self._at_lowest_rate(per_machine=not self.one_rate)

    def _at_lowest_rate(self, per_machine: bool) -> list[Recording]:
        """Brought down to a common rate, since no recording can be given a band it lacks."""
        lowest: dict[str, float] = {}
        groups = [recording.machine if per_machine else "" for recording in self.recordings]
        for group, recording in zip(groups, self.recordings, strict=True):
            lowest[group] = min(recording.sample_rate, lowest.get(group, recording.sample_rate))
        return [resample(r, lowest[g]) for g, r in zip(groups, self.recordings, strict=True)]


def load_corpus(part: Suite, sources: Sources, announce: Callable[[str], None]) -> Corpus:
    # Opened before any is read, so that a missing set is reported at once.
    opened = [(spec, *_open(spec, part.folder, sources, announce)) for spec in part.file.data]
    hops = {spec.name: spec.hop for spec in part.file.data if spec.hop}
    corpus = Corpus(part.name, not part.file.protocol or part.file.protocol.one_rate, hops=hops)
    for spec, provenance, recordings in opened:
        prefix = f"{spec.name}/" if len(opened) > 1 else ""
        named = (replace(r, machine=spec.name, name=prefix + r.name) for r in recordings)
        corpus.add(provenance, named, spec.sample_rate)
    return corpus


def _open(
    spec: DataSpec, folder: Path, sources: Sources, announce: Callable[[str], None]
) -> tuple[Provenance, Iterator[Recording]]:
    if spec.simulated:
        return simulate_rig(spec)
    if spec.manifest:
        from jaxfault.data.manifest import load_manifest

        rate, channel = sources.sample_rate, sources.channel
        recordings = load_manifest(folder / spec.manifest, sample_rate=rate, channel=channel)
        return Provenance(spec.name, "real"), recordings
    from jaxfault.data.public import load_public

    return load_public(spec, sources.root, announce)
