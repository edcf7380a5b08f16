"""Quick compression for what is stored."""

import threading

import zstandard


class _Codecs(threading.local):
    """A codec must not be shared between threads, and is slow to make anew for each call."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=-1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def compress(data: bytes) -> bytes:
    return _codecs.compress(data)


def decompress(data: bytes) -> bytes:
    return _codecs.decompress(data)


def texts_of(packed: bytes | None) -> tuple[str, str]:
    """The main text and the other text of a stored version. A pruned one has neither."""
    text, _, aside = decompress(packed).decode().partition("\0") if packed else ("", "", "")
    return text, aside
