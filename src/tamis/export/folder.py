"""A folder with a Markdown file for each page."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import orjson
from xxhash import xxh3_64_hexdigest

from tamis.errors import TamisError
from tamis.net.routes import with_hash
from tamis.net.urls import host_of, readable
from tamis.store.reader import StoredPage

LONGEST_NAME = 80  # Bytes, before the hash.

_FRONT_MATTER = "url title description author date lang topic fetched_at digest fields".split()
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_DEVICES = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def name_of(url: str) -> str:
    """It follows from the address alone, and is safe on any system, whatever that holds."""
    url = with_hash(url)
    is_web = url.startswith("http")
    host = (
        re.sub(r"[^a-z\d.-]", "_", host_of(url)[-LONGEST_NAME:]).strip(".") if is_web else "files"
    )
    path = readable(url).split("/", 3 if is_web else -1)[-1].lower()
    words = "-".join(re.findall(r"[^\W_]+", re.sub(r"\.html?$", "", path)))
    stem = words.encode()[:LONGEST_NAME].decode(errors="ignore").strip("-") or "index"
    safe_host = f"_{host}" if _DEVICES.match(host) or not host else host
    return f"{safe_host}/{stem}-{xxh3_64_hexdigest(url.encode())}.md"


def write_folder(pages: Iterable[StoredPage], gone: Iterable[str], folder: Path) -> None:
    """Each file appears whole. Of what is there already, only gone pages' files are deleted."""
    scratch = folder / f".{os.getpid()}.partial"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for url in gone:
            (folder / name_of(url)).unlink(missing_ok=True)
        for page in pages:
            path, data = folder / name_of(page.url), _document(page)
            if not (path.is_file() and path.read_bytes() == data):
                path.parent.mkdir(exist_ok=True)
                scratch.write_bytes(data)
                scratch.replace(path)
    except OSError as error:
        raise TamisError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def _document(page: StoredPage) -> bytes:
    """The values are written as JSON, which YAML reads, so no title can add a key."""
    values = ((name, getattr(page, name)) for name in _FRONT_MATTER)
    front = "".join(f"{name}: {orjson.dumps(value).decode()}\n" for name, value in values if value)
    front = _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", front)
    return f"---\n{front}---\n\n{page.text}\n".encode(errors="replace")
