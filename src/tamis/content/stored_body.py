"""What can be made of a body that has already been read once."""

from contextlib import suppress
from dataclasses import dataclass
from html import escape

import turbohtml

from tamis.content import html
from tamis.content.formats import format_of
from tamis.content.furniture import Furniture
from tamis.content.markdown import markdown_of
from tamis.content.selectors import Selectors
from tamis.net.content_encoding import UnreadableError

LINES_AT_ONCE = 10_000  # A tree takes some hundred bytes for each line.


@dataclass(frozen=True)
class StoredBody:
    """`data` is decoded, and empty if it has been pruned. `text` is what was read from it."""

    url: str
    text: str
    headers: dict[str, str]
    data: bytes
    furniture: Furniture | None = None
    selectors: Selectors | None = None

    def tree(self) -> turbohtml.Document | None:
        """A new one each time. None if it is no HTML, or was stored under wider limits."""
        with suppress(UnreadableError):
            if self.data and format_of(self.data, self.headers) == "html":
                return html.parse(self.data, self.headers.get("content-type", ""))
        return None

    def html(self) -> str:
        """The source, decoded as a browser would decode it."""
        if (tree := self.tree()) is None:
            return ""
        encoding = (tree.encoding or "utf-8").lower()
        return self.data.decode(f"whatwg-{encoding}", "replace").lstrip("\ufeff")

    def markdown(self, with_links: bool = True) -> str:
        text = ""
        with suppress(UnreadableError):
            if tree := self.tree():
                text = markdown_of(tree, self.url, self.furniture, self.selectors, with_links)
        return text or escaped(self.text)


def escaped(text: str) -> str:
    """Markdown that reads as this plain text, with a paragraph for each line."""
    lines, parts = text.replace("\xa0", " ").splitlines(), []
    for start in range(0, len(lines), LINES_AT_ONCE):
        some = lines[start : start + LINES_AT_ONCE]
        markup = "".join([f"<p>{escape(line.strip())}</p>" for line in some])
        parts.append(turbohtml.parse(markup).to_markdown().strip())
    return "\n\n".join(filter(None, parts))
