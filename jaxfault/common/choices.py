"""Values that options can take. They stand apart so that --help can list them without JAX."""

from typing import Literal

Device = Literal["auto", "cpu", "gpu"]
Precision = Literal["float32", "tf32", "bfloat16"]
Search = Literal["auto", "exact", "approx"]
Side = Literal["source", "target"]
Format = Literal["table", "markdown", "latex", "html", "bibtex"]
