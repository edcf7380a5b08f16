"""What the reader of a PDF or an office file hands back."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Extract:
    """`aside` holds running heads and page numbers. `links` are addresses and their anchors."""

    text: str = ""
    aside: str = ""
    title: str = ""
    description: str = ""
    keywords: str = ""
    author: str = ""
    date: str = ""
    links: list[tuple[str, str]] = field(default_factory=list)
