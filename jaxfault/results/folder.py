"""The run folder: its layout, and the rule that no run's results are lost or mixed."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from jaxfault.common.atomic import write_text
from jaxfault.common.errors import InputError
from jaxfault.results.record import FitRecord, RunRecord

_FILES = (
    "run.json",
    "scores.csv",
    "counts.parquet",
    "fits.parquet",
    "examples.parquet",
    "report.html",
)
_FOLDERS = ("fits", "predictions", "embeddings", "figures", "slurm", ".scratch")

Identity = Mapping[str, str]
"""A digest for each thing that results depend on, under the words that name it in a message."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def record(self, key: str) -> Path:
        """Written last of a fit's files: where it exists, the fit is finished."""
        return self.path / "fits" / f"{key}.json"

    def finished_keys(self) -> set[str]:
        return {file.stem for file in self.path.glob("fits/[!.]*.json")} - {self._identity.stem}

    def finished_fits(self) -> dict[str, FitRecord]:
        keys = sorted(self.finished_keys())
        return {key: FitRecord.model_validate_json(self.record(key).read_bytes()) for key in keys}

    def weights(self, key: str) -> Path:
        return self.path / "fits" / f"{key}.safetensors"

    def predictions(self, key: str) -> Path:
        return self.path / "predictions" / f"{key}.parquet"

    def embedding(self, key: str) -> Path:
        return self.path / "embeddings" / f"{key}.parquet"

    @property
    def scratch(self) -> Path:
        """Feature tables, kept while the run lasts, where a cluster's nodes can reach them."""
        return self.path / ".scratch"

    @property
    def _identity(self) -> Path:
        return self.path / "fits" / "identity.json"

    def conflict(self, identity: Identity) -> str:
        """Why a run with this identity cannot add to the folder; empty if it can."""
        if self._identity.exists():
            held = json.loads(self._identity.read_text("utf-8"))
            changed = [
                name for name, digest in identity.items() if held.get(name, digest) != digest
            ]
            return f"another run, which differs in {changed[0]}" if changed else ""
        taken = [name for name in _FILES + _FOLDERS[1:] if (self.path / name).exists()]
        taken += ["fits"] * any(self.path.glob("fits/[!.]*"))
        return f"{', '.join(taken)}, which this run did not write" if taken else ""

    def check(self, identity: Identity, overwrite: bool = False) -> None:
        """Raise `InputError` unless this run may add to the folder, or may replace its run."""
        a_run = self._holds_a_run()
        if not (overwrite and a_run) and (conflict := self.conflict(identity)):
            mend = ", or pass --overwrite to replace that run" if a_run else ""
            raise InputError(f"{self.path} holds {conflict}. Choose another --out{mend}.")

    def _holds_a_run(self) -> bool:
        """One of ours: other tools write a run.json too."""
        with suppress(FileNotFoundError, ValidationError):
            RunRecord.model_validate_json((self.path / "run.json").read_bytes())
            return True
        return self._identity.exists()

    @contextmanager
    def claimed(self, identity: Identity, overwrite: bool = False) -> Iterator[None]:
        """Hold the folder for one run, which adds to an earlier one only if the two agree."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from None
        try:
            self._take_over(identity, overwrite)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
        finally:
            lock.release()

    def _take_over(self, identity: Identity, overwrite: bool) -> None:
        if overwrite and self._holds_a_run():
            for name in reversed(_FOLDERS):  # the identity goes last, in case this is cut short
                if name == "fits":
                    for file in _FILES:
                        (self.path / file).unlink(missing_ok=True)
                shutil.rmtree(self.path / name, ignore_errors=True)
        self.check(identity)
        held = json.loads(self._identity.read_text("utf-8")) if self._identity.exists() else {}
        write_text(self._identity, json.dumps(held | dict(identity), indent=1))
        # What a killed run left behind.
        shutil.rmtree(self.scratch, ignore_errors=True)
        for name in _FOLDERS:
            for draft in (self.path / name).glob(".[0-9]*.*"):
                draft.unlink()


def default_folder(name: str, identity: Identity) -> RunFolder:
    """runs/NAME or, if other results are there, the first of runs/NAME-2, ... that is free."""
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    folders = (RunFolder(Path("runs") / each) for each in names)
    return next(folder for folder in folders if not folder.conflict(identity))
