"""What a table must say when it sets variants of one method side by side."""

from collections import Counter
from collections.abc import Iterable, Sequence

from jaxfault.results.record import TUNED, PartRecord, family, is_choice


def variants_warning(part: PartRecord, headings: Iterable[str]) -> str:
    """For a table with these names of rows and columns; empty unless several are variants."""
    names = {name for text in headings for name in (text, text.rpartition(" ")[0])}  # less marks
    sizes = Counter(family(name) for name in part.methods if name in names and not is_choice(name))
    swept = [name for name, size in sizes.items() if size > 1]
    return choosing_uses_test_labels(part, swept) if swept else ""


def choosing_uses_test_labels(part: PartRecord, methods: Sequence[str]) -> str:
    tuned = [f"{method}[{TUNED}]" for method in methods]
    remedy = " and ".join(tuned) if part.methods.keys() >= set(tuned) else "a run with --tune"
    return (
        f"Choosing among the variants of {' or '.join(methods)} by these scores uses test labels. "
        f"For a choice without them, see {remedy}."
    )
