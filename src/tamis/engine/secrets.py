"""Proxies, headers and logins. None is saved, but a collection remembers where they belong."""

from collections.abc import Sequence
from dataclasses import replace

from tamis.errors import UsageError
from tamis.inputs.logins import Logins
from tamis.inputs.seeds import parse_seed
from tamis.net.proxy import Proxies
from tamis.net.urls import host_of, origin_of, site_of
from tamis.options import FetchOptions, contact_from_environment, listed
from tamis.store.database import Database
from tamis.store.focus import Focus

_GRANTS = "header origins"


def remember_secrets(db: Database, focus: Focus, options: FetchOptions) -> Focus:
    """Save the contact, and whether there were a proxy, headers and logins.

    A forgotten proxy would expose the user, and forgotten headers would meet only a login wall.
    """
    uses_proxy, uses_headers = bool(Proxies(options.proxy)), bool(options.header)
    for is_missing, what in (
        (focus.used_proxy and not uses_proxy, "a proxy (--proxy)"),
        (focus.used_headers and not uses_headers, "headers (--header)"),
        (focus.used_cookies and not options.cookies, "a cookie file (--cookies)"),
        (focus.used_netrc and not options.netrc, "passwords (--netrc)"),
    ):
        if is_missing and not options.change:
            raise UsageError(
                f"This collection was crawled with {what}, which is never saved."
                " Give it again, or add --change to go on without."
            )
    contact = options.contact or contact_from_environment() or focus.contact
    focus = replace(focus, used_proxy=uses_proxy, used_headers=uses_headers, contact=contact)
    focus = replace(focus, used_cookies=bool(options.cookies), used_netrc=options.netrc)
    focus.save(db)
    return focus


def header_origins(db: Database, options: FetchOptions, seeds: Sequence[str] = ()) -> set[str]:
    """The origins that get this run's headers: those of the `seeds` that they are given with.

    With no seeds, they are the origins that headers of these names were given with before.
    """
    named = [parse_seed(url, "--header-origin: ").url for url in listed(options.header_origin)]
    if not options.header:
        if named:
            raise UsageError("--header-origin says where to send a --header, and none is given.")
        return set()
    names = sorted({line.partition(":")[0].lower() for line in listed(options.header)})
    grants = db.setting(_GRANTS) or []
    if origins := sorted(set(map(origin_of, named or seeds))):
        # Earlier headers for these origins are replaced. Those for the others keep what is left.
        earlier = ([old, sorted(set(to).difference(origins))] for old, to in grants)
        db.save_setting(_GRANTS, [*(grant for grant in earlier if grant[1]), [names, origins]])
    else:
        origins = _granted_before(db, grants, names)
    return {
        *origins,
        *(f"https{o[4:]}" for o in origins if o.startswith("http:") and o.count(":") == 1),
    }


class SeedLogins:
    """Logins go only to the sites of typed seeds, by the scheme and port typed or else by https.

    A browser's file holds the keys to all of its owner's accounts, and any page may link to those.
    """

    def __init__(self, logins: Logins, origins: Sequence[str]) -> None:
        self._services = {_service(origin) for origin in origins}
        self._services |= {("https", site, "") for _, site, port in self._services if not port}
        self._cookies = logins.cookies_of({site for _, site, _ in self._services})
        self._authorizations = logins.authorizations_of({host_of(f"{o}/") for o in origins})

    def cookies(self, url: str) -> tuple[str, ...]:
        """All those of the site. libcurl picks among them by host, path and scheme."""
        return self._cookies.get(site_of(url), ()) if self._admits(url) else ()

    def headers(self, url: str) -> list[str]:
        value = self._authorizations.get(host_of(url))
        return [f"Authorization: {value}"] if value and self._admits(url) else []

    def _admits(self, url: str) -> bool:
        return _service(origin_of(url)) in self._services


def seed_logins(db: Database, options: FetchOptions) -> SeedLogins | None:
    return SeedLogins(options.logins, _typed_origins(db)) if options.logins else None


def _service(origin: str) -> tuple[str, str, str]:
    scheme, _, authority = origin.partition("://")
    return scheme, site_of(f"{origin}/"), authority.rpartition("]")[2].partition(":")[2]


def _granted_before(db: Database, grants: list[list[list[str]]], names: list[str]) -> list[str]:
    choices = [to for old, to in grants if old == names] or [to for _, to in grants]
    choices = choices or [[origin] for origin in _typed_origins(db)]
    if len(choices) == 1:
        return choices[0]
    example = choices[0][0] if choices else "https://example.org"
    raise UsageError(
        "Tamis cannot tell which site these headers are for, and will not send them astray."
        f" Name it: --header-origin {example}"
    )


def _typed_origins(db: Database) -> list[str]:
    """The given seeds' origins, less the http ones that a seed with no scheme fell back to."""
    seeds = db.execute("SELECT url, guessed FROM seeds WHERE given").fetchall()
    fallbacks = {origin_of(url).replace("https", "http", 1) for url, guessed in seeds if guessed}
    return sorted({origin_of(url) for url, _ in seeds} - fallbacks)
