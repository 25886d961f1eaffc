"""Protocols that test in another operating condition, or on another machine."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Literal

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.recording import Recording
from jaxfault.protocols.base import Protocol
from jaxfault.protocols.folds import Fact, several
from jaxfault.protocols.task import Split, Task


class ConditionTransfer(Protocol):
    kind: Literal["condition-transfer"] = "condition-transfer"

    def description(self) -> str:
        return "Trained on one operating condition and tested on another."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        sides = {
            name: Split.whole(group) for name, group in several("condition", recordings).items()
        }
        for source, target in permutations(sides, 2):
            yield Task(f"{source}->{target}", source, target, sides[source], sides[target])


class UnseenCondition(Protocol):
    kind: Literal["unseen-condition"] = "unseen-condition"

    def description(self) -> str:
        return "Each operating condition is held out in turn, and the others are trained on."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        return _leave_one_out("condition", recordings, ())


class UnseenMachine(Protocol):
    kind: Literal["unseen-machine"] = "unseen-machine"
    hold_out: tuple[str, ...] = ()
    """The machines to test on; by default each in turn."""

    def description(self) -> str:
        held = " and ".join(self.hold_out) or "each machine in turn"
        return f"Tested on {held}, after training on the other recordings alone."

    def split(self, recordings: Sequence[Recording]) -> Iterator[Task]:
        return _leave_one_out("machine", recordings, self.hold_out)


def _leave_one_out(
    fact: Fact, recordings: Sequence[Recording], targets: Sequence[str]
) -> Iterator[Task]:
    groups = several(fact, recordings)
    for target in targets or groups:
        if target not in groups:
            raise InputError(unknown_name(fact, target, groups))
        others = [name for name in groups if name != target]
        source = others[0] if len(others) == 1 else "rest"
        train = Split.whole(index for name in others for index in groups[name])
        yield Task(f"{source}->{target}", source, target, train, Split.whole(groups[target]))
