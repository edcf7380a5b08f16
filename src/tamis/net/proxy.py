"""Which proxy, if any, a request goes through. No message here shows a proxy's address."""

import os
import re

from tamis.errors import UsageError

# The last "@" ends the login, so a password may hold any character as it is.
_PROXY = re.compile(
    r"((?:https?|socks|socks4a?|socks5h?)://)?+(?!\w+://)(?:(.*)@)?"
    r"((?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?)/?",
    re.IGNORECASE,
)
_UNSAFE = re.compile(rb"%(?![0-9A-Fa-f]{2})|[^\w%:.~-]")


def checked_proxy(value: str) -> str:
    """The proxy's address with its login escaped. Escapes that are already there stay."""
    match = _PROXY.fullmatch(value.strip())
    if not match or int(match[4] or 0) > 65535 or not value.strip().isprintable():
        raise ValueError("must look like http://host:port or socks5h://user:password@host:port")
    login = _UNSAFE.sub(lambda byte: b"%%%02X" % ord(byte[0]), (match[2] or "").encode()).decode()
    return f"{(match[1] or '').lower()}{login and login + '@'}{match[3]}"


def split_login(proxy: str) -> tuple[str, str]:
    """A checked proxy's address without its login, and the escaped `user:password`."""
    start, _, host = proxy.rpartition("@")
    scheme, slashes, login = start.rpartition("://")
    return scheme + slashes + host, login


class Proxies:
    """The proxy that the user named, or else the usual variables, in either case of letters.

    `is_inherited` says that there is a proxy, and that it came from those variables.
    """

    def __init__(self, named: str | None) -> None:
        table = {"all": named} if named else _from_environment()
        self._exemptions = {"no": table["no"]} if "no" in table else {}
        self._by_scheme: dict[str, str] = {}
        for scheme in ("http", "https"):
            if (name := scheme if scheme in table else "all") in table:
                try:
                    self._by_scheme[scheme] = checked_proxy(table[name])
                except ValueError as error:
                    source = "--proxy" if named else f"The variable {name}_proxy"
                    raise UsageError(f"{source} {error}.") from None
        self.is_inherited = bool(self) and not named

    def __bool__(self) -> bool:
        return bool(self._by_scheme)

    def for_url(self, url: str) -> str:
        if not self._by_scheme or (self._exemptions and self._is_exempt(url)):
            return ""
        return self._by_scheme.get(url.partition(":")[0], "")

    def _is_exempt(self, url: str) -> bool:
        from urllib import request

        from tamis.net.urls import endpoint_of

        return bool(request.proxy_bypass_environment(endpoint_of(url), self._exemptions))  # type: ignore[attr-defined]


def _from_environment() -> dict[str, str]:
    if not any(name.lower().endswith("_proxy") for name in os.environ):
        return {}
    from urllib.request import getproxies_environment  # Slow to import, so only now.

    return getproxies_environment()
