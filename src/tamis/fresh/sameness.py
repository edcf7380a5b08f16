"""Whether two copies of a page differ in more than counters, timestamps and adverts."""

import re

from tamis.content import html
from tamis.content.document import Document
from tamis.content.links import Links
from tamis.content.reading import format_of, read
from tamis.store.reader import Body

SHORT_LINE = 120

_ADVERTS = ",".join(
    [
        "iframe,ins.adsbygoogle,a[rel~=sponsored]",
        *(f"[class~={n} i],[id={n} i]" for n in ("ad", "ads", "banner", "promo")),
        *(f"[{a}*={n} i]" for a in ("class", "id") for n in ("advert", "sponsor", "ad-slot")),
        *(f"[{a}^={n} i]" for a in ("class", "id") for n in ("ad-", "ad_", "ads-")),
    ]
)
_DATE_PART = re.compile(
    r"\d[\d,.]*|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"[a-z]{0,6}\b|\b(?:[ap]m|utc|gmt)\b",
    re.IGNORECASE,
)
_STAMP_LINE = re.compile(
    r"\W*(?:(?:this )?page |last )?(?:generated|rendered|served|retrieved|loaded|cached|updated"
    r"|modified|today is|(?:current|server|local) (?:date|time))\b|\W*آخر تحديث",
    re.IGNORECASE,
)
_INLINE = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d[\d.]*"
    r"|\b\d+ (?:second|minute|hour|day|week|month)s? ago"
    r"|\b(?:visitors?|visits|(?:page ?)?views|viewed|hits)\W{1,3}"
    r"(?:(?:no|number|count(?:er)?)\W{1,3})?\d[\d,.]*"
    r"|\b\d[\d,.]{0,15} (?:(?:page ?)?views|visits|(?:visitors|users|people) online)"
    r"|(?:الزوار|المشاهدات|الزيارات)\W{1,3}\d[\d,.]*",
    re.IGNORECASE,
)


def differs(old: Body, new: Body, url: str) -> bool:
    return _substance(old, url) != _substance(new, url)


def _substance(body: Body, url: str) -> tuple[list[str], set[int], set[str]]:
    document = _without_adverts(body, url)
    lines = [
        _steady(line) for line in (document.title, *document.text.splitlines()) if line.strip()
    ]
    return lines, set(Links(document.links).keys.tolist()), document.robots


def _without_adverts(body: Body, url: str) -> Document:
    data = body.decoded()
    if format_of(data, body.headers) != "html":
        return read(data, url, body.headers)
    tree = html.parse(data, body.headers.get("content-type", ""))
    for block in tree.select(_ADVERTS):
        if len(block.text) < 10 * SHORT_LINE:  # A whole page may be wrapped in "has-advert".
            block.extract()
    return html.read_html(tree, url)


def _steady(line: str) -> str:
    line = " ".join(line.split())
    if len(line) <= SHORT_LINE and (_STAMP_LINE.match(line) or re.search(r"\d:\d\d:\d\d", line)):
        return _DATE_PART.sub("", line)
    return _INLINE.sub("", line)
