"""Cutting a text into a model's tokens."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import regex

from tamis.arrays import Ints
from tamis.topics.word_model.layout import PIECES

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")


def vocabulary_in(file: Path) -> Vocabulary:
    return _Pieces(file) if file.suffix == Path(PIECES).suffix else _Compiled(file)


class Vocabulary(ABC):
    """It is taken to be in rough order of frequency, as its makers leave it."""

    size: int
    special: Ints

    def words(self) -> Iterator[str]:
        """The whole words, from the most common down. Some come twice."""
        return filter(_WORD.fullmatch, (self._spelling(n).strip() for n in range(self.size)))

    def ids(self, text: str, framed: bool = False) -> Ints:
        """A text's tokens. `framed` adds those that mark its start and its end."""
        return self._ids(text.encode(errors="replace").decode(), framed)

    @abstractmethod
    def _ids(self, text: str, framed: bool) -> Ints: ...

    @abstractmethod
    def _spelling(self, token: int) -> str: ...


class _Compiled(Vocabulary):
    def __init__(self, file: Path) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(file))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self.size = self._tokenizer.get_vocab_size()
        self.special = np.array(list(self._tokenizer.added_tokens), np.int64)

    def _ids(self, text: str, framed: bool) -> Ints:
        return np.array(self._tokenizer.encode(text, add_special_tokens=framed).ids, np.int64)

    def _spelling(self, token: int) -> str:
        return self._tokenizer.decode([token])


class _Pieces(Vocabulary):
    """XLM-R's vocabulary. Its own library reads it in half the time and a fifth of the memory.

    The model puts four special tokens where the file has three, and one more at the end.
    """

    _START, _END, _UNKNOWN = 0, 2, 3

    def __init__(self, file: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_proto=file.read_bytes())
        self.size = len(self._pieces) + 2
        self.special = np.array([*range(self._UNKNOWN + 1), self.size - 1])

    def _ids(self, text: str, framed: bool) -> Ints:
        ids = np.array(self._pieces.encode(text), np.int64) + 1
        ids[ids == 1] = self._UNKNOWN
        return np.concatenate([[self._START], ids, [self._END]]) if framed else ids

    def _spelling(self, token: int) -> str:
        return str(self._pieces.decode([token - 1])) if token not in self.special else ""
