"""What was chosen for each task without its test labels, and how far the oracle is ahead."""

from collections.abc import Iterator

from jaxfault.report.study import METRICS, Study, Tasks, interval
from jaxfault.report.tables.table import BLANK, Table, percent, sentences
from jaxfault.results.record import ORACLE, TUNED, Choice
from jaxfault.results.statistics import Estimate, difference


def choices(study: Study) -> Iterator[Table]:
    for method in study.methods:
        oracle = f"{method.removesuffix(f'[{TUNED}]')}[{ORACLE}]"
        if method.endswith(f"[{TUNED}]") and oracle in study.methods:
            yield _choices(study, method, oracle)


def _choices(study: Study, tuned: str, oracle: str) -> Table:
    metric = study.part.lead_metric

    def gap(tasks: Tasks) -> Estimate | None:
        return difference(*(study.grids.grid(name, metric, tasks) for name in (oracle, tuned)))

    def tested(tasks: Tasks) -> list[str]:
        scores = [study.score(name, metric, tasks) for name in (tuned, oracle)]
        return [*scores, percent(found.mean if (found := gap(tasks)) else None, "+")]

    def settings(choice: Choice) -> str:
        """Those in which the variants differ; or its name, if the report leaves it out."""
        if choice.variant not in study.part.methods:
            return choice.variant
        common, own = (study.part.methods[name].settings for name in (tuned, choice.variant))
        differing = [f"{key}={own[key]}" for key in sorted(own) if own[key] != common.get(key)]
        return ", ".join(differing) or choice.variant

    rows = []
    for task in study.tasks:
        choice, picked = (study.part.methods[name].choices[task.name] for name in (tuned, oracle))
        chosen = [settings(choice), percent(choice.score), str(choice.tied)]
        rows.append([task.name, *chosen, *tested([task]), settings(picked)])
    rows.append(["Mean", BLANK, BLANK, BLANK, *tested(study.tasks), BLANK])
    columns = ["Task", "Chosen", "Validation", "Tied", "Test", "Oracle", "Gap", "Oracle's pick"]
    ends = interval(gap(study.tasks), "+").partition(" ‡")[0]
    note = sentences(
        "Each choice is the variant with the best mean over seeds on a validation split of that",
        "task's source. Tied: the variants with that score, among which the Brier score on the",
        "same split decides, and then their order.",
        "The oracle picks by test labels, so its score is a ceiling and no fair result.",
        f"The 95% interval of the mean gap is {ends}." * (ends != BLANK),
    )
    title = f"{METRICS[metric]} (%) of {study.label(tuned)}, and its oracle"
    return study.table(title, columns, rows, note, ends_in_mean=True)
