"""Settings that choose a part by name, and then hold that part's own settings too."""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, model_validator

from jaxfault.common.errors import unknown_name
from jaxfault.common.settings import Settings
from jaxfault.methods.catalog import PARTS


class Part(Settings):
    """A network, an objective, a decision or a rejector. Its fields are the method's settings."""

    version: ClassVar[int] = 1
    """Raised when its results change, so that no method reuses a fit that it made before."""
    after_fitting: ClassVar[tuple[str, ...]] = ()
    """Settings that play no part in fitting: variants that differ only in these share a fit."""


@cache
def part_class(role: str, name: str) -> type[Part]:
    part: type[Part] = resolve_name(f"{__package__}.{PARTS[role][name]}")
    return part


class Composed(Settings):
    """Its settings are flat: its own fields, and those of the parts that they choose.

    A subclass changes the default of a part's setting by declaring a field of that name.
    """

    model_config = ConfigDict(extra="allow")

    @classmethod
    def part_classes(cls, values: Mapping[str, Any]) -> list[type[Part]]:
        """The parts that `values` and the defaults choose. A name that is no part is left out."""
        roles = PARTS.keys() & cls.model_fields.keys()
        chosen = {role: str(values.get(role, cls.model_fields[role].default)) for role in roles}
        return [part_class(*each) for each in sorted(chosen.items()) if each[1] in PARTS[each[0]]]

    @classmethod
    def setting_names(cls, values: Mapping[str, Any] = {}) -> set[str]:
        """What can be set, given the parts that `values` choose."""
        return {key for each in (cls, *cls.part_classes(values)) for key in each.model_fields}

    def settings(self) -> dict[str, Any]:
        """Every setting, as JSON would hold it."""
        names = self.setting_names(dict(self))
        return {key: value for key, value in self.model_dump(mode="json").items() if key in names}

    def part(self, role: str) -> Any:
        """The part that the setting `role` names, with its settings taken from these."""
        part = part_class(role, getattr(self, role))
        return part.model_construct(**{key: getattr(self, key) for key in part.model_fields})

    def changed(self, **settings: Any) -> Self:
        """A copy with other values, which are not checked."""
        return self.model_copy(update=settings)

    @model_validator(mode="after")
    def _with_its_parts_settings(self) -> Self:
        values, fields, extra = dict(self), type(self).model_fields, self.model_extra
        assert extra is not None
        for role in PARTS.keys() & fields.keys():
            if values[role] not in PARTS[role]:
                raise ValueError(unknown_name(role, values[role], PARTS[role]))
        names = self.setting_names(values)
        if strangers := sorted(self.model_fields_set - names):
            raise ValueError(unknown_name("key", strangers[0], names))
        for part in self.part_classes(values):
            checked = part.model_validate({k: values[k] for k in part.model_fields if k in values})
            extra.update((key, value) for key, value in checked if key not in fields)
        return self

    def __hash__(self) -> int:
        return hash((type(self), frozenset(self)))
