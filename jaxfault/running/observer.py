"""How a long call tells its caller what is going on."""

import sys

from jaxfault.results.run import Run


class Observer:
    """Prints messages to standard error. Subclass it to show progress too."""

    def say(self, message: str) -> None:
        print(message, file=sys.stderr)

    def planned(self, fits: int, finished: int) -> None:
        """Training is about to start; some fits may be there from an earlier run."""

    def advanced(self, fits: int) -> None:
        """So many more fits have ended."""

    def scored(self, run: Run) -> None:
        """The scores are saved. Only the report's figures remain to be drawn."""
