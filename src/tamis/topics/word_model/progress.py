"""How far a download or a model's slow first reading has got, for whoever shows progress."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar

UPDATE_SECONDS = 0.1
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


class Background[T]:
    """Slow work in a thread. Its progress is shown only while somebody waits for it."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._outcome: Future[T] = Future()
        self._progress: tuple[str, int, int | None] | None = None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    def result(self) -> T:
        while wait([self._outcome], UPDATE_SECONDS).not_done:
            if self._progress:
                watcher()(*self._progress)
        return self._outcome.result()

    def _run(self, work: Callable[[], T]) -> None:
        with watching(lambda *progress: setattr(self, "_progress", progress)):
            try:
                self._outcome.set_result(work())
            except Exception as error:
                self._outcome.set_exception(error)
