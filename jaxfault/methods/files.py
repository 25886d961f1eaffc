"""Loading a user's method file as a module, here and again in each worker."""

import copyreg
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from jaxfault.common.errors import InputError
from jaxfault.methods.base import Method
from jaxfault.methods.mistakes import USERS_FILES, located
from jaxfault.methods.versions import code_version, remember_version

MODULE = "jaxfault_user_method"
"""Whatever its file is called, so that a saved model finds the file's classes after a renaming."""

_neighbours: dict[str, Path] = {}
"""The modules that the last file imported from beside itself."""


def methods_in_file(path: Path) -> list[type[Method]]:
    """Run a user's Python file, and return the named methods that it defines."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such method file. Check the path.")
    if not (methods := _load(path.resolve())):
        raise InputError(
            f"{path} defines no method. Subclass jaxfault.Method or jaxfault.NetworkMethod, and "
            "give the class a `name`."
        )
    return methods


def is_users_module(name: str) -> bool:
    """Whether the user has run it already: their script, their method file or its neighbour."""
    return name in sys.modules and name in ("__main__", MODULE, *_neighbours)


def _load(path: Path) -> list[type[Method]]:
    module = sys.modules[MODULE] = ModuleType(MODULE)
    module.__file__, source = str(path), path.read_bytes()
    USERS_FILES.add(path)
    with located(), _importing_from(path.parent):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    methods = [
        value
        for value in dict.fromkeys(each for each in vars(module).values() if isinstance(each, type))
        if issubclass(value, Method) and value.__module__ == MODULE and "name" in vars(value)
    ]
    for method in methods:
        remember_version(method, path, source, _neighbours.values())
        # By value, its class would take along all that its file holds, such as a PyTorch model.
        copyreg.pickle(method, lambda own: _by_file(path, own))
    return methods


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Modules in `folder` come first, as they do for a script, and are read afresh."""
    while _neighbours:
        sys.modules.pop(_neighbours.popitem()[0], None)
    before, caching = set(sys.modules), sys.dont_write_bytecode
    invalidate_caches()
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # it would hide an edit made within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = caching
        sys.path.remove(str(folder))
        if (
            str(folder) not in sys.path
        ):  # for imports inside functions; last, so that it hides nothing
            sys.path.append(str(folder))
        for name in sorted(sys.modules.keys() - before):
            file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
            home = folder / name.partition(".")[0]
            if file == home.with_suffix(".py") or file.is_relative_to(home):
                _neighbours[name] = file
        USERS_FILES.update(_neighbours.values())


def _by_file(path: Path, method: Method) -> tuple[Any, ...]:
    return _blank, (path, method.name, code_version(type(method))), method.__getstate__()


def _blank(path: Path, name: str, version: str) -> Method:
    method = _class_in(path, name, version)
    return method.__new__(method)


@cache
def _class_in(path: Path, name: str, version: str) -> type[Method]:
    for method in methods_in_file(path):
        if (method.name, code_version(method)) == (name, version):
            return method
    raise InputError(f"{path} was edited while the run was starting. Give the command again.")
