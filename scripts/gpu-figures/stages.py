"""Which figures are taken, most important first. Each step calls a function of steps.py."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    name: str
    function: str
    arguments: dict[str, Any]
    needs: tuple[str, ...] = ()
    """Modules without which it is skipped."""


def stages(rehearsal: bool) -> dict[str, list[Step]]:
    """A rehearsal has the same stages, with fewer and smaller steps that a CPU can take."""
    device = ["--device", "cpu" if rehearsal else "gpu"]
    suite = [*device, *(["--seeds", "2", "--epochs", "1"] if rehearsal else ["--seeds", "32"])]
    variants = {"float32": []}
    if not rehearsal:
        variants |= {name: ["--precision", name] for name in ("tf32", "bfloat16")}
        variants["deterministic"] = ["--deterministic"]

    def run(name: str, options: list[str], warm_runs: int) -> Step:
        return Step(name, "run_suite", {"options": [*suite, *options], "warm_runs": warm_runs})

    def profile(*parts: str) -> list[Step]:
        chosen = ["fft"] if rehearsal else parts
        return [Step(part, "profile", {"options": [part, *device]}) for part in chosen]

    def training(method: str, window: int, windows: int, *stacks: int) -> list[Step]:
        sizes = {"method": method, "window": window, "windows": windows, "epochs": 5}
        if rehearsal:
            sizes, stacks = sizes | {"window": 1024, "windows": 64, "epochs": 1}, (2,)
        return _training(sizes, stacks, rehearsal)

    return {
        "suite": [run("float32", [], 1 if rehearsal else 3)],
        "training-mlcae": training("mlcae-knn", 1024, 1152, 128, 32),
        "precision": [run(name, options, 1) for name, options in variants.items()],
        "profile": profile("train", "encoder", "fft"),
        "training-pccnn": training("pccnn", 4096, 576, 32),
        "training-wdcnn": training("wdcnn", 2048, 1152, 32),
        "profile-neighbors": profile("neighbors"),
    }


def _training(sizes: dict[str, Any], stacks: tuple[int, ...], rehearsal: bool) -> list[Step]:
    """Ours and the strongest peer come first, in case the stage runs out of time."""

    def step(name: str, stack: int, peer: str = "", *needs: str, **options: bool) -> Step:
        arguments = {"sizes": sizes | {"stack": stack}, "peer": peer, "options": options}
        arguments["rehearsal"] = rehearsal
        return Step(f"{name}, {stack} at once", "training_rate", arguments, needs)

    def pytorch(name: str, stack: int, compiled: bool) -> Step:
        options = {"channels_last": stack == 1, "compiled": compiled}
        return step(name, stack, "pytorch.train", "torch", **options)

    steps = []
    for stack in stacks:
        steps += [step("jaxfault", stack), pytorch("PyTorch vmap compiled", stack, True)]
    return [
        *steps,
        pytorch("PyTorch vmap", stacks[0], False),
        pytorch("PyTorch compiled", 1, True),
        step("Keras XLA", 1, "keras_tensorflow.train", "keras", "tensorflow", compiled=True),
    ]
