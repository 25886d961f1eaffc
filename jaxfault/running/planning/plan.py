"""Which fits a run needs. Tasks that share a training set, and variants that differ only in
their decision, share one."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import cache
from secrets import token_hex

from jaxfault.common.errors import InputError
from jaxfault.engine.fits import Fitted
from jaxfault.methods.base import Method
from jaxfault.methods.mistakes import located
from jaxfault.protocols.task import Split, Task
from jaxfault.running.planning.corpus import Corpus, digest
from jaxfault.running.planning.experiment import method_digest
from jaxfault.running.planning.fits import PlannedFit, Variant, kept_facts
from jaxfault.running.planning.sides import by_fit, trial_of, unlabelled
from jaxfault.windows.feature_table import FeatureTable
from jaxfault.windows.tiling import Windows
from jaxfault.windows.views import View


class Plan:
    """Building it tiles every split, so a recording that is too short is refused here."""

    def __init__(self, start: Fitted | None = None) -> None:
        """`start` is a finished fit that all go on from, in place of any pre-training."""
        self._start, self._token = start, token_hex(4)
        self.tables: dict[str, FeatureTable] = {}
        self._views: dict[tuple[Corpus, View], int] = {}
        self._fits: dict[str, PlannedFit] = {}
        self._method_digest = cache(method_digest)

    @property
    def fits(self) -> list[PlannedFit]:
        return list(self._fits.values())

    def add_tasks(
        self,
        corpus: Corpus,
        methods: Mapping[str, Method],
        tasks: Sequence[Task],
        seeds: Sequence[int],
        only: Container[str] | None = None,
        tuned: Container[str] = (),
        keep_models: bool = False,
    ) -> None:
        """Plan the fits that serve `only` these tasks, and a trial of each `tuned` variant.

        A fit is tested on all the tasks that it serves, so that it is the full run's very fit.
        """
        sharing: dict[Method, dict[str, Method]] = {}
        for name, method in methods.items():
            sharing.setdefault(method.as_fitted(), {})[name] = method
        for method, named in sharing.items():
            for tests in by_fit(method, tasks):
                if only is not None and not any(task.name in only for task in tests):
                    continue
                first, rivals = tests[0], {n: m for n, m in named.items() if n in tuned}
                facts = kept_facts(corpus, method, first) if keep_models else None
                # A method that draws nothing at random is fitted once, for all the seeds.
                for group in [[s] for s in seeds] if method.seeded else [seeds]:
                    start = self._pretraining(corpus, method, first, group[0])
                    fit = self._planned(corpus, named, first.train, tests, group, start, first)
                    shown = fit.seed == 0 and not first.labels
                    self._add(replace(fit, illustrated=shown, model_facts=facts))
                    if rivals and fit.validation is None:
                        trial = trial_of(corpus, first)
                        self._add(
                            self._planned(corpus, rivals, trial.train, [trial], group, start, first)
                        )

    def add_kept(self, corpus: Corpus, method: Method, train: Split, seed: int) -> str:
        """Plan a fit that is saved, not tested. Returns the key of its weights."""
        return self._add(self._planned(corpus, {method.name: method}, train, [], [seed]))

    def _add(self, fit: PlannedFit) -> str:
        self._fits.setdefault(fit.variants[0].key, fit)
        return fit.variants[0].key

    def _table_for(self, corpus: Corpus, view: View) -> str:
        number = self._views.setdefault((corpus, view), len(self._views))
        name = f"{number}-{self._token}.npy"
        self.tables.setdefault(name, FeatureTable(corpus.seen_by(view), view))
        return name

    def _pretraining(self, corpus: Corpus, method: Method, task: Task, seed: int) -> str | None:
        if self._start or (earlier := method.pretraining()) is None:
            return None
        if task.pretrain is None:
            raise InputError(
                f"With these settings {method.name} starts from a pre-trained network, and this "
                "protocol has none. Use a machine-transfer or a self-learning suite."
            )
        return self.add_kept(corpus, earlier, task.pretrain, seed)

    def _planned(
        self,
        corpus: Corpus,
        named: dict[str, Method],
        train: Split,
        tasks: Sequence[Task],
        seeds: Sequence[int],
        pretrained: str | None = None,
        aim: Task | None = None,
    ) -> PlannedFit:
        """`aim` is the task whose target an adapting method sees."""
        method = next(iter(named.values())).as_fitted()
        part, validation = corpus.name, tasks[0].validation if tasks else None
        if validation is None and method.needs_validation():
            train, validation, _ = corpus.for_validation(train)
        with located(type(method)):
            table_name = self._table_for(corpus, method.view())

        def windows(split: Split) -> Windows:
            return self.tables[table_name].windows(split, {} if method.hop else corpus.hops)

        method.check(classes := corpus.classes(train))
        method.check_domains(corpus.domains(train))
        basis = digest(part, corpus.digest, train, tasks, pretrained)
        return PlannedFit(
            part=part,
            method=method,
            seed=seeds[0],
            classes=classes,
            training_set=digest(train),
            table=table_name,
            recordings=corpus.listing,
            train=windows(train),
            validation=None if validation is None else windows(validation),
            target=windows(unlabelled(aim)) if aim and method.sees_target() else None,
            tests=tuple((task, windows(task.test)) for task in tasks),
            variants=tuple(
                Variant(
                    name, variant, seed, digest(basis, name, self._method_digest(variant), seed)
                )
                for name, variant in named.items()
                for seed in seeds
            ),
            pretrained=pretrained,
            start=self._start,
            gain_probe=self.tables[table_name].gain_probe(windows(train)),
            illustrated=False,
        )
