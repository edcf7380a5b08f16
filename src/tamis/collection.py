"""`Collection`: everything that Tamis does, as methods on one folder."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tamis.base_collection import BaseCollection
from tamis.errors import import_extra

if TYPE_CHECKING:
    from tamis.engine.report import Report


class Collection(BaseCollection):
    """A folder of pages. Making one touches nothing: the first crawl or import creates it.

    Methods raise `UsageError` for a bad argument and `TamisError` for any other expected failure.
    """

    def serve(self, *, port: int = 8765, host: str = "127.0.0.1", token: str | None = None) -> None:
        """Run the web interface until it is interrupted."""
        from tamis.ui.server import serve

        serve(self, host, port, token)

    def mcp(self, *, allow_crawl: bool = False) -> None:
        """Serve the collection to an assistant over stdin and stdout, until stdin closes."""
        import_extra("mcp", "mcp")
        from tamis.mcp.server import server_for

        server_for(self, allow_crawl).run()

    def demo(self, progress: Callable[[Report], None] | None = None) -> Report:
        """Crawl a small bundled web on loopback. A real collection is refused."""
        from tamis.demo.tour import crawl_demo

        return crawl_demo(self, progress)
