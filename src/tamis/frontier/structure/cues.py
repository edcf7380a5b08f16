"""A link's cues for the topic scorer, as a row of buckets."""

from functools import cache, lru_cache

import numpy as np

from tamis.arrays import Ints
from tamis.frontier.sources import Batch
from tamis.frontier.structure.addresses import folders_of, masked, shapes_of, tokens_of
from tamis.frontier.structure.records import hashed
from tamis.text.lexicon import Lexicon
from tamis.text.paths import split

BUCKETS = 2**18
FOLDERS, SHAPES, TOKENS, WORDS = slice(0, 4), slice(4, 6), slice(6, 12), slice(12, 16)
# A link keeps the first page that listed it, and the last two.
PAGES, BLOCKS, MARKUPS = slice(16, 19), slice(19, 22), slice(22, 25)
LISTINGS = np.array([PAGES.start, BLOCKS.start, MARKUPS.start])
COLUMNS = 25

_NONE = (0,) * 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing.


def of_links(urls: list[str], anchors: list[str]) -> Ints:
    """The columns up to `PAGES`: folders, shapes, and tokens of the address and the anchor."""
    folders, names, queries = zip(*map(split, urls), strict=True)
    numbers: dict[tuple[str, tuple[str, str, str]], int] = {}
    kinds = zip(folders, map(shapes_of, urls), strict=True)
    places = [numbers.setdefault(kind, len(numbers)) for kind in kinds]
    shared = np.array([_of_kind(*kind) for kind in numbers], np.int32)[places]
    # The file's type is part of its shape.
    own = [f"{n.rpartition('.')[0] or n} {q}"[:80] for n, q in zip(names, queries, strict=True)]
    tokens = np.hstack([_first_tokens(own, "/", 3), shared[:, TOKENS]])
    tokens = np.take_along_axis(tokens, np.argsort(tokens == 0, kind="stable")[:, :6], 1)
    return np.hstack([shared[:, : TOKENS.start], tokens, _first_tokens(anchors, " ", 4)])


def of_folders(url: str) -> tuple[int, ...]:
    return _of_folder(split(url)[0])[0] if url else _NONE[:4]


def of_listings(batch: Batch) -> Ints:
    """For each link: its page, its block there, and that block's markup."""
    blocks = np.concatenate([source.links.blocks for source in batch.sources], dtype=np.int64)
    ids, sites = batch.spread([(source.id or 0, source.site) for source in batch.sources]).T
    numbers = np.stack([ids << 17, (ids << 17) + 1 + (blocks & 0xFFFF), sites ^ blocks >> 16], 1)
    numbers[ids == 0] = 0
    buckets: Ints = (numbers.view(np.uint64) * _MIXER >> np.uint64(40)).astype(np.int32) % BUCKETS
    return buckets


def _of_kind(folder: str, shapes: tuple[str, str, str]) -> tuple[int, ...]:
    """What links with one folder and shape share: those, and the folder's tokens."""
    (folders, tokens), (broad, middle, narrow) = _of_folder(folder), shapes
    return *folders, _bucket(f"?{broad}"), _bucket(f"={narrow or middle}"), *(tokens + _NONE)[:6]


@lru_cache(4096)
def _of_folder(folder: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The host, the top folder and the last two, ending in this one; and tokens, last first."""
    chain = tuple(map(_bucket, folders_of(folder)))
    words = dict.fromkeys(tokens_of(folder.partition("/")[2][-80:])[:12])
    tokens = tuple([_bucket(f"/{word}") for word in words])
    return (_NONE + chain[:2] + chain[2:][-2:])[-4:], tokens[::-1]


def _first_tokens(texts: list[str], kind: str, count: int) -> Ints:
    return _tokens(kind).first_cells(texts, count)


@cache
def _tokens(kind: str) -> Lexicon:
    """It sees every digit as 0, so that a new number is no new word to learn."""

    def buckets(words: list[str]) -> list[bytes]:
        return [_bucket(kind + masked(word)).to_bytes(4, "little") for word in words]

    return Lexicon(buckets, "<i4", bytes.maketrans(b"123456789", b"0" * 9))


@lru_cache(16_384)
def _bucket(cue: str) -> int:
    return 1 + hashed(cue) % (BUCKETS - 1)
