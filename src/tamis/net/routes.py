"""The pages of an application that keeps its route after a hash.

A fragment is no part of an address. So the page at `/#/guide` is crawled and stored as
`/?tamis-route=/guide`, and only the browser is told of the route.
"""

import re
from urllib.parse import unquote

ROUTE_PARAMETER = "tamis-route"

_ROUTE = re.compile(rf"[?&]{ROUTE_PARAMETER}=([^&]*)$")


def split_route(url: str) -> tuple[str, str]:
    """What to ask the server for, and the fragment with its `#` if there is a route."""
    if ROUTE_PARAMETER in url and (route := _ROUTE.search(url)):
        return url[: route.start()], f"#{unquote(route[1])}"
    return url, ""
