"""Parting a page's main text from its menus, footers and adverts."""

import re
from bisect import bisect
from functools import lru_cache
from itertools import accumulate

from turbohtml import Element, PlainText, Text

# A block that holds this share of the paragraph text is content, whatever it calls itself.
CONTENT_SHARE = 0.35
PARAGRAPHS_COVERED = 0.8
PLENTY_OF_PARAGRAPHS = 2000
LINK_DENSITY = 0.6

Sizes = dict[Element, int]  # The characters in each paragraph.

_UNSEEN = "script,style,template,svg,noscript,iframe,select,textarea,button,object,video,audio"
_FURNITURE = (
    "nav,aside,footer,dialog,menu,figcaption,[role=navigation],[role=complementary],"
    "[role=contentinfo],[role=banner],[role=dialog],[role=search],[hidden]"
)
# Each choice starts with a letter, which lets the search skip ahead.
_FURNITURE_NAME = re.compile(
    r"comment|sidebar|footer|nav\b|navi?(?:bar|gation)|menu|breadcrumb|shar(?:e|ing)\b|social"
    r"|related|cookie|consent|newsletter|subscribe|advert|ad(?<!\wad)s?\b|promo|banner|popup|modal"
    r"|pagination|pager|author|meta\b|tags|teaser|caption|copyright|login|sponsor|recommend"
    r"|byline|respond"
)
_BLOCKS = ("div", "section", "ul", "ol", "p", "header", "form", "table", "td", "figure")
_LISTS = ("ul", "ol", "dl", "table")
_LAYOUT = PlainText(bullet="")


@lru_cache(maxsize=20_000)
def _is_furniture(names: str) -> bool:
    return _FURNITURE_NAME.search(names[:500].lower().replace("_", "-")) is not None


def _is_link_list(element: Element) -> bool:
    if not (anchors := [anchor.text for anchor in element.iter_elements("a")]):
        return False
    most = len(" ".join(anchors).split()) / LINK_DENSITY
    return len(element.text.split(None, int(most))) < most


def _size(element: Element, sizes: Sizes) -> int:
    return sum(map(sizes.__getitem__, element.iter_elements("p", True)))


def part(body: Element) -> tuple[Element, list[Element]]:
    """The element with the main text, and the blocks that were cut out of the page to find it."""
    body.remove(_UNSEEN)
    sizes = {paragraph: len(paragraph.text) for paragraph in body.iter_elements("p")}
    most = CONTENT_SHARE * sum(sizes.values())
    mains = {outer for main in body.iter_elements("main") for outer in (main, *main.ancestors)}

    def cut_out(blocks: list[Element]) -> list[Element]:
        return [b.extract() for b in blocks if b not in mains and _size(b, sizes) <= most]

    named = [
        block
        for block in body.iter_elements(_BLOCKS)
        if ((names := block.attr("class")) and _is_furniture(names))
        or ((names := block.attr("id")) and _is_furniture(names))
    ]
    cut = cut_out(body.select(_FURNITURE) + named)
    cut += cut_out([block for block in body.iter_elements(_LISTS) if _is_link_list(block)])
    return _covering(body, sizes), cut


def _covering(body: Element, sizes: Sizes) -> Element:
    """The least element that holds most of the paragraph text.

    Where paragraphs are few, the content may lie outside them, so the densest block must be in it.
    """
    paragraphs = list(body.iter_elements("p"))
    ends = [0, *accumulate(map(sizes.__getitem__, paragraphs))]
    if not (total := ends[-1]):
        return body
    is_plenty = total >= PLENTY_OF_PARAGRAPHS
    main = paragraphs[bisect(ends, total / 2) - 1].parent if is_plenty else body.main_content()
    while isinstance(main, Element) and main != body:
        if _size(main, sizes) >= PARAGRAPHS_COVERED * total:
            return main
        main = main.parent
    return body


def texts(body: Element) -> tuple[str, str]:
    """The main text and all the other text. This takes the tree apart."""
    main, cut = part(body)
    for block in (body, *cut):  # The layout of a table pads every cell to its column's widest.
        for element in list(block.iter_elements(("table", "tr", "td", "th"), True)):
            if element.tag in ("td", "th") and element != block:
                element.append(Text(" "))
                element.unwrap()
            else:
                element.tag = "div"
    text = main.to_text(_LAYOUT)
    if main != body:
        main.extract()
        cut.append(body)
    layout = None if text else _LAYOUT  # Any other than the default costs more than a short block.
    return text, "\n".join([block.to_text(layout) for block in cut])
