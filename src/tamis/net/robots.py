"""robots.txt by RFC 9309, and the robots directives of a page."""

import re
from functools import lru_cache

from protego import Protego

TOKEN = "tamis"
LARGEST_ROBOTS = 512 * 1024
ROBOTS_REDIRECTS = 5
CACHE_SECONDS = 86_400

_VALUED = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_OWN_GROUP = re.compile(rf"(?im)^(\s*user-agent\s*:\s*){TOKEN}/\S*")


class Robots:
    """What one origin allows Tamis to do."""

    def __init__(self, text: str) -> None:
        self._rules = Protego.parse(_OWN_GROUP.sub(rf"\1{TOKEN}", text)) if text.strip() else None
        self.delay = (self._rules and self._rules.crawl_delay(TOKEN)) or 0.0
        self.sitemaps = list(self._rules.sitemaps) if self._rules else []

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, TOKEN)


@lru_cache(maxsize=256)
def parse_robots(text: str) -> Robots:
    """Many origins have the same file, or none, and then share one `Robots`."""
    return Robots(text)


def robots_text(body: bytes) -> str:
    return body[:LARGEST_ROBOTS].decode("utf-8-sig", "replace")


def directives(value: str) -> set[str]:
    """The directives for Tamis in a robots meta tag or an X-Robots-Tag header."""
    found, agent = set(), TOKEN
    for part in value.lower().split(","):
        name, colon, rest = part.partition(":")
        if colon and name.strip() not in _VALUED:
            agent, part = name.strip(), rest
        if agent == TOKEN and not part.strip().startswith(_VALUED):
            found.update(part.replace(";", " ").split())
    return found | {"noindex", "nofollow"} if "none" in found else found
