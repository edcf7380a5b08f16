"""Which addresses a crawl may ask for: one function, with a named reason for each refusal."""

import re
from collections.abc import Iterable

from tamis.errors import UsageError
from tamis.net.media_types import NON_DOCUMENT_SUFFIXES
from tamis.net.urls import LONGEST_URL, host_of, readable, site_of_host
from tamis.outcomes import Outcome
from tamis.store.focus import Focus


def compile_patterns(patterns: Iterable[str]) -> list[re.Pattern[str]]:
    """A pattern may stand anywhere in an address. `*` is anything, a last `$` is the end, and
    `re:` starts a regular expression."""
    try:
        return [re.compile(p[3:] if p.startswith("re:") else _wildcards(p)) for p in patterns]
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(f"A pattern is not a valid regular expression: {error}.") from error


def _wildcards(pattern: str) -> str:
    *pieces, last = map(re.escape, readable(pattern).removesuffix("$").split("*"))
    # Atomic groups, so that many wildcards cannot make a long address slow.
    start = "".join(f"(?>.*?{piece})" for piece in pieces)
    return f"^{start}.*?{last}{'$' * pattern.endswith('$')}"


class Scope:
    def __init__(self, focus: Focus, seeds: Iterable[str] = ()) -> None:
        self._kind, self._max_depth = focus.reach, focus.max_depth
        self._domains = tuple(f".{domain}" for domain in focus.domains)
        self._include = compile_patterns(focus.include)
        self._exclude = compile_patterns(focus.exclude)
        self._prefixes: dict[str, set[str]] = {}
        self.sites: set[str] = set()
        for seed in seeds:
            self.add_seed(seed)

    def add_seed(self, url: str) -> None:
        """Under /docs and /docs/index.html lies /docs/."""
        host = host_of(url)
        self.sites.add(site_of_host(host))
        folder, _, name = _path(url).rpartition("/")
        prefix = f"{folder}/" if "." in name or not name else f"{folder}/{name}/"
        self._prefixes.setdefault(host.removeprefix("www."), set()).add(
            prefix if self._kind == "prefix" else "/"
        )

    def refusal(self, url: str, depth: int, is_listing: bool = False) -> Outcome | None:
        """A sitemap may lie anywhere on a seed's site, and need not match `--include`."""
        if len(url) > LONGEST_URL:
            return Outcome.URL_TOO_LONG
        if self._domains and not f".{host_of(url)}".endswith(self._domains):
            return Outcome.OTHER_DOMAIN
        if self._kind != "web" and not self._is_near(url, host_of(url), is_listing):
            return Outcome.OUT_OF_SCOPE
        if self._exclude and _matches(self._exclude, url):
            return Outcome.EXCLUDED
        if self._include and not is_listing and not _matches(self._include, url):
            return Outcome.EXCLUDED
        if (
            url[url.rfind(".") + 1 :].lower() in NON_DOCUMENT_SUFFIXES
            and "?" not in url
            and ":" not in _path(url)
        ):
            return Outcome.NOT_A_DOCUMENT
        if self._max_depth is not None and depth + is_listing > self._max_depth:
            return Outcome.TOO_DEEP
        return None

    def _is_near(self, url: str, host: str, is_listing: bool) -> bool:
        if self._kind == "site" or is_listing:
            return site_of_host(host) in self.sites
        prefixes = self._prefixes.get(host.removeprefix("www."), ())
        return any(map(f"{_path(url)}/".startswith, prefixes))


def _matches(patterns: list[re.Pattern[str]], url: str) -> bool:
    shown = readable(url)
    return any(pattern.search(shown) for pattern in patterns)


def _path(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0]
