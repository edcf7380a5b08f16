"""The folder for what Tamis can make again: word models, and copies for read-only collections."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path


def cache_folder() -> Path:
    """It may not exist, and it may be read-only."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(home, "tamis")


def writable_cache(name: str = "") -> Path:
    """A private folder in the cache. If that cannot be written to, it lasts for this process."""
    folder = cache_folder() / name
    with suppress(OSError):
        if not folder.parts[0].startswith("~"):  # A user may have no home.
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    (folder := _temporary() / name).mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _temporary() -> Path:
    folder = tempfile.mkdtemp(prefix="tamis-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
