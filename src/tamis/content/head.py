"""The tags that describe a page, read in one pass wherever they stand."""

from dataclasses import dataclass, field

import turbohtml

from tamis.content import metadata
from tamis.net.robots import TOKEN, directives

LONGEST_META = 1000
MOST_META_TAGS = 200

_TAGS = "title base meta link frame iframe embed object form script".split()


@dataclass(slots=True)
class Head:
    """`tags` has the first value of each meta tag, and `items` what the JSON-LD describes.

    `pointers` are the elements, other than anchors, that may lead to another address.
    """

    title: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    items: list[metadata.Item] = field(default_factory=list)
    robots: set[str] = field(default_factory=set)
    pointers: list[turbohtml.Element] = field(default_factory=list)
    form_count: int = 0
    has_script: bool = False
    has_refresh: bool = False
    has_base: bool = False

    @property
    def description(self) -> str:
        return self.tags.get("description") or self.tags.get("og:description", "")


def read_head(tree: turbohtml.Document) -> Head:
    head = Head()
    for element in tree.iter_elements(_TAGS):
        tag = element.tag
        if tag == "script":
            head.has_script = True
            if (
                element.attr("type") == "application/ld+json"
                and len(head.items) < metadata.MOST_ITEMS
            ):
                head.items += metadata.json_ld(element.text)
        elif tag == "meta":
            _read_meta(element, head)
        elif tag == "form":
            head.form_count += 1
        elif tag == "base":
            head.has_base = True
        elif tag != "title":
            head.pointers.append(element)
        elif not head.title and element.namespace is turbohtml.Namespace.HTML:
            head.title = one_line(element.text)
    return head


def _read_meta(meta: turbohtml.Element, head: Head) -> None:
    attr = meta.attr
    if not (content := attr("content")):
        return
    head.has_refresh = head.has_refresh or (attr("http-equiv") or "").strip().lower() == "refresh"
    for given in (attr("name"), attr("property")):
        if not given:
            continue
        if (name := given[:100].lower()) in ("robots", TOKEN):
            head.robots |= directives(content)
        elif name not in head.tags and len(head.tags) < MOST_META_TAGS:
            head.tags[name] = one_line(content)


def one_line(text: str, most: int = LONGEST_META) -> str:
    if len(text) <= most and text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text[: 8 * most].split())[:most]
