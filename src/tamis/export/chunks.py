"""Passages for retrieval: a page's sections, each cut to a size."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from xxhash import xxh3_128_hexdigest

from tamis.content.sections import LONGEST_HEADING, Section, sections_of
from tamis.export.conversion import Original, converted
from tamis.export.options import CHUNK_SIZE, ChunkSelection, Selection
from tamis.export.records import originals_of
from tamis.export.text_formats import as_asked
from tamis.store.database import Database
from tamis.store.reader import StoredPage

# Where to cut, from the best place to the worst.
_BREAKS = [re.compile(each) for each in (r"\n\n", r"\n", r"[.!?؟।]\s|[。！？]", r"\s")]
_FENCE = re.compile(r"(?m)^(`{3,})[\w+#-]{0,20}$")
_FENCE_ROOM = 40


@dataclass(frozen=True)
class Chunk:
    """`id` follows from `page`, `headings` and `text` alone. `url` has the heading's anchor.

    A page that is gone gives one chunk with no text.
    """

    id: str
    url: str
    headings: list[str]
    text: str
    page: str
    position: int
    title: str
    lang: str | None
    topic: str | None
    date: str | None
    fetched_at: str
    fields: dict[str, Any]
    state: str


def chunks_of(
    db: Database, selection: ChunkSelection, see: Callable[[StoredPage], object] = id
) -> Iterator[Chunk]:
    """`see` is called with each page."""
    whole = selection if selection.clean else replace(selection, markdown=False, no_links=False)
    for page, chunks in converted(originals_of(db, selection), partial(_cut, selection, whole)):
        see(page)
        yield from chunks


def _cut(
    selection: ChunkSelection, whole: Selection, original: Original
) -> tuple[StoredPage, list[Chunk]]:
    """`whole` says what is made of the page before it is cut."""
    page, body = as_asked(whole, original), original.body
    if body is None:
        return page, [_chunk(page, [], "", "", 0, 0)]
    if selection.clean:  # trafilatura gives only a text, whose Markdown may show headings.
        kind = "text/markdown" if selection.markdown else "text/plain"
        body = replace(body, data=b"", text=page.text, headers={"content-type": kind})
    sections = sections_of(body, selection.markdown, not selection.no_links)
    size = selection.chunk_size or CHUNK_SIZE
    return page, list(_of_page(page, sections, size, selection.markdown))


def _of_page(
    page: StoredPage, sections: list[Section], size: int, is_markdown: bool
) -> Iterator[Chunk]:
    path, seen, position = list[Section](), Counter[tuple[str, ...]](), 0
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        if section.level:
            path = [*(above for above in path if above.level < section.level), section]
            is_bare = "\n" not in section.text and len(section.text) < LONGEST_HEADING
            if is_bare and following and following.level > section.level:
                continue  # A bare heading is in the path of those under it.
        headings = [above.heading for above in path]
        anchor = next((above.anchor for above in reversed(path) if above.anchor), "")
        has_code = is_markdown and size > 4 * _FENCE_ROOM and len(section.text) > size
        if has_code and _FENCE.search(section.text):
            texts = _fenced(_pieces(section.text, size - _FENCE_ROOM))
        else:
            texts = _pieces(section.text, size)
        for text in texts:
            seen[key := (*headings, text)] += 1
            yield _chunk(page, headings, anchor, text, position, seen[key])
            position += 1


def _pieces(text: str, size: int) -> Iterator[str]:
    """No piece but the last is under a third of the size, so a heading stays with its text."""
    start = 0
    while start < len(text):
        end = start + size
        if end < len(text):
            ends = (
                [m.end() for m in each.finditer(text, start + size // 3, end)] for each in _BREAKS
            )
            end = next(filter(None, ends), [end])[-1]
        if piece := text[start:end].rstrip().lstrip("\n"):
            yield piece
        start = end


def _fenced(pieces: Iterator[str]) -> Iterator[str]:
    """A block of code that is cut is closed, and opened again in the next piece."""
    opening: re.Match[str] | None = None
    for piece in pieces:
        before = f"{opening[0]}\n" if opening else ""
        for fence in _FENCE.finditer(piece):
            if not opening and len(fence[1]) < 9:
                opening = fence
            elif opening and fence[0] == opening[1]:
                opening = None
        yield before + piece + (f"\n{opening[1]}" if opening else "")


def _chunk(
    page: StoredPage, headings: list[str], anchor: str, text: str, position: int, repeat: int
) -> Chunk:
    key = "\0".join([page.url, *headings, text, str(repeat)]).encode(errors="replace")
    url = f"{page.url}#{anchor}" if anchor and "#" not in page.url else page.url
    about = (page.title, page.lang, page.topic, page.date, page.fetched_at, page.fields, page.state)
    return Chunk(xxh3_128_hexdigest(key), url, headings, text, page.url, position, *about)
