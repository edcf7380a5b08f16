"""What Tamis reads from a body, whatever its format."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tamis.content.links import NO_LINKS

# How much to read of a page's anchors: nothing, their links, or the words around them too.
Anchors = Literal["none", "links", "contexts"]


@dataclass(slots=True)
class Document:
    """`text` is the main text and `aside` the rest. `contexts` has the words around each link.

    `prose` is the main text less its code, or None if that is all of it. `date` is the day of
    publication, as YYYY-MM-DD. `meta` holds JSON-LD and Open Graph. `opt_out` says that the page is
    reserved from data mining, and `is_index` that it mostly lists or excerpts other pages. `blocks`
    is what `furniture` needs to know of it.
    """

    title: str = ""
    text: str = ""
    aside: str = ""
    prose: str | None = None
    meta_title: str = ""
    description: str = ""
    keywords: str = ""
    declared_lang: str = ""
    canonical: str | None = None
    robots: set[str] = field(default_factory=set)
    links: bytes = NO_LINKS
    contexts: list[str] = field(default_factory=list)
    dropped_links: int = 0
    form_count: int = 0
    forwards: bool = False
    needs_script: bool = False
    date: str | None = None
    author: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    opt_out: bool = False
    is_index: bool = False
    blocks: bytes = b""
    unselected: str | None = None

    @property
    def telling_text(self) -> str:
        """The text by which to tell pages from each other, and from notices and walls.

        What selectors take may be only a price, so `unselected`, the usual main text, counts too.
        """
        return self.text if self.unselected is None else f"{self.unselected}\n{self.text}"
