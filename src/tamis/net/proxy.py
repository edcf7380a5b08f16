"""Which proxy, if any, a request goes through."""

import os

from tamis.net.urls import endpoint_of


class Proxies:
    """The proxy that the user named, or else the usual variables, in either case of letters."""

    def __init__(self, named: str | None) -> None:
        self._table = {"all": named} if named else {}
        if not named and any(name.lower().endswith("_proxy") for name in os.environ):
            from urllib.request import getproxies_environment  # Slow to import, so only now.

            self._table = getproxies_environment()

    def __bool__(self) -> bool:
        return bool(self._table.keys() & {"all", "http", "https"})

    def for_url(self, url: str) -> str:
        if not self._table or ("no" in self._table and self._is_exempt(url)):
            return ""
        return self._table.get(url.partition(":")[0]) or self._table.get("all", "")

    def _is_exempt(self, url: str) -> bool:
        from urllib import request

        return bool(request.proxy_bypass_environment(endpoint_of(url), self._table))  # type: ignore[attr-defined]
