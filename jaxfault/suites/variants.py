"""From the methods that were asked for, and a suite's settings and sweeps, to named variants."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.methods.base import Method
from jaxfault.methods.catalog import METHODS
from jaxfault.methods.lookup import built_in, check_own, code_version, methods_in_file
from jaxfault.suites.loading import Suite

Request = str | Path | type[Method] | Method
"""A name, a name with settings as in "mlcae-knn[k=7]", a user's file, a class or an instance."""

Choice = tuple[type[Method], dict[str, Any]]

_NAME = re.compile(r"\s*([^\[\]]+?)\s*(?:\[([^\[\]]*)\])?\s*")
_MOST_VARIANTS = 1000


def choose(suite: Suite, requests: Request | Sequence[Request] | None) -> list[Choice]:
    """Each requested method's class, with the settings that are part of its name."""
    own = {
        method.name: method
        for part in (suite, *suite.included)
        for entry in part.file.methods
        if entry.endswith(".py")
        for method in methods_in_file(part.folder / entry)
    }
    folder = suite.folder if requests is None else Path()
    asked = suite.file.methods if requests is None else requests
    if isinstance(asked, str | Path | type | Method):
        asked = [asked]
    choices = [choice for request in asked for choice in _choices(request, folder, own)]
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

        def known(values: Mapping[str, Any], fields: Any = method.model_fields) -> dict[str, Any]:
            return {key: value for key, value in values.items() if key in fields}

        settings = part.file.settings
        base = known(settings.get("all", {})) | settings.get(method.name, {})
        if samples_per_turn and method.revolutions and all(s.manifest for s in part.file.data):
            base.setdefault("window", _window(samples_per_turn * method.revolutions))
        lists = part.file.sweep.get(method.name, {}) if sweep else {}
        swept = {
            key: values for key, values in lists.items() if key not in fixed | known(overrides)
        }
        for point in product(*swept.values()):
            varied = fixed | dict(zip(swept, point, strict=True))
            built = method.checked(base | known(overrides) | varied, method.name)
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


def _window(samples: float) -> int:
    """The nearest power of two, within the sizes at which the networks make sense."""
    return 1 << min(max(round(math.log2(samples)), 8), 13)


def _choices(request: Request, folder: Path, own: Mapping[str, type[Method]]) -> Iterator[Choice]:
    if isinstance(request, Method):
        check_own(type(request))
        yield type(request), request.model_dump(exclude_unset=True)
    elif isinstance(request, type):
        check_own(request)
        yield request, {}
    elif str(request).endswith(".py"):
        for method in methods_in_file(folder / request):
            yield from _choices(method, folder, own)
    else:
        parsed = _NAME.fullmatch(str(request))
        pairs = [pair.split("=") for pair in parsed[2].split(",")] if parsed and parsed[2] else []
        if not parsed or any(len(pair) != 2 for pair in pairs):
            raise InputError(f"{request!r} is no method. Write one as svm or as mlcae-knn[k=7].")
        method = own.get(parsed[1]) or built_in(parsed[1])
        check_own(method)
        yield method, {key.strip(): value.strip() for key, value in pairs}


def _check_tables(part: Suite, own: Mapping[str, type[Method]]) -> None:
    """A misspelling is an error even in the table of a method that is not run this time."""
    everyone = {name: built_in(name) for name in METHODS} | dict(own)
    keys = {name: set(method.model_fields) for name, method in everyone.items()}
    for_all = {"all": set().union(*keys.values())}
    for section, allowed in ("settings", keys | for_all), ("sweep", keys):
        for name, table in getattr(part.file, section).items():
            where = f"{part.name}: in [{section}.{name}]"
            if name not in allowed:
                raise InputError(f"{where}: {unknown_name('method', name, allowed)}")
            if misspelt := sorted(set(table) - allowed[name]):
                raise InputError(f"{where}: {unknown_name('key', misspelt[0], allowed[name])}")
