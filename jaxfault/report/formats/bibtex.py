"""BibTeX for the methods, the data and the suites that some runs used."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files

from jaxfault.methods.references import papers_behind
from jaxfault.report.formats.latex_text import escaped
from jaxfault.report.tables.table import one_line
from jaxfault.results.record import PartRecord, family
from jaxfault.results.run import Run

DATASETS = {
    "cwru": ["cwru", "smith2015cwru"],
    "hit_sm": ["wang2022hitsm"],
    "jnu": ["li2013jnu"],
    "ottawa_2018": ["huang2018ottawa"],
    "paderborn": ["lessmeier2016paderborn"],
    "uestc": ["liu2025uestc"],
}
SUITES = {
    "cwru": ["kancharla2022mlcae"],
    "cwru-10": ["zhao2021udtl"],
    "paderborn": ["kancharla2022mlcae"],
    "paderborn-13": ["zhao2021udtl"],
    "tpccnn": ["lin2022tpccnn"],
}
"""Those whose tasks and published figures are a paper's."""

_ENTRY = re.compile(r"^[ \t]*(?=@\w+\s*\{)", re.MULTILINE)


def bibtex(runs: Sequence[Run]) -> str:
    """Each entry once, under a comment that says what it is cited for."""
    known = library()
    texts, purposes = {"jaxfault": _own_entry(runs)}, {"jaxfault": {"the software": None}}
    for part in (part for run in runs for part in run.record.parts):
        for purpose, cited in _citations(part, known):
            for key, text in cited.items():
                texts.setdefault(key, text)
                purposes.setdefault(key, {})[purpose] = None
    # BibTeX has no comments as such: it reads on from any @.
    notes = {key: one_line(", ".join(each)).replace("@", " at ") for key, each in purposes.items()}
    return "\n".join(f"% For {notes[key]}\n{text}\n" for key, text in texts.items())


def library() -> dict[str, str]:
    return entries(files("jaxfault.report").joinpath("references.bib").read_text("utf-8"))


def entries(text: str) -> dict[str, str]:
    """By key. Each starts on a line of its own."""
    found = [entry.strip() for entry in _ENTRY.split(text)[1:]]
    return {entry.partition("{")[2].partition(",")[0].strip(): entry for entry in found}


def _citations(part: PartRecord, known: dict[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    for name, method in part.methods.items():
        keys = papers_behind(family(name), method.settings)
        yield family(name), entries(method.bibtex) | {key: known[key] for key in keys}
    yield f"the suite {part.name}", {key: known[key] for key in SUITES.get(part.name, [])}
    for data, spec in zip(part.data, part.resolved.get("data", []), strict=False):
        if data.credit and (dataset := spec.get("dataset")):
            listed = {key: known[key] for key in DATASETS.get(dataset, [])}
            yield f"the data of {data.machine}", listed or _credited(dataset, data.credit)


def _credited(dataset: str, credit: str) -> dict[str, str]:
    """A set that the library lacks is cited in the words that it asks for."""
    key = re.sub(r"[^A-Za-z0-9]+", "-", dataset)
    note = escaped(credit.replace("{", "(").replace("}", ")"))  # BibTeX counts escaped braces too
    return {key: f"@misc{{{key},\n  key = {{{key}}},\n  note = {{{note}}},\n}}"}


def _own_entry(runs: Sequence[Run]) -> str:
    versions = dict.fromkeys(run.record.versions.get("jaxfault", "unknown") for run in runs)
    return (
        "@misc{jaxfault,\n"
        "  author = {{The jaxfault contributors}},\n"
        "  title = {{jaxfault}: A fast {JAX} benchmark suite for bearing fault diagnosis},\n"
        f"  note = {{Version {escaped(' and '.join(versions))}}},\n"
        "}"
    )
