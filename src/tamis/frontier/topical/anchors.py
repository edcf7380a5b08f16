"""Reading queued links' anchors: by their words or tokens, and the best by the sentence model."""

import time
from itertools import compress
from urllib.parse import unquote

import numpy as np

from tamis.arrays import Floats, Ints, Mask, positions, unit
from tamis.frontier.queue import Frontier
from tamis.text.terms import by_language, first_terms
from tamis.text.words import is_latin
from tamis.topics.embeddings import DIMENSIONS, Embeddings
from tamis.topics.prior import Prior

WORDS = 6
MOST_CLOSE_LOOKS = 96  # At one time, since no request leaves meanwhile.
CLOSE_LOOK_SECONDS, CLOSE_LOOK_SHARE = 3.0, 0.03
SMALL_BUDGET = 1000
RELATED, TRANSLATION = 0.3, 0.7  # Cosines.


def link_text(url: str, anchor: str) -> str:
    """A link's anchor and the last part of its path, unless one repeats the other."""
    name = url.partition("?")[0].rstrip("/")[-120:].rpartition("/")[2]
    slug = unquote(name.rpartition(".")[0] or name).replace("_", " ").replace("-", " ")
    if anchor.startswith("http") or anchor.lower() in slug.lower():
        return slug
    return anchor if slug.isdigit() or slug.lower() in anchor.lower() else f"{anchor} {slug}"


def _idle_clock() -> float:
    return time.monotonic() - time.thread_time()


class Anchors:
    """For each slot, its first `words` as terms, and their `rows` in the table of words.

    `sizes` counts those words, and `unread` is the share of them that the table lacks.
    `langs` has the language of the page that listed it, and `stems` its terms in that language. An
    anchor that is not in English `is_skimmed`: its vector comes from its tokens.
    """

    def __init__(self, embeddings: Embeddings, capacity: int, budget: int) -> None:
        self._embeddings = embeddings
        self.words = np.zeros((capacity, WORDS), np.uint32)
        self.rows = np.zeros((capacity, WORDS), np.int32)
        self.sizes, self.unread = np.zeros((2, capacity), np.float32)
        self.langs = np.full(capacity, None)
        self.stems = np.zeros((capacity, WORDS), np.uint32)
        self.is_skimmed = np.zeros(capacity, bool)
        self._skims = np.zeros((capacity, DIMENSIONS), np.float16)
        self.has_close = np.zeros(capacity, bool)
        self._close: dict[int, Floats] = {}
        self._began, self._close_seconds = _idle_clock(), 0.0
        # The fewer the requests, the more it is worth to choose each one well.
        self._allowance = CLOSE_LOOK_SECONDS * min(1, SMALL_BUDGET / max(budget, 1))

    def read(self, slots: Ints, urls: list[str], anchors: list[str]) -> None:
        texts = list(map(link_text, urls, anchors, strict=True))
        self.words[slots] = self.stems[slots] = words = first_terms(texts, "en", WORDS)
        self.rows[slots] = rows = positions(self._embeddings.terms, words)
        self.sizes[slots] = sizes = np.maximum(np.count_nonzero(words, 1), 1)
        self.unread[slots] = ((words > 0) & (rows == len(self._embeddings.terms))).sum(1) / sizes
        is_foreign = np.full(len(slots), not len(self._embeddings.terms))
        for lang, places in by_language(self.langs[slots].tolist()).items():
            if lang != "en":
                self.stems[slots[places]] = first_terms([texts[n] for n in places], lang, WORDS)
                is_foreign[places] = True
        self.is_skimmed[slots] = False
        if tokens := self._embeddings.tokens:
            is_foreign |= [not is_latin(text) for text in texts]
            if len(foreign := slots[is_foreign]):
                self._skims[foreign] = tokens.skim(list(compress(texts, is_foreign)))
                self.is_skimmed[foreign] = True
        for slot in slots[self.has_close[slots]].tolist():
            del self._close[slot]
        self.has_close[slots] = False

    def is_read(self, slots: Ints) -> Mask:
        """Whether each anchor's vector stands for all its words, and not only for the table's."""
        return self.has_close[slots] | self.is_skimmed[slots]

    def has_time(self) -> bool:
        """Whether close looks are still within their small share of the time to spare."""
        allowed = self._allowance + CLOSE_LOOK_SHARE * (_idle_clock() - self._began)
        return bool(self._embeddings) and self._close_seconds <= allowed

    def look_closely(self, frontier: Frontier, order: Ints, wanted: int, lanes: int) -> Ints:
        """The sentence model reads the anchors of each lane's best links. Gives their slots."""
        began, head = time.monotonic(), order[:2000]
        head = head[~self.has_close[head] & (frontier.links["seed"][head] == 0)]
        count = min(wanted, MOST_CLOSE_LOOKS) // lanes + 4
        slots = np.concatenate([head[frontier.lane[head] == n][:count] for n in range(lanes)])
        texts = {s: link_text(frontier.urls[s], frontier.anchors[s]) for s in slots.tolist()}
        if texts := {slot: text for slot, text in texts.items() if self._embeddings.reads(text)}:
            foreign = [lang not in (None, "en") for lang in self.langs[list(texts)]]
            vectors = self._embeddings.encode(list(texts.values()), foreign)
            self._close |= zip(texts, vectors, strict=True)
            self.has_close[list(texts)] = True
        self._close_seconds += time.monotonic() - began
        return slots

    def vectors(self, slots: Ints) -> Floats:
        vectors, close = self._summed(self.rows.take(slots, 0)), self.has_close[slots]
        skimmed = self.is_skimmed[slots]
        vectors[skimmed] = self._skims[slots[skimmed]]
        if close.any():
            vectors[close] = [self._close[slot] for slot in slots[close].tolist()]
        return vectors

    def compare(
        self, slots: Ints, vectors: Floats, near: Floats, prior: Prior
    ) -> tuple[Floats, Floats]:
        """For each anchor and topic: its closest word's cosine, and whether it has a keyword.

        A skimmed anchor is measured against the topics as its own model has them, in `near` too,
        and a close likeness stands for a keyword in translation.
        """
        nearest = prior.cosines.take(self.rows.take(slots, 0).T, 0).max(0)
        keyword = prior.keyword_hits(self.words.take(slots, 0).T).sum(0)
        if (tokens := self._embeddings.tokens) and (skimmed := self.is_skimmed[slots]).any():
            nearest[skimmed] = near[skimmed] = tokens.contrast(
                vectors[skimmed], prior.token_centres
            )
            keyword[skimmed] += np.maximum(near[skimmed] - RELATED, 0) / (TRANSLATION - RELATED)
        return nearest, np.minimum(keyword, 1)

    def keep(self, slot: int) -> Floats | Ints:
        """What `kept_vectors` needs of a link, whose slot may be reused before then."""
        if self.has_close[slot]:
            return self._close[slot]
        return np.array(self._skims[slot]) if self.is_skimmed[slot] else np.array(self.rows[slot])

    def kept_vectors(self, kept: list[Floats | Ints]) -> Floats:
        unknown = np.full(WORDS, len(self._embeddings.terms))
        vectors = self._summed(np.array([k if len(k) == WORDS else unknown for k in kept]))
        for number, each in enumerate(kept):
            if len(each) != WORDS:
                vectors[number] = each
        return vectors

    def _summed(self, rows: Ints) -> Floats:
        table = self._embeddings.vectors
        total = table.take(rows[:, 0], 0)
        for column in rows.T[1:]:
            known = np.flatnonzero(column < len(table) - 1)
            total[known] += table.take(column[known], 0)
        return unit(total)
