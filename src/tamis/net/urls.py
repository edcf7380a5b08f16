"""One spelling for each web address, and the key and site that follow from it."""

import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote, unquote

import can_ada
from xxhash import xxh3_64_intdigest

LONGEST_URL = 8192

_PLAIN = re.compile(r"https?://(?:[\w-]+\.)*[\w-]+(?::\d+)?/[^#?;%]*", re.ASCII)
_HOST = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}|\[[\da-f:]+\]", re.ASCII)
_ESCAPE = re.compile(r"%[\da-fA-F]{2}")
_STRAY_PERCENT = re.compile(r"%(?![\da-fA-F]{2})")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)
_SESSION_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid)=[^/;]*|/\(S\(\w{24}\)\)(?=/|$)", re.IGNORECASE
)
# Only names that never stand for content. `frontier/session_ids.py` learns the doubtful ones.
_NOISE_IN_QUERY = re.compile(
    r"(?:utm_\w*|[fg]b?clid|dclid|msclkid|mc_[ce]id|igshid|yclid|_ga|_gl|_hs(?:enc|mi)"
    r"|jsessionid|phpsessid|aspsessionid\w*|oscsid|zenid)=.*",
    re.IGNORECASE,
)
_COLDFUSION_SESSION = {"cfid", "cftoken"}
_READABLE = re.compile(r"(?:%[89A-F][\dA-F])+")


def normalize(url: str) -> str | None:
    """The one spelling of an absolute http or https address, or None if it is not one."""
    try:
        return _tidy(can_ada.parse(url))
    except ValueError, TypeError:
        return None


def resolve(base: can_ada.URL, href: str, encoding: str = "utf-8") -> str | None:
    """Like `normalize`, for a link. As in browsers, a query is sent in its page's encoding."""
    try:
        if encoding != "utf-8" and not href.isascii():
            path, mark, query = href.partition("#")[0].partition("?")
            safe = "".join(map(chr, range(128)))
            href = path + mark + quote(query, safe, encoding, "xmlcharrefreplace")
        return _tidy(base + href)
    except ValueError, TypeError, LookupError:
        return None


def redirect_target(url: str, location: str) -> str | None:
    """Where a redirect leads. Session ids stay, since the server may insist on them."""
    try:
        target = can_ada.parse(url) + location.replace("\\x", "%")  # Bytes that are not UTF-8.
        if not location or not _tidy(target):
            return None
    except ValueError, TypeError:
        return None
    return f"{target.origin}{target.pathname}{target.search}"


def _tidy(url: can_ada.URL) -> str | None:
    if _PLAIN.fullmatch(href := url.href):
        return href
    host = url.hostname.removesuffix(".")
    if url.protocol not in ("http:", "https:") or not _HOST.fullmatch(host):
        return None
    path = url.pathname
    for _ in range(3):  # Taking out one session id can bring another to light.
        path = _SESSION_IN_PATH.sub("", _escaped_one_way(path))
    escaped = map(_escaped_one_way, url.search[1:].split("&"))
    pairs = [pair for pair in escaped if not _NOISE_IN_QUERY.fullmatch(pair)]
    if {pair.partition("=")[0].lower() for pair in pairs} >= _COLDFUSION_SESSION:
        pairs = [p for p in pairs if p.partition("=")[0].lower() not in _COLDFUSION_SESSION]
    query = "&".join(pairs)
    port = url.port and f":{url.port}"
    return can_ada.parse(f"{url.protocol}//{host}{port}{path}{query and '?'}{query}").href


def _escaped_one_way(part: str) -> str:
    """Beside a stray %, undoing an escape could make a new one."""
    return (
        part if "%" not in part or _STRAY_PERCENT.search(part) else _ESCAPE.sub(_one_escape, part)
    )


def _one_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def key_of(text: str) -> int:
    """A 63-bit key for an address or a site, which fits SQLite's integers."""
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1


def origin_of(url: str) -> str:
    """Scheme, host and port of a normalized address."""
    return url[: url.index("/", 8)]


def host_of(url: str) -> str:
    authority = url.split("/", 3)[2]
    return authority if authority.endswith("]") else authority.rsplit(":", 1)[0]


def endpoint_of(url: str) -> str:
    """Host and port, with the port spelled out."""
    scheme, _, authority = url.split("/", 3)[:3]
    if authority != host_of(url):
        return authority
    return f"{authority}:{443 if scheme == 'https:' else 80}"


def is_literal(host: str) -> bool:
    """Whether a normalized host is an IP address."""
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


@lru_cache(maxsize=50_000)
def site_of_host(host: str) -> str:
    """The registered domain by the public suffix list. An IP address is its own site."""
    return host if is_literal(host) else _suffixes().privatesuffix(host) or host


def site_of(url: str) -> str:
    return site_of_host(host_of(url))


def ascii_host(name: str) -> str:
    """A host or domain as a person types it, spelled as addresses hold it."""
    bare = name.strip().split("://")[-1].split("/")[0].lstrip("*.").rstrip(".")
    return can_ada.idna_encode(bare.lower()).decode()


def readable(address: str) -> str:
    """An address or a site with its international letters shown, for people to read."""
    return _READABLE.sub(_letters, re.sub(r"\bxn--[a-z\d-]+", _label, address))


def _label(label: re.Match[str]) -> str:
    """One that spells plain letters would pass for another host."""
    text = can_ada.idna_decode(label[0].encode())  # type: ignore[arg-type]
    return label[0] if text.isascii() else text


def _letters(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text if text.isprintable() and "\ufffd" not in text else escapes[0]
