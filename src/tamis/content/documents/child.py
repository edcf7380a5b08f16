"""The process that reads documents: `python -m tamis.content.documents.child`.

It sends its process id, and then answers each pickled body with an `Extract` or with a refusal.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from tamis.content.documents.extract import Extract
from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome


def _listen(requests: SimpleQueue[tuple[str, bytes]]) -> None:
    """The pipe closes when the parent ends, and nobody would be left to stop a runaway reader."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def _reader(kind: str) -> Callable[[bytes], Extract]:
    if kind == "pdf":
        from tamis.content.documents.pdf import read_pdf

        return read_pdf
    from tamis.content.documents.office import read_office

    return read_office


def _answer(kind: str, body: bytes) -> Extract | tuple[Outcome, str]:
    try:
        return _reader(kind)(body)
    except UnreadableError as error:
        return error.outcome, str(error)
    except Exception as error:  # A parser's bug costs one document.
        return Outcome.UNREADABLE, ascii(error)[:200]


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    requests = SimpleQueue[tuple[str, bytes]]()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    answer: object = os.getpid()
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        answer = _answer(*requests.get())


if __name__ == "__main__":
    _serve()
