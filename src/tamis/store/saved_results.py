"""Slow results, kept in files for as long as the collection is unchanged. Any may be deleted."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from tamis.errors import TamisError
from tamis.files import atomically
from tamis.store.database import FILE, cache_of, is_writable

FOLDER = "saved"
LAYOUT = 2  # Raised when a saved result's arrays change, or the way that they are worked out.
MOST_BYTES = 200 * 2**20
# Two writes within one tick of a file system's clock leave the same time on a file. So a file
# must have been still for longer than that. Some file systems count in steps of two seconds.
FINE_TICK_SECONDS, COARSE_TICK_SECONDS = 0.05, 2.5

Arrays = dict[str, NDArray[Any]]


def saved_or(compute: Callable[[], Arrays], folder: Path, *question: object) -> Arrays:
    """What `compute` gives. It must open the collection itself, and depend only on `question`."""
    if not (stamp := _stamp(folder)):
        return compute()
    home = (folder if is_writable(folder, FOLDER) else cache_of(folder)) / FOLDER
    path = home / f"{stamp}-{_digest(question)}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    arrays = compute()
    room = MOST_BYTES - sum(array.nbytes for array in arrays.values())
    if room > 0 and _stamp(folder) == stamp:
        with suppress(OSError, TamisError):  # On a full disk, it is only worked out again.
            home.mkdir(exist_ok=True)
            _make_room(home, stamp, room)
            with atomically(path) as scratch:
                np.savez(scratch, allow_pickle=False, **arrays)
    return arrays


def delete_saved(folder: Path) -> None:
    shutil.rmtree(folder / FOLDER, ignore_errors=True)


def _stamp(folder: Path) -> str | None:
    """It changes with any write by any program. None if the last write is too recent to tell."""
    now, log = time.time(), folder / f"{FILE}-wal"
    try:
        # The log comes first, since a checkpoint writes the file before it empties the log.
        logged = [found for found in ([log.stat()] if log.exists() else []) if found.st_size]
        main = (folder / FILE).stat()
    except OSError:
        return None
    for file in (main, *logged):
        tick = FINE_TICK_SECONDS if file.st_mtime % 1 else COARSE_TICK_SECONDS
        if abs(now - file.st_mtime) < tick:
            return None
    written = [(file.st_ino, file.st_size, file.st_mtime_ns) for file in (main, *logged)]
    return _digest((LAYOUT, main.st_ctime_ns, written))


def _digest(value: object) -> str:
    return xxh3_64_hexdigest(ascii(value).encode())


def _make_room(home: Path, stamp: str, room: int) -> None:
    """Delete the outdated results, and the oldest of the others until the rest fit in `room`."""
    for path in sorted(home.glob("[!.]*.npz"), key=lambda path: -path.stat().st_mtime):
        if not path.name.startswith(stamp) or (room := room - path.stat().st_size) < 0:
            path.unlink()
