"""The user's own CSS selectors: for a page's text, and for single fields."""

from copy import deepcopy
from itertools import groupby
from typing import NamedTuple

import turbohtml
from turbohtml import Element, PlainText

from tamis.content.main_text.markup import tidy

# These mean nothing without an element of the other kind around them.
_HOLDERS = {"li": "ul", "dt": "dl", "dd": "dl"} | dict.fromkeys(
    ("tr", "thead", "tbody", "tfoot"), "table"
)
_BLOCKS = ("p", "div", "li", "td", "th", "dd", "br", "h1", "h2", "h3", "h4")


class Selectors(NamedTuple):
    select: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def apply(self, tree: turbohtml.Document) -> Element | None:
        """Take what is dropped out of the tree, and give a body with copies of what is selected.

        Both are matched on the page as it came. None means that no text is selected.
        """
        if not (self.select or self.drop) or _is_plain_text(tree):
            return None
        selected, dropped = (_outermost(tree, each) for each in self)
        had_text = any(each.text.strip() for each in selected)
        for element in dropped:
            element.clear() if element.tag == "body" else element.extract()
        if not had_text:
            return None
        body = Element("body")
        left = (each for each in selected if each.closest("body"))
        for (tag, _), group in groupby(left, _holder):
            body.append(Element(tag, children=list(map(_copy, group))))
        tidy(body)
        return body if body.text.strip() or dropped else None


def _is_plain_text(tree: turbohtml.Document) -> bool:
    """An imported text is wrapped in a page, whose one element is none of the author's."""
    pre = tree.select_one("body > pre:only-child")
    return pre is not None and not pre.attrs and pre.select_one("*") is None


def _outermost(tree: turbohtml.Document, selectors: tuple[str, ...]) -> list[Element]:
    """In the order of the page. The root stands for the body."""
    found = tree.select(", ".join(selectors)) if selectors else []
    if found and found[0].tag == "html":
        return tree.select("body")[:1]
    all_found = set(found)
    return [each for each in found if all_found.isdisjoint(each.ancestors)]


def _holder(element: Element) -> tuple[str, object]:
    """The tag to put around an element, and what those that share one have in common."""
    if tag := _HOLDERS.get(element.tag):
        return tag, element.parent
    return "pre" if element.tag != "pre" and element.closest("pre") else "div", element


def _copy(element: Element) -> Element:
    copy = deepcopy(element)
    if copy.tag in ("body", "td", "th", "noscript"):
        copy.tag = "div"
    return copy


def first_value(tree: turbohtml.Document, selector: str, attribute: str | None) -> str | None:
    """The first match's text on one line, or its attribute. None if there is no such thing."""
    if (element := tree.select_one(selector)) is None:
        return None
    if attribute:
        return element.attr(attribute)
    has_blocks = next(element.iter_elements(_BLOCKS), None) is not None
    return " ".join((element.to_text(PlainText(bullet="")) if has_blocks else element.text).split())
