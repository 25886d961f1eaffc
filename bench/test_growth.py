"""Each command at a usual size and at ten times that, with a full compilation cache."""

import numpy as np
import pytest
import soundfile

from bench.commands import give, signal_of, write_manifest

RUN = "run demo --seeds {seeds} --out seeds"
# What to give first, untimed, and then what to time.
CASES = {
    "run, seeds": ("run demo --seeds 1 --out warm", RUN),
    "run finished, seeds": (RUN, RUN),
    "report, seeds": (RUN, "report seeds --format html"),
    "run, data": (
        "run data/manifest.csv --methods mlcae-knn,svm --seeds 1 --out warm-data",
        "run data/manifest.csv --methods mlcae-knn,svm --seeds 2 --out data/run",
    ),
    "dry run, data": ("run data/manifest.csv --dry-run",) * 2,
    "fit, data": (
        "fit data/manifest.csv --out warm.model",
        "fit data/manifest.csv --out fit.model",
    ),
    "learn, data": (
        "learn rig.model new/manifest.csv --source data/manifest.csv --out new.model --overwrite",
    )
    * 2,
    "predict, length": ("predict rig.model long.wav",) * 2,
    "predict, files": ("predict rig.model files.csv",) * 2,
    "inspect, rows": ("inspect long.csv",) * 2,
}


@pytest.fixture(scope="module", params=[1, 10])
def size(request):
    return request.param


@pytest.fixture(scope="module")
def folder(size, tmp_path_factory):
    path = tmp_path_factory.mktemp(f"times-{size}")
    write_manifest(path / "data", seconds=10 * size)
    write_manifest(path / "new", labels=["rolling_element"], seed=9, seconds=10 * size)
    minute = signal_of("inner", seconds=60, rate=48_000) / np.float32(50)
    soundfile.write(path / "long.wav", np.tile(minute, 6 * size), 48_000)
    np.savetxt(path / "long.csv", np.resize(minute, 500_000 * size), "%.5f", header="fs=48000")
    names = [f"{number}.wav" for number in range(100 * size)]
    for number, name in enumerate(names):
        soundfile.write(path / name, minute[: 24_000 + 7 * number], 12_000)
    (path / "files.csv").write_text("\n".join(["path", *names]))
    write_manifest(path / "small", seconds=4, seed=20)
    give("fit small/manifest.csv --out rig.model", path, path.parent / "growth-cache")
    return path


@pytest.mark.parametrize("case", CASES)
def test_growth(benchmark, folder, size, case):
    """Each case's table gives the larger size's time as a multiple of the smaller's."""
    first, timed = (command.format(seeds=3 * size) for command in CASES[case])
    cache = folder.parent / "growth-cache"
    give(first, folder, cache)
    benchmark.group = f"ten times the size: {case}"
    benchmark.pedantic(give, (timed, folder, cache), rounds=1)
