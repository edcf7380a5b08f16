"""Tidying a tree, so that its text says what a reader of the page would see."""

import re
from itertools import islice

from turbohtml import Element, Text

from tamis.net.content_encoding import UnreadableError
from tamis.outcomes import Outcome

# A shorter <noscript> asks for scripts. A longer one is the page as it is served to crawlers.
NOSCRIPT_CHARACTERS = 400
LABEL_CHARACTERS = 40
MOST_SPECIAL = 100_000
DEEPEST_SLOT = 100
FORMULA = "formula"  # The tag that is given to a formula, whose text is TeX.

_UNSEEN = (
    "script,style,template,svg,iframe,select,textarea,datalist,object,video,audio,canvas,title,"
    "noembed,noframes,rt,rp"
)
_SPECIAL = ("noscript", "math", "sup", "sub", "pre", "table")
_LABELS = (
    "div:is(.math,.arithmatex),span:is(.math,.arithmatex,.classifier,"
    ".mw-editsection,.editsection,.MathJax_Preview,.sr-only,.visually-hidden,"
    '.visuallyhidden,.screen-reader-text,[hidden],[style*="display:none"],[style*="display: none"])'
)
_RAW_TEX = ".math,.arithmatex"
_SELF_LINKS = 'a:is([href*="#"],[href*="action=edit"])'
_PERMALINK = re.compile(r"[\s¶#§🔗⚓↩↑^\u200b\ufe0e\ufe0f\ue000-\uf8ff]+")
_CODE_GUTTERS = (
    "button,.lineno,.linenos,.linenumber,.line-number,.ln,.lnt,.lnr,"
    '[style*="user-select:none"],[style*="user-select: none"]'
)
_CODE_LINES = ':is(pre,code)>span:is(.line,[class*="-line"],[data-line])'
_GUTTER_NAME = re.compile("gutter|line-?n|-num")
_FORMULA_WRAPPERS = "span.katex,span.MathJax,mjx-container,:is(span,div).mwe-math-element"
_TEX_BRACKETS = (r"\(\)", r"\[\]")
_TEX_FORMS = {
    "msup": "{0}^{1}",
    "msub": "{0}_{1}",
    "msubsup": "{0}_{1}^{2}",
    "munderover": "{0}_{1}^{2}",
    "munder": "{0}_{1}",
    "mfrac": "{0}/{1}",
    "mroot": "{0}^{{1/{1}}}",
}


def tidy(body: Element) -> None:
    slots = []
    for element in list(body.iter_elements(("script", "template"))):
        if element.tag == "template":
            slots.append(element)
        elif (element.attr("type") or "").startswith("math/tex"):
            element.replace_with(_formula(element.text))
    if slots:
        _place_streamed(body, slots)
    body.remove(_UNSEEN)
    if len(special := list(body.iter_elements(_SPECIAL))) > MOST_SPECIAL:
        detail = f"over {MOST_SPECIAL:,} tables, formulas and blocks of code"
        raise UnreadableError(Outcome.TOO_LARGE, detail)
    # Inner elements come first, so that each piece of text is read a bounded number of times.
    formulas = []
    for element in reversed(special):
        tag = element.tag
        if tag == "math":
            formulas.append(element)
        elif tag == "table":
            _unwrap_listing(element)
        elif tag == "pre":
            _tidy_code(element)
        elif tag == "noscript":
            if len(_start(element, NOSCRIPT_CHARACTERS)) < NOSCRIPT_CHARACTERS:
                element.extract()
        else:
            _mark_script(element)
    for math in formulas:
        # A typeset formula is there twice, as MathML and as it is drawn, inside one wrapper.
        if (shown := math.closest(_FORMULA_WRAPPERS) or math).parent:
            shown.replace_with(_formula(_tex(math)))
    for label in body.select(_LABELS):
        _tidy_label(label)
    for link in body.select(_SELF_LINKS):
        if _is_mark(link):
            link.extract()


def _place_streamed(body: Element, slots: list[Element]) -> None:
    """React sends the slow parts of a page last, hidden, and a script moves each to its slot."""
    parts = {part.attr("id"): part for part in body.select(':scope>div[hidden][id^="S:"]')}
    for slot in slots:
        kind, _, number = (slot.attr("id") or "").partition(":")
        part = parts.pop(f"S:{number}", None) if kind in ("B", "P") else None
        # Parts that hold each other could be nested deeper than the parser allows.
        if part is not None and slot.closest("body") and _fits(part, slot):
            slot.replace_with(*part)


def _fits(part: Element, slot: Element) -> bool:
    above = list(islice(slot.ancestors, DEEPEST_SLOT))
    return len(above) < DEEPEST_SLOT and part not in above


def _tidy_label(label: Element) -> None:
    if label.matches(_RAW_TEX):
        _read_tex(label)
    elif label.has_class("classifier"):  # Docutils leaves the colon to its style sheet.
        before = label.previous_sibling
        if type(before) is Element and before.tag == "strong":
            label.insert_before(Text(": "))
    elif len(_start(label)) < LABEL_CHARACTERS and not label.select_one(FORMULA):
        label.extract()


def _start(element: Element, length: int = LABEL_CHARACTERS) -> str:
    """The first characters of an element's text, however long it is."""
    text = ""
    for piece in element.stripped_strings:
        if len(text := text + piece[:length]) >= length:
            break
    return text


def _is_mark(link: Element) -> bool:
    """Whether this is a heading's permalink or edit link, or a footnote's way back."""
    if _PERMALINK.match(next(link.stripped_strings, "")) and _PERMALINK.fullmatch(_start(link)):
        return not (link.closest("code,pre") or link.select_one("code"))
    is_edit = "action=edit" in (href := link.attr("href") or "") and "section=" in href
    return is_edit and len(_start(link)) < LABEL_CHARACTERS


def _mark_script(element: Element) -> None:
    """Write a superscript as 10^6, a subscript as x_i, and a footnote's number as [1].

    Plain text has its own habits for the rest: H2O, 1st, Mme, Acme®.
    """
    text = _start(element)
    if len(text) >= LABEL_CHARACTERS or text[:1] in "[(" or not any(map(str.isalnum, text)):
        return
    before = element.previous_sibling
    last = before.data[-1:] if type(before) is Text else "x" if before else ""
    is_note = element.select_one("a[href]") or (element.parent and element.parent.matches("a"))
    if is_note or last in '.,;:!?”"':
        opening, closing = "[", "]"
    elif element.tag == "sub":
        if text.isdigit() and not last.isdigit():
            return
        opening, closing = ("_", "") if text.isalnum() else ("_(", ")")
    elif text.isalpha() and (len(text) > 1 or (text in "eoaºª" and last.isdigit())):
        return
    else:
        opening, closing = ("^", "") if text.lstrip("-−").isalnum() else ("^(", ")")
    element.insert(0, Text(opening))
    element.append(Text(closing))


def _formula(tex: str) -> Element:
    tex = " ".join(tex.split())
    if tex.startswith("{\\displaystyle ") and tex.endswith("}"):
        tex = tex.removeprefix("{\\displaystyle ")[:-1].strip()
    return Element(FORMULA, children=[Text(f"${tex}$" if tex else "")])


def _read_tex(holder: Element) -> None:
    """A formula that is left for MathJax to set stands between `\\(` and `\\)`, or in brackets."""
    for leaf in holder.children:
        if type(leaf) is Text and (tex := leaf.data.strip())[:2] + tex[-2:] in _TEX_BRACKETS:
            leaf.replace_with(_formula(tex[2:-2]))


def _tex(math: Element) -> str:
    source = math.select_one('annotation[encoding*="tex" i]')
    return source.text if source else math.attr("alttext") or _linear(math)


def _linear(element: Element) -> str:
    """MathML that comes with no source, on one line."""
    parts = []
    for child in element:
        if type(child) is Text and not child.data.isspace():
            parts.append(child.data)
        elif type(child) is Element and not child.tag.startswith("annotation"):
            parts.append(_linear(child))
    if (form := _TEX_FORMS.get(element.tag)) and len(parts) == 2 + ("{2}" in form):
        return form.format(*(part if len(part) == 1 else f"{{{part}}}" for part in parts))
    if element.tag == "msqrt":
        return f"\\sqrt{{{''.join(parts)}}}"
    return (" " if element.tag in ("mtable", "mtr") else "").join(parts)


def _tidy_code(pre: Element) -> None:
    """Take line numbers and copy buttons out of a block of code, and end its lines."""
    if (len(pre) == 1 and type(pre[0]) is Text) or (pre.parent and pre.parent.closest("pre")):
        return
    for element in pre.select(_CODE_GUTTERS):
        if element.tag == "button" or (_start(element).isdigit() and not _is_gutter(pre)):
            element.extract()
    lines = pre.select(_CODE_LINES)
    # Some highlighters leave it to their style sheet to break the lines.
    if len(lines) > 1 and "\n" not in pre.text.strip() and not pre.select_one("br,div"):
        for line in lines:
            line.append(Text("\n"))


def _is_gutter(element: Element) -> bool:
    return _start(element).replace("\n", "").replace(" ", "").isdigit()


def _unwrap_listing(table: Element) -> None:
    """Highlighters set code in a table, with its line numbers in a first column."""
    first = next(table.iter_elements("td"), None)
    if not first or ((start := next(first.stripped_strings, "")) and not start[0].isdigit()):
        return
    is_named = _GUTTER_NAME.search(first.attr("class") or "")
    if not (is_named or first.select_one("pre")) or table.select_one(":scope table"):
        return
    if start and not _is_gutter(first):
        return
    rows = [list(row.iter_elements("td")) for row in table.iter_elements("tr")]
    if not (cells := [row[1] for row in rows if len(row) == 2]):
        return
    if len(cells) == 1 and cells[0].select_one("pre"):
        listing = cells[0]
        listing.tag = "div"
    elif is_named and "code" in (cells[0].attr("class") or ""):
        for cell in cells:
            cell.tag = "div"
        listing = Element("pre", {"class": table.attr("class") or ""})
        table.insert_before(listing)
        listing.extend(cells)
    else:
        return
    table.replace_with(listing)
