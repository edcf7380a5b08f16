"""Proxies and headers, which are never saved."""

from dataclasses import replace

from tamis.errors import UsageError
from tamis.net.proxy import Proxies
from tamis.options import FetchOptions
from tamis.store.database import Database
from tamis.store.focus import Focus


def remember_privacy(db: Database, focus: Focus, options: FetchOptions) -> Focus:
    """A forgotten proxy would expose the user, and forgotten headers would store login pages."""
    uses = {"used_proxy": bool(Proxies(options.proxy)), "used_headers": bool(options.header)}
    for name, what in (("used_proxy", "a proxy (--proxy)"), ("used_headers", "headers (--header)")):
        if getattr(focus, name) and not uses[name] and not options.change:
            raise UsageError(
                f"This collection was crawled with {what}, which is never saved."
                " Give it again, or add --change to go on without."
            )
    focus = replace(focus, **uses)  # type: ignore[arg-type]
    focus.save(db)
    return focus
