"""The run folder: its layout, and the rule that no run's results are lost or mixed."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from jaxfault.common.atomic import write_text
from jaxfault.common.errors import InputError
from jaxfault.results import contents
from jaxfault.results.identity import Identity
from jaxfault.results.record import FitRecord, RunRecord, family
from jaxfault.results.run import load_run


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def record(self, key: str) -> Path:
        """Written last of a fit's files: where it exists, the fit is finished."""
        return self.path / "fits" / f"{key}.json"

    def finished_keys(self) -> set[str]:
        return {f.stem for f in contents.fit_files(self.path / "fits") if f.suffix == ".json"}

    def finished_fits(self) -> dict[str, FitRecord]:
        keys = sorted(self.finished_keys())
        return {key: FitRecord.model_validate_json(self.record(key).read_bytes()) for key in keys}

    def weights(self, key: str) -> Path:
        return self.path / "fits" / f"{key}.safetensors"

    def has_model(self, key: str) -> bool:
        """Whether this fit is finished, and its model kept."""
        with suppress(FileNotFoundError, ValidationError):
            model = FitRecord.model_validate_json(self.record(key).read_bytes()).model
            return self.weights(model).exists()
        return False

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

    def _held(self) -> Identity:
        return Identity.model_validate_json(self._identity.read_bytes())

    def conflict(self, identity: Identity) -> str:
        """Why a run with this identity cannot add to the folder; empty if it can."""
        if self._identity.exists():
            try:
                changed = self._held().difference(identity)
            except ValidationError:
                return "a run whose fits/identity.json is damaged"
            return f"another run, which differs in {changed}" if changed else ""
        names = (*contents.SUMMARIES, *contents.SUBFOLDERS[1:], self.scratch.name)
        taken = [name for name in names if (self.path / name).exists()]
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
    def claimed(
        self, identity: Identity, overwrite: bool, say: Callable[[str], None]
    ) -> Iterator[None]:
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
            self._take_over(identity, overwrite, say)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
        finally:
            lock.release()

    def _take_over(self, identity: Identity, overwrite: bool, say: Callable[[str], None]) -> None:
        if overwrite and self._holds_a_run():
            for file in contents.own_files(self.path):
                file.unlink(missing_ok=True)
            # One step from the old identity to the new, or a user's files would be in the way.
            write_text(self._identity, identity.model_dump_json(indent=1))
        self.check(identity)
        self._discard_damaged(say)
        held = self._held() if self._identity.exists() else identity
        if held.scoring != identity.scoring:
            where = self._set_aside(None)
            say(f"An earlier version of jaxfault scored this folder's run. It is now in {where}.")
        elif (edited := held.edited(identity)) and (where := self._set_aside(edited)):
            names = ", ".join(sorted(edited))
            say(f"The code of {names} has changed. The results of the old code are in {where}.")
        write_text(self._identity, held.extended(identity).model_dump_json(indent=1))
        # What a killed run left behind.
        shutil.rmtree(self.scratch, ignore_errors=True)
        for draft in contents.drafts(self.path):
            draft.unlink()

    def _discard_damaged(self, say: Callable[[str], None]) -> None:
        for file in list(filter(contents.is_cut_short, contents.reused_files(self.path))):
            drawn = file.suffix in (".pdf", ".html")
            (self.path / "report.html" if drawn else self.record(file.stem)).unlink(missing_ok=True)
            file.unlink(missing_ok=True)
            say(f"{file} was damaged, and is removed so that it can be made again.")

    def _set_aside(self, methods: set[str] | None) -> Path | None:
        """Move these methods' fits, or all, to a run folder of their own, if there are any."""
        fits = self.finished_fits().items()
        keys = [key for key, fit in fits if methods is None or family(fit.method) in methods]
        if methods and not keys:
            return None
        folders = (self.path / "earlier" / str(number) for number in count(1))
        aside = next(folder for folder in folders if not folder.exists())
        aside.mkdir(parents=True)
        for file in filter(Path.exists, (self.path / name for name in contents.SUMMARIES)):
            shutil.copy2(file, aside)
        if (summary := self.path / "run.json").exists():
            record = load_run(self.path).record
            write_text(summary, record.without(methods).model_dump_json(indent=1))
        places = self.predictions, self.embedding, self.weights, self.record
        for file in filter(Path.exists, (place(key) for key in keys for place in places)):
            (aside / file.parent.name).mkdir(exist_ok=True)
            file.rename(aside / file.parent.name / file.name)
        return aside


def default_folder(name: str, identity: Identity) -> RunFolder:
    """runs/NAME or, if other results are there, the first of runs/NAME-2, ... that is free."""
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    folders = (RunFolder(Path("runs") / each) for each in names)
    return next(folder for folder in folders if not folder.conflict(identity))
