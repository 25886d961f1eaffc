"""python -m bench.h100 --data DIR --json FILE. It needs the `cuda` extra, but no GPU."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1"}

from bench.h100.step import compiled_epoch, kernels_of_a_step
from jaxfault.engine.device import Compute
from jaxfault.engine.hardware import package_versions
from jaxfault.methods.catalog import METHODS, PARTS

RUN = ["run", "cwru", "--seeds", "32"]
_PAPERS_OWN = {"mlcae": ("mlcae-knn", 128), "pccnn": ("pccnn", 32)}
_ROUNDS = 3


def count_step(network):
    default = network if network in METHODS else f"cnn[network={network}]"
    method, fits = _PAPERS_OWN.get(network, (default, 32))
    counts = {"method": method, "fits": fits}
    for precision, suffix in ("float32", ""), ("bfloat16", "_bfloat16"):
        kernels = kernels_of_a_step(compiled_epoch(method, fits, Compute(precision=precision)))
        counts[f"kernels{suffix}"] = len(kernels)
        counts[f"gigabytes{suffix}"] = round(sum(size for _, size in kernels) / 1e9, 2)
    print(network, counts, flush=True)
    return counts


def count_run(data):
    """The median time is from the start of the process to its exit."""
    seconds = []
    for _ in range(_ROUNDS):
        with TemporaryDirectory() as scratch:
            file, out = Path(scratch, "counts.json"), Path(scratch, "run")
            command = [sys.executable, "-m", "bench.h100.host", file, *RUN, "--data", data]
            began = perf_counter()
            subprocess.run([*command, "--out", out], check=True, stdout=subprocess.DEVNULL)
            seconds.append(perf_counter() - began)
            counts = json.loads(file.read_text())
    return counts | {"host_seconds": round(median(seconds), 2), "host_cores": os.cpu_count()}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--data", required=True, help="the folder of public data sets, with cwru")
    parser.add_argument("--json", required=True, type=Path, help="where to save the counts")
    arguments = parser.parse_args()
    run = count_run(arguments.data)
    print(*RUN, run, flush=True)
    networks = {network: count_step(network) for network in PARTS["network"]}
    first = {key: networks["mlcae"][key] for key in ("kernels", "gigabytes", "gigabytes_bfloat16")}
    counts = first | run | {"networks": networks, "versions": package_versions()}
    arguments.json.write_text(json.dumps(counts, indent=1) + "\n")


if __name__ == "__main__":
    main()
