"""A request and its response, as plain records."""

import re
import time
from dataclasses import dataclass, field

from tamis.outcomes import Outcome

REDIRECTS = frozenset({301, 302, 303, 307, 308})
LONGEST_RETRY_AFTER = 3600.0

_COUNT = re.compile(r"(\d{1,20}(?:\.\d+)?)\s*(?:,|$)", re.ASCII)


@dataclass(slots=True)
class Request:
    """`trusted` lifts the address guard: the user named this host and port.

    With a `limit` below a document's, the start of a longer body is wanted too, as for robots.txt.
    `cookies` are the user's for the site, as lines of a Netscape file.
    """

    url: str
    headers: list[str] = field(default_factory=list, repr=False)
    proxy: str = field(default="", repr=False)
    trusted: bool = False
    limit: int = 0
    any_type: bool = False
    cookies: tuple[str, ...] = field(default=(), repr=False)


@dataclass(slots=True)
class Response:
    """`body` is as it came, still compressed. `failure` is set when no whole answer came.

    `forwards` says that a Refresh header stands for a redirect, to the `location` in `headers`.
    """

    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    failure: Outcome | None = None
    detail: str = ""
    sets_cookie: bool = False
    size: int = 0
    sent_at: float = 0.0
    seconds: float = 0.0
    forwards: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.failure:
            return self.failure
        if self.status == 304:
            return Outcome.UNCHANGED
        if self.status in REDIRECTS or self.forwards:
            return Outcome.REDIRECTED
        if self.status in (429, 503):
            return Outcome.SLOW_DOWN
        if self.status >= 500 or self.status == 408:
            return Outcome.SERVER_ERROR
        if self.status in (404, 410):
            return Outcome.NOT_FOUND
        if self.status in (204, 205):
            return Outcome.NOT_A_DOCUMENT
        return Outcome.ANSWERED if 200 <= self.status < 300 else Outcome.REFUSED


def retry_after(headers: dict[str, str]) -> float:
    """Seconds that the server asked us to wait, from a count or a date (RFC 9110, 10.2.3).

    A count of over thirty years is a Unix time, in seconds or in milliseconds.
    """
    value = headers.get("retry-after", "").strip()
    if not (count := _COUNT.match(value)):
        until = http_date(value) or 0.0
    elif (number := float(count[1])) < 1e9:
        return min(number, LONGEST_RETRY_AFTER)
    else:
        until = number / 1000 if number >= 1e12 else number
    now = http_date(headers.get("date", "")) or time.time()
    return min(max(0.0, until - now), LONGEST_RETRY_AFTER)


def http_date(value: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    value = re.sub(r"(?<=GMT),.*", "", value)  # A proxy may have joined two dates.
    try:
        return mktime_tz(parsed) if (parsed := parsedate_tz(value)) else None
    except ValueError, OverflowError:
        return None
