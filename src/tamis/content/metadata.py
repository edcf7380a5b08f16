"""What a page says about itself: JSON-LD, Open Graph, its author, and its terms for data mining."""

import re
from collections.abc import Iterator, Mapping
from html import unescape
from typing import Any

import orjson
from turbohtml import Element

Item = dict[str, Any]

LONGEST_JSON = 1_000_000
MOST_ITEMS = 50
LONGEST_VALUE = 1000
LONGEST_AUTHOR = 200
META_BYTES = 16_000

_KINDS = {
    "forum": re.compile("Forum|QAPage"),
    "article": re.compile("(?i)article|Posting|Report|Recipe"),
    "product": re.compile("(?i)product"),
    "list": re.compile("Collection|ItemList|SearchResults"),
}
_AUTHOR_TAGS = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author")
_AUTHOR_ELEMENTS = "[itemprop=author],a[rel=author],.p-author,.author"
_REMARKS = 'aside,[itemprop=review],[itemprop=comment],[class*="review"],li[class*="comment"]'
_REFUSAL = re.compile(r"ai-(?:train|input)\s*=\s*no\b", re.IGNORECASE)


def json_ld(source: str) -> list[Item]:
    """The items in one script. Line breaks inside its strings are a common slip, and are borne."""
    if len(source) > LONGEST_JSON:
        return []
    try:
        return list(_items(orjson.loads(source)))[:MOST_ITEMS]
    except orjson.JSONDecodeError:
        mended = " ".join(source.split()).removeprefix("//<![CDATA[").removesuffix("//]]>")
        return json_ld(mended) if mended != source else []


def _items(value: object, depth: int = 0) -> Iterator[Item]:
    if isinstance(value, dict) and "@graph" in value:
        value = value["@graph"]
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list) and depth < 2:
        for each in value[:MOST_ITEMS]:
            yield from _items(each, depth + 1)


def kinds_of(items: list[Item], tags: Mapping[str, str], body: Element) -> frozenset[str]:
    """What a page says that it is, in Open Graph, JSON-LD or microdata."""
    given = [tags.get("og:type"), *(item.get("@type") for item in items)]
    given += [element.attr("itemtype") for element in body.select("[itemtype]")[:MOST_ITEMS]]
    if not (types := " ".join([str(each)[:99] for each in given if each])):
        return frozenset()
    return frozenset(kind for kind, pattern in _KINDS.items() if pattern.search(types))


def works(items: list[Item]) -> list[Item]:
    """The items that may stand for the page, with stories first."""
    if not items:
        return []
    inner = [main for item in items if isinstance(main := item.get("mainEntity"), dict)]
    found = [item for item in items + inner if "datePublished" in item or "author" in item]
    return sorted(found, key=lambda item: not _KINDS["article"].search(str(item.get("@type"))))


def story_of(items: list[Item]) -> str:
    """The page's story as its JSON-LD gives it, in HTML."""
    if not items:
        return ""
    bodies = [
        body
        for item in items
        for key in ("articleBody", "text")
        if isinstance(body := item.get(key), str)
    ]
    return _as_markup(max(bodies, key=len, default=""))


def about_product(items: list[Item]) -> str:
    """The description of the one product that a page is about, in HTML."""
    found = {
        text
        for item in items
        if isinstance(text := item.get("description"), str) and "Product" in str(item.get("@type"))
    }
    return _as_markup(found.pop()) if len(found) == 1 else ""


def _as_markup(text: str) -> str:
    if "&lt;/" in text:
        text = unescape(text)
    if "</" in text:
        return text
    return "".join(f"<p>{line.replace('<', '&lt;')}</p>" for line in text.splitlines())


def author_of(items: list[Item], tags: Mapping[str, str], body: Element | None) -> str | None:
    """From JSON-LD, meta tags, or else a byline in the body."""
    for names in _authors(items, tags, body):
        name = " ".join(unescape(names[: 4 * LONGEST_AUTHOR]).split())
        name = re.sub(r"(?i)^by:? ", "", name)
        if 1 < len(name) <= LONGEST_AUTHOR and "://" not in name:
            return name
    return None


def _authors(items: list[Item], tags: Mapping[str, str], body: Element | None) -> Iterator[str]:
    for work in works(items):
        authors = work.get("author")
        names = []
        for author in authors[:20] if isinstance(authors, list) else [authors]:
            if isinstance(author, dict):
                named = (item for item in items if item.get("@id", 0) == author.get("@id"))
                author = author.get("name") or next(named, {}).get("name")
            if isinstance(author, str):
                names.append(author.strip())
        yield "; ".join(dict.fromkeys(names))
    yield from filter(None, map(tags.get, _AUTHOR_TAGS))
    if body and (element := body.select_one(_AUTHOR_ELEMENTS)) and not element.closest(_REMARKS):
        element = element.select_one("[itemprop=name],.fn,a[href]:not(:has(img))") or element
        name = element.attr("content") or element.text
        if len(name.split(None, 6)) <= 6:
            yield name


def meta_of(items: list[Item], tags: Mapping[str, str]) -> dict[str, Any]:
    """Open Graph's properties and the JSON-LD items, as far as they fit in `META_BYTES`."""
    graph, kept, room = {}, [], META_BYTES
    for name, value in tags.items():
        if name.startswith(("og:", "article:", "product:")) and room > META_BYTES // 2:
            graph[name] = value
            room -= len(orjson.dumps([name, value]))
    for item in items:
        for depth in (6, 2, 1):
            if (size := len(orjson.dumps(short := _shortened(item, depth)))) <= room:
                kept.append(short)
                room -= size
                break
    return {name: part for name, part in (("json_ld", kept), ("open_graph", graph)) if part}


def _shortened(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        return {
            key: _shortened(each, depth - 1)
            for key, each in value.items()
            if key != "articleBody" and (depth > 1 or not isinstance(each, dict | list))
        }
    if isinstance(value, list):
        return [_shortened(each, depth - 1) for each in value[:MOST_ITEMS] if depth > 0]
    return value[:LONGEST_VALUE] if isinstance(value, str) else value


def opts_out(headers: Mapping[str, str], tags: Mapping[str, str], robots: set[str]) -> bool:
    """Whether a page is reserved from text and data mining, by TDMRep, noai or Content-Signal."""
    return (
        "noai" in robots
        or (tags.get("tdm-reservation") or headers.get("tdm-reservation", "")).strip() == "1"
        or bool(_REFUSAL.search(headers.get("content-signal", "")))
    )
