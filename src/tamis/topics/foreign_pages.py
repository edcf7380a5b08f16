"""The pages that the table of words cannot read, and when they call for the multilingual model."""

from collections.abc import Sequence
from typing import NamedTuple

from tamis.content.document import Document
from tamis.text.language import language_of
from tamis.text.terms import Bag, packed_bag
from tamis.topics.embeddings import Embeddings
from tamis.topics.prior import Prior

# A few strays in an English crawl are not worth a large download.
FEWEST_CALLING, CALLING_SHARE = 5, 0.05
LARGE_BUDGET = 5000
NO_VECTOR = bytes(8)
UNJUDGED = "%s of the pages could not be judged by meaning, for want of a word model."


class Sampled(NamedTuple):
    """The `sample` of a page's text, its language, and its packed `Bag`."""

    text: str
    lang: str | None
    bag: bytes

    @classmethod
    def of(cls, text: str) -> Sampled:
        lang = language_of(Document(text=text))
        return cls(text, lang, packed_bag(text, lang))


def needs_tokens(prior: Prior, evidence: bytes, lang: str | None) -> bool:
    """Whether a page's packed evidence has no vector, and reading its tokens may give it one."""
    if not (prior.embeddings and evidence.startswith(NO_VECTOR)):
        return False
    return lang != "en" or not len(prior.embeddings.terms)


def call_for_download(foreign: int, pages: int) -> bool:
    return 2 * foreign > pages or foreign >= max(FEWEST_CALLING, CALLING_SHARE * pages)


def load_meanwhile(embeddings: Embeddings, foreign: int, pages: int, budget: int) -> bool:
    """Whether tokens can be read yet.

    A run waits for their download only if most pages need it. It waits the moment that they take to
    load if it could spend much of its budget meanwhile.
    """
    if 2 * foreign > pages:
        return embeddings.load_tokens()
    if not call_for_download(foreign, pages):
        return bool(foreign) and embeddings.load_tokens_soon(download=False)
    is_at_hand = budget < LARGE_BUDGET and embeddings.load_tokens(download=False)
    return is_at_hand or embeddings.load_tokens_soon()


def by_tokens(prior: Prior, pages: Sequence[Sampled]) -> list[bytes]:
    if not pages:
        return []
    texts, langs, bags = zip(*pages, strict=True)
    return prior.evidence_by_tokens(texts, list(map(Bag.unpack, bags)), langs)


def completed(prior: Prior, pages: Sequence[Sampled], evidence: Sequence[bytes]) -> list[bytes]:
    """The table's evidence, with that of tokens in its place where it is needed and can be had."""
    unread = [n for n, page in enumerate(pages) if needs_tokens(prior, evidence[n], page.lang)]
    if not any(pages[n].lang for n in unread) or not prior.embeddings.load_tokens():
        return list(evidence)
    read = dict(zip(unread, by_tokens(prior, [pages[n] for n in unread]), strict=True))
    return [read.get(number, packed) for number, packed in enumerate(evidence)]


def weighed(prior: Prior, pages: Sequence[Sampled]) -> list[bytes]:
    """Each page's packed evidence, in whatever language it is."""
    bags, langs = [Bag.unpack(page.bag) for page in pages], [page.lang for page in pages]
    return completed(prior, pages, prior.evidence(bags, langs))


def foreign_share(langs: Sequence[str | None]) -> float:
    return sum(lang not in (None, "en") for lang in langs) / max(len(langs), 1)
