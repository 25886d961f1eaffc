"""Knowing when a method's code has changed, so that its saved fits are not reused."""

import ast
import inspect
import linecache
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from weakref import WeakKeyDictionary

from jaxfault.methods.base import Method
from jaxfault.methods.mistakes import DEFINED_AT

_as_loaded: WeakKeyDictionary[type, str] = WeakKeyDictionary()


def code_version(method: type[Method]) -> str:
    """A built-in method's version; for a user's, also a digest of the code that it rests on."""
    code = _as_loaded.get(method) or _files_of_its_functions(method)
    digest = f"-{sha256(code.encode()).hexdigest()[:12]}" if code else ""
    return f"{method.version}{digest}"


def remember_version(method: type, path: Path, source: bytes, neighbours: Iterable[Path]) -> None:
    """Of a method that has just been loaded from its file, which may be edited at any time."""
    used = _statements_behind(method.__name__, ast.parse(source))
    beside = [sha256(file.read_bytes()).hexdigest() for file in neighbours]
    _as_loaded[method] = "".join([*map(ast.dump, used), *beside])
    own = (each.lineno for each in used if getattr(each, "name", "") == method.__name__)
    DEFINED_AT[method] = f"{path}, line {next(own, 1)}"


def _statements_behind(name: str, module: ast.Module) -> list[ast.stmt]:
    """All but the classes and functions that `name` never reaches, such as another method."""
    unreached = [
        each
        for each in module.body
        if isinstance(each, ast.ClassDef | ast.FunctionDef) and not each.decorator_list
    ]
    while True:
        used = [each for each in module.body if each not in unreached]
        nodes = (node for each in used for node in ast.walk(each))
        names = {name, *(node.id for node in nodes if isinstance(node, ast.Name))}
        if not any(each.name in names for each in unreached):
            return used
        unreached = [each for each in unreached if each.name not in names]


def _files_of_its_functions(method: type[Method]) -> str:
    """For a class from a script or a notebook. A built-in method has none."""
    files = {
        member.__code__.co_filename
        for base in method.__mro__
        if issubclass(base, Method) and not base.__module__.startswith(f"{__package__}.")
        for member in vars(base).values()
        if inspect.isfunction(member) and member.__module__ == base.__module__
    }
    linecache.checkcache()
    return "".join(line for file in sorted(files) for line in linecache.getlines(file))
