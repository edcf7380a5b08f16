"""robots.txt by RFC 9309, and the robots directives of a page."""

import codecs
import re
import string
from functools import lru_cache
from urllib.parse import quote

from protego import Protego

from tamis.net.content_encoding import decode_start

TOKEN = "tamis"
LARGEST_ROBOTS = 512 * 1024
ROBOTS_REDIRECTS = 5
CACHE_SECONDS = 86_400
LONGEST_DIRECTIVES = 4096

_VALUED = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_AGENT_LINE = re.compile(r"(?i)user[ -]?agent[ :]+(\*|[a-z_-]*)")
_HIGH_OCTET = re.compile(r"(?i)%([89a-f][0-9a-f])")
_ADDRESSEE = re.compile(r"\s*([a-z][\w-]*|\*)\s*:")


class Robots:
    """What one origin allows Tamis to do."""

    def __init__(self, text: str) -> None:
        lines = (_plain_line(" ".join(line.split())) for line in text.splitlines())
        self._rules = Protego.parse("\n".join(lines)) if text.strip() else None
        self.delay = (self._rules and self._rules.crawl_delay(TOKEN)) or 0.0
        self.sitemaps = list(self._rules.sitemaps) if self._rules else []

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(_by_octets(url), TOKEN)


def _plain_line(line: str) -> str:
    """A group is ours by its whole product token. Protego would take "tam", and not "tamis/1"."""
    if not (match := _AGENT_LINE.match(line)):
        return line if line[:4].lower() == "site" else _by_octets(line)
    return f"User-agent: {match[1] if match[1].lower() in (TOKEN, '*') else 'other'}"


def _by_octets(text: str) -> str:
    """Protego reads escapes as UTF-8, so all windows-1256 paths look alike. This hides them."""
    if text.isascii() and "%" not in text:
        return text
    escaped = quote(text, string.printable, errors="replace")
    return _HIGH_OCTET.sub(lambda octet: f"%25{octet[1].upper()}", escaped)


@lru_cache(maxsize=256)
def parse_robots(text: str) -> Robots:
    """Many origins have the same file, or none, and then share one `Robots`."""
    return Robots(text)


def robots_text(body: bytes, content_encoding: str = "") -> str:
    """The whole lines within the size limit: half of "Allow: /public" would allow too much."""
    body = decode_start(body, content_encoding, LARGEST_ROBOTS)
    is_wide = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = body[:LARGEST_ROBOTS].decode("utf-16" if is_wide else "utf-8-sig", "replace")
    return text if len(body) <= LARGEST_ROBOTS else text[: max(map(text.rfind, "\r\n")) + 1]


def directives(value: str) -> set[str]:
    """The directives for Tamis in a robots meta tag or an X-Robots-Tag header."""
    found: set[str] = set()
    agent = "*"
    for part in re.split("[,;]", value[:LONGEST_DIRECTIVES].lower()):
        while (named := _ADDRESSEE.match(part)) and named[1] not in _VALUED:
            agent, part = named[1], part[named.end() :]
        if agent in (TOKEN, "*") and not named:
            found.update(part.split())
    return found | {"noindex", "nofollow"} if "none" in found else found
