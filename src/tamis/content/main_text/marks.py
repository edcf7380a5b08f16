"""What an element says that it is, by its tag, its role and its class names, as bits."""

import re
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

from turbohtml import Element

MARK_COUNT = 27
(
    # By tag or role.
    NAV, FOOTER, HEADER, ASIDE, DIALOG, MAIN, ARTICLE, FORM, CONTROL, CAPTION, HIDDEN, NOSCRIPT,
    HEADING, TITLE, PARAGRAPH, ITEM, ROW, CODE, QUOTE, STORY,
    # Of a block: it is mostly bold, or it has a <time>.
    BOLD, TIME,
    # By class name. These are weak hints.
    NAMED_MENU, NAMED_EXTRA, NAMED_BYLINE, NAMED_COMMENT, NAMED_CONTENT,
) = (1 << bit for bit in range(MARK_COUNT))  # fmt: skip

LANDMARKS = NAV | FOOTER | ASIDE | DIALOG
TIGHT = ITEM | ROW
NAMES = NAMED_MENU | NAMED_EXTRA | NAMED_BYLINE | NAMED_COMMENT | NAMED_CONTENT
LONGEST_NAMES = 120

BLOCK_TAGS = {
    **dict.fromkeys("div section center address hgroup fieldset details figure hr".split(), 0),
    **dict.fromkeys("body ul ol dl dir table thead tbody tfoot td th marquee".split(), 0),
    **dict.fromkeys("h2 h3 h4 h5 h6 summary caption".split(), HEADING),
    **dict.fromkeys("li dt dd".split(), ITEM),
    **dict.fromkeys("pre xmp listing plaintext".split(), CODE),
    **dict.fromkeys("button label legend".split(), CONTROL),
    "h1": HEADING | TITLE,
    "p": PARAGRAPH,
    "tr": ROW,
    "blockquote": QUOTE,
    "figcaption": CAPTION,
    "nav": NAV,
    "menu": NAV,
    "search": NAV,
    "footer": FOOTER,
    "header": HEADER,
    "aside": ASIDE,
    "dialog": DIALOG,
    "main": MAIN,
    "article": ARTICLE,
    "form": FORM,
    "noscript": NOSCRIPT,
}
_ROLES = {
    **dict.fromkeys("navigation menu menubar search toolbar".split(), NAV),
    **dict.fromkeys("dialog alertdialog".split(), DIALOG),
    **dict.fromkeys("note doc-footnote doc-endnote doc-biblioentry tabpanel".split(), STORY),
    "contentinfo": FOOTER,
    "banner": HEADER,
    "complementary": ASIDE,
    "main": MAIN,
    "article": ARTICLE,
    "button": CONTROL,
    "heading": HEADING,
}
_NAMES = {
    NAMED_MENU: """nav navbar navigation navheader navfooter docnav menu menubar submenu breadcrumb
        breadcrumbs sidebar footer pagination pager toolbar skip masthead copyright printfooter
        noprint navbox catlinks""",
    NAMED_EXTRA: """share sharing sharedaddy social related relatedposts recommended recommendations
        newsletter subscribe signup login ad ads advert advertisement sponsor sponsored promo
        banner popup modal cookie cookies consent""",
    NAMED_BYLINE: "author byline meta tags credit",
    NAMED_COMMENT: "comment comments commentlist respond",
    NAMED_CONTENT: "content body text entry post article description prose",
}
_NAME_MARKS = {word.encode(): mark for mark, words in _NAMES.items() for word in words.split()}
_NAMELESS = b"", 0, 0
_CAPITAL = re.compile("(?=[A-Z])(?<=[a-z])")
_LETTERS = bytes(code if 97 <= code <= 122 else 32 for code in range(256))
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_DECLARING = (
    "[role],[hidden],[aria-hidden=true],[itemprop],[aria-expanded],"
    ':is(div,section,ul,p)[style*="none"]'
)


def declaring(body: Element) -> set[Element]:
    """The elements that may have `declared_marks`."""
    return set(body.select(_DECLARING))


def declared_marks(element: Element) -> int:
    """The marks that attributes other than the class give."""
    attr = element.attr
    marks = _ROLES.get(attr("role") or "", 0)
    if attr("itemprop") in ("articleBody", "text", "description"):
        marks |= STORY
    if attr("aria-expanded") and attr("aria-controls"):
        marks |= HEADING  # Of an accordion's panel.
    if "hidden" in element.attrs or attr("aria-hidden") == "true":
        return marks | HIDDEN
    return marks | HIDDEN if (style := attr("style")) and _HIDING.search(style) else marks


def is_named_menu(element: Element) -> bool:
    return element.tag == "ul" and _profile("ul", _class_of(element))[1] & NAMED_MENU > 0


def profiles(
    elements: list[Element], tags: list[str], parents: list[int]
) -> tuple[Sequence[bytes], Sequence[int], list[int]]:
    """For each box, the words of its class names, their marks, and a key for its kind.

    The first box is the body, whose names say nothing of any part of the page.
    """
    classes = [(element.attr("class") or "")[:LONGEST_NAMES] for element in elements[1:]]
    names, marks, keys = zip(_NAMELESS, *map(_profile, tags[1:], classes, strict=True), strict=True)
    kinds = [0]
    for key, parent in zip(keys[1:], parents[1:], strict=True):
        # The shift forgets a box's kind three levels further in.
        kinds.append(key + (kinds[parent] >> 10))
    return names, marks, kinds


def _class_of(element: Element) -> str:
    return (element.attr("class") or "")[:LONGEST_NAMES]


@lru_cache(maxsize=4096)
def _profile(tag: str, names: str) -> tuple[bytes, int, int]:
    """`post-body` and `postBody` are both post and body. A custom element's tag is a name too."""
    if tag not in BLOCK_TAGS:
        names = f"{tag[:LONGEST_NAMES]} {names}"
    if names and not names.islower():
        names = _CAPITAL.sub(" ", names).lower()
    words, marks = names.encode().translate(_LETTERS).split(), 0
    for word in words:
        if word in _NAME_MARKS:
            marks |= _NAME_MARKS[word]
    return b" ".join(words), marks, crc32(tag.encode() + b"".join(words[:2])) >> 3
