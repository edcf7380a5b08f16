"""Reading a response's head, from the wire or from an archive."""

import re

from tamis.net.http import Response, retry_after
from tamis.net.urls import redirect_target

LARGEST_HEADERS = 64 * 1024
SHORT_REFRESH_SECONDS = 10

# These hold one value, so that two lines joined by a comma would mean nothing.
_SINGLE = frozenset(
    """age content-disposition content-length content-location content-range date etag expires
    last-modified refresh server""".split()
)
_RANGE = re.compile(r"(?i)bytes[ =]*0-(\d{1,15})/(\d{1,15})")
_REFRESH = re.compile(r"""(?i)(\d{1,9})[\d.]*[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""")


def read_head(head: bytes, response: Response) -> None:
    """Fill in the status and the headers, without cookies. Lines may end in a bare LF."""
    text = head.decode("utf-8", "backslashreplace").replace("\r", "").rstrip()
    final = text.rpartition("\n\nHTTP/")[2]  # Interim answers and a proxy's come first.
    status, *lines = final.replace("\n ", " ").replace("\n\t", " ").split("\n")
    code = status.partition(" ")[2].lstrip()[:3]
    response.status, headers = int(code) if code.isdecimal() else 500, response.headers
    for line in lines:
        name, _, value = line.partition(":")
        name, value = name.rstrip().lower(), value.strip()
        if name in ("set-cookie", "set-cookie2"):
            response.sets_cookie = True
        elif value:
            headers[name] = _merged(name, headers[name], value) if name in headers else value


def _merged(name: str, first: str, second: str) -> str:
    if name in _SINGLE:
        return first
    if name == "location":
        return second
    if name == "retry-after":
        return max(first, second, key=lambda value: retry_after({name: value}))
    if name == "content-type":  # As in a browser: the last type, and its charset from either.
        return first if first.lower().startswith(second.lower()) else second
    # Each robots line says for itself whom it addresses.
    return f"{first}, {'*: ' * (name == 'x-robots-tag')}{second}"


def declared_length(headers: dict[str, str]) -> int | None:
    length = headers.get("content-length", "")
    return int(length[:20]) if length.isdecimal() and "transfer-encoding" not in headers else None


def is_partial(response: Response) -> bool:
    """Whether it is a 206 that holds less than the whole document."""
    if response.status != 206:
        return False
    span = _RANGE.fullmatch(response.headers.get("content-range", ""))
    return not span or not int(span[1]) + 1 == int(span[2]) == len(response.body)


def refresh_target(headers: dict[str, str], url: str) -> str | None:
    """The other address that a Refresh header leads to after a short delay."""
    match = _REFRESH.match(headers.get("refresh", ""))
    if not match or int(match[1]) >= SHORT_REFRESH_SECONDS:
        return None
    target = redirect_target(url, match[2] or match[3] or match[4] or "")
    return target if target != url else None
