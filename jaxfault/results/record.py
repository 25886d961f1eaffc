"""run.json: what was run, on what data and hardware, and what it cost."""

from typing import Any, Literal

from pydantic import BaseModel, model_validator

FORMAT = 1
TUNED, ORACLE = "tuned", "oracle"


def family(variant: str) -> str:
    """The method that a variant such as "mlcae-knn[k=7]" is of."""
    return variant.partition("[")[0]


def is_choice(method: str) -> bool:
    """Whether it stands for a choice among variants, as "cnn[tuned]" does."""
    return method.endswith((f"[{TUNED}]", f"[{ORACLE}]"))


class DataRecord(BaseModel):
    machine: str
    kind: Literal["real", "excerpt", "simulated"]
    credit: str
    recordings: int
    sha256: str


class TaskRecord(BaseModel):
    name: str
    source: str
    target: str
    training_set: str
    """Tasks with equal values share a source-only method's fit."""
    machines: list[str]
    """Those that it tests on."""
    shares: list[str]
    """What train and test share, in words; empty if nothing."""
    note: str
    hidden: str | None
    new: tuple[str, int] | None
    """In self-learning, the new class and the number of its examples."""
    snr_db: float | None
    labels: tuple[str, int] | None = None
    """Under a label budget, the side that gives the labelled windows, and how many a class."""


class Choice(BaseModel):
    """The variant that a tuned method or its oracle stands for, on one task."""

    variant: str
    score: float
    """The mean over seeds that won: on the validation split or, for the oracle, on the test."""
    tied: int
    """How many variants have that score, this one included."""


class MethodRecord(BaseModel):
    settings: dict[str, Any]
    version: str
    seeds: int
    """It ran with seeds 0 to `seeds` - 1."""
    seeded: bool
    """False if every seed gives the same fit."""
    adapts: bool
    developed_on: list[str]
    selection: str
    pretrained: bool
    """Whether its fits start from a fit to other data."""
    seeds_by_task: dict[str, int] | None = None
    """Its tasks and their seeds, unless it ran on every task of the part with all `seeds`."""
    validation_split: str = ""
    """How sources were split for it, in a sentence, where the protocol does not split them."""
    choices: dict[str, Choice] = {}
    """By task, for a tuned method or its oracle."""
    bibtex: str = ""
    """The entries that a user's method gives."""

    @model_validator(mode="before")
    @classmethod
    def _from_before_pretrained(cls, values: Any) -> Any:
        """Then, one setting of one method told."""
        if isinstance(values, dict) and isinstance(settings := values.get("settings"), dict):
            return {"pretrained": settings.get("transfer", "scratch") != "scratch"} | values
        return values


class PartRecord(BaseModel):
    """A suite with data of its own. A run has one, or one for each suite that it includes."""

    name: str
    title: str
    protocol: str
    """The protocol's kind."""
    description: str
    resolved: dict[str, Any]
    data: list[DataRecord]
    tasks: list[TaskRecord]
    methods: dict[str, MethodRecord]
    published_note: str
    published: dict[str, dict[str, dict[str, float]]]
    """Rates from 0 to 1 by metric, method and task, or "source->target" for those tasks' mean."""
    recording_rule: str = "the verdict of most of its windows"
    """What the scores by recording count. The default is the rule of runs that state none."""

    @property
    def lead_metric(self) -> str:
        """The one by which methods are ranked on a closed set."""
        unseen = self.protocol in ("unseen-bearing", "unseen-machine")
        return "balanced_accuracy" if unseen else "accuracy"

    def seeds_of(self, method: str) -> dict[str, int]:
        """By task, for those that it ran on."""
        record = self.methods[method]
        if record.seeds_by_task is None:
            return {task.name: record.seeds for task in self.tasks}
        return record.seeds_by_task


class Invocation(BaseModel):
    """One command or call. A run that was extended or resumed has several."""

    command: str
    date: str
    wall_seconds: float
    fits_trained: int
    fits_failed: int = 0
    fits_reused: int
    train_windows: int


class Failure(BaseModel):
    """A fit that gave no result. Its rows are missing from scores.csv."""

    key: str = ""
    """The name that its files will have."""
    method: str
    training_set: str
    seed: int
    cause: str


class RunRecord(BaseModel):
    format: int = FORMAT
    name: str
    title: str
    parts: list[PartRecord]
    versions: dict[str, str]
    hardware: list[str]
    precision: str
    seconds: dict[str, float]
    """By stage. Where n workers ran side by side, each of their seconds counts 1/n."""
    windows: dict[str, int]
    train_windows: int
    failures: list[Failure]
    invocations: list[Invocation]
    score_rows: int | None = None
    """How many scores.csv has, which shows if it is cut. The first release did not count them."""

    def without(self, methods: set[str] | None) -> "RunRecord":
        """As if these methods, or all, had never run."""

        def stays(variant: str) -> bool:
            return methods is not None and family(variant) not in methods

        record = self.model_copy(deep=True)
        record.failures = [failure for failure in record.failures if stays(failure.method)]
        for part in record.parts:
            part.methods = {name: method for name, method in part.methods.items() if stays(name)}
        return record


class FitRecord(BaseModel):
    """One method on one training set with one seed: a file in fits/, and a row of fits.parquet."""

    part: str
    method: str
    training_set: str
    seed: int
    tasks: list[str]
    """Empty for pre-training."""
    losses: list[float]
    loss_terms: dict[str, list[float]] = {}
    """Each named term of `losses`, by epoch; NaN in a phase that lacks it."""
    validation_losses: list[float] = []
    flags: list[str]
    notes: dict[str, float]
    hardware: str
    workers: int
    seconds: dict[str, float]
    """One worker's, by stage; empty if the fit is shared and booked to another variant or seed."""
    windows: dict[str, int]
    scores: dict[str, dict[str, float]]
    """By task and metric."""
    counts: list[tuple[str, str, str, str, bool, int]]
    """Task, recording, label, top class, whether rejected, and the number of such windows."""
    model: str = ""
    """The key of its model's file, if that was kept."""

    model_config = {"ser_json_inf_nan": "constants"}

    def on(self, tasks: list[str]) -> "FitRecord":
        """As if it had been tested on these alone."""
        if tasks == self.tasks:
            return self
        scores = {task: self.scores[task] for task in tasks}
        counts = [row for row in self.counts if row[0] in scores]
        return self.model_copy(update={"tasks": tasks, "scores": scores, "counts": counts})
