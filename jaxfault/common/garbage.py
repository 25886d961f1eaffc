"""Python's collector, set for a process that is ours alone: the command, or a worker."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing and tracing make millions of lasting objects, which it would scan many times."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
