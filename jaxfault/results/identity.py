"""What a run folder's results depend on, so that no other results are mixed with them."""

from typing import Any

from pydantic import BaseModel, model_validator

SCORING = 2
"""Raised when the same predictions give other scores."""


class Identity(BaseModel):
    """Digests, each under the words that name it in a message."""

    scoring: int = SCORING
    run: dict[str, str] = {}
    """What all of its results depend on."""
    code: dict[str, str] = {}
    """By method."""
    settings: dict[str, dict[str, str]] = {}
    """By method, one for each variant."""

    def edited(self, new: "Identity") -> set[str]:
        """The methods whose code is no longer the one that made these results."""
        return {name for name, code in new.code.items() if self.code.get(name, code) != code}

    def difference(self, new: "Identity") -> str:
        """The first thing that keeps `new` from adding to these results; empty if none does."""
        kept = sorted(new.settings.keys() & self.settings.keys() - self.edited(new))
        pairs = [(self.run, new.run), *((self.settings[name], new.settings[name]) for name in kept)]
        changed = (key for old, now in pairs for key in now if old.get(key, now[key]) != now[key])
        return next(changed, "")

    def extended(self, new: "Identity") -> "Identity":
        """Of the folder once `new` has added to it, and outdated results have been set aside."""
        if self.scoring != new.scoring:
            return new
        kept = {name: self.settings[name] for name in self.settings.keys() - self.edited(new)}
        settings = kept | {name: kept.get(name, {}) | own for name, own in new.settings.items()}
        return Identity(run=new.run, code=self.code | new.code, settings=settings)

    @model_validator(mode="before")
    @classmethod
    def _from_its_first_form(cls, values: Any) -> Any:
        """That was one flat table."""
        if isinstance(values, dict) and "its data" in values:
            return {"scoring": 1, "run": {k: v for k, v in values.items() if k.startswith("its ")}}
        return values
