"""What a file says about its sample rate, and the one rate that follows from it all."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from jaxfault.common.errors import InputError

PLAUSIBLE_HERTZ = (200.0, 1e7)
"""A rate without a unit is believed in this range. Below, it may be kHz, ms or a shaft speed."""

AGREEMENT = 1e-3
HOW_TO_GIVE = "Give it in Hz with --sample-rate or in the manifest's sample_rate column."

_RATE_NAME = re.compile(r"(?:fs|srate|sampl(?:e|ing)(?:rate|freq|frequency))(?:in)?(k?hz)?")
_STEP_NAMES = {"dt", "deltat", "deltax"}


@dataclass(frozen=True)
class RateClue:
    """One source's word on the rate. With a `doubt` it can contradict a rate but not supply one."""

    source: str
    readings: tuple[float, ...]
    tolerance: float = 0.0
    doubt: str = ""
    jumps: int = 0

    def allows(self, hertz: float) -> bool:
        slack = self.tolerance + AGREEMENT
        return not self.readings or any(abs(each - hertz) <= slack * each for each in self.readings)


def roundest(hertz: float, tolerance: float) -> float:
    """The number with the fewest digits within a relative `tolerance` of `hertz`."""
    rounded = (float(f"{hertz:.{digits}g}") for digits in range(1, 12))
    return next((each for each in rounded if abs(each - hertz) <= tolerance * hertz), hertz)


def step_clue(source: str, seconds: float) -> RateClue:
    """The rate of a stated time step, which files commonly round to six digits."""
    if not 1e-12 < seconds < math.inf:
        return RateClue(source, (), doubt=f"is {seconds:g}")
    return RateClue(source, (roundest(1 / seconds, 5e-6),), tolerance=5e-6)


def named_clues(name: str, value: float) -> list[RateClue]:
    """The clue in a named number, if its name can mean nothing but the rate or the time step."""
    letters = re.sub(r"[^a-z0-9]", "", name.rpartition(".")[2].lower())
    if match := _RATE_NAME.fullmatch(letters):
        clue = RateClue(repr(name), (value * (1000 if match[1] == "khz" else 1),))
    elif letters in _STEP_NAMES:
        clue = step_clue(repr(name), value)
    else:
        return []
    has_unit = letters.endswith("hz")
    lowest, highest = PLAUSIBLE_HERTZ
    if clue.doubt or (1 if has_unit else lowest) <= clue.readings[0] <= highest:
        return [clue]
    return [RateClue(repr(name), (), doubt=f"is {value:g}, in a unit that is not clear")]


def settle_rate(clues: Sequence[RateClue], given: float | None) -> float | None:
    """The most exact rate on offer, or None. Raises if any two sources disagree."""
    if given is not None:
        if not 0 < given < math.inf:
            raise InputError(f"the sample rate must be a positive number of Hz, not {given:g}.")
        clues = [*clues, RateClue("the rate you gave", (float(given),))]
    certain = [clue for clue in clues if not clue.doubt]
    if not certain:
        return None
    best = min(certain, key=lambda clue: clue.tolerance)
    for clue in clues:
        if not clue.allows(best.readings[0]):
            raise InputError(
                f"the sample rates disagree: {best.source} says {best.readings[0]:,.8g} Hz, but "
                f"{clue.source} says {clue.readings[0]:,.8g} Hz. Correct or remove the wrong one."
            )
    return best.readings[0]


def ask_for_rate(clues: Sequence[RateClue]) -> str:
    reasons = "; ".join(f"{clue.source} {clue.doubt}" for clue in clues)
    return f"the sample rate is not known: {reasons or 'the file states none'}. {HOW_TO_GIVE}"
