"""Choosing among a method's variants: `tuned` by the source's validation split, `oracle` by test.

A task's choice rests on that task's fits alone, since one task's source is another's target.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, takewhile
from statistics import fmean

from jaxfault.results.coverage import covering
from jaxfault.results.record import (
    ORACLE,
    TUNED,
    Choice,
    FitRecord,
    MethodRecord,
    PartRecord,
    family,
)

_Fits = Mapping[tuple[str, str, int], FitRecord]
"""By method, task and seed."""
_Scores = Mapping[str, Sequence[Mapping[str, float]]]
"""On one task: by variant, seed and metric."""


def with_choices(part: PartRecord, fits: Iterable[FitRecord]) -> tuple[PartRecord, list[FitRecord]]:
    """The part with its tuned methods and their oracles, and the scores that those borrow."""
    validated = {
        (fit.method, task, fit.seed): fit
        for fit in fits
        for task, scores in fit.scores.items()
        if fit.part == part.name and "validation_accuracy" in scores
    }
    sweeps: dict[str, list[str]] = {}
    for variant in filter({method for method, _, _ in validated}.__contains__, part.methods):
        sweeps.setdefault(family(variant), []).append(variant)
    methods, borrowed, tasks = dict(part.methods), [], [task.name for task in part.tasks]
    for stem, variants in sweeps.items():
        seeds = {task: n for task in tasks if (n := _common_seeds(validated, variants, task))}
        if len(variants) < 2 or not seeds:
            continue
        scores = {
            task: {v: [validated[v, task, s].scores[task] for s in range(n)] for v in variants}
            for task, n in seeds.items()
        }
        for rule, (metrics, words) in _rules(part.lead_metric, len(variants)).items():
            name, choices = f"{stem}[{rule}]", {t: _best(scores[t], metrics) for t in seeds}
            record = _record([part.methods[variant] for variant in variants], words, choices)
            methods[name] = covering(record, seeds, tasks)
            borrowed += [
                validated[choice.variant, task, seed].on([task]).model_copy(update={"method": name})
                for task, choice in choices.items()
                for seed in range(seeds[task])
            ]
    return part.model_copy(update={"methods": methods}), borrowed


def _rules(lead: str, variants: int) -> dict[str, tuple[dict[str, int], str]]:
    """For each, the metrics that rank the variants, with their signs, and words for captions."""
    best = f"for each task, the best of {variants} variants by mean {lead.replace('_', ' ')}"
    honest = {f"validation_{lead}": 1, "validation_accuracy": 1, "validation_brier_score": -1}
    return {
        TUNED: (honest, f"{best} on a validation split of its source, with no test label"),
        ORACLE: ({lead: 1}, f"{best} on the TEST labels, which is a ceiling and no fair result"),
    }


def _common_seeds(fits: _Fits, variants: Sequence[str], task: str) -> int:
    """How many seeds, from 0 on, every variant has."""
    return len([*takewhile(lambda seed: all((v, task, seed) in fits for v in variants), count())])


def _best(scores: _Scores, signs: Mapping[str, int]) -> Choice:
    """Each metric's mean over seeds breaks the ties of those before it; at last, the first wins."""
    # Rounded, so that the order in which equal scores are summed decides nothing.
    ranks = {
        variant: [
            round(sign * fmean(s.get(name, 0) for s in seeds), 9) for name, sign in signs.items()
        ]
        for variant, seeds in scores.items()
    }
    winner = max(ranks, key=ranks.__getitem__)
    tied = sum(rank[0] == ranks[winner][0] for rank in ranks.values())
    return Choice(variant=winner, score=ranks[winner][0], tied=tied)


def _record(
    variants: Sequence[MethodRecord], words: str, choices: dict[str, Choice]
) -> MethodRecord:
    """A setting in which the variants differ is None."""
    first = variants[0]
    return MethodRecord(
        settings={
            key: value if all(each.settings.get(key) == value for each in variants) else None
            for key, value in first.settings.items()
        },
        version=first.version,
        bibtex=first.bibtex,
        seeds=first.seeds,
        seeded=any(each.seeded for each in variants),
        adapts=any(each.adapts for each in variants),
        pretrained=any(each.pretrained for each in variants),
        developed_on=first.developed_on,
        selection=words,
        validation_split=next((v.validation_split for v in variants if v.validation_split), ""),
        choices=choices,
    )
