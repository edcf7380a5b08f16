"""A page's text, cut at its headings."""

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

import turbohtml
from turbohtml import Element, Text

from tamis.content import html
from tamis.content.links import LinkCollector
from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline
from tamis.content.markdown import main_blocks, written
from tamis.content.stored_body import StoredBody, escaped
from tamis.net.content_encoding import UnreadableError
from tamis.net.media_types import media_type

LONGEST_HEADING = 300

_HEADINGS = "h1,h2,h3,h4,h5,h6"
_TARGETS = "[id],a[name]"
_ANCHOR = "data-tamis-anchor"
_FENCE_OR_HEADING = re.compile(r"(?m)^(?:(```|~~~)(?s:.*?)(?:^\1|\Z)|(#{1,6}) +(.+))")


class Section(NamedTuple):
    """`text` starts with the heading. What comes before the first heading has level 0."""

    level: int
    heading: str
    anchor: str
    text: str


def sections_of(body: StoredBody, as_markdown: bool, with_links: bool) -> list[Section]:
    with suppress(UnreadableError):
        if tree := body.tree():
            links = LinkCollector(html.base_of(tree, body.url)) if with_links else None
            _note_anchors(tree)
            root, page, kept = main_blocks(tree, body.furniture, body.selectors)
            starts = _starts(page, kept)
            if as_markdown:
                return _in_markdown(root, page, kept, starts, links)
            return _in_plain_text(page, kept, starts)
    if media_type(body.headers) == "text/markdown" or body.url.endswith(".md"):
        return _of_markdown_file(body.text)
    return [Section(0, "", "", escaped(body.text) if as_markdown else body.text)]


def _note_anchors(tree: turbohtml.Document) -> None:
    """Before the tree is tidied, which takes permalinks and empty anchors away.

    A name leads only to the first element that has it, and the parser copies an unclosed anchor.
    """
    first = {_name(each): each for each in reversed(tree.select(_TARGETS))}
    for heading in tree.select(_HEADINGS):
        names = (_name(each) for each in _targets(heading) if first.get(_name(each)) == each)
        name = heading.attr("id") or _permalink(heading) or next(filter(None, names), "")
        heading.attrs[_ANCHOR] = quote(name[:LONGEST_HEADING], "/?:@!$&'*+,;=")


def _name(element: Element) -> str:
    return element.attr("id") or element.attr("name") or ""


def _permalink(heading: Element) -> str:
    signs = (
        a for a in heading.select('a[href^="#"]') if a.text.strip() in ("", "#", "¶", "§", "🔗")
    )
    return next((unquote((link.attr("href") or "")[1:]) for link in signs), "")


def _targets(heading: Element) -> Iterator[Element]:
    """What is in it, an empty element just before it, and the boxes that it opens."""
    yield from heading.select(_TARGETS)
    element = heading
    for _ in range(4):
        before = element.previous_sibling
        if type(before) is Text and not before.data.strip():
            before = before.previous_sibling
        if type(before) is Element and before.tag in ("a", "span") and not before.text.strip():
            yield before
        elif before is not None:
            return
        if type(parent := element.parent) is not Element or parent.tag in ("body", "main"):
            return
        yield (element := parent)


def _starts(page: Outline, kept: list[bool]) -> dict[int, tuple[Element, Section]]:
    """The blocks at which sections start, each with its heading's element."""
    starts, last = {}, None
    for place, within in enumerate(page.within):
        if kept[place] and within & marks.HEADING:
            heading = page.elements[page.owners[place]].closest(_HEADINGS)
            if heading is not None and heading != last:
                words = " ".join(page.texts[place][:LONGEST_HEADING].split())
                section = Section(int(heading.tag[1]), words, heading.attr(_ANCHOR) or "", "")
                starts[place], last = (heading, section), heading
    return starts


def _in_plain_text(
    page: Outline, kept: list[bool], starts: dict[int, tuple[Element, Section]]
) -> list[Section]:
    sections = [(Section(0, "", "", ""), list[str]())]
    for place, text in enumerate(page.texts):
        if place in starts:
            sections.append((starts[place][1], []))
        if kept[place]:
            boxes = page.owners[place : place + 2]
            is_tight = all(page.marks[box] & marks.TIGHT for box in boxes)
            sections[-1][1].append(text if is_tight else f"{text}\n")
    return [section._replace(text="\n".join(lines).strip("\n")) for section, lines in sections]


def _in_markdown(
    root: Element,
    page: Outline,
    kept: list[bool],
    starts: dict[int, tuple[Element, Section]],
    links: LinkCollector | None,
) -> list[Section]:
    """Each heading is marked by a word that no page can hold, and the Markdown is cut there."""
    mark = uuid.uuid4().hex
    for place in starts:
        leaf = page.leaves[page.leaf_ends[place - 1] if place else 0]
        leaf.data = f"{mark}{place}x{leaf.data.lstrip()}"
    marked = re.compile(rf"{mark}(\d+)x")
    sections = [(Section(0, "", "", ""), list[str]())]
    for line in written(root, page, kept, links).split("\n"):
        if found := marked.search(line):
            sections.append((starts[int(found[1])][1], []))
        sections[-1][1].append(marked.sub("", line))
    return [section._replace(text="\n".join(lines).strip("\n")) for section, lines in sections]


def _of_markdown_file(text: str) -> list[Section]:
    found = [each for each in _FENCE_OR_HEADING.finditer(text) if each[2]]
    cuts = [*(each.start() for each in found), len(text)]
    return [Section(0, "", "", text[: cuts[0]].strip())] + [
        Section(
            len(each[2]), each[3].strip()[:LONGEST_HEADING], "", text[each.start() : end].strip()
        )
        for each, end in zip(found, cuts[1:], strict=True)
    ]
