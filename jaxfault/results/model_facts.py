"""What a model file says of its fit, beside the weights."""

from typing import Any

from pydantic import BaseModel

from jaxfault.results.record import DataRecord


class HeldOutEstimate(BaseModel):
    """How the method did on recordings held out from fits like this one."""

    scores: dict[str, float]
    """Means over the folds; empty if the recordings could not be split."""
    split: str
    """How they were split, or why they could not be."""
    shares: list[str]
    subject: str = ""
    """What it is an estimate of, and of what it is none."""


class ModelFacts(BaseModel):
    method: str
    built_in: bool = False
    """It tells a standard method from a user's of that name. Earlier models had only the latter."""
    version: int = 1
    settings: dict[str, Any]
    sample_rate: float | None
    """The rate that recordings are brought to; None for a method that takes any."""
    data: list[DataRecord]
    trained_on: list[int] | None = None
    """Checksums by which to know its recordings again, and those of the models that it started
    from. None if one of those models did not keep them."""
    estimate: HeldOutEstimate
    versions: dict[str, str]
