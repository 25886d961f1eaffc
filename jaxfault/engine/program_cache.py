"""JAX's cache of compiled programs, made to mend itself and never to get in the way."""

import os
import warnings
from contextlib import suppress

import jax
from jax._src import compilation_cache, lru_cache

from jaxfault.common.cache import cache_folder


class _ReplacingCache(lru_cache.LRUCache):
    """JAX compiles again when it cannot read an entry, but then keeps the damaged one for ever."""

    def put(self, key: str, value: bytes) -> None:
        (self.path / f"{key}{lru_cache._CACHE_SUFFIX}").unlink(missing_ok=True)
        super().put(key, value)


def keep_compiled_programs() -> None:
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    compilation_cache.LRUCache = _ReplacingCache  # type: ignore[attr-defined]
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with suppress(OSError):
            (folder := cache_folder() / "xla").mkdir(parents=True, exist_ok=True)
            jax.config.update("jax_compilation_cache_dir", str(folder))
