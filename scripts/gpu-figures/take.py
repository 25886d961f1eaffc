"""Take the GPU figures, in a folder that pack.py made. It needs no network and installs nothing.

OUT gets figures.json, log.txt, and files.zip with the runs' scores and the profiles. Each step is
saved as it ends, and the same command goes on with those that are missing or failed.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stages import Step, stages

KIT = Path(__file__).resolve().parent


def unpack_wheels(site: Path) -> None:
    for wheel in (KIT / "wheels").glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)


def say(text: str, out: Path) -> None:
    print(text, flush=True)
    with (out / "log.txt").open("a", encoding="utf-8") as log:
        print(text, file=log)


def take_step(step: Step, folder: Path, seconds: float, out: Path) -> dict[str, Any]:
    """Its figures, or why it has none. What it prints is shown and logged."""
    if absent := [module for module in step.needs if not find_spec(module)]:
        return {"skipped": f"{absent[0]} is not installed"}
    if seconds <= 0:
        return {"failed": "the stage ran out of time"}
    command = [sys.executable, "-u", KIT / "steps.py", step.function, json.dumps(step.arguments)]
    merged: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **merged) as process:

        def stop() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with its workers, which hold the GPU

        alarm = threading.Timer(seconds, stop)
        alarm.start()
        try:
            for line in process.stdout:
                say(line.rstrip(), out)
            process.wait()
        finally:
            late = alarm.finished.is_set()
            alarm.cancel()
            stop()
    if process.returncode:
        status = f"exit status {process.returncode}; see log.txt"
        return {"failed": "the stage ran out of time" if late else status}
    return json.loads((folder / "figures.json").read_text())


def take_stage(name: str, steps: list[Step], figures: Any, seconds: float, out: Path) -> None:
    deadline, own = time.monotonic() + seconds, figures["stages"].setdefault(name, {})
    for step in steps:
        if step.name in own and not {"failed", "skipped"} & own[step.name].keys():
            continue
        say(f"== {name}: {step.name}", out)
        with tempfile.TemporaryDirectory() as folder:
            own[step.name] = take_step(step, Path(folder), deadline - time.monotonic(), out)
            if "failed" not in own[step.name]:
                with zipfile.ZipFile(out / "files.zip", "a", zipfile.ZIP_DEFLATED) as archive:
                    for file in Path(folder).glob("kept/*"):
                        archive.write(file, f"{name}/{step.name}/{file.name}")
        say(json.dumps(own[step.name]), out)
        (out / "figures.partial").write_text(json.dumps(figures, indent=1) + "\n")
        (out / "figures.partial").replace(out / "figures.json")
    rates = {key: each["windows_a_second"] for key, each in own.items() if "each_round" in each}
    ours = [rates.pop(key) for key in list(rates) if key.startswith("jaxfault")]
    if ours and rates:
        best = max(rates, key=rates.get)
        say(f"{name}: {max(ours) / rates[best]:.2f} times the fastest peer that ran ({best})", out)


def main() -> None:
    names = list(stages(rehearsal=False))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the figures")
    parser.add_argument("stages", nargs="*", help=f"by default all: {' '.join(names)}")
    parser.add_argument("--seconds", type=float, default=450, help="for a stage (default: 450)")
    parser.add_argument("--rehearse", action="store_true", help="at small sizes, with no GPU")
    asked = parser.parse_intermixed_args()
    if unknown := [name for name in asked.stages if name not in names]:
        parser.error(f"There is no stage {unknown[0]}. Choose from: {', '.join(names)}.")
    saved, figures = asked.out / "figures.json", {"rehearsal": asked.rehearse, "stages": {}}
    if saved.exists():
        figures = json.loads(saved.read_text())
    if figures["rehearsal"] != asked.rehearse:
        parser.error("A rehearsal and real figures cannot share a folder. Name another.")
    asked.out.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as site:
        unpack_wheels(Path(site))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [site, os.getenv("PYTHONPATH")]))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or no start would ever be warm
        chosen = asked.stages or names
        for name in chosen:
            take_stage(name, stages(asked.rehearse)[name], figures, asked.seconds, asked.out)
    steps = [(name, *step) for name in chosen for step in figures["stages"][name].items()]
    if failed := [f"{name}: {step}" for name, step, outcome in steps if "failed" in outcome]:
        sys.exit(f"Failed: {'; '.join(failed)}. The same command tries these again.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from the steps that ended.")
