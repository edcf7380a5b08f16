"""A page's main text as Markdown, from the same choice of blocks as its plain text."""

import re
from itertools import islice
from urllib.parse import quote

import turbohtml
from turbohtml import Element, Markdown, Node, Text

from tamis.content import html
from tamis.content.furniture import Furniture, Grade, moves
from tamis.content.head import read_head
from tamis.content.links import ADDRESS_CHARACTERS, LinkCollector
from tamis.content.main_text import marks, plain
from tamis.content.main_text.markup import FORMULA
from tamis.content.main_text.outline import LONGEST_ROW, Outline
from tamis.content.main_text.selection import select

ICON_PIXELS = 40
DEEPEST_NESTING = 8

_STYLE = Markdown(converters={FORMULA: lambda element, _: element.text})
_SPACES = re.compile(r"[^\S ]")
_LANGUAGE = re.compile(
    r"(?:\b(?:language|lang|highlight-source|highlight-text|mw-highlight-lang|highlight|src)-"
    r"|brush: ?|sourceCode )(?!lines?\b|wrap|code\b|container)([\w+#-]{1,20})"
)
_LANGUAGE_NAMES = {"python3": "python", "default": "python", "none": "text", "plaintext": "text"}
_KEPT_ATTRIBUTES = frozenset(("href", "src", "alt", "colspan", "rowspan", "start"))
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption")
_NOT_IN_CELLS = ("table", "pre", "h1", "h2", "h3", "h4", "blockquote")
_UNKNOWN_BLOCKS = frozenset("center noscript form fieldset button label legend dialog".split())


def markdown_of(tree: turbohtml.Document, url: str, furniture: Furniture | None = None) -> str:
    """This takes the tree apart."""
    links, body = LinkCollector(html.base_of(tree, url)), html.body_of(tree)
    found = select(body, read_head(tree))
    page, kept = found.page, [grade >= Grade.IN for grade in found.grades]
    for record in moves(found.blocks, furniture):
        kept[found.counted[record]] ^= True
    listings = {
        page.elements[box]: _listing(page.elements[box], text)
        for text, box, is_kept in zip(page.texts, page.owners, kept, strict=True)
        if is_kept and page.marks[box] & marks.CODE
    }
    _prune(body, page, kept)
    for box in page.elements:
        if box.tag in _UNKNOWN_BLOCKS or "-" in box.tag:
            box.tag = "div"
    _make_absolute(body, links)
    for table in list(body.iter_elements("table")):
        _lay_out(table)
    for pre, listing in listings.items():
        pre.replace_with(listing)
    _flatten(body)
    return body.to_markdown(_STYLE).strip()


def _prune(body: Element, page: Outline, kept: list[bool]) -> None:
    """Leave the chosen blocks, the pictures among them, and the elements that hold these."""
    blocks: dict[Node, int] = {}
    for place, (start, end) in enumerate(zip([0, *page.leaf_ends], page.leaf_ends, strict=False)):
        blocks |= dict.fromkeys(page.leaves[start:end], place)
    free = plain.free_blocks(page)
    apart = {page.elements[box] for box, start in enumerate(page.starts) if box and not free[start]}
    alive: set[Node] = {body}
    place = -1
    for node in body.descendants:
        if type(node) is Text and node in blocks:
            place = blocks[node]
            is_alive = kept[place]
            node.data = _SPACES.sub(" ", node.data) if is_alive else " "
        elif type(node) is Element and node.tag in ("img", "hr"):
            before, after = kept[max(0, place - 1) : place + 1], kept[place + 1 : place + 3]
            is_alive = (any(before) and any(after) and node.parent not in apart) or (
                node.tag == "img" and node.parent in alive and kept[place]
            )
        else:
            is_alive = False
            if type(node) is Text:
                node.data = " "
        while is_alive and node not in alive and node.parent:
            alive.add(node)
            node = node.parent
    for holder in alive:
        for child in list(holder) if type(holder) is Element else ():
            if type(child) is not Element or child in alive or child.tag == "br":
                continue
            if child.tag in ("td", "th"):
                child.clear()
            elif child.tag in marks.BLOCK_TAGS or not child.text:
                child.extract()
            else:
                child.replace_with(Text(" "))


def _listing(pre: Element, code: str) -> Element:
    """A block of code, with the language that any of the usual highlighters names."""
    holders = [pre.select_one("code"), pre, *islice(pre.ancestors, 4)]
    language = ""
    for holder in holders:
        if type(holder) is Element and not language:
            given = holder.attr("data-language") or holder.attr("data-lang") or ""
            names = f"language-{given} {holder.attr('class') or ''}"[: marks.LONGEST_NAMES]
            language = match[1].lower() if (match := _LANGUAGE.search(names)) else ""
    named = {"class": f"language-{_LANGUAGE_NAMES.get(language, language)}"} if language else {}
    return Element("pre", children=[Element("code", named, [Text(code.replace("\xa0", " "))])])


def _make_absolute(body: Element, links: LinkCollector) -> None:
    """A link or an image that leads anywhere but to the web, such as to a script, is unwrapped."""
    room = ADDRESS_CHARACTERS
    for element in list(body.iter_elements(("a", "img"))):
        is_link = element.tag == "a"
        given = (element.attr("href") if is_link else _source(element)) if room > 0 else None
        url = links.resolve(given) if given else None
        room -= len(url or given or "")
        if not (given and url) or (given[0] == "#" and element.closest("h1,h2,h3,h4,h5,h6")):
            element.unwrap()
            continue
        if is_link and "#" not in url and (fragment := given.partition("#")[2].strip()):
            url += "#" + quote(fragment[:1000], "%/?:@!$&'*+,;=", errors="replace")
        element.attrs["href" if is_link else "src"] = url
        element.attrs.pop("title", None)
        if is_link and (headline := element.select_one("h1,h2,h3,h4,h5,h6,p")):
            # A link cannot hold blocks in Markdown, so it goes on the first of them.
            headline.wrap_children(Element("a", {"href": url}))
            element.unwrap()


def _source(image: Element) -> str | None:
    """Where a picture is, even if it is loaded late. An icon counts as none."""
    if (width := image.attr("width") or "").isdecimal() and int(width[:6]) <= ICON_PIXELS:
        return None
    return image.attr("data-src") or image.attr("data-lazy-src") or image.attr("src")


def _lay_out(table: Element) -> None:
    """A table that only lays a page out becomes plain blocks. One of data keeps what it needs."""
    if not next(table.iter_elements(_NOT_IN_CELLS), None):
        rows = [list(row.iter_elements(("td", "th"))) for row in table.iter_elements("tr")]
        cells = [cell for row in rows for cell in row]
        width = max(map(len, rows), default=0)
        is_grid = min(width, len(rows)) > 1 and width * len(rows) <= 4 * len(cells)
        if is_grid and all(len(cell.text) < LONGEST_ROW for cell in cells):
            # Markdown has no joined cells, so such a table is written as HTML.
            for element in table.iter_elements(include_self=True):
                for name in element.attrs.keys() - _KEPT_ATTRIBUTES:
                    del element.attrs[name]
            table.strip_tags("span,font,colgroup,col")
            return
    pending = [table]
    while pending:
        part = pending.pop()
        pending += [each for each in part if type(each) is Element and each.tag in _TABLE_PARTS[1:]]
        part.tag = "div"


def _flatten(element: Element, depth: int = 0) -> None:
    """Each level of a list or a quotation indents every line in it, so their depth is bounded."""
    for child in element:
        if type(child) is Element:
            nests = child.tag in ("li", "blockquote")
            if depth >= DEEPEST_NESTING and (nests or child.tag in ("ul", "ol")):
                child.tag = "div"
            _flatten(child, depth + nests)
