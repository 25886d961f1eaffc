"""`python -m bench.footprint COMMAND...`: its seconds, and its processes' peak memory together."""

import subprocess
import sys
from contextlib import suppress
from time import perf_counter, sleep

import psutil

began, peak = perf_counter(), 0
command = psutil.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
while command.poll() is None:
    with suppress(psutil.Error):  # a worker may end between being listed and being measured
        family = [command, *command.children(recursive=True)]
        # Pages that processes share are counted for each, so this errs high.
        peak = max(peak, sum(member.memory_info().rss for member in family))
    sleep(0.1)
print(f"{perf_counter() - began:.1f} s, {peak / 1e9:.2f} GB")
sys.exit(command.returncode)
