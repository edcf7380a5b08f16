"""Reading HTML: title, meta tags, links and text."""

import re
from collections import defaultdict
from collections.abc import Mapping
from html import escape
from itertools import compress, repeat
from zlib import crc32

import turbohtml.detect  # Registers the whatwg-* codecs.
from turbohtml import Element, Text

from tamis.content import metadata
from tamis.content.dates import date_of
from tamis.content.document import Anchors, Document
from tamis.content.furniture import Furniture, revised
from tamis.content.head import Head, one_line, read_head
from tamis.content.links import LONGEST_ANCHOR, LinkCollector, Role
from tamis.content.main_text.selection import select, whole
from tamis.content.selectors import Selectors
from tamis.net.content_encoding import UnreadableError
from tamis.net.robots import directives
from tamis.net.urls import normalize
from tamis.outcomes import Outcome

MOST_TAGS = 1_000_000
MOST_COPIES = 4_000_000
ANCHOR_CHARACTERS = 40_000_000
DEEPEST_SHADOW = 4
CONTEXT_CHARACTERS = 60
EMPTY_CHARACTERS = 80
FORWARDING_SECONDS = 10

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_FORMATTING = re.compile(rb"(<(/?)([bisu]|big|code|em|font|small|strike|strong|tt)(?:\s[^<>]*)?>)")
_HOLDERS = "ul,ol,dl,menu,table,p,nav,section,div,body"
_FEEDS = ("application/rss+xml", "application/atom+xml")
_UNICODE = ("utf-8", "utf-16le", "utf-16be", "replacement")


def parse(body: bytes, content_type: str = "") -> turbohtml.Document:
    """The tree of a page, decoded as a browser would decode it."""
    if len(body) > MOST_TAGS * len("<p>"):
        _check_size(body)
    label = match[1] if (match := _CHARSET.search(content_type)) else None
    try:
        tree = turbohtml.parse(
            body,
            encoding=label,
            detect_encoding=True,
            positions=False,
            allow_declarative_shadow_roots=False,
        )
    except LookupError:  # Browsers ignore a label that they do not know.
        return parse(body)
    _show_shadow_trees(tree)
    return tree


def _show_shadow_trees(tree: turbohtml.Document) -> None:
    """A declarative shadow tree is shown with no script, so it is read like any other markup."""
    for _ in range(DEEPEST_SHADOW):
        templates = [t for t in tree.iter_elements("template") if t.attr("shadowrootmode")]
        for template in templates:
            template.insert_before(shown := Element("div"))
            shown.set_inner_html(template.extract().inner_html)
        if not templates:
            return


def _check_size(body: bytes) -> None:
    """Refuse a page whose tree would not fit in memory.

    The parser opens an unclosed `<b>` or `<font>` again in every later block. It stops at about
    one such copy for each byte, which is too late only on the largest pages.
    """
    if (tags := body.count(b"<")) > MOST_TAGS:
        raise UnreadableError(Outcome.TOO_LARGE, f"over {MOST_TAGS:,} HTML tags")
    if len(body) > MOST_COPIES:
        unclosed: dict[bytes, list[bytes]] = defaultdict(list)
        for tag, end, name in _FORMATTING.findall(body.lower()):
            if end:
                del unclosed[name][-1:]
            else:
                unclosed[name].append(tag)
        if tags * len(set().union(*unclosed.values())) > MOST_COPIES:
            raise UnreadableError(Outcome.TOO_LARGE, "too many unclosed formatting tags")


def base_of(tree: turbohtml.Document, url: str) -> str:
    """The address that a page's links are relative to."""
    href = next((h for base in tree.iter_elements("base") if (h := base.attr("href"))), None)
    return (href and LinkCollector(url).resolve(href)) or url


def body_of(tree: turbohtml.Document) -> Element:
    """A page of frames has no body, and gets an empty one."""
    return next(tree.iter_elements("body"), None) or Element("body")


def read_html(
    tree: turbohtml.Document,
    url: str,
    anchors: Anchors = "links",
    *,
    headers: Mapping[str, str] = {},
    furniture: Furniture | None = None,
    selectors: Selectors | None = None,
) -> Document:
    """Everything but the forms. This takes the tree apart."""
    head, body = read_head(tree), body_of(tree)
    base = base_of(tree, url) if head.has_base else url
    document = _described(tree, head, headers)
    encoding = (tree.encoding or "utf-8").lower()
    links = LinkCollector(base, "utf-8" if encoding in _UNICODE else encoding)
    _read_pointers(head.pointers, document, links)
    refresh = (_refresh(tree, base) if head.has_refresh else None) or _refresh_header(headers, url)
    if refresh and refresh[1] != url:
        links.add(refresh[1], role=Role.PART)
    if anchors == "contexts":
        document.contexts = [""] * len(links)
    if anchors != "none":
        _read_anchors(tree, links, document.contexts if anchors == "contexts" else None)
    document.links, document.dropped_links = links.pack(), links.dropped
    selected = selectors.apply(tree) if selectors else None
    found = select(body, head)
    if not document.title and (heading := next(body.iter_elements("h1"), None)):
        document.title = one_line(heading.text)
    main = found if selected is None else whole(selected)
    document.text, document.aside = revised(main.text, main.aside, main.blocks, furniture)
    document.prose, document.blocks, document.is_index = main.prose, main.blocks, found.is_index
    document.unselected = None if selected is None else found.text
    document.date = date_of(head, body, found, url)
    document.author = metadata.author_of(head.items, head.tags, None if found.is_index else body)
    if len(found.text) < EMPTY_CHARACTERS or found.is_last_resort:
        document.forwards = bool(refresh and refresh[1] != url and refresh[0] < FORWARDING_SECONDS)
        shown = len(found.aside) + found.is_last_resort * len(found.text)
        document.needs_script = head.has_script and shown < 4 * EMPTY_CHARACTERS
    return document


def _described(tree: turbohtml.Document, head: Head, headers: Mapping[str, str]) -> Document:
    robots = (
        head.robots | directives(value) if (value := headers.get("x-robots-tag")) else head.robots
    )
    return Document(
        title=head.title,
        meta_title=head.tags.get("title") or head.tags.get("og:title", ""),
        description=head.description,
        keywords=head.tags.get("keywords", ""),
        declared_lang=((tree.root and tree.root.attr("lang")) or "")[:20].lower(),
        robots=robots,
        form_count=head.form_count,
        meta=metadata.meta_of(head.items, head.tags),
        opt_out=metadata.opts_out(headers, head.tags, robots),
    )


def _refresh(tree: turbohtml.Document, base: str) -> tuple[float, str] | None:
    try:
        seconds, target = tree.meta_refresh(base) or (0, "")
    except ValueError:
        return None
    return (seconds, url) if (url := normalize(target)) else None


def _refresh_header(headers: Mapping[str, str], url: str) -> tuple[float, str] | None:
    """The header has the syntax of the meta tag, and no `<base>` applies to it."""
    if not (value := headers.get("refresh")):
        return None
    return _refresh(turbohtml.parse(f'<meta http-equiv=refresh content="{escape(value)}">'), url)


def _read_pointers(elements: list[Element], document: Document, links: LinkCollector) -> None:
    has_feed = False
    for element in elements:
        if (tag := element.tag) == "link":
            has_feed |= _read_link(element, document, links, has_feed)
        elif source := element.attr("data" if tag == "object" else "src"):
            links.add(source, role=Role.PART if tag == "frame" else Role.ANCHOR)


def _read_link(link: Element, document: Document, links: LinkCollector, has_feed: bool) -> bool:
    """Only a page's first feed counts: the later ones are for its comments."""
    if not (href := link.attr("href")):
        return False
    relations = (link.attr("rel") or "").lower().split()
    if "canonical" in relations:
        document.canonical = links.resolve(href)
        links.add(href, role=Role.CANONICAL)
    elif "next" in relations:
        links.add(href, "next")
    elif "alternate" in relations:
        if link.attr("type") in _FEEDS:
            return not has_feed and links.add(href, role=Role.LISTING)
        if lang := link.attr("hreflang"):
            links.add(href, one_line(lang.lower(), 20), Role.TRANSLATION)
    return False


def _read_anchors(
    tree: turbohtml.Document, links: LinkCollector, contexts: list[str] | None
) -> None:
    """With `contexts`, the words around each new link are added to it."""
    every = list(tree.iter_elements(("a", "area")))
    for anchor in compress(every, map(Element.attr, every, repeat("hreflang"))):
        lang, href = one_line((anchor.attr("hreflang") or "").lower(), 20), anchor.attr("href")
        is_new = lang and href is not None and links.add(href, lang, Role.TRANSLATION)
        if is_new and contexts is not None:
            contexts.append("")
    anchors, hrefs, texts = [], [], []
    # Nested anchors can each hold the whole page, and an unclosed one is copied into every block.
    room = ANCHOR_CHARACTERS
    for anchor in every:
        if (href := anchor.attr("href")) and href[0] != "#":
            anchors.append(anchor)
            hrefs.append(href)
            room -= (size := len(text := anchor.text)) + len(href)
            if size > LONGEST_ANCHOR:
                text = " ".join(text[:1000].split())[:LONGEST_ANCHOR]
            elif not (text := text.strip()).isprintable() or "  " in text:
                text = " ".join(text.split())
            texts.append(text or _caption(anchor))
            if room < 0:
                detail = f"over {ANCHOR_CHARACTERS:,} characters in links"
                raise UnreadableError(Outcome.TOO_LARGE, detail)
    new = links.add_all(hrefs, texts)
    if contexts is not None:
        taken = [anchors[number] for number in new]
        contexts += _contexts(taken)
        links.set_blocks(_blocks(taken))


def _blocks(anchors: list[Element]) -> list[int]:
    """See `Links.blocks`."""
    holders = list(map(Element.closest, anchors, repeat(_HOLDERS)))
    known: dict[Element | None, int] = {None: 0}
    for holder in holders:
        if holder is not None and holder not in known:
            markup = f"{holder.tag}.{holder.attr('class')}"
            if type(parent := holder.parent) is Element:
                markup = f"{markup} {parent.tag}.{parent.attr('class')}"
            known[holder] = crc32(markup.encode()) & ~0xFFFF | len(known)
    return [known[holder] for holder in holders]


def _contexts(anchors: list[Element]) -> list[str]:
    contexts = []
    for anchor in anchors:
        before, after = anchor.previous_sibling, anchor.next_sibling
        left = before.data[-CONTEXT_CHARACTERS:] if type(before) is Text else ""
        right = after.data[:CONTEXT_CHARACTERS] if type(after) is Text else ""
        contexts.append(f"{left} {right}")
    return contexts


def _caption(anchor: Element) -> str:
    image = next(anchor.iter_elements("img"), anchor)
    caption = image.attr("alt") or anchor.attr("title")
    return one_line(caption, LONGEST_ANCHOR) if caption else ""


def plain_text(body: bytes, content_type: str) -> str:
    """A text file, decoded by the same rules as a page."""
    encoding = parse(body.replace(b"<", b" "), content_type).encoding or "utf-8"
    return body.decode(f"whatwg-{encoding.lower()}", "replace").lstrip("\ufeff")
