"""One document from a file, on its way to a worker."""

from dataclasses import dataclass, field

from tamis.content.document import Document
from tamis.content.formats import read
from tamis.net.content_encoding import LARGEST_DOCUMENT, UnreadableError, decode
from tamis.outcomes import Outcome


@dataclass(slots=True)
class Item:
    """A document as it was found, or the `failure` that stands in its place.

    `name` is what its owner calls it: a file's path, or the address in an archive. `url` is a
    normalized web address or a `file:` one. `body` still has the encoding that `headers` names.
    """

    name: str
    url: str
    captured_at: float = 0.0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    failure: Outcome | None = None
    detail: str = ""

    def failed(self, failure: Outcome, detail: str = "") -> Item:
        return Item(self.name, self.url, failure=failure, detail=detail)

    def within_limit(self) -> Item:
        return self.failed(Outcome.TOO_LARGE) if len(self.body) > LARGEST_DOCUMENT else self

    def decoded(self) -> bytes:
        return decode(self.body, self.headers.get("content-encoding", ""))

    def document(self) -> Document:
        """Its text, without its links. Raises `UnreadableError` if it is no document."""
        if self.failure:
            raise UnreadableError(self.failure, self.detail)
        return read(self.decoded(), self.url, self.headers, anchors="none")
