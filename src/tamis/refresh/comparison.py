"""Whether a page's own content has changed, and not only its counters, adverts or furniture.

Furniture is what the site's other pages show too, such as a sidebar of the latest posts.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from turbohtml import Element, PlainText, Text

from tamis.content import html
from tamis.content.formats import format_of, read
from tamis.content.head import read_head
from tamis.content.links import LinkCollector
from tamis.content.selectors import Selectors
from tamis.frontier.session_ids import without_session_ids
from tamis.net.http import http_date
from tamis.store.reader import Body
from tamis.text.volatile import steady

LONGEST_ADVERT = 1200
LONGEST_DIFF = 3000  # Lines. More are taken as one edit.

_ADVERTS = ",".join(
    [
        "iframe,ins.adsbygoogle,a[rel~=sponsored]",
        *(f"[class~={n} i],[id={n} i]" for n in ("ad", "ads", "banner", "promo")),
        *(f"[{a}*={n} i]" for a in ("class", "id") for n in ("advert", "sponsor", "ad-slot")),
        *(f"[{a}^={n} i]" for a in ("class", "id") for n in ("ad-", "ad_", "ads-")),
    ]
)
_FOOTERS = "footer,[role=contentinfo]"
_MARK = "\ue000"  # Stands on either side of a link's address, or of a form, among a page's words.
_MARKED = re.compile(f"{_MARK}[^{_MARK}]*{_MARK}")
_LAYOUT = PlainText(bullet="")
_DIGITS = re.compile(r"\d+")


class Substance(NamedTuple):
    """`own` is the title, the robots rules and the main text's lines. `rest` is all other lines.

    Lines hold their links' addresses and their forms, and have lost their counters.
    """

    own: list[str]
    rest: list[str]
    footer: list[str]


def differs(
    old: Body,
    new: Body,
    url: str,
    furniture: Callable[[], set[str]] = set,
    selectors: Selectors | None = None,
) -> bool:
    """`furniture` gives the lines that the site's other pages share. It may be slow."""
    before, after = substance(old, url, selectors), substance(new, url, selectors)
    if before.own != after.own:
        return True
    if (before.rest, before.footer) == (after.rest, after.footer):
        return False
    shared = furniture()
    if before.footer != after.footer and not _is_site_footer(before.footer, after.footer, shared):
        return True
    return not all(_is_furniture(*edit, shared) for edit in _edits(before.rest, after.rest))


def shared_lines(siblings: Iterable[tuple[Body, str]]) -> set[str]:
    """The lines that at least two of some pages have, and at least half of them."""
    pages = [substance(body, url) for body, url in siblings]
    counts = Counter(line for page in pages for line in {*page.rest, *map(_shape, page.footer)})
    return {line for line, count in counts.items() if count >= max(2, len(pages) / 2)}


def substance(body: Body, url: str, selectors: Selectors | None = None) -> Substance:
    data, at = body.decoded(), http_date(body.headers.get("date", ""))
    if format_of(data, body.headers) != "html":
        document = read(data, url, body.headers, "none")
        return Substance(_steady([document.title, *document.text.splitlines()], at), [], [])
    plain, marked = (html.parse(data, body.headers.get("content-type", "")) for _ in range(2))
    if selectors and (selected := selectors.apply(marked)) is not None:
        title = read_head(marked).title
        _mark(selected, LinkCollector(html.base_of(marked, url)))
        return Substance(_steady([title, *_lines(selected)], at), [], [])
    if selectors:
        selectors.apply(plain)
    for block in (*plain.select(_ADVERTS), *marked.select(_ADVERTS)):
        if len(block.text) < LONGEST_ADVERT:  # A whole page may be wrapped in "has-advert".
            block.extract()
    document = html.read_html(plain, url, "none", headers=body.headers)
    found = Substance(
        [document.title, *sorted(document.robots), *document.text.splitlines()], [], []
    )
    if page := next(marked.iter_elements(("body", "frameset")), None):
        _mark(page, LinkCollector(html.base_of(marked, url)))
        main = {_bare(line) for line in found.own}
        for block in page.select(_FOOTERS):
            found.footer.extend(_lines(block.extract()))
        for line in _lines(page):
            if not (words := _bare(line)) or words not in main:
                found.rest.append(line)
            elif _MARK in line:
                found.own.append(" ".join(sorted(_MARKED.findall(line))))
    return Substance(*(_steady(lines, at) for lines in found))


def _mark(page: Element, links: LinkCollector) -> None:
    """Hidden fields are left out, since their values are mostly tokens."""
    for form in page.select("form"):
        controls = form.select("input:not([type=hidden i]),select,textarea")
        fields = [f"{each.attr('name')}:{each.attr('type')}" for each in controls]
        options = [option.text.strip() for option in form.iter_elements("option")]
        action = (links.resolve(form.attr("action") or "") or "").partition("?")[0]
        action = action * (action != (links.resolve("") or "").partition("?")[0])
        said = " ".join([form.attr("method") or "", action, *fields, *options])
        form.append(Element("p", children=[Text(f"{_MARK}{' '.join(said.split())}{_MARK}")]))
    page.remove("script,style,template,svg,select,textarea")
    for link in page.select("a[href],area[href],frame[src]"):
        href = link.attr("href") or link.attr("src") or ""
        if not href.startswith("#") and (target := links.resolve(href)):
            link.insert_after(Text(f"{_MARK}{without_session_ids(target)}{_MARK}"))


def _lines(block: Element) -> list[str]:
    return block.to_text(_LAYOUT).splitlines()


def _bare(line: str) -> str:
    return "".join(_MARKED.sub("", line).split())


def _steady(lines: list[str], fetched_at: float | None) -> list[str]:
    made = (
        steady(line, fetched_at) if _DIGITS.search(line) or "ago" in line else line
        for line in lines
    )
    return list(filter(None, (" ".join(line.split()) for line in made)))


def _shape(line: str) -> str:
    """A footer's numbers are counters and years, in whatever language."""
    return _DIGITS.sub("0", line)


def _is_site_footer(before: list[str], after: list[str], shared: set[str]) -> bool:
    """Whether the other pages have the footer's edited lines too, as they were or as they are."""
    gone = {_shape(line) for line in before if line not in after}
    come = {_shape(line) for line in after if line not in before}
    return any(lines and lines <= shared for lines in (gone, come))


def _edits(before: list[str], after: list[str]) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Each edit's lines that went, those that came, and the two around them. Order is no edit."""
    old, new = set(before), set(after)
    spans = [(0, len(before), 0, len(after))]
    if len(before) + len(after) <= LONGEST_DIFF:
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        spans = [opcode[1:] for opcode in matcher.get_opcodes()]
    for start, end, new_start, new_end in spans:
        gone = [line for line in before[start:end] if line not in new]
        come = [line for line in after[new_start:new_end] if line not in old]
        if gone or come:
            yield gone, come, [*before[max(start - 1, 0) : start], *before[end : end + 1]]


def _is_furniture(gone: list[str], come: list[str], around: list[str], shared: set[str]) -> bool:
    """An edit of links is furniture if it lies among furniture. One of words must itself be on the
    other pages: many may say "In stock" in the same place, and one alone change to "Sold out"."""
    if any(_MARK in line for line in gone or come) and any(_MARK in line for line in come or gone):
        return any(line in shared for line in (*around, *gone, *come))
    return bool(come) and shared.issuperset([*come, *around]) and shared.isdisjoint(gone)
