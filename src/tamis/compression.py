"""Quick compression for what is stored."""

from compression import zstd

QUICK_LEVEL = -1


def compress(data: bytes) -> bytes:
    return zstd.compress(data, QUICK_LEVEL)


def decompress(data: bytes) -> bytes:
    return zstd.decompress(data)


def texts_of(packed: bytes | None) -> tuple[str, str]:
    """The main text and the other text of a stored version. A pruned one has neither."""
    text, _, aside = decompress(packed).decode().partition("\0") if packed else ("", "", "")
    return text, aside
