"""The day on which a page says that it was published."""

import re
from collections.abc import Iterator
from datetime import date
from functools import reduce
from itertools import chain, islice
from operator import or_

from turbohtml import Element

from tamis.content import metadata
from tamis.content.furniture import Grade
from tamis.content.head import Head
from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.selection import MainText

YEARS = range(1970, 2100)
DATELINE_CHARACTERS = 120
# A dateline stands this near the title or the start of the text, in blocks.
BEFORE, AFTER = 4, 8

_PUBLISHED = """article:published_time og:article:published_time og:published_time datepublished
    citation_publication_date citation_date dc.date.issued dcterms.issued dcterms.created dc.date
    dcterms.date pubdate publishdate publish-date publish_date published_time published_at
    parsely-pub-date sailthru.date date""".split()
_MODIFIED = ("article:modified_time", "og:updated_time", "dcterms.modified")
_MONTH_NAMES = """
    january janvier januar enero gennaio janeiro januari января يناير
    february février februar febrero febbraio fevereiro februari февраля فبراير
    march mars märz marzo março maart марта مارس
    april avril abril aprile апреля أبريل
    may mai mayo maggio maio mei мая مايو
    june juin juni junio giugno junho июня يونيو
    july juillet juli julio luglio julho июля يوليو
    august août agosto augustus августа أغسطس
    september sept septembre septiembre settembre setembro сентября سبتمبر
    october octobre oktober octubre ottobre outubro октября أكتوبر
    november novembre noviembre novembro ноября نوفمبر
    december décembre dezember diciembre dicembre dezembro декабря ديسمبر"""
_MONTHS = {
    name: month
    for month, line in enumerate(_MONTH_NAMES.strip().splitlines(), 1)
    for name in (*line.split(), line.split()[0][:3])
}
_YEAR = re.compile(r"19\d\d|20\d\d")
_FORMS = [
    re.compile(form)
    for form in (
        r"(?<!\d)(?P<y>\d{4})[-/.年년] ?(?P<m>\d\d?)[-/.月월] ?(?P<d>\d\d?)(?!\d)",
        r"\b(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?"
        r"(?P<m>[^\W\d]{3,10})\.?,?[ -](?:de )?(?P<y>\d{4})",
        r"\b(?P<m>[^\W\d]{3,10})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
        r"\b(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})",
        # With slashes, the order of day and month is known only if the day is over twelve.
        r"\b(?P<d>1[3-9]|[23]\d)/(?P<m>\d\d?)/(?P<y>\d{4})",
        r"\b(?P<m>\d\d?)/(?P<d>1[3-9]|[23]\d)/(?P<y>\d{4})",
        r"^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?:T|$)",
    )
]
_IN_ADDRESS = re.compile(r"/\d{4}([/-])\d\d\1\d\d(?=[/-])")


def date_of(head: Head, body: Element, selection: MainText, url: str) -> str | None:
    """The first date that is given, from the most deliberate statement to the least."""
    return next(filter(None, map(day_in, _statements(head, body, selection, url))), None)


def day_in(text: str) -> str | None:
    if not _YEAR.search(text := text[:DATELINE_CHARACTERS]):
        return None
    for form in _FORMS:
        for match in form.finditer(text):
            month = (
                int(match["m"]) if match["m"].isdecimal() else _MONTHS.get(match["m"].lower(), 0)
            )
            try:
                day = date(int(match["y"]), month, int(match["d"]))
            except ValueError:
                continue
            if day.year in YEARS[1:]:  # The first year is what a missing timestamp prints as.
                return day.isoformat()
    return None


def _statements(head: Head, body: Element, selection: MainText, url: str) -> Iterator[str]:
    works = metadata.works(head.items)
    for work in works:
        yield str(work.get("datePublished") or work.get("dateCreated"))
    yield from filter(None, map(head.tags.get, _PUBLISHED))
    if not selection.is_index:
        if element := body.select_one("[itemprop~=datePublished]"):
            yield element.attr("content") or element.attr("datetime") or element.text
        yield from _datelines(selection)
    if match := _IN_ADDRESS.search(url):
        yield match[0]
    for work in works:
        yield str(work.get("dateModified"))
    yield from filter(None, map(head.tags.get, _MODIFIED))


def _datelines(selection: MainText) -> Iterator[str]:
    """Short lines near the title and the start of the text, and then any <time> in the story."""
    page, grades = selection.page, selection.grades
    texts, least = page.texts, Grade.IN.value
    chosen = (place for place, grade in enumerate(grades) if grade >= least)
    if (first := next(chosen, None)) is None:
        return
    start = next((n for n in chain([first], chosen) if len(texts[n]) > DATELINE_CHARACTERS), first)
    title = next((n for n in range(start, -1, -1) if page.within[n] & marks.TITLE), first)
    near = [
        *range(title + 1, min(title + AFTER, len(grades))),
        *range(start - 1, max(start - AFTER, -1), -1),
        *range(title - 1, max(title - BEFORE, -1), -1),
    ]
    if reduce(or_, page.within) & marks.TIME:
        end = min(max(chosen, default=start) + BEFORE, len(grades))
        near += [n for n in range(start, end) if page.within[n] & marks.TIME][:3]
        near.sort(key=lambda place: not page.within[place] & marks.TIME or place > start)
    for place in near:
        if page.within[place] & (marks.NAV | marks.CODE | marks.ASIDE):
            continue
        if page.within[place] & marks.TIME and (time := _time_in(page, place)):
            yield time.attr("datetime") or time.attr("title") or ""
        text = page.texts[place]
        if len(text) <= DATELINE_CHARACTERS and _YEAR.search(text) and not _is_sentence(text):
            yield text


def _time_in(page: Outline, place: int) -> Element | None:
    times = islice(page.elements[page.owners[place]].iter_elements("time"), 20)
    return next((time for time in times if time.text.strip() in page.texts[place]), None)


def _is_sentence(text: str) -> bool:
    """A date in a sentence is that of something else, such as a deadline."""
    return text.endswith(".") and text.count(" ") > 6
