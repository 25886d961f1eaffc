"""From the methods that were asked for, and a suite's settings and sweeps, to named variants."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import METHODS, PARTS
from jaxfault.methods.files import methods_in_file
from jaxfault.methods.lookup import built_in, check_own, declares_window
from jaxfault.methods.parts import part_class
from jaxfault.methods.versions import code_version
from jaxfault.suites.loading import Suite
from jaxfault.suites.schema import SuiteFile

MethodRequest = str | Path | type[Method] | Method
"""A name, a name with settings as in "mlcae-knn[k=7]" or "mlcae-knn[k=1|5]", a user's file, a
class or an instance."""

Choice = tuple[type[Method], dict[str, Any]]

_NAME = re.compile(r"\s*(.+\.py|[^\[\]]+?)\s*(?:\[([^\[\]]*)\])?\s*")
_REVOLUTIONS = 2  # in a window, by default, on a user's own recordings
_MOST_VARIANTS = 1000


def choose(suite: Suite, requests: MethodRequest | Sequence[MethodRequest] | None) -> list[Choice]:
    """Each requested method's class, with the settings that are part of its name."""
    load = cache(methods_in_file)  # once, however many of its variants are named
    own = {
        method.name: method
        for part in (suite, *suite.included)
        for name, _ in map(_parsed, part.file.methods)
        if name.endswith(".py")
        for method in load(part.folder / name)
    }
    folder = suite.folder if requests is None else Path()
    asked = suite.file.methods if requests is None else requests
    if isinstance(asked, str | Path | type | Method):
        asked = [asked]

    def named(name: str) -> list[type[Method]]:
        return load(folder / name) if name.endswith(".py") else [own.get(name) or built_in(name)]

    choices = [choice for request in asked for choice in _choices(request, named)]
    for method, _ in choices:
        check_own(method)
    if not choices:
        raise InputError("No method was named. `jaxfault list` shows them.")
    own |= {method.name: method for method, _ in choices}
    for part in suite.parts:
        _check_tables(part, own)
    return choices


def variants(
    part: Suite,
    choices: Sequence[Choice],
    overrides: Mapping[str, Any],
    samples_per_turn: float | None = None,
    sweep: bool = True,
) -> dict[str, Method]:
    """Each method's variants by name. `overrides` go to every method that has the key."""
    named: dict[str, Method] = {}
    for method, fixed in choices:
        settings = part.file.settings
        lists = part.file.sweep.get(method.name, {}) if sweep else {}
        swept = {key: values for key, values in lists.items() if key not in {*fixed, *overrides}}
        common = settings.get("all", {})
        on_own_data = all(spec.manifest for spec in part.file.data)
        if samples_per_turn and on_own_data and not declares_window(method):
            common = {"window": _window(samples_per_turn * _REVOLUTIONS)} | common
        for point in product(*swept.values()):
            varied = fixed | dict(zip(swept, point, strict=True))
            offered = common | settings.get(method.name, {}) | dict(overrides) | varied
            # A table may also serve variants with other parts, but a name says what it means.
            keys = method.setting_names(offered) | varied.keys()
            built = method.checked({k: v for k, v in offered.items() if k in keys}, method.name)
            label = ",".join(f"{key}={getattr(built, key)}" for key in sorted(varied))
            name = f"{method.name}[{label}]" if label else method.name
            twin = type(named.setdefault(name, built))
            if twin is not method and code_version(twin) != code_version(method):
                raise InputError(f"Two different methods are named {name}. Rename one.")
            if mutable := [key for key, value in built if not isinstance(value, Hashable)]:
                raise InputError(
                    f"{name}: the setting {mutable[0]} must not be mutable. Use a tuple."
                )
            if len(named) > _MOST_VARIANTS:
                raise InputError(f"{part.name} has over {_MOST_VARIANTS} variants. Sweep fewer.")
    return named


def methods_named(request: MethodRequest, overrides: Mapping[str, Any]) -> dict[str, Method]:
    """The methods that one request names, apart from any suite's settings."""
    bare = Suite("", SuiteFile.model_construct(), Path())
    return variants(bare, choose(bare, request), overrides)


def _window(samples: float) -> int:
    """The nearest power of two, within the sizes at which the networks make sense."""
    return 1 << min(max(round(math.log2(samples)), 8), 13)


def _choices(request: MethodRequest, named: Callable[[str], list[type[Method]]]) -> list[Choice]:
    if isinstance(request, Method):
        return [(type(request), {key: getattr(request, key) for key in request.model_fields_set})]
    if isinstance(request, type):
        return [(request, {})]
    name, settings = _parsed(str(request))
    lists = [[value.strip() for value in values.split("|")] for values in settings.values()]
    if math.prod(map(len, lists)) > _MOST_VARIANTS:
        raise InputError(f"{name} has over {_MOST_VARIANTS} variants. Sweep fewer.")
    points = [dict(zip(settings, point, strict=True)) for point in product(*lists)]
    return [(method, point) for method in named(name) for point in points]


def _parsed(request: str) -> tuple[str, dict[str, Any]]:
    """A method's name or file, and the settings in brackets after it."""
    parsed = _NAME.fullmatch(request)
    pairs = [pair.split("=") for pair in parsed[2].split(",")] if parsed and parsed[2] else []
    if not parsed or any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f"{request!r} is no method. Write one as svm or as mlcae-knn[k=7], and a sweep as "
            "mlcae-knn[k=1|5|15]."
        )
    return parsed[1], {key.strip(): value.strip() for key, value in pairs}


def _check_tables(part: Suite, own: Mapping[str, type[Method]]) -> None:
    """A misspelling is an error even in the table of a method that is not run this time."""
    everyone = {name: built_in(name) for name in METHODS} | dict(own)
    of_parts = {
        role: {key for name in names for key in part_class(role, name).model_fields}
        for role, names in PARTS.items()
    }
    keys = {name: method.setting_names() for name, method in everyone.items()}
    for name, method in everyone.items():
        keys[name].update(*(of_parts[role] for role in PARTS.keys() & method.model_fields.keys()))
    for_all = {"all": set().union(*keys.values())}
    for section, allowed in ("settings", keys | for_all), ("sweep", keys):
        for name, table in getattr(part.file, section).items():
            where = f"{part.name}: in [{section}.{name}]"
            if name not in allowed:
                raise InputError(f"{where}: {unknown_name('method', name, allowed)}")
            if misspelt := sorted(set(table) - allowed[name]):
                raise InputError(f"{where}: {unknown_name('key', misspelt[0], allowed[name])}")
