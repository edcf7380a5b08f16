"""Fitting a process's connections into its limit on open files (`ulimit -n`)."""

import errno
import selectors
import socket
import sys
from contextlib import ExitStack, suppress

WANTED_FILES = 4096
SELECTED_SOCKETS = 512  # All that `select` can watch on Windows, where there is nothing better.
# For the worker's own name lookups, its pipes, its browser and the modules that it imports late.
SPARE_FILES = 96
# Two racing sockets or a lookup's pipes, and a connection that is kept for later.
FILES_A_TRANSFER = 4
SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


def most_transfers() -> int:
    """How many requests may be under way, once the limit is raised as far as is allowed."""
    limit = min(_raised_limit(), most_watched())
    return max(1, (limit - min(SPARE_FILES, limit // 2)) // FILES_A_TRANSFER)


def most_watched() -> int:
    """How many sockets one selector can wait on."""
    is_plain = selectors.DefaultSelector.__name__ == "SelectSelector"
    return SELECTED_SOCKETS if is_plain else sys.maxsize


def has_run_out() -> bool:
    """Whether a transfer would lack files now. A lookup that lacks them only says "not found"."""
    try:
        with ExitStack() as opened:
            for _ in range(FILES_A_TRANSFER):
                opened.enter_context(socket.socket())
    except OSError as error:
        return error.errno in SHORTAGES
    return False


def _raised_limit() -> int:
    if sys.platform == "win32":
        return WANTED_FILES
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (WANTED_FILES if each < 0 else min(each, WANTED_FILES) for each in limits)
    if soft < hard:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, limits[1]))
            return hard
    return soft
