"""Making a lease's request: its headers, its proxy, and whether it may go anywhere private."""

from collections.abc import Iterable

from tamis.engine.lease import Lease
from tamis.net.content_encoding import LARGEST_SITEMAP
from tamis.net.http import Request
from tamis.net.proxy import Proxies
from tamis.net.robots import LARGEST_ROBOTS
from tamis.net.urls import endpoint_of, origin_of
from tamis.options import FetchOptions, listed
from tamis.workers.messages import Kind

_LIMITS = {Kind.LISTING: LARGEST_SITEMAP, Kind.ROBOTS: LARGEST_ROBOTS}


class Requests:
    """Only the seeds that the user gave get the user's headers and pass the address guard."""

    def __init__(self, options: FetchOptions, given: Iterable[str], langs: list[str]) -> None:
        self.proxies = Proxies(options.proxy)
        self._origins: set[str] = set()
        self._endpoints: set[str] = set()
        for url in given:
            self.add_seed(url)
        self._common = [f"Accept-Language: {', '.join(langs)}, *;q=0.1"] if langs else []
        self._own = listed(options.header)

    def add_seed(self, url: str) -> None:
        self._origins.add(origin_of(url))
        self.trust(url)

    def trust(self, url: str) -> None:
        self._endpoints.add(endpoint_of(url))

    def make(self, lease: Lease) -> Request:
        url = lease.target or lease.url
        own = self._own if self._own and origin_of(url) in self._origins else []
        return Request(
            url,
            [*own, *self._common, *lease.validators],
            self.proxies.for_url(url),
            trusted=endpoint_of(url) in self._endpoints,
            limit=LARGEST_SITEMAP if lease.is_seed else _LIMITS.get(lease.kind, 0),
            any_type=lease.kind is not Kind.PAGE,
        )
