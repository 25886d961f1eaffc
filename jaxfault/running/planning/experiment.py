"""One part of a suite made concrete: its recordings, its checked tasks and its methods."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jaxfault.methods.base import Method
from jaxfault.methods.verdicts.recordings import RULE
from jaxfault.methods.versions import code_version
from jaxfault.protocols.base import Protocol
from jaxfault.protocols.bearings import Grouped
from jaxfault.protocols.conditions import ConditionTransfer
from jaxfault.protocols.leakage import check_leakage
from jaxfault.protocols.task import Task
from jaxfault.results.record import MethodRecord, PartRecord, TaskRecord
from jaxfault.running.planning.corpus import Corpus, digest
from jaxfault.suites.loading import Suite
from jaxfault.suites.variants import Choice, variants


def method_digest(method: Method) -> str:
    settings = method.settings()
    revised = [part.version for part in method.part_classes(settings) if part.version > 1]
    return digest(method.name, code_version(type(method)), sorted(settings.items()), *revised)


def rivals(methods: Mapping[str, Method]) -> set[str]:
    """The variants of each method that has several."""
    sizes = Counter(method.name for method in methods.values())
    return {name for name, method in methods.items() if sizes[method.name] > 1}


@dataclass(eq=False)
class Experiment:
    suite: Suite
    corpus: Corpus
    protocol: Protocol
    tasks: list[Task]
    methods: dict[str, Method]
    tuned: set[str]
    """The variants among which a validation split chooses."""

    @classmethod
    def of(
        cls,
        suite: Suite,
        corpus: Corpus,
        choices: Sequence[Choice],
        overrides: Mapping[str, Any],
        budget: Mapping[str, Any],
        tune: bool,
    ) -> "Experiment":
        """`overrides` go to the methods, and `budget` to the protocol."""
        conditions = {recording.condition for recording in corpus.recordings}
        protocol = suite.file.protocol or (
            ConditionTransfer() if len(conditions) > 1 else Grouped()
        )
        if budget:
            own = protocol.model_dump(exclude_unset=True)
            protocol = protocol.checked(own | dict(budget), "--labels")
        methods = variants(suite, choices, overrides, corpus.samples_per_turn)
        tuned = rivals(methods) if tune else set()
        return cls(suite, corpus, protocol, protocol.tasks(corpus.recordings), methods, tuned)

    def record(self, seeds: int, only: Container[str]) -> PartRecord:
        """What run.json says of it. Making this runs the leakage check on every task."""
        file = self.suite.file
        # A score on stand-ins must never be set beside a paper's.
        simulated = any(data.kind == "simulated" for data in self.corpus.data)
        published = None if simulated else file.published
        percent = published.percent if published else {}
        return PartRecord(
            name=self.suite.name,
            title=file.title or self.suite.name,
            protocol=self.protocol.model_dump()["kind"],
            description=self.protocol.description(),
            resolved={
                "data": [spec.model_dump(mode="json", exclude_defaults=True) for spec in file.data],
                "protocol": self.protocol.model_dump(mode="json"),
            },
            data=self.corpus.data,
            tasks=[self._task_record(task) for task in self.tasks],
            methods={name: self._method_record(name, seeds, only) for name in self.methods},
            recording_rule=RULE,
            published_note=published.note if published else "",
            published={
                metric: {
                    method: {task: round(value / 100, 6) for task, value in by_task.items()}
                    for method, by_task in by_method.items()
                }
                for metric, by_method in percent.items()
            },
        )

    def _task_record(self, task: Task) -> TaskRecord:
        recordings = self.corpus.recordings
        datasets = {spec.name: spec.dataset for spec in self.suite.file.data if spec.dataset}
        return TaskRecord(
            name=task.name,
            source=task.source,
            target=task.target,
            training_set=digest(task.train),
            machines=sorted({recordings[index].machine for index in task.test.recordings}),
            shares=check_leakage(task, recordings, self.corpus.copies, datasets),
            note=task.note,
            hidden=task.hidden,
            new=task.train.few,
            snr_db=task.test.snr_db,
            labels=task.labels,
        )

    def _method_record(self, name: str, seeds: int, only: Container[str]) -> MethodRecord:
        method, tasks = self.methods[name], [task for task in self.tasks if task.name in only]
        here = [spec.name for spec in self.suite.file.data if spec.is_among(method.developed_on)]
        return MethodRecord(
            settings=method.settings(),
            version=code_version(type(method)),
            seeds=seeds,
            seeds_by_task={task.name: seeds for task in tasks},
            seeded=method.seeded,
            bibtex=method.bibtex,
            adapts=method.sees_target(),
            pretrained=method.pretraining() is not None,
            developed_on=list(dict.fromkeys([*method.developed_on, *here])),
            selection=method.selection_rule(),
            validation_split=self._validation_split(name, tasks),
        )

    def _validation_split(self, name: str, tasks: Sequence[Task]) -> str:
        stops = self.methods[name].needs_validation()
        if self.protocol.validation or not (stops or name in self.tuned):
            return ""
        ways = " or ".join(dict.fromkeys(self.corpus.for_validation(t.train).how for t in tasks))
        if stops:
            return f"To stop early, a method keeps part of its source out of training, {ways}."
        return (
            f"Variants are compared on part of each source, held out {ways}, and then trained "
            "again on all of it for the test."
        )
