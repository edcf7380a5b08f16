"""Writing a file so that it appears whole or not at all."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tamis.errors import TamisError, UsageError


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block succeeds."""
    if not path.parent.is_dir() or path.is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder, or its folder does not exist.")
    scratch = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        _clear_leftovers(path)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise TamisError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def _clear_leftovers(path: Path) -> None:
    """The scratch files of killed writers. Those of running ones are theirs."""
    for leftover in path.parent.glob(f".[0-9]*.partial.{glob.escape(path.name)}"):
        from psutil import pid_exists

        pid, _, name = leftover.name[1:].partition(".partial.")
        with suppress(OSError, ValueError, OverflowError):
            if name == path.name and not pid_exists(int(pid)):
                leftover.unlink()
