"""Batches that wait on disk between two passes over them."""

import marshal
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from tamis.compression import compress, decompress
from tamis.errors import TamisError


class Spool:
    """Holds tuples of plain values in a temporary file, which is deleted with the spool."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._batches = self.rows = 0

    def add(self, rows: Sequence[tuple[Any, ...]]) -> None:
        try:
            marshal.dump(compress(marshal.dumps(list(map(tuple, rows)))), self._file)
            self._file.flush()
        except OSError as error:
            raise TamisError(
                f"Cannot write to {tempfile.gettempdir()}: {error.strerror}."
                " Set TMPDIR to a folder with more room."
            ) from error
        self._batches += 1
        self.rows += len(rows)

    def batches(self) -> Iterator[list[tuple[Any, ...]]]:
        """One pass at a time: a new one starts the file over."""
        self._file.seek(0)
        for _ in range(self._batches):
            yield marshal.loads(decompress(marshal.load(self._file)))

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(self.batches())
