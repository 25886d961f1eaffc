"""The base of everything that a suite file can set."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Validated, immutable, and strict about misspelt keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
