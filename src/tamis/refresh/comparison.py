"""Whether two copies of a page differ in more than counters, timestamps and adverts."""

import re

from tamis.content import html
from tamis.content.document import Document
from tamis.content.formats import format_of, read
from tamis.content.links import Links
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
_DATE_PART = (
    r"(?:\d[\d,.]*+(?:st|nd|rd|th|ms|s|[TZ]|[ap]m)?|\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
    r"|mon|tue|wed|thu|fri|sat|sun|(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day"
    r"|[ap]m|utc|gmt|on|at|in|is|of)\b)"
)
_DATE = re.compile(rf"(?:{_DATE_PART}\W{{0,3}}+)++", re.IGNORECASE)
# A time of day has two digits for its hour, or a date or am or pm beside it. A duration has not.
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d|\d{4}.{1,5}\d:\d\d:\d\d|:\d\d:\d\d ?[aApP][mM]")
_STAMP_LABEL = re.compile(
    r"\W*(?:(?:(?:this )?page )?(?:was )?(?:last )?(?:generated|rendered|served|retrieved|loaded"
    r"|cached|updated?|modified|edited)(?: by \S+)?|today|(?:current|server|local) (?:date|time)"
    r"|آخر تحديث)\W*",
    re.IGNORECASE,
)
_COUNT = r"\d[\d,.]{0,15}(?:[km]\b)?"
_COUNTERS = re.compile(
    r"\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago"
    r"|\b(?:visitors?|visits|(?:page ?)?views|viewed|hits)\W{1,3}"
    rf"(?:(?:no|number|count(?:er)?|today|online)\W{{1,3}})?{_COUNT}"
    rf"|\b{_COUNT} (?:(?:page ?)?views?|visits|(?:visitors|users|people) (?:online|today|so far))\b"
    rf"|^{_COUNT} (?:visitors|hits)\W*$|(?:الزوار|المشاهدات|الزيارات)\W{{1,3}}{_COUNT}",
    re.IGNORECASE,
)


def differs(old: Body, new: Body, url: str) -> bool:
    (before, old_rest), (after, new_rest) = _substance(old, url), _substance(new, url)
    if old_rest != new_rest or len(before) != len(after):
        return True
    return any(a != b and _steady(a) != _steady(b) for a, b in zip(before, after, strict=True))


def _substance(body: Body, url: str) -> tuple[list[str], object]:
    """The lines of the title and the main text, and the links and robots rules."""
    document = _without_adverts(body, url)
    lines = [line for line in (document.title, *document.text.splitlines()) if line.strip()]
    return lines, (set(Links(document.links).keys.tolist()), document.robots)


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
    """The line without its counters and timestamps. Its other numbers and dates stay."""

    def unless_stamp(date: re.Match[str]) -> str:
        is_labelled = date.start() < SHORT_LINE and _STAMP_LABEL.fullmatch(line, 0, date.start())
        return "" if is_labelled or _TIME_OF_DAY.search(date[0]) else date[0]

    line = _COUNTERS.sub("", " ".join(line.split()))
    return _DATE.sub(unless_stamp, line)
