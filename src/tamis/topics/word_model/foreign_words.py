"""Telling a foreign word or two from English, by a list from scripts/list_foreign_words.py."""

from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np

from tamis.arrays import Ints, positions
from tamis.text.words import without_accents, words

WORDS_FILE = Path(__file__).with_suffix(".npz")


def key_of_word(word: str) -> int:
    return crc32(word.encode())


def is_mostly_foreign(phrase: str) -> bool:
    """Whether half of its longer words are common in another language and rare in English."""
    found = [word for word in words(phrase) if len(word) > 2]
    listed = sum(_is_listed(without_accents(word)) or _is_listed(word) for word in found)
    return 0 < len(found) <= 2 * listed


def _is_listed(word: str) -> bool:
    return bool(positions(_keys(), np.array([key_of_word(word)]))[0] < len(_keys()))


@cache
def _keys() -> Ints:
    with np.load(WORDS_FILE) as saved:
        keys: Ints = saved["steps"].T.copy().view("<u4").cumsum(dtype=np.int64)
    return keys
