"""A topic's description as numbers: its direction in the word model's space, and its terms."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tamis.arrays import Floats, Mask, Terms, positions, sums, unit
from tamis.text.terms import Bag, mark_acronyms, packed_bag, terms
from tamis.text.words import is_latin, words
from tamis.topics.embeddings import DEFAULT_MODEL, DIMENSIONS, Embeddings
from tamis.topics.ready_made import ready_made
from tamis.topics.topic import Topic
from tamis.topics.word_model.foreign_words import is_mostly_foreign

NAME_WEIGHT = 2.0
TABLE_WEIGHT = 0.5
SENTENCE_WORDS = 4
SAME_SUBJECT, BORROWED = 0.8, 0.5
MOST_PHRASES = 50
READABLE_SHARE = 0.55
BUCKETS = 2**14
# A word or two say little of their language. They are foreign if another has this chance, and
# English has less than this share of that.
FOREIGN_CHANCE, ENGLISH_SHARE = 0.2, 0.1


def phrases_of(topic: Topic) -> dict[str, float]:
    wanted = topic.wanted
    mean = sum(wanted.values()) / len(wanted) if wanted else 1
    return {word: weight / mean for word, weight in wanted.items()} | {topic.name: NAME_WEIGHT}


def is_foreign(phrase: str, embeddings: Embeddings) -> bool:
    """Whether it takes more than the table's own model to read a phrase."""
    if not embeddings or not len(embeddings.terms):
        return bool(embeddings)
    if embeddings.name != DEFAULT_MODEL:
        return False
    if is_mostly_foreign(phrase):  # The table may know its stem, as it does that of "deportes".
        return True
    is_plain, is_known = "".join(words(phrase)).isascii(), embeddings.knows(phrase)
    if is_plain and is_known:
        return False
    if not is_latin(phrase) or not (is_plain or is_known):
        return True
    from tamis.text.language_model import chance_beside_best

    english, best = chance_beside_best(f" {phrase} ", "en")
    return best >= FOREIGN_CHANCE and english < ENGLISH_SHARE * best


def centre_of(topic: Topic, embeddings: Embeddings) -> tuple[Floats, bool]:
    """A topic's unit vector, and whether every model that it needs was there."""
    total, is_whole = np.zeros(DIMENSIONS, np.float32), True
    for phrase, weight in _meaningful(topic).items():
        known = _in_table(phrase, embeddings)
        if is_foreign(phrase, embeddings):
            is_whole &= embeddings.load_tokens()
            total += weight * embeddings.encode_any([phrase])[0]
        elif known is not None and len(phrase.split()) < SENTENCE_WORDS:
            total += weight * known
        elif embeddings:
            is_whole &= embeddings.has_encoder
            whole = embeddings.encode_english([phrase])[0]
            total += weight * (whole if known is None else whole + unit(known))
    for text in filter(None, topic.examples.values()) if total.any() else ():
        found, counts = Bag.unpack(packed_bag(text))
        rows = positions(embeddings.terms, found)
        if counts[rows < len(embeddings.terms)].sum() > READABLE_SHARE * counts.sum():
            vector = (1 + np.log(counts)) @ embeddings.vectors[rows]
            total += NAME_WEIGHT * unit(vector) / len(topic.examples)
    return unit(total), is_whole


def table_centre(topic: Topic, embeddings: Embeddings) -> Floats:
    """The unit vector of those of a topic's phrases that are in the table."""
    total = np.zeros(DIMENSIONS, np.float32)
    for phrase, weight in phrases_of(topic).items():
        if (known := _in_table(phrase, embeddings)) is not None:
            total += weight * known
    return unit(total)


class TokenTopics:
    """Topics for texts that are read by tokens, as the model of those tokens understands them.

    `centres` has a unit vector for each topic, and `phrases` one for each name and keyword.
    `shares` says, for each phrase and topic, how much a synonym of the phrase counts.
    """

    def __init__(self, topics: Sequence[Topic], embeddings: Embeddings) -> None:
        self._embeddings = embeddings
        subjects = ready_made("general")
        names = self._encoded([each.name for each in (*topics, *subjects)])
        likeness = names[: len(topics)] @ names[len(topics) :].T
        rows: list[tuple[str, int, float, float]] = []
        for column, (topic, cosines) in enumerate(zip(topics, likeness, strict=True)):
            weights = _meaningful(topic)
            # Few pages on a broad subject say its name, so that borrows the subject's keywords.
            if not topic.wanted and cosines.max() > SAME_SUBJECT:
                weights = dict.fromkeys(subjects[cosines.argmax()].keywords, BORROWED) | weights
            heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_PHRASES]
            for phrase in heaviest:
                share = 1 if phrase == topic.name else len(heaviest) ** -0.5
                rows.append((phrase, column, weights[phrase], share))
                # Seldom does one token mean a whole phrase, so its words count too.
                if len(parts := [word for word in phrase.split() if len(word) > 3]) > 1:
                    rows += [(word, column, 0, share / len(parts) ** 2) for word in parts]
        self.phrases = self._encoded([phrase for phrase, *_ in rows])
        by_topic, self.shares = np.zeros((2, len(rows), len(topics)), np.float32)
        for row, (_, column, weight, share) in enumerate(rows):
            by_topic[row, column], self.shares[row, column] = weight, share
        self.centres = unit(by_topic.T @ self.phrases)

    def _encoded(self, phrases: list[str]) -> Floats:
        vectors = self._embeddings.encode_any(phrases)
        for vector, phrase in zip(vectors, phrases, strict=True):
            if phrase.isascii() and (known := _in_table(phrase, self._embeddings)) is not None:
                vector[:] = unit(vector + TABLE_WEIGHT * unit(known))
        return vectors


def _meaningful(topic: Topic) -> dict[str, float]:
    """A model would take the acronym "WHO" for the word, so such a phrase only counts as it is."""
    return {
        phrase: weight
        for phrase, weight in phrases_of(topic).items()
        if mark_acronyms(phrase, None) != f"{phrase}#"
    }


def _in_table(phrase: str, embeddings: Embeddings) -> Floats | None:
    known = unit(embeddings.vectors[positions(embeddings.terms, terms(phrase))])
    return known.sum(0) if len(known) and known.any(1).all() else None


class KeywordTable:
    """The sorted terms of all the topics, as one language stems them, and each one's weights."""

    def __init__(self, topics: Sequence[Topic], lang: str) -> None:
        found = [
            (term, column, min(weight, 3) / len(parts) if phrase != topic.name else 1 / len(parts))
            for column, topic in enumerate(topics)
            for phrase, weight in phrases_of(topic).items()
            for parts in [terms(phrase, lang)]
            for term in parts
        ]
        self.terms = np.array(sorted({term for term, _, _ in found}), np.uint32)
        self.weights = np.zeros((len(self.terms) + 1, len(topics)), np.float32)
        for term, column, weight in found:
            row = self.terms.searchsorted(term)
            self.weights[row, column] = max(self.weights[row, column], weight)
        self.brevity = np.maximum((self.weights > 0).sum(0), 1) ** -0.5

    @cached_property
    def _may_be_keyword(self) -> Mask:
        return np.isin(np.arange(BUCKETS), self.terms % BUCKETS)

    def hits(self, found: Terms) -> Floats:
        return self.weights.take(positions(self.terms, found), 0)

    def density(self, bags: Sequence[Bag]) -> Floats:
        """For each page and topic, ln(1 + keywords in 100 terms / sqrt(the topic's keywords))."""
        found, counts = (np.concatenate(column) for column in zip(*bags, strict=True))
        owner = np.arange(len(bags)).repeat([len(bag.terms) for bag in bags])
        hits = np.flatnonzero(self._may_be_keyword[found % BUCKETS])
        total = sums(self.hits(found[hits]) * counts[hits, None], owner[hits], len(bags))
        size = np.bincount(owner, counts, len(bags))[:, None] + 50
        density: Floats = np.log1p(total / size * 100 * self.brevity)
        return density
