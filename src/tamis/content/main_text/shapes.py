"""Two kinds of element that are each read as one block: a menu, and a row of data."""

from itertools import islice

from turbohtml import Element, PlainText

from tamis.content.main_text.marks import BLOCK_TAGS

LONGEST_ROW = 2000
LONGEST_MENU_LINE = 300

_BREAKS = BLOCK_TAGS.keys() - {"td", "th", "button", "label"} | {"br"}
_UNUSUAL_IN_ROWS = ":not(td,a,span,th,img,b,code,font,strong,input,i,em)"
_LONG_CELLS = frozenset("table pre h1 h2 h3 h4 ul ol".split())
_MENU_LAYOUT = PlainText(bullet="", layout="strict")


def menu_text(menu: Element, is_declared: bool) -> str:
    """Menus are a third of a page and never its text, so the parser's own renderer reads them.

    This is empty if the element is small, or may be something else.
    """
    links = list(menu.iter_elements("a"))
    if len(links) < 3:
        return ""
    lines = list(filter(None, map(str.strip, menu.to_text(_MENU_LAYOUT).split("\n"))))
    if not lines or max(map(len, lines)) > LONGEST_MENU_LINE:
        return ""
    text = "\n".join(lines)
    if is_declared or sum([len(link.text.strip()) for link in links]) > 0.8 * len(text):
        return text
    return ""


def is_data(row: Element) -> bool:
    """Whether a table's row reads as one line. Otherwise the table only lays the page out."""
    if not row.select_one(_UNUSUAL_IN_ROWS):
        return row.select_one(":scope>*+*") is not None
    most = sum([type(cell) is Element for cell in row])
    breaks = list(
        islice(
            (tag for inner in row.iter_elements() if (tag := inner.tag) in _BREAKS), 2 * most + 1
        )
    )
    if most < 2 or len(breaks) > 2 * most or not _LONG_CELLS.isdisjoint(breaks):
        return False
    return not breaks or len(row.text) < LONGEST_ROW
