"""Learning which of a site's parameters are session ids.

`sid` names a session on one site and a story on the next. So it is noise only where pages have
turned out the same with another value of it, or with none.
"""

import re
from collections import Counter

from tamis.net.urls import site_of

COPIES_TO_BELIEVE = 3
REMEMBERED_PAGES = 50_000

_SUSPECT = re.compile(r"(?i)(?<=[?&])(s|sid|\w*sess\w*|token|cfid|cftoken)=[\w.%-]{8,}(?=&|$)")


class SessionIds:
    """A few ids of stories may all lead to one "no such story" page. So a parameter that has
    brought distinct pages under one address is never taken for noise."""

    def __init__(self) -> None:
        self._copies = Counter[tuple[str, str]]()
        self._originals: set[tuple[str, str]] = set()
        self._meaningful: set[tuple[str, str]] = set()

    def is_suspect(self, url: str) -> bool:
        return "?" in url and _SUSPECT.search(url) is not None

    def learn(self, url: str, original: str | None) -> None:
        """See a page whose address is suspect, and the page that it is a duplicate of, if any."""
        for name in _SUSPECT.findall(url):
            bare, parameter = _without(url, name), (site_of(url), name)
            if original:
                self._copies[parameter] += bare == _without(original, name)
            elif (bare, name) in self._originals:
                self._meaningful.add(parameter)
            elif len(self._originals) < REMEMBERED_PAGES:
                self._originals.add((bare, name))

    def stripped(self, url: str) -> str:
        """The address without the parameters that have proved to be noise on its site."""
        for name in _SUSPECT.findall(url) if self._copies and "?" in url else ():
            parameter = (site_of(url), name)
            if self._copies[parameter] >= COPIES_TO_BELIEVE and parameter not in self._meaningful:
                url = _without(url, name)
        return url


def _without(url: str, name: str) -> str:
    address, _, query = url.partition("?")
    rest = "&".join(pair for pair in query.split("&") if pair.partition("=")[0] != name)
    return f"{address}?{rest}" if rest else address


def without_session_ids(url: str) -> str:
    """Without all that may be one. Fit for comparing links, but not for asking."""
    return _SUSPECT.sub("", url) if "?" in url else url
