"""The built-in suites by name, read without loading any numerical library."""

import tomllib
from pathlib import Path

# A wheel holds a copy of the checkout's top-level suites/.
_SHIPPED = Path(__file__).with_name("built_in")
_FOLDER = _SHIPPED if _SHIPPED.is_dir() else Path(__file__).parents[2] / "suites"


def built_in_suites() -> dict[str, Path]:
    return _by_name(_FOLDER)


def built_in_machines() -> dict[str, Path]:
    """The [[data]] tables that several suites use, which a table takes with `preset`."""
    return _by_name(_FOLDER / "machines")


def suite_titles() -> dict[str, str]:
    suites = built_in_suites().items()
    return {name: tomllib.loads(path.read_text("utf-8"))["title"] for name, path in suites}


def _by_name(folder: Path) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in folder.glob("*.toml")))
