"""robots.txt by RFC 9309, and the robots directives of a page."""

import codecs
import math
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from tamis.net.content_encoding import decode_start

TOKEN = "tamis"
LARGEST_ROBOTS = 512 * 1024
ROBOTS_REDIRECTS = 5
CACHE_SECONDS = 86_400
LONGEST_DIRECTIVES = 4096

# Common misspellings and a missing colon are forgiven, as RFC 9309 allows.
_RECORD = re.compile(
    r"(?i)(?:(?P<agent>user[ -]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?[oa]w|diasllow)"
    r"|(?P<delay>crawl[ -]delay)|(?P<sitemap>site-?maps?)|(?P<signal>content-signals?))"
    r"(?: ?:| |$) ?"
)
_PRODUCT = re.compile(r"\*|[a-z_-]*")
_NO_TRAINING = re.compile(r"(?i)\bai-train ?= ?no\b")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_VALUED = re.compile(r"(?:unavailable_after|max-[\w-]+)\s*:\s*[^\s,;]*")
# A colon that is before a number belongs to a time or to a value.
_ADDRESSEE = re.compile(r"([^:]*):(?!\s*-?\d+\b)")


@dataclass
class _Group:
    agents: set[str] = field(default_factory=set)
    rules: list[tuple[str, bool]] = field(default_factory=list)
    opt_out: bool = False


class Robots:
    """What one origin allows Tamis to do. `opt_out` is a Content-Signal of `ai-train=no`."""

    def __init__(self, text: str) -> None:
        self.sitemaps: list[str] = []
        self._delays: dict[str, float] = {}
        preamble, *groups = self._groups(text)
        agent = TOKEN if any(TOKEN in group.agents for group in groups) else "*"
        ours = [group for group in groups if agent in group.agents]
        self.delay = self._delays.get(agent, 0.0)
        self.opt_out = any(group.opt_out for group in (preamble, *ours))
        rules = {rule for group in ours for each in group.rules for rule in _rules(*each)}
        # The longest match wins, and Allow wins a tie.
        self._rules = sorted(rules, key=lambda rule: (rule.length, rule.allows), reverse=True)
        # One test of all the prefixes spares most paths every rule that has no star.
        self._prefixes = tuple(rule.pieces[0] for rule in rules if len(rule.pieces) == 1)
        self._starred = [rule for rule in self._rules if len(rule.pieces) > 1]

    def allows(self, url: str) -> bool:
        if not self._rules:
            return True
        path = _comparable("/" + "".join(url.partition("#")[0].split("/", 3)[3:]))
        for rule in self._rules if path.startswith(self._prefixes) else self._starred:
            if path.startswith(rule.pieces[0]) and rule.matches(path):
                return rule.allows or path == "/robots.txt"
        return True

    def _groups(self, text: str) -> list[_Group]:
        """The lines before any User-agent, then each group. Only a rule ends a list of agents.

        A Crawl-delay is no rule (RFC 9309, 2.2.4), so one group may hold several. Each is for the
        agents that have been named since the one before.
        """
        groups, is_closed, has_delay, named = [group := _Group()], True, False, set[str]()
        for line in re.split(r"[\r\n]+", text):
            if not (record := _RECORD.match(line := " ".join(line.partition("#")[0].split()))):
                continue
            kind, value = record.lastgroup, line[record.end() :]
            if kind == "agent":
                if is_closed:
                    groups.append(group := _Group())
                if is_closed or has_delay:
                    named.clear()
                is_closed = has_delay = False
                named |= {TOKEN, "*"} & set(_PRODUCT.findall(value.lower())[:1])
                group.agents |= named
            elif kind == "sitemap":
                self.sitemaps += [value] * bool(value)
            elif kind == "signal":
                group.opt_out |= bool(_NO_TRAINING.search(value))
            elif kind == "delay":
                has_delay = True
                with suppress(ValueError):
                    if 0 <= (delay := float(value)) < math.inf:
                        self._delays |= dict.fromkeys(named, delay)
            else:
                is_closed = True
                group.rules += [(value, kind == "allow")] * bool(value)
        return groups


class _Rule(NamedTuple):
    """`pieces` are what stands between a pattern's stars, and `is_anchored` is its final "$"."""

    pieces: tuple[str, ...]
    is_anchored: bool
    allows: bool

    @property
    def length(self) -> int:
        return len("*".join(self.pieces)) + self.is_anchored

    def matches(self, path: str) -> bool:
        """For a path that starts with the first piece. A regular expression could backtrack."""
        end = len(self.pieces[0])
        for piece in self.pieces[1:]:
            if (found := path.find(piece, end)) < 0:
                return False
            end = found + len(piece)
        if not self.is_anchored or end == len(path):
            return True
        return len(self.pieces) > 1 and path.endswith(self.pieces[-1])


def _rules(pattern: str, allows: bool) -> Iterator[_Rule]:
    """To allow a folder's index.html is to allow the folder's own address."""
    pieces = tuple(map(_comparable, pattern.removesuffix("$").split("*")))
    yield _Rule(pieces, pattern.endswith("$"), allows)
    if allows and pattern.endswith("/index.html"):
        yield from _rules(pattern.removesuffix("index.html") + "$", allows)


def _comparable(text: str) -> str:
    """One spelling for a path: escapes for "/", "%" and octets beyond ASCII, and for no other."""
    if text.isascii() and "%" not in text:
        return text
    return _ESCAPE.sub(_octet, quote(text, string.printable, errors="replace"))


def _octet(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return escape[0].upper() if character in "/%" or not character.isascii() else character


@lru_cache(maxsize=256)
def parse_robots(text: str) -> Robots:
    """Many origins have the same file, or none, and then share one `Robots`."""
    return Robots(text)


def robots_text(body: bytes, content_encoding: str = "") -> str:
    """The whole lines within the size limit: half of "Allow: /public" would allow too much."""
    was_cut = len(body) > LARGEST_ROBOTS
    body = decode_start(body, content_encoding, LARGEST_ROBOTS, may_be_cut=was_cut)
    is_wide = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = body[:LARGEST_ROBOTS].decode("utf-16" if is_wide else "utf-8-sig", "replace")
    is_whole = not was_cut and len(body) <= LARGEST_ROBOTS
    return text if is_whole else text[: max(map(text.rfind, "\r\n")) + 1]


def directives(value: str) -> set[str]:
    """The directives for Tamis in a robots meta tag or an X-Robots-Tag header."""
    found: set[str] = set()
    agent = "*"
    for part in re.split("[,;]", _VALUED.sub(" ", value[:LONGEST_DIRECTIVES].lower())):
        while named := _ADDRESSEE.match(part):
            agent, part = named[1].partition("/")[0].strip(), part[named.end() :]
        if agent in (TOKEN, "*"):
            found.update(part.split())
    return found | {"noindex", "nofollow"} if "none" in found else found
