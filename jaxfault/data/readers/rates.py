"""What a file says about its sample rate, and the one rate that follows from it all."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from jaxfault.common.errors import InputError
from jaxfault.data.spelling import letters_of

PLAUSIBLE_HERTZ = (200.0, 1e7)
"""A rate without a unit is believed in this range. Below, it may be kHz, ms or a shaft speed."""

AGREEMENT = 1e-3
COARSEST = 2e-3
"""Rounded times give a rate only if they fix it as closely as this."""
HOW_TO_GIVE = "Give it in Hz with --sample-rate or in the manifest's sample_rate column."

_RATE_NAME = re.compile(
    r"(?:fs|fsamp|srate|scanrate|abtast(?:rate|frequenz)|samplespersec(?:ond)?"
    r"|sampl(?:e|ing)(?:rate|freq|frequency))(?:in)?(?P<unit>[km]?(?:hz|sa?s|sps|samples+))?"
)
_STEP_NAME = re.compile(
    r"(?:dt|delta[tx]|(?:x|wf)?increment|xincr|tinc|t(?:ime)?interval|hresolution|(?:time|xaxis)(?:step|delta)"
    r"|sampl(?:e|ing)(?:interval|period))(?:in)?(?P<unit>[mµμun]?s|[mµμun]?sec|seconds?)?"
)
_PREFIXES = {"m": 1e-3, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "n": 1e-9}
_USUAL_RATES = sorted(
    {base * 10**n for base in (10, 12, 15, 20, 24, 25, 30, 40, 48, 50, 60, 96) for n in range(6)}
    | {2**power * 10**n for power in range(3, 18) for n in range(4) if power < 12 or not n}
    | {11_025, 22_050, 44_100, 88_200, 192_000}
)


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


def step_clue(source: str, step: float | str, unit: float = 1.0) -> RateClue:
    """The rate of a stated time step, which is taken to be rounded to the digits that it shows.

    >>> step_clue("LabVIEW", "0.000156").readings
    (6400.0,)
    """
    seconds = float(step) * unit
    if not 1e-12 < seconds < math.inf:
        return RateClue(source, (), doubt=f"is {float(step):g}")
    exact = 1 / seconds
    is_round = abs(exact - round(exact)) < 1e-9 * exact
    # A round rate is no chance, except to the fixed decimals of LabVIEW, where 51,200 is 0.000020.
    is_fixed = isinstance(step, str) and re.fullmatch(r"0\.\d{5,}", step)
    digits = int("".join(map(str, Decimal(str(step)).as_tuple().digits)))
    rounded = digits > 9 and (is_fixed or not is_round)
    tolerance = max(0.5 / (digits - 0.5) if rounded else 0, 5e-6)
    rates = {float(rate) for rate in _USUAL_RATES if abs(rate - exact) <= tolerance * exact}
    rates |= {float(round(exact))} if is_round else set()
    if len(rates) == 1 or tolerance <= COARSEST:
        best = min(rates, key=lambda rate: abs(rate - exact), default=roundest(exact, tolerance))
        return RateClue(source, (best,), tolerance)
    fitting = " or ".join(f"{rate:,g}" for rate in sorted(rates)) or f"about {exact:,.0f}"
    return RateClue(source, (exact,), tolerance, f"is rounded to {step}, for {fitting} Hz")


def named_clues(name: str, value: float | str) -> list[RateClue]:
    """The clue in a named number, if its name can mean nothing but the rate or the time step."""
    letters, source = letters_of(re.sub(r".*\.|\[\d+\]$", "", name)), repr(name)
    rivals: tuple[float, ...] = ()
    if match := _RATE_NAME.fullmatch(letters):
        scale = {"k": 1e3, "m": 1e6}.get((match["unit"] or "")[:1], 1)
        clue = RateClue(source, (float(value) * scale,))
    elif match := _STEP_NAME.fullmatch(letters):
        clue = step_clue(source, value, _PREFIXES.get((match["unit"] or "")[:1], 1))
        # It may be in seconds, or not. Instruments write a step of 1 where there is no timing.
        scales = () if float(value) == 1 else (1, 1e3, 1e6, 1e9)
        rivals = tuple(reading * scale for reading in clue.readings for scale in scales)
    else:
        return []
    lowest, highest = PLAUSIBLE_HERTZ
    if not clue.readings or (1 if match["unit"] else lowest) <= clue.readings[0] <= highest:
        return [clue]
    doubt = f"is {float(value):g}, in a unit that is not clear"
    return [RateClue(source, rivals, clue.tolerance, doubt)]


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
