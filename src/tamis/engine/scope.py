"""Which addresses a crawl may ask for: one function, with a named reason for each refusal."""

from collections.abc import Iterable

from tamis.net.media_types import NON_DOCUMENT_SUFFIXES
from tamis.net.urls import LONGEST_URL, host_of, site_of_host
from tamis.outcomes import Outcome
from tamis.store.focus import Focus
from tamis.text.patterns import compile_patterns, matches
from tamis.text.sign_out import is_sign_out_address, is_sign_out_anchor


class Scope:
    def __init__(self, focus: Focus, seeds: Iterable[str] = ()) -> None:
        self._kind, self._max_depth = focus.reach, focus.max_depth
        self._domains = tuple(f".{domain}" for domain in focus.domains)
        self._include = compile_patterns(focus.include)
        self._exclude = compile_patterns(focus.exclude)
        self._removed, self._is_signed_in = compile_patterns(focus.removed), focus.may_be_signed_in
        self.has_bans = bool(self._removed) or self._is_signed_in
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

    def ban(self, url: str, anchor: str = "") -> Outcome | None:
        """What rules an address out however it was come by, even as a seed."""
        if matches(self._removed, url):
            return Outcome.REMOVED
        if self._is_signed_in and (is_sign_out_address(url) or is_sign_out_anchor(anchor)):
            return Outcome.SIGNS_OUT if site_of_host(host_of(url)) in self.sites else None
        return None

    def refusal(self, url: str, depth: int, is_listing: bool = False) -> Outcome | None:
        """A sitemap may lie anywhere on a seed's site, and need not match `--include`."""
        if len(url) > LONGEST_URL:
            return Outcome.URL_TOO_LONG
        if self.has_bans and (why := self.ban(url)):
            return why
        if self._domains and not f".{host_of(url)}".endswith(self._domains):
            return Outcome.OTHER_DOMAIN
        if self._kind != "web" and not self._is_near(url, host_of(url), is_listing):
            return Outcome.OUT_OF_SCOPE
        if self._exclude and matches(self._exclude, url):
            return Outcome.EXCLUDED
        if self._include and not is_listing and not matches(self._include, url):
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


def _path(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0]
