"""What a copy of a page says, as lines that can be compared with another copy's."""

import re
from collections.abc import Callable, Container
from functools import cached_property
from typing import NamedTuple

import turbohtml
from turbohtml import Element, PlainText, Text
from turbohtml.clean import strip_comments_node

from tamis.content import html
from tamis.content.formats import format_of, read
from tamis.content.head import read_head
from tamis.content.links import LinkCollector
from tamis.content.sections import Section, sections_of
from tamis.content.selectors import Selectors
from tamis.content.stored_body import StoredBody
from tamis.frontier.session_ids import without_session_ids
from tamis.net.http import http_date
from tamis.store.reader import Body
from tamis.text.counter_words import without_counters
from tamis.text.volatile import steady, without_fetch_time
from tamis.times import DAY

LONGEST_ADVERT = 1200
MARK = "\ue000"  # Stands on either side of a link's address, or of a form, among a page's words.

_ADVERTS = ",".join(
    [
        "iframe,ins.adsbygoogle,a[rel~=sponsored]",
        *(f"[class~={n} i],[id={n} i]" for n in ("ad", "ads", "banner", "promo")),
        *(f"[{a}*={n} i]" for a in ("class", "id") for n in ("advert", "sponsor", "ad-slot")),
        *(f"[{a}^={n} i]" for a in ("class", "id") for n in ("ad-", "ad_", "ads-")),
    ]
)
_FOOTERS = "footer,[role=contentinfo]"
_UNREAD = (
    "script:not([type]),script[type*=javascript i],script[type=module],style,link[rel~=stylesheet],"
    "input[type=hidden i]"
)
_MARKED = re.compile(f"{MARK}[^{MARK}]*{MARK}")
_LAYOUT = PlainText(bullet="")
_DIGIT = re.compile(r"\d")
_ARTICLE = re.compile(r"\b(?:ago|eine[mr]|un[aeo]?|uma?|een)\b", re.IGNORECASE)  # "An hour ago".
_YEAR_OR_CLOCK = re.compile(r"\d{4}|\d:\d\d")


class Substance(NamedTuple):
    """`own` is the title, the robots rules and the main text's lines. `rest` is all other lines.

    Lines hold their links' addresses and their forms, and have lost their counters.
    """

    own: list[str]
    rest: list[str]
    footer: list[str]


def steady_line(line: str) -> str:
    if _DIGIT.search(line) or _ARTICLE.search(line):
        line = without_counters(steady(line))
    return " ".join(line.split())


class PageCopy:
    """One copy of a page. Each part is read only when it is asked for.

    The text of a `<time>` whose `datetime` is among `ages` gives way to that attribute.
    `other_at` is when the copy that it is compared with was fetched.
    """

    def __init__(
        self,
        body: Body,
        url: str,
        selectors: Selectors | None = None,
        steadied: Callable[[str], str] = steady_line,
    ) -> None:
        self._body = StoredBody(url, "", body.headers, body.decoded(), selectors=selectors)
        self._steadied, self._is_selected = steadied, False
        self._is_html = format_of(self._body.data, body.headers) == "html"
        self.fetched_at = http_date(body.headers.get("date", ""))
        self.ages: Container[str] = ()
        self.other_at: float | None = None

    def markup(self) -> tuple[str, dict[str, str]] | None:
        """Its HTML less what no reader looks at, and the text of each `<time>` that is no date."""
        if not self._is_html:
            return None
        tree = self._parse()
        tree.remove(_UNREAD)
        strip_comments_node(tree)
        times = {each.attr("datetime") or "": each.text for each in tree.select("time[datetime]")}
        undated = {at: text for at, text in times.items() if not _YEAR_OR_CLOCK.search(text)}
        return f"{self._body.headers.get('x-robots-tag')} {tree.html}", undated

    def sections(self) -> list[Section]:
        """All that chunks and Markdown show of it, before furniture is cut from them."""
        return sections_of(self._body, as_markdown=True, with_links=True) if self._is_html else []

    @cached_property
    def text(self) -> list[str]:
        """The title, the robots rules and the main text's lines, with their counters."""
        body = self._body
        if not self._is_html:
            document = read(body.data, body.url, body.headers, "none")
            return [document.title, *document.text.splitlines()]
        tree = self._tree()
        if body.selectors and (selected := body.selectors.apply(tree)) is not None:
            title = read_head(tree).title
            _mark(selected, LinkCollector(html.base_of(tree, body.url)))
            self._is_selected = True
            return [title, *_lines(selected)]
        _drop_adverts(tree)
        document = html.read_html(tree, body.url, "none", headers=body.headers)
        return [document.title, *sorted(document.robots), *document.text.splitlines()]

    def substance(self, other: Container[str] = ()) -> Substance:
        """`other` holds the lines of the copy that it is compared with."""
        return Substance(*(self.timeless(lines, other) for lines in self.lines))

    @cached_property
    def lines(self) -> Substance:
        """They may still show the time of the fetch."""
        found = Substance(list(self.text), [], [])
        if self._is_html and not self._is_selected:
            self._add_the_rest(found)
        return Substance(*map(self.steady, found))

    def steady(self, lines: list[str]) -> list[str]:
        return list(filter(None, map(self._steadied, lines)))

    def timeless(self, lines: list[str], other: Container[str]) -> list[str]:
        """A time that the other copy has too is no clock, even if it matches that of the fetch."""
        if (at := self.fetched_at) is None:
            return lines
        other_at = self.other_at or at - DAY

        def timeless(line: str) -> str:
            parts = line.split(MARK)  # A link to each day's edition is a new link each day.
            parts[::2] = [without_fetch_time(part, at, other_at) for part in parts[::2]]
            return MARK.join(parts)

        return [line if line in other else timeless(line) for line in lines]

    def _parse(self) -> turbohtml.Document:
        return html.parse(self._body.data, self._body.headers.get("content-type", ""))

    def _tree(self) -> turbohtml.Document:
        tree = self._parse()
        for each in tree.select("time[datetime]") if self.ages else ():
            if (at := each.attr("datetime") or "") in self.ages:
                each.set_text(at)
        return tree

    def _add_the_rest(self, found: Substance) -> None:
        tree = self._tree()
        if self._body.selectors:
            self._body.selectors.apply(tree)
        _drop_adverts(tree)
        if not (page := next(tree.iter_elements(("body", "frameset")), None)):
            return
        _mark(page, LinkCollector(html.base_of(tree, self._body.url)))
        main = {_bare(line) for line in found.own}
        for block in page.select(_FOOTERS):
            found.footer.extend(_lines(block.extract()))
        for line in _lines(page):
            if not (words := _bare(line)) or words not in main:
                found.rest.append(line)
            elif MARK in line:
                found.own.append(" ".join(sorted(_MARKED.findall(line))))


def unmarked(line: str) -> tuple[str, list[str]]:
    """A line's words, and its addresses and forms."""
    return _MARKED.sub("", line), _MARKED.findall(line)


def _drop_adverts(tree: turbohtml.Document) -> None:
    for block in tree.select(_ADVERTS):
        if len(block.text) < LONGEST_ADVERT:  # A whole page may be wrapped in "has-advert".
            block.extract()


def _mark(page: Element, links: LinkCollector) -> None:
    """Hidden fields are left out, since their values are mostly tokens."""
    for form in page.select("form"):
        controls = form.select("input:not([type=hidden i]),select,textarea")
        fields = [f"{each.attr('name')}:{each.attr('type')}" for each in controls]
        options = [option.text.strip() for option in form.iter_elements("option")]
        action = (links.resolve(form.attr("action") or "") or "").partition("?")[0]
        action = action * (action != (links.resolve("") or "").partition("?")[0])
        said = " ".join([form.attr("method") or "", action, *fields, *options])
        form.append(Element("p", children=[Text(f"{MARK}{' '.join(said.split())}{MARK}")]))
    page.remove("script,style,template,svg,select,textarea")
    for link in page.select("a[href],area[href],frame[src]"):
        href = link.attr("href") or link.attr("src") or ""
        if not href.startswith("#") and (target := links.resolve(href)):
            link.insert_after(Text(f"{MARK}{without_session_ids(target)}{MARK}"))


def _lines(block: Element) -> list[str]:
    return block.to_text(_LAYOUT).splitlines()


def _bare(line: str) -> str:
    return "".join(_MARKED.sub("", line).split())
