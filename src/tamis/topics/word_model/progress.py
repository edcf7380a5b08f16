"""How far a download or a model's slow first reading has got, for whoever shows progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Update = Callable[[str, int, int | None], None]

_update: ContextVar[Update | None] = ContextVar("update", default=None)


@contextmanager
def watching(update: Update) -> Iterator[None]:
    """Meanwhile `update` is given a line of text, the work done and the work in all."""
    token = _update.set(update)
    try:
        yield
    finally:
        _update.reset(token)


def watcher() -> Update:
    return _update.get() or (lambda _text, _done, _total: None)
