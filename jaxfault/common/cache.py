"""Where results that can always be computed again are kept between runs."""

from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return user_cache_path("jaxfault", appauthor=False)
