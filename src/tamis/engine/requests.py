"""Making a lease's request: its headers, its proxy, and whether it may go anywhere private."""

from collections.abc import Collection, Iterable

from tamis.engine.lease import Lease
from tamis.engine.secrets import SeedLogins
from tamis.net.content_encoding import LARGEST_SITEMAP
from tamis.net.http import Request
from tamis.net.proxy import Proxies
from tamis.net.robots import LARGEST_ROBOTS
from tamis.net.urls import endpoint_of, host_of, is_literal, origin_of
from tamis.options import FetchOptions, Manners, listed
from tamis.store.focus import Focus
from tamis.workers.messages import Kind

_LIMITS = {Kind.LISTING: LARGEST_SITEMAP, Kind.ROBOTS: LARGEST_ROBOTS}


class Requests:
    """Only `header_origins` get the user's headers, and only `given` seeds pass the guard."""

    def __init__(
        self,
        options: FetchOptions,
        focus: Focus,
        given: Iterable[str],
        header_origins: Collection[str],
        logins: SeedLogins | None = None,
    ) -> None:
        self._logins = logins
        self.proxies = Proxies(options.proxy)
        self._trusted = set(map(endpoint_of, given))
        self._own, self._header_origins = listed(options.header), header_origins
        langs, contact = focus.langs, focus.contact
        self._common = [f"Accept-Language: {', '.join(langs)}, *;q=0.1"] if langs else []
        self._common += [f"From: {contact}"] if contact else []
        self.user_agent = _with_contact(focus.user_agent or Manners.user_agent, contact)

    def trust(self, url: str) -> None:
        self._trusted.add(endpoint_of(url))

    def carries_secrets(self, url: str) -> bool:
        return bool(self._own_headers(url) or (self._logins and self._logins.cookies(url)))

    def must_look_up(self, url: str) -> bool:
        """Whether a name that a proxy will resolve must be checked here too.

        A proxy that the user named may be there to keep names from the local resolver.
        """
        is_name = not is_literal(host_of(url))
        return self.proxies.is_inherited and is_name and endpoint_of(url) not in self._trusted

    def make(self, lease: Lease) -> Request:
        url = lease.target or lease.url
        return Request(
            url,
            [*self._own_headers(url), *self._common, *lease.validators],
            self.proxies.for_url(url),
            trusted=endpoint_of(url) in self._trusted,
            limit=LARGEST_SITEMAP if lease.is_seed else _LIMITS.get(lease.kind, 0),
            any_type=lease.kind is not Kind.PAGE,
            cookies=self._logins.cookies(url) if self._logins else (),
        )

    def _own_headers(self, url: str) -> list[str]:
        own = self._own if self._own and origin_of(url) in self._header_origins else []
        if self._logins and not any(line.lower().startswith("authorization:") for line in own):
            return [*own, *self._logins.headers(url)]
        return own


def _with_contact(user_agent: str, contact: str | None) -> str:
    if not contact or contact in user_agent:
        return user_agent
    return (
        f"{user_agent[:-1]}; {contact})"
        if user_agent.endswith(")")
        else f"{user_agent} ({contact})"
    )
