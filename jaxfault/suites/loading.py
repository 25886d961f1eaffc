"""From a built-in name, a TOML file, a manifest, a folder or a table to a suite."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxfault.common.errors import InputError, unknown_name
from jaxfault.data.readers.options import split_options
from jaxfault.data.spec import DataSpec
from jaxfault.suites.catalog import built_in_machines, built_in_suites
from jaxfault.suites.schema import SuiteFile


@dataclass(frozen=True)
class Suite:
    name: str
    file: SuiteFile
    folder: Path
    """Where its relative paths start."""
    included: tuple["Suite", ...] = ()

    @property
    def parts(self) -> tuple["Suite", ...]:
        """The suites that hold the data: those it includes, or itself."""
        return self.included or (self,)

    @property
    def datasets(self) -> list[tuple[str, tuple[str, ...]]]:
        """The public sets that it reads, each with the files that it needs of them."""
        specs = [spec for part in self.parts for spec in part.file.data]
        return list(dict.fromkeys((spec.dataset, spec.files) for spec in specs if spec.dataset))


def load_suite(source: str | Path) -> Suite:
    suite = _read(source, Path())
    included = tuple(_read(name, suite.folder) for name in suite.file.include)
    if nested := [part.name for part in included if part.file.include]:
        raise InputError(f"{source} includes {nested[0]}, which includes others. Name those.")
    return Suite(suite.name, suite.file, suite.folder, included)


def _read(source: str | Path, folder: Path) -> Suite:
    built_in = built_in_suites()
    path = built_in.get(str(source), folder / source)
    plain = split_options(path)[0]
    if not plain.exists():
        if plain.suffix or len(plain.parts) > 1:
            raise InputError(
                f"{plain} is not a file or a folder. Name a suite's TOML file, a manifest, a "
                "folder of recordings, or one of the suites that `jaxfault list` shows."
            )
        raise InputError(unknown_name("suite", str(source), built_in))
    if path.suffix.lower() != ".toml":
        options = str(path).removeprefix(str(plain))
        plain = plain.resolve() if plain.name in ("", "..") else plain
        spec = DataSpec(manifest=plain.name + options)
        return Suite(spec.name, SuiteFile(title=plain.name, data=(spec,)), plain.parent)
    values = _toml(path)
    if isinstance(values.get("data"), list):
        values["data"] = [_with_preset(table) for table in values["data"]]
    return Suite(path.stem, SuiteFile.checked(values, str(path)), path.parent)


def _with_preset(table: Any) -> Any:
    """A [[data]] table's own keys, on top of those of the built-in machine that it names."""
    if not isinstance(table, dict) or "preset" not in table:
        return table
    presets, name = built_in_machines(), str(table.pop("preset"))
    if name not in presets:
        raise InputError(unknown_name("preset", name, presets))
    return _toml(presets[name]) | table


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
