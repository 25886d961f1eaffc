"""How a long call tells its caller what is going on."""

import sys
from typing import NamedTuple

from jaxfault.results.run import Run


class Epoch(NamedTuple):
    """One epoch of one fit. The method, the training set and the seed tell the fits apart."""

    method: str
    training_set: str
    tasks: list[str]
    """Those that the fit will be tested on; none for pre-training."""
    seed: int
    number: int
    """From 1."""
    losses: dict[str, float]
    """The mean "loss", each of its named terms, and that of any "validation" windows."""


class Observer:
    """Prints messages to standard error. Subclass it to show progress too."""

    def say(self, message: str) -> None:
        print(message, file=sys.stderr)

    def planned(self, fits: int, finished: int) -> None:
        """Training is about to start; some fits may be there from an earlier run."""

    def epoch(self, epoch: Epoch) -> None:
        """A fit has ended an epoch. This is called from one other thread, as training goes on."""

    def advanced(self, fits: int) -> None:
        """So many more fits have ended."""

    def scored(self, run: Run) -> None:
        """The scores are saved. Only the report's figures remain to be drawn."""
