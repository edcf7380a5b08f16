"""`tamis serve`: listening on an address, and ending cleanly."""

import logging
import socket
from contextlib import suppress

from tamis.base_collection import BaseCollection
from tamis.errors import TamisError, UsageError, import_extra

EXTRA_MODULES = ("fastapi", "jinja2", "python_multipart", "uvicorn")
CLOSING_SECONDS = 5

log = logging.getLogger(__name__)


def serve(collection: BaseCollection, host: str, port: int, token: str | None) -> None:
    """Run until interrupted. A crawl that was started from the interface stops with it."""
    for module in EXTRA_MODULES:
        import_extra(module, "ui")
    # These wait until a missing extra has had its clear message.
    import uvicorn

    from tamis.ui.app import create_app
    from tamis.ui.guard import is_loopback

    if not (token or is_loopback(host)):
        raise UsageError(
            f"Other machines could reach {host or 'that address'}."
            " Add --token SECRET or set TAMIS_TOKEN, or leave out --host."
        )
    config = uvicorn.Config(
        create_app(collection, token),
        log_level="warning",
        server_header=False,
        ws="none",
        proxy_headers=bool(token),  # Or a client could pass itself off as another.
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        name, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        log.info("Serving %s at http://%s:%d/ (Ctrl-C stops it)", collection.folder, name, port)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise TamisError(
            f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host."
        ) from error
    # Asyncio leaves Nagle's algorithm on for a socket made this way, which costs 40 ms an answer.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
