"""Parting a page's main text from its menus, footers and adverts."""

import re
from functools import lru_cache

from turbohtml import Element, PlainText

# A block that holds this share of the paragraph text is content, whatever it calls itself.
CONTENT_SHARE = 0.35
PARAGRAPHS_COVERED = 0.8
LINK_DENSITY = 0.6

_UNSEEN = "script,style,template,svg,noscript,iframe,select,textarea,button,object,video,audio"
_FURNITURE = (
    "nav,aside,footer,dialog,menu,figcaption,[role=navigation],[role=complementary],"
    "[role=contentinfo],[role=banner],[role=dialog],[role=search],[hidden]"
)
_FURNITURE_NAME = re.compile(
    r"comment|sidebar|footer|nav\b|navi?(?:bar|gation)|menu|breadcrumb|shar(?:e|ing)\b|social"
    r"|related|cookie|consent|newsletter|subscribe|advert|\bads?\b|promo|banner|popup|modal"
    r"|pagination|pager|author|meta\b|tags|teaser|caption|copyright|login|sponsor|recommend"
    r"|byline|respond"
)
_BLOCKS = ("div", "section", "ul", "ol", "p", "header", "form", "table", "td", "figure")
_LISTS = ("ul", "ol", "dl", "table")
_LAYOUT = PlainText(bullet="")


@lru_cache(maxsize=20_000)
def _is_furniture(names: str) -> bool:
    return _FURNITURE_NAME.search(names[:500].lower().replace("_", "-")) is not None


def _paragraph_size(element: Element) -> int:
    return sum([len(paragraph.text) for paragraph in element.iter_elements("p", True)])


def _is_link_list(element: Element) -> bool:
    linked = " ".join([anchor.text for anchor in element.iter_elements("a")])
    return bool(linked) and len(linked.split()) > LINK_DENSITY * len(element.text.split())


def part(body: Element) -> tuple[Element, list[Element]]:
    """The element with the main text, and the blocks that were cut out of the page to find it."""
    body.remove(_UNSEEN)
    most = CONTENT_SHARE * _paragraph_size(body)
    suspects = body.select(_FURNITURE) + [
        block
        for block in body.iter_elements(_BLOCKS)
        if ((names := block.attr("class")) and _is_furniture(names))
        or ((names := block.attr("id")) and _is_furniture(names))
    ]
    cut = [block.extract() for block in suspects if not _holds_content(block, most)]
    lists = list(body.iter_elements(_LISTS))
    cut += [b.extract() for b in lists if _is_link_list(b) and not _holds_content(b, most)]
    main = body.main_content() or body
    if main != body:
        enough = PARAGRAPHS_COVERED * _paragraph_size(body)
        while main != body and (not enough or _paragraph_size(main) < enough):
            main = main.parent if isinstance(main.parent, Element) else body
    return main, cut


def _holds_content(block: Element, most: float) -> bool:
    return _paragraph_size(block) > most or next(block.iter_elements("main"), None) is not None


def texts(body: Element) -> tuple[str, str]:
    """The main text and all the other text. This takes the tree apart."""
    main, cut = part(body)
    text = main.to_text(_LAYOUT)
    if main != body:
        main.extract()
        cut.append(body)
    return text, "\n".join([block.to_text(_LAYOUT) for block in cut])
