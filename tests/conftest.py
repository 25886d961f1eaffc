import os
from contextlib import nullcontext
from pathlib import Path

import pytest

# Before JAX is imported: four devices for the sharding tests, and no silent broadcasting.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
os.environ.setdefault("JAX_NUMPY_RANK_PROMOTION", "raise")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real recordings in ../shared/data are absent")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory, worker_id):
    """Never the user's cache. The processes of one test run share it."""
    from jaxfault.engine.device import Compute

    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder if worker_id == "master" else folder.parent))
        with Compute().activated():
            yield


@pytest.fixture(scope="module")
def in_process():
    """Fits run in the test's own process, which saves starting workers for every small run."""
    from jaxfault.running.executing import placement

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(placement, "this_machine", lambda *_: nullcontext(placement.InThisProcess()))
        yield
