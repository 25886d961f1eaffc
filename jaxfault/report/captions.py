"""What a caption says of protocol, seeds, selection and data, and what the marks mean."""

from collections.abc import Iterable, Sequence

from jaxfault.report.tables.table import Context, counted, sentences
from jaxfault.results.record import DataRecord, PartRecord, TaskRecord, family, is_choice
from jaxfault.results.statistics import LEAST_SPARE_RECORDINGS

ADAPTS, DEVELOPED, SEEDS_ONLY, INCOMPLETE = "*", "†", "‡", "§"
_MEANINGS = {
    ADAPTS: "Adapts: it sees the target's windows, without their labels.",
    DEVELOPED: "Development data: the method was designed on a machine that it is tested on.",
    SEEDS_ONLY: (
        "The interval covers seeds only: there are too few test recordings "
        f"(under {LEAST_SPARE_RECORDINGS} beyond one for each class)."
    ),
    INCOMPLETE: "Some fits failed and gave no score; the figures rest on the others.",
}
_KINDS = {"real": "", "excerpt": "an excerpt, ", "simulated": "SIMULATED, "}


def legend(texts: Iterable[str]) -> list[str]:
    """The meanings of the marks that end any of `texts`."""
    endings = {text.rpartition(" ")[2] for text in texts if " " in text}
    used = "".join(ending for ending in endings if set(ending) <= set(_MEANINGS))
    return [f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in used]


def context(part: PartRecord, tasks: Sequence[TaskRecord]) -> Context:
    data = f"Data: {'; '.join(map(_data, part.data))}."
    shares = _shares(tasks)
    methods = part.methods.items()
    rules = _by_method({name: method.selection for name, method in methods})
    credits = dict.fromkeys(data.credit for data in part.data if data.credit)
    facts = sentences(
        f"Protocol: {part.protocol}. {part.description}",
        *dict.fromkeys(task.note for task in tasks),
        f"{seeds(part)}. Selection: {rules}.",
        *dict.fromkeys(method.validation_split for _, method in methods),
        shares,
        data,
    )
    credit = f"Credit: {' '.join(credits)}" if credits else ""
    return Context(sentences(facts, credit), sentences(data, shares), facts)


def seeds(part: PartRecord) -> str:
    return _by_method({name: counted(each.seeds, "seed") for name, each in part.methods.items()})


def _data(data: DataRecord) -> str:
    return f"{data.machine} ({_KINDS[data.kind]}{counted(data.recordings, 'recording')})"


def _shares(tasks: Sequence[TaskRecord]) -> str:
    found = [share for task in tasks for share in task.shares]
    words = [
        share if (n := found.count(share)) == len(tasks) else f"{share} ({n} of {len(tasks)} tasks)"
        for share in dict.fromkeys(found)
    ]
    return f"Train and test share: {'; '.join(words) or 'nothing'}."


def _by_method(facts: dict[str, str]) -> str:
    """One fact if all methods agree; else each with its methods, variants joined if they agree."""
    if len(set(facts.values())) == 1:
        return next(iter(facts.values()))
    of_family: dict[str, set[str]] = {}
    for name, fact in facts.items():
        of_family.setdefault(name if is_choice(name) else family(name), set()).add(fact)
    holders: dict[str, dict[str, None]] = {}
    for name, fact in facts.items():
        stem = name if is_choice(name) else family(name)
        holders.setdefault(fact, {})[stem if len(of_family[stem]) == 1 else name] = None
    return "; ".join(f"{fact} ({', '.join(names)})" for fact, names in holders.items())
