"""A link's cues for the topic scorer, as a row of buckets."""

from functools import lru_cache

import numpy as np

from tamis.arrays import Ints
from tamis.frontier.scorer import Source
from tamis.frontier.structure.addresses import folders_of, shapes_of, tokens_of
from tamis.frontier.structure.records import hashed
from tamis.text.paths import split

BUCKETS = 2**18
FOLDERS, SHAPES, TOKENS, WORDS = slice(0, 4), slice(4, 6), slice(6, 12), slice(12, 16)
# A link keeps the first page that listed it, and the last two.
PAGES, BLOCKS, MARKUPS = slice(16, 19), slice(19, 22), slice(22, 25)
LISTINGS = np.array([PAGES.start, BLOCKS.start, MARKUPS.start])
COLUMNS = 25

_NONE = (0,) * 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing.


def of_link(url: str, anchor: str) -> tuple[int, ...]:
    """The columns up to `PAGES`: folders, shapes, and tokens of the address and the anchor."""
    folder, name, query = split(url)
    folders, inherited = _of_folder(folder)
    broad, middle, narrow = shapes_of(url)
    shapes = (_bucket(f"?{broad}"), _bucket(f"={narrow or middle}"))
    stem = name.rpartition(".")[0] or name  # The file's type is part of its shape.
    tokens = _of_tokens(f"{stem} {query}"[:80], "/")[:3] + inherited + _NONE
    return folders + shapes + tokens[:6] + (_of_tokens(anchor, " ") + _NONE)[:4]


def of_folders(url: str) -> tuple[int, ...]:
    return _of_folder(split(url)[0])[0] if url else _NONE[:4]


def of_listing(source: Source) -> Ints:
    """For each of a page's links: the page, its block there, and that block's markup."""
    blocks = source.links.blocks.astype(np.int64)
    numbers = np.zeros((len(blocks), 3), np.int64)
    if source.id:
        numbers[:, 0] = page = source.id << 17
        numbers[:, 1], numbers[:, 2] = page + 1 + (blocks & 0xFFFF), source.site ^ blocks >> 16
    buckets: Ints = (numbers.view(np.uint64) * _MIXER >> np.uint64(40)).astype(np.int32) % BUCKETS
    return buckets


@lru_cache(4096)
def _of_folder(folder: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The host, the top folder and the last two, ending in this one; and tokens, last first."""
    chain = tuple(map(_bucket, folders_of(folder)))
    tokens = _of_tokens(folder.partition("/")[2][-80:], "/")
    return (_NONE + chain[:2] + chain[2:][-2:])[-4:], tokens[::-1]


def _of_tokens(text: str, kind: str) -> tuple[int, ...]:
    return tuple([_bucket(kind + token) for token in dict.fromkeys(tokens_of(text)[:12])])


@lru_cache(16_384)
def _bucket(cue: str) -> int:
    return 1 + hashed(cue) % (BUCKETS - 1)
