"""The pages of an application that keeps its route after a hash.

A fragment is no part of an address. So the page at `/#/guide` is crawled and stored as
`/?tamis-route=/guide`, and only the browser is told of the route. People see the hash.
"""

import re
import string
from urllib.parse import quote, unquote

ROUTE_PARAMETER = "tamis-route"

_ROUTE = re.compile(rf"[?&]{ROUTE_PARAMETER}=([^&]*)$")


def split_route(url: str) -> tuple[str, str]:
    """What to ask the server for, and the fragment with its `#` if there is a route."""
    if ROUTE_PARAMETER in url and (route := _ROUTE.search(url)):
        return url[: route.start()], f"#{unquote(route[1])}"
    return url, ""


def with_hash(url: str) -> str:
    """A stored address as a browser opens it."""
    return "".join(split_route(url)) if ROUTE_PARAMETER in url else url


def with_parameter(typed: str) -> str:
    """A typed address with its route, if it has one, in the form that it is stored under."""
    address, _, fragment = typed.partition("#")
    if not re.match(r"!?/.|![^/]", fragment):
        return typed
    route = quote(quote(fragment, safe=string.punctuation), safe="/!'()*")
    return f"{address}{'&' if '?' in address else '?'}{ROUTE_PARAMETER}={route}"
