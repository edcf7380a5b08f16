"""A page's main text as Markdown, from the same choice of blocks as its plain text."""

import re
from collections.abc import Sequence
from itertools import compress, islice, pairwise
from urllib.parse import quote

import turbohtml
from turbohtml import Element, Node, Text
from turbohtml.clean import strip_comments_node

from tamis.content import html
from tamis.content.furniture import Furniture, Grade, moves
from tamis.content.head import one_line, read_head
from tamis.content.links import ADDRESS_CHARACTERS, LinkCollector
from tamis.content.main_text import marks, plain
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.selection import select, whole
from tamis.content.main_text.shapes import LONGEST_ROW
from tamis.content.markdown_style import rendered
from tamis.content.selectors import Selectors
from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome

MOST_LINES = 1_000_000
ICON_PIXELS = 40
DEEPEST_NESTING = 8
DEEPEST_MENU = 20
# A cell with more characters and more line breaks than these is a post, and no datum.
LONGEST_NOTE, MOST_BREAKS = 400, 5

_SPACES = re.compile(r"[^\S ]")
_LANGUAGE = re.compile(
    r"(?:\b(?:language|lang|highlight-source|highlight-text|mw-highlight-lang|highlight|src)-"
    r"|brush: ?|sourceCode )(?!lines?\b|wrap|code\b|container)([\w+#-]{1,20})"
)
_LANGUAGE_NAMES = {"python3": "python", "default": "python", "none": "text", "plaintext": "text"}
_IDLE_MARKUP = (
    ":is(h1,h2,h3,h4,h5,h6,th,b,strong) :is(b,strong),:is(i,em) :is(i,em),code :not(code,br)"
)
_KEPT_ATTRIBUTES = frozenset(("href", "src", "alt", "colspan", "rowspan", "start"))
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption")
_NOT_IN_CELLS = ("table", "pre", "h1", "h2", "h3", "h4", "blockquote")
_MENUS = marks.NAV | marks.FOOTER | marks.NAMED_MENU
_UNKNOWN_BLOCKS = frozenset("center noscript form fieldset button label legend dialog".split())


def main_blocks(
    tree: turbohtml.Document, furniture: Furniture | None, selectors: Selectors | None
) -> tuple[Element, Outline, list[bool]]:
    """The body that holds the text, its blocks, and which of them are the text."""
    head, selected = read_head(tree), selectors.apply(tree) if selectors else None
    body = html.body_of(tree) if selected is None else selected
    found = select(body, head, True) if selected is None else whole(body, True)
    if found.text.count("\n") > MOST_LINES:
        raise UnreadableError(Outcome.TOO_LARGE, f"over {MOST_LINES:,} lines")
    kept = [grade >= Grade.IN for grade in found.grades]
    for record in moves(found.blocks, furniture):
        kept[found.counted[record]] ^= True
    return body, found.page, kept


def markdown_of(
    tree: turbohtml.Document,
    url: str,
    furniture: Furniture | None = None,
    selectors: Selectors | None = None,
    with_links: bool = True,
) -> str:
    """This takes the tree apart."""
    links = LinkCollector(html.base_of(tree, url)) if with_links else None
    return written(*main_blocks(tree, furniture, selectors), links)


def written(body: Element, page: Outline, kept: list[bool], links: LinkCollector | None) -> str:
    """The Markdown of what `main_blocks` gave. Without `links`, it has no addresses."""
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
    for link in body.select("a:not(:has(img))"):
        if not link.text.strip():
            link.unwrap()
    for table in list(body.iter_elements("table")):
        _lay_out(table)
    for pre, listing in listings.items():
        pre.replace_with(listing)
    _flatten(body)
    body.strip_tags(_IDLE_MARKUP)
    return rendered(body)


def _prune(body: Element, page: Outline, kept: list[bool]) -> None:
    """Leave the chosen blocks, the pictures among them, and the elements that hold these."""
    spans = pairwise([0, *page.leaf_ends])
    leaves = [leaf for start, end in compress(spans, kept) for leaf in page.leaves[start:end]]
    for leaf in leaves:
        if not (data := leaf.data).isprintable():
            leaf.data = _SPACES.sub(" ", data)
    holders = {body}
    _add_holders(leaves, holders)
    _add_holders(pictures := _pictures(body, page, kept, holders), holders)
    alive: set[Node] = {*leaves, *pictures, *holders}
    for child in [child for holder in holders for child in holder if child not in alive]:
        if type(child) is Text:
            child.data = " "
        elif type(child) is not Element or (tag := child.tag) == "br":
            continue
        elif tag in ("td", "th"):
            child.clear()
        elif tag in marks.BLOCK_TAGS or not child.text:
            child.extract()
        else:
            child.replace_with(Text(" "))


def _add_holders(nodes: Sequence[Node], holders: set[Element]) -> None:
    for node in nodes:
        parent = node.parent
        while parent not in holders and type(parent) is Element:
            holders.add(parent)
            parent = parent.parent


def _pictures(
    body: Element, page: Outline, kept: list[bool], holders: set[Element]
) -> list[Element]:
    """The images and rules that stand among the chosen blocks."""
    if not (candidates := list(body.iter_elements(("img", "hr")))):
        return []
    free = plain.free_blocks(page)
    apart = {page.elements[box] for box, start in enumerate(page.starts) if box and not free[start]}
    spans = enumerate(pairwise([0, *page.leaf_ends]))
    firsts: dict[Node, int] = {page.leaves[start]: n for n, (start, end) in spans if start < end}
    boxes = zip(page.elements, page.marks, strict=True)
    menus = {element for element, own in boxes if own & _MENUS} - holders
    pictures, seen, place = [], set[str](), -1
    for node in filter({*firsts, *candidates}.__contains__, body.descendants):
        if type(node) is not Element:
            place = firsts[node]
            continue
        before, after = kept[max(0, place - 1) : place + 1], kept[place + 1 : place + 3]
        is_kept = any(before) and any(after) and node.parent not in apart
        is_kept = is_kept and menus.isdisjoint(islice(node.ancestors, DEEPEST_MENU))
        if node.tag == "img":
            is_kept |= place >= 0 and node.parent in holders and kept[place]
            is_kept = is_kept and _is_new_picture(node, seen, page.unlinked[place])
        if is_kept:
            pictures.append(node)
    return pictures


def _is_new_picture(image: Element, seen: set[str], text_before: int) -> bool:
    """A gallery repeats its captions, and a picture with none belongs only in running text."""
    source, caption = _source(image), one_line(image.attr("alt") or "")
    if not source or source.startswith("data:") or (caption or source) in seen:
        return False
    seen.add(caption or source)
    image.attrs["alt"] = caption
    return bool(caption) or text_before > plain.PROSE_CHARACTERS or bool(image.closest("figure"))


def _listing(pre: Element, code: str) -> Element:
    """A block of code, with the language that any of the usual highlighters names."""
    holders = [pre.select_one("code"), pre, *islice(pre.ancestors, 4)]
    language = ""
    for holder in holders:
        if type(holder) is Element and not language:
            given = holder.attr("data-language") or holder.attr("data-lang") or ""
            names = f"language-{given} {holder.attr('class') or ''}"[:500]
            language = match[1].lower() if (match := _LANGUAGE.search(names)) else ""
    named = {"class": f"language-{_LANGUAGE_NAMES.get(language, language)}"} if language else {}
    return Element("pre", children=[Element("code", named, [Text(code)])])


def _make_absolute(body: Element, links: LinkCollector | None) -> None:
    """A link or an image that leads anywhere but to the web, such as to a script, is unwrapped."""
    room = ADDRESS_CHARACTERS
    for element in list(body.iter_elements(("a", "img"))):
        is_link = element.tag == "a"
        given = (element.attr("href") if is_link else _source(element)) if room > 0 else None
        url = links.resolve(given) if links is not None and given else None
        room -= len(url or given or "")
        if is_link and given and given[0] == "#" and not element.text.strip():
            element.extract()  # An arrow that leads to the top of the page.
            continue
        if not (given and url) or (given[0] == "#" and element.closest("h1,h2,h3,h4,h5,h6")):
            element.unwrap()
            continue
        if is_link and "#" not in url and (fragment := given.partition("#")[2].strip()):
            url += "#" + quote(fragment[:1000], "%/?:@!$&'*+,;=", errors="replace")
        element.attrs["href" if is_link else "src"] = url
        element.attrs.pop("title", None)
        if is_link and (headline := element.select_one("h1,h2,h3,h4,h5,h6,p,pre")):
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
        # An icon beside a title over a text is a note in a frame.
        is_grid = is_grid and (len(cells) > 3 or all(cell.text.strip() for cell in cells))
        if is_grid and not any(map(_holds_a_story, cells)):
            # Markdown has no joined cells, so such a table is written as HTML.
            for element in table.iter_elements(include_self=True):
                for name in set(element.attrs) - _KEPT_ATTRIBUTES:
                    del element.attrs[name]
            strip_comments_node(table)
            table.strip_tags("span,font,colgroup,col")
            for inner in table.select(":is(td,th)>:is(div,p):only-child"):
                if inner.parent and inner.text.strip() == inner.parent.text.strip():
                    inner.unwrap()
            if all(map(_is_bold, rows[0])):
                for cell in rows[0]:
                    cell.tag = "th"
            return
    pending = [table]
    while pending:
        part = pending.pop()
        pending += [each for each in part if type(each) is Element and each.tag in _TABLE_PARTS[1:]]
        part.tag = "div"


def _holds_a_story(cell: Element) -> bool:
    size = len(cell.text)
    return size >= LONGEST_ROW or (size > LONGEST_NOTE and len(cell.select("br")) > MOST_BREAKS)


def _is_bold(cell: Element) -> bool:
    return (
        bold := cell.select_one("b,strong")
    ) is not None and bold.text.strip() == cell.text.strip()


def _flatten(body: Element) -> None:
    """Each level of a list or a quotation indents every line in it, so their depth is bounded."""
    depths: dict[Element | None, int] = {}
    too_deep = []
    for element in body.iter_elements(("li", "blockquote", "ul", "ol")):
        depth = depths.get((element.parent or body).closest("li,blockquote"), 0)
        depths[element] = depth + 1
        if depth >= DEEPEST_NESTING:
            too_deep.append(element)
    for element in too_deep:
        element.tag = "div"
