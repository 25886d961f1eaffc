"""From a name to a built-in method, and the checks on a method of a user's own."""

import inspect
from pkgutil import resolve_name

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import METHODS, RIVALS
from jaxfault.methods.mistakes import mistake_in


def built_in(name: str) -> type[Method]:
    if name not in METHODS:
        raise InputError(unknown_name("method", name, METHODS))
    method: type[Method] = resolve_name(f"{__package__}.{METHODS[name].place}")
    return method


def is_built_in(method: type[Method]) -> bool:
    return method.name in METHODS and method is built_in(method.name)


def check_own(method: type[Method]) -> None:
    """Refuse a user's method that is unfinished or that passes for a built-in one."""
    name = getattr(method, "name", "")
    if not name or (name in METHODS and not is_built_in(method) and not _is_own_rival(method)):
        raise mistake_in(
            method, f'Give {method.__name__} a name of its own, as in `name = "mine"`.'
        )
    missing = set(method.__abstractmethods__)
    if method.model_fields["decision"].default == "own" and method.classify is Method.classify:
        missing.add("classify")
    if missing:
        raise mistake_in(method, f"{method.__name__} must define {', '.join(sorted(missing))}.")


def _is_own_rival(method: type[Method]) -> bool:
    """Whether it is a user's version of a standard method, and has not just inherited the name."""
    return method.name in RIVALS and not issubclass(method, built_in(method.name))


def declares_window(method: type[Method]) -> bool:
    """Whether its class sets a window of its own, which no default for a data set may replace."""
    own = (base for base in method.__mro__ if base is not Method)
    return any("window" in inspect.get_annotations(base) for base in own)
