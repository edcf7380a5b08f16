"""A topic, as its user describes it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from tamis.errors import UsageError

MOST_TOPICS = 200
MOST_KEYWORDS = 5000
SEPARATORS = re.compile(r"[,;،؛，、\n]")
_MINUS = re.compile(r'^[-−–]["“]?(?=\w)')


@dataclass(frozen=True)
class Topic:
    """`keywords` maps words and phrases to weights. A minus before one excludes its pages.

    `examples` maps each example page to its text, which is empty for a page yet to be fetched.
    """

    name: str
    keywords: dict[str, float] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not any(map(str.isalnum, self.name)) or len(self.name) > 200:
            raise UsageError(
                f'{self.name[:40]!r} is no name for a topic. Try "astronomy: planet, star, orbit".'
            )
        if len(self.keywords) > MOST_KEYWORDS:
            raise UsageError(f"The topic {self.name!r} has over {MOST_KEYWORDS:,} keywords.")
        for keyword, weight in self.keywords.items():
            if not 0 < weight < 1e9:
                raise UsageError(f"The weight of {keyword!r} must be above 0, not {weight:g}.")

    @property
    def wanted(self) -> dict[str, float]:
        return {word: weight for word, weight in self.keywords.items() if not _MINUS.match(word)}

    @property
    def excluded(self) -> dict[str, float]:
        """The excluded words and phrases, without their minus."""
        return {
            _MINUS.sub("", word): weight
            for word, weight in self.keywords.items()
            if _MINUS.match(word)
        }

    @classmethod
    def parse(cls, text: str) -> Topic:
        """From "NAME" or "NAME: word, phrase, -word". The name may be a sentence."""
        name, _, rest = text.replace("：", ":").partition(":")
        return cls(tidy(name), dict.fromkeys(split_keywords(rest), 1.0))


def tidy(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def split_keywords(text: str) -> list[str]:
    return [word for part in SEPARATORS.split(text) if (word := tidy(part).strip('"“” '))]


def checked(topics: Iterable[Topic]) -> tuple[Topic, ...]:
    by_name: dict[str, Topic] = {}
    for topic in topics:
        if by_name.setdefault(topic.name.casefold(), topic) != topic:
            raise UsageError(f"Two topics are named {topic.name!r}. Join them or rename one.")
    if len(by_name) > MOST_TOPICS:
        raise UsageError(f"There are {len(by_name):,} topics, and the limit is {MOST_TOPICS}.")
    return tuple(by_name.values())
