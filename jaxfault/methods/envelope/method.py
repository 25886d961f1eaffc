"""Our own method: what envelope spectra show at each bearing's own fault orders."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxfault.common.arrays import Floats
from jaxfault.common.errors import InputError
from jaxfault.data.recording import LABELS
from jaxfault.engine.fits import Fitted, TrainingSet
from jaxfault.engine.weights import Weights
from jaxfault.methods.base import Method, Scores
from jaxfault.methods.envelope.findings import Findings
from jaxfault.methods.envelope.view import FaultLines
from jaxfault.methods.envelope.weighing import Calibration, doubts, log_odds
from jaxfault.windows.features import Features
from jaxfault.windows.views import View

_REPLACED = ("read/", "fault_bias", "refine/", "compare/", "score/", "rejector/")
_NOT_FITTED = np.array([f"it reads as {label}, a class that the model lacks" for label in LABELS])


class Envelope(Method):
    """It learns nothing from a training set but which of its four classes to name."""

    name = "envelope"
    developed_on = (
        "CWRU",
        "CWRU fan end",
        "HIT-SM",
        "Paderborn",
        "UESTC",
        "adi",
        "mfpt",
        "gearbox",
    )
    version = 3
    seeded = False
    cpu_only = True

    # Another machine is always far from the training windows, so distance would reject it whole.
    rejector: str = "majority"

    @classmethod
    def setting_names(cls, values: Mapping[str, Any] = {}) -> set[str]:
        return super().setting_names(values) - {"window", "hop"}  # the shaft's speed sets both

    @classmethod
    def migrated(
        cls, version: int, settings: dict[str, Any], fitted: Fitted
    ) -> tuple[dict[str, Any], Fitted]:
        if version >= 3:
            return settings, fitted
        # Those held a network, which the calibration replaces along with its settings.
        kept = {name: w for name, w in fitted.weights.items() if not name.startswith(_REPLACED)}
        return {}, Fitted(kept | _calibration(), fitted.classes, (len(Findings._fields),))

    def view(self) -> View:
        return FaultLines()

    def check(self, classes: Sequence[str]) -> None:
        if strangers := [label for label in classes if label not in LABELS]:
            raise InputError(
                f"envelope looks for a fault by its order, so it cannot learn {strangers[0]!r}. "
                f"Name the classes {', '.join(LABELS)}, or choose another method."
            )

    def fit(self, training: TrainingSet) -> Fitted:
        return training.fitted(_calibration())

    def embed(self, fitted: Fitted, features: Features) -> Floats:
        # A fault may show in one direction alone, so each finding is its highest in any channel.
        findings: Floats = np.atleast_3d(np.asarray(features)).max(axis=-1)
        return findings

    def classify(self, fitted: Fitted, embedding: Floats) -> Scores:
        calibration = Calibration(*fitted.weights["calibration"])
        odds, reasons = log_odds(embedding, calibration), doubts(embedding, calibration)
        top, asked = odds.argmax(axis=1), [LABELS.index(label) for label in fitted.classes]
        foreign = ~np.isin(top, asked) & (reasons == "")
        return Scores(odds[:, asked], reasons=np.where(foreign, _NOT_FITTED[top], reasons))


def _calibration() -> Weights:
    return {"calibration": np.array(Calibration())}
