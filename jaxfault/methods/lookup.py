"""From a name or a user's file to a method's class."""

import inspect
import linecache
import runpy
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import METHODS


def built_in(name: str) -> type[Method]:
    if name not in METHODS:
        raise InputError(unknown_name("method", name, METHODS))
    entry = METHODS[name]
    method: type[Method] = getattr(import_module(f"{__package__}.{entry.module}"), entry.class_name)
    return method


def methods_in_file(path: Path) -> list[type[Method]]:
    """Run a user's Python file, and return the named methods that it defines."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such method file. Check the path.")
    # Under a name that cannot be imported, its classes travel to the workers whole.
    module = "jaxfault_user_method"
    defined = [
        value
        for value in runpy.run_path(str(path), run_name=module).values()
        if isinstance(value, type)
        and issubclass(value, Method)
        and value.__module__ == module
        and "name" in vars(value)
    ]
    if not defined:
        raise InputError(
            f"{path} defines no method. Subclass jaxfault.Method or jaxfault.NetworkMethod, and "
            "give the class a `name`."
        )
    return defined


def check_own(method: type[Method]) -> None:
    """Refuse a user's method that is unfinished or that passes for a built-in one."""
    name = getattr(method, "name", "")
    if not name or (name in METHODS and method is not built_in(name)):
        raise InputError(f'Give {method.__name__} a name of its own, as in `name = "mine"`.')
    if inspect.isabstract(method):
        raise InputError(f"{name} must define {', '.join(sorted(method.__abstractmethods__))}.")


def code_version(method: type[Method]) -> str:
    """A built-in method's version; for a user's, also a digest of the files it is written in."""
    files = {
        member.__code__.co_filename
        for base in method.__mro__
        if issubclass(base, Method) and not base.__module__.startswith(f"{__package__}.")
        for member in vars(base).values()
        if inspect.isfunction(member) and member.__module__ == base.__module__
    }
    linecache.checkcache()
    source = "".join(line for file in sorted(files) for line in linecache.getlines(file))
    return (
        f"{method.version}-{sha256(source.encode()).hexdigest()[:12]}"
        if files
        else f"{method.version}"
    )
