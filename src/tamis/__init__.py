"""Tamis, a focused web crawler. Start with `Collection`."""

from typing import TYPE_CHECKING

from tamis.errors import TamisError, UsageError

if TYPE_CHECKING:
    from tamis.collection import Collection
    from tamis.topics.topic import Topic

__version__ = "0.1.0"
__all__ = ["Collection", "TamisError", "Topic", "UsageError"]


def __getattr__(name: str) -> object:
    """Workers import this package too, and should not pay for what they never use."""
    from importlib import import_module

    if module := {"Collection": "tamis.collection", "Topic": "tamis.topics.topic"}.get(name):
        return getattr(import_module(module), name)
    raise AttributeError(f"module 'tamis' has no attribute {name!r}")
