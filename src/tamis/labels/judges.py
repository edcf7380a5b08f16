"""What categorizing says of a page, and the work on one page that leads to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tamis.compression import texts_of
from tamis.inputs.batch_job import EachItem
from tamis.inputs.items import Item
from tamis.text.language import language_of
from tamis.text.terms import Bag, packed_bags, sample, spelled
from tamis.topics.keywords import Keywords, best_topic
from tamis.topics.model import NONE, Reasons
from tamis.topics.prior import Prior
from tamis.topics.topic import Topic

DECIDING_TERMS = 5


@dataclass(frozen=True)
class Categorized:
    """`url` is a file's path. `topic` is None if none fits. `terms` are the words that decided."""

    url: str
    topic: str | None
    scores: dict[str, float]
    terms: list[str]


class KeywordJudge:
    """The paper's steps for one page: count, reduce for each topic, merge, and pick the best."""

    def __init__(self, topics: Sequence[Topic], frequent: int) -> None:
        self._names = [topic.name for topic in topics]
        self._keywords = Keywords(topics, frequent)

    def of_item(self, item: Item) -> Categorized:
        document = item.document()
        return self._judge(item.name, document.title, document.text, language_of(document))

    def of_stored(self, pages: list[tuple[str, str, bytes, str | None]]) -> list[Categorized]:
        """Each page is its address, title, packed texts and language."""
        return [
            self._judge(url, title, texts_of(texts)[0], lang) for url, title, texts, lang in pages
        ]

    def _judge(self, name: str, title: str, text: str, lang: str | None) -> Categorized:
        counts = self._keywords.count(f"{title}\n{text}", lang)
        scores = list(map(self._keywords.relevance, counts))
        best = best_topic(scores)
        found = counts[0 if best == NONE else best]
        wanted = [word for word, (_, weight) in found.items() if weight > 0]
        terms = sorted(wanted, key=lambda word: -found[word][0] * found[word][1])[:DECIDING_TERMS]
        named = dict(zip(self._names, scores, strict=True))
        return Categorized(name, None if best == NONE else self._names[best], named, terms)


class Weighed(NamedTuple):
    """A page as the learner sees it, with the `sample` of its text that its bag was made from."""

    name: str
    url: str
    sample: str
    lang: str | None
    bag: bytes
    evidence: bytes


@dataclass(frozen=True)
class Weigher:
    prior: Prior

    def of_items(self, items: list[Item]) -> list[Weighed | Item]:
        read = EachItem(_sampled)(items)
        weighed = iter(self.of_samples([each for each in read if not isinstance(each, Item)]))
        return [each if isinstance(each, Item) else next(weighed) for each in read]

    def of_samples(self, pages: list[tuple[str, str, str, str | None]]) -> list[Weighed]:
        """Each page is its name, its address, its sample and its language."""
        langs = [lang for *_, lang in pages]
        bags = packed_bags([text for _, _, text, _ in pages], langs)
        evidence = self.prior.evidence(list(map(Bag.unpack, bags)), langs)
        return [Weighed(*page, *rest) for page, *rest in zip(pages, bags, evidence, strict=True)]


def _sampled(item: Item) -> tuple[str, str, str, str | None]:
    document = item.document()
    return item.name, item.url, sample(document.title, document.text), language_of(document)


def deciding_words(
    reasons: Reasons, bag: Bag, topic: int, text: str, lang: str | None
) -> list[str]:
    """The terms that pull a page most toward a topic, as its text spells them."""
    return spelled(reasons.deciding(bag, topic, DECIDING_TERMS, lang), text, lang)
