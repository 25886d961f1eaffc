"""The base of everything that a suite file can set."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from jaxfault.common.errors import InputError, unknown_name


class Settings(BaseModel):
    """Validated, immutable, and strict about misspelt keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: str) -> Self:
        """These settings from a user's values, or an `InputError` that lists what is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = dict.fromkeys(_in_words(cls, problem) for problem in error.errors())
            raise InputError(f"{where}: {' '.join(problems)}") from None


def _in_words(model: type[Settings], problem: Mapping[str, Any]) -> str:
    path = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] == "extra_forbidden":
        inside = f"In {'.'.join(path[:-1])}: " if path[:-1] else ""
        return inside + unknown_name("key", path[-1], _keys_at(model, path[:-1]))
    if problem["type"] == "missing":
        return f"The key {'.'.join(path)} is missing."
    if problem["type"] == "union_tag_invalid":
        kinds = problem["ctx"]["expected_tags"].replace("'", "").split(", ")
        return f"In {'.'.join(path)}: {unknown_name('kind', problem['ctx']['tag'], kinds)}"
    if problem["type"] in ("tuple_type", "list_type"):
        key, value = ".".join(path), problem["input"]
        mended = f"[[{key}]]" if isinstance(value, Mapping) else f"[{value!r}]"
        return f"{key} must be a list. Write {mended}."
    message = problem["msg"].removeprefix("Value error, ").removesuffix(".")
    given = "" if isinstance(problem["input"], Mapping) else f" is {problem['input']!r}"
    return f"{'.'.join(path)}{given}: {message}.".removeprefix(": ")


def _keys_at(model: type[Settings], path: list[str]) -> set[str]:
    """The keys of the table at `path`. A step that is no key picks one kind of table."""
    models = [model]
    for step in path:
        fields = [each.model_fields[step] for each in models if step in each.model_fields]
        models = [inner for field in fields for inner in _models_in(field.annotation)] or [
            each for each in models if each.model_fields["kind"].default == step
        ]
    return {key for each in models for key in each.model_fields}


def _models_in(annotation: Any) -> list[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]
