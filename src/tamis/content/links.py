"""A page's links, and the one blob in which they travel and are stored."""

import struct
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property

import can_ada
import numpy as np

from tamis.arrays import Ints
from tamis.compression import compress, decompress
from tamis.net.urls import key_of, resolve, site_of

MOST_LINKS = 10_000
# A long base makes every short link long, so a page's addresses are bounded in total too.
ADDRESS_CHARACTERS = 400 * MOST_LINKS
LONGEST_ANCHOR = 120
CACHED_TARGETS = 50_000
LONGEST_CACHED = 300

_RECORD = np.dtype([("key", "<i8"), ("site", "<i8"), ("role", "u1")])
_targets: dict[str, tuple[str, bytes] | None] = {}


class Role(IntEnum):
    """What a link is to its page."""

    ANCHOR = 0
    PART = 1  # A frame or a meta refresh: the page's own content, at the page's own depth.
    TRANSLATION = 2  # A declared alternate. Its anchor is the language's code.
    LISTING = 3  # A sitemap or a feed.
    CANONICAL = 4


class Links:
    """A count, then each link's key, site key and role, then the addresses and anchors, zipped.

    A last line may follow the anchors, with the links' `blocks` in hexadecimal.
    """

    def __init__(self, blob: bytes) -> None:
        self.blob = blob
        records = np.frombuffer(blob, _RECORD, count_of(blob), 4)
        self.keys, self.sites, self.roles = records["key"], records["site"], records["role"]

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _lines(self) -> list[str]:
        return decompress(self.blob[4 + len(self) * _RECORD.itemsize :]).decode().split("\n")

    @cached_property
    def urls(self) -> list[str]:
        return self._lines[: len(self)]

    @cached_property
    def anchors(self) -> list[str]:
        return self._lines[len(self) : 2 * len(self)]

    @cached_property
    def blocks(self) -> Ints:
        """The list, table or paragraph that holds each link, or 0 if that was not read.

        The low 16 bits number the page's blocks. The high ones are a hash of the block's markup,
        which it shares with its like on the site's other pages.
        """
        known = bytes.fromhex("".join(self._lines[2 * len(self) :]))
        return np.frombuffer(known.ljust(4 * len(self), b"\0"), "<u4")

    @classmethod
    def of(cls, urls: Iterable[str], role: Role = Role.ANCHOR) -> Links:
        """Links to normalized addresses that no page holds, such as seeds."""
        distinct = list(dict.fromkeys(urls))
        records = [_record(url) + bytes([role]) for url in distinct]
        return cls(_pack(records, distinct, [""] * len(distinct)))


def count_of(blob: bytes) -> int:
    return int.from_bytes(blob[:4], "little")


def _record(url: str) -> bytes:
    return struct.pack("<qq", key_of(url), key_of(site_of(url)))


def _pack(records: list[bytes], urls: Iterable[str], anchors: list[str]) -> bytes:
    lines = "\n".join([*urls, *anchors]).encode(errors="replace")
    return b"".join([len(records).to_bytes(4, "little"), *records, compress(lines)])


NO_LINKS = _pack([], [], [])


class LinkCollector:
    """Gathers the distinct links of one page. Menus repeat, so resolved addresses are cached."""

    def __init__(self, base: str, encoding: str = "utf-8", most: int = MOST_LINKS) -> None:
        self._base, self._encoding, self._most = can_ada.parse(base), encoding, most
        self._origin = self._base.origin
        # A longer path gives no name that is cached, and would be copied for each link.
        self._folder = f"{self._origin}{self._base.pathname.rpartition('/')[0][:LONGEST_CACHED]}/"
        self._places: dict[str, int] = {}
        self._records: list[bytes] = []
        self._anchors: list[str] = []
        self._blocks: list[int] = []
        self._base_length = len(base)
        self._room = ADDRESS_CHARACTERS * max(1, most // MOST_LINKS)
        self.dropped = 0
        if len(_targets) > CACHED_TARGETS:
            _targets.clear()

    def __len__(self) -> int:
        return len(self._records)

    @property
    def last_url(self) -> str:
        return next(reversed(self._places))

    def add(self, href: str, anchor: str = "", role: int = Role.ANCHOR) -> bool:
        """Take a link, whose anchor is one line, and say whether it is a new one."""
        return bool(self.add_all([href], [anchor], role))

    def add_all(self, hrefs: list[str], anchors: list[str], role: int = Role.ANCHOR) -> list[int]:
        """Take links, and give the indices of those that are new."""
        places, records, taken, new = self._places, self._records, self._anchors, []
        mark = role.to_bytes()
        # All the lookups come first, so that their waits for memory overlap.
        for number, known in enumerate(list(map(_targets.get, hrefs))):
            if self._room < 0:
                self.dropped += len(hrefs) - number
                break
            if not (target := known or self._target(hrefs[number])):
                continue
            url, record = target
            if url in places:
                taken[places[url]] = taken[places[url]] or anchors[number]
            elif len(records) >= self._most:
                self.dropped += 1
            else:
                places[url] = len(records)
                records.append(record + mark)
                taken.append(anchors[number])
                new.append(number)
        return new

    def set_blocks(self, blocks: list[int]) -> None:
        """Name the blocks of the links that were taken last."""
        self._blocks = [0] * (len(self) - len(blocks)) + blocks

    def resolve(self, href: str) -> str | None:
        return resolve(self._base, href, self._encoding)

    def pack(self) -> bytes:
        tail = [np.array(self._blocks, "<u4").tobytes().hex()] if self._blocks else []
        return _pack(self._records, self._places, self._anchors + tail)

    def _target(self, href: str) -> tuple[str, bytes] | None:
        """A link is cached under a spelling that is the same on each page that it stands on."""
        name = href[: href.index("#") + 1] if "#" in href else href
        if name[:1] == "/":
            name = self._origin + name if name[1:2].isalnum() else name
        elif ":" not in name and (name[:1].isalnum() or name[:1] == "."):
            name = self._folder + name
        if name in _targets:
            return _targets[name]
        target = (url, _record(url)) if (url := self.resolve(href)) else None
        self._room -= len(url) if url else self._base_length
        if (
            name.startswith(("http://", "https://"))
            and name.isascii()
            and len(name) < LONGEST_CACHED
        ):
            _targets[name] = target
        return target
