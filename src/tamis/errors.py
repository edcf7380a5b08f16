"""The failures that a user can mend. Anything else that is raised is a bug."""

import importlib
from types import ModuleType


class TamisError(Exception):
    """An expected failure, whose message names the cause and what to do next."""


class UsageError(TamisError, ValueError):
    """An argument, an option or a file given by the user is wrong."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise TamisError(
            f"This needs the '{extra}' extra ({error}). "
            f'In your copy of Tamis, run: pip install ".[{extra}]"'
        ) from error
