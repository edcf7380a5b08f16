"""What a topic's description alone says of a page, before anything has been learned."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from tamis.arrays import Floats, Terms, positions, sigmoid, sums, unit
from tamis.text.terms import Bag, by_language, terms_of_each
from tamis.topics.description import (
    READABLE_SHARE,
    KeywordTable,
    TokenTopics,
    centre_of,
    is_foreign,
    table_centre,
)
from tamis.topics.embeddings import DEFAULT_MODEL, DIMENSIONS, MAP_FILE, Embeddings
from tamis.topics.ready_made import ready_made
from tamis.topics.sentences import Sentences
from tamis.topics.topic import Topic

if TYPE_CHECKING:
    from tamis.topics.word_model.tokens import Reading

CLOSE_WORD = 0.3
# The table knows half the words of many a French page, and takes most of them for others.
FOREIGN_READABLE_SHARE = 0.8
SAME_MEANING, SAME_MEANING_SPREAD = 0.8, 0.05
EXCLUDED_WEIGHT = 0.4
MOST_DENSITY = 2.0
CALIBRATION_FILE = MAP_FILE.with_name("calibration.json")

# Logistic weights, fitted on 16 subjects of the 2007 Wikipedia Selection for Schools.
COSINE, RIVAL, RESIDUAL_RIVAL, DENSITY, CLOSENESS = 6.53, -5.71, -4.18, 0.23, 34.07
BREADTH, BREVITY, BIAS = -0.196, 1.0, -0.8
PLAIN_DENSITY, PLAIN_BREVITY, PLAIN_BIAS = 5.97, 1.37, -2.6


@dataclass(frozen=True)
class Evidence:
    """For each page, its unit vector (zero if the word model cannot read it) and its log odds."""

    vectors: Floats
    odds: Floats

    @classmethod
    def unpack(cls, packed: Sequence[bytes]) -> Evidence:
        rows = np.frombuffer(b"".join(packed), "<f4").reshape(len(packed), -1)
        return cls(rows[:, :DIMENSIONS], rows[:, DIMENSIONS:])


@cache
def _calibration() -> dict[str, Any]:
    calibration: dict[str, Any] = json.loads(CALIBRATION_FILE.read_bytes())
    return calibration


class Prior:
    """The log odds that a page is on each topic, as a weighted sum of:

    - the cosine of the page's vector with the topic's;
    - its best cosine with a rival, one of the broad ready-made subjects, as it is and with the
      part that the topic explains taken out, so that "none of these" has something to stand for;
    - the density of the keywords, and of words that are close to the topic in meaning.

    Where the word model cannot read the page or the topic, the keywords' density is all there is.
    Each excluded phrase is judged as a topic of its own, which the page must not be on.
    """

    def __init__(self, topics: Sequence[Topic], embeddings: Embeddings) -> None:
        self.names, self.embeddings = [topic.name for topic in topics], embeddings
        self._excluded_from = [n for n, topic in enumerate(topics) for _ in topic.excluded]
        self._subjects = [*topics, *(Topic(p[:200]) for topic in topics for p in topic.excluded)]
        centres, whole = zip(*(centre_of(each, embeddings) for each in self._subjects), strict=True)
        self.is_whole, self.word_model = all(whole), embeddings.name
        if not self.is_whole:
            self.word_model += " without its encoder"
        elif embeddings.tokens:  # Nothing else has asked for them yet.
            self.word_model += " by tokens"
        self.is_foreign = np.array([is_foreign(topic.name, embeddings) for topic in topics])
        self._centres = np.array(centres, np.float32)
        self.centres = self._steering(self._centres)
        self.rivals, self._sentences = _rivals(embeddings), Sentences(self._subjects, embeddings)
        self._keywords: dict[str, KeywordTable] = {}
        scale = np.maximum(embeddings.lengths, 1e-9)[:, None]
        self.cosines = embeddings.vectors @ self.centres.T / scale
        self._closeness = np.maximum(embeddings.vectors @ self._centres.T / scale - CLOSE_WORD, 0)
        brevity = self._keywords_in("en").brevity
        self._bias = BIAS + BREVITY * brevity + BREADTH * np.sqrt(self._closeness.sum(0))

    def evidence(self, bags: Sequence[Bag], langs: Sequence[str | None] = ()) -> list[bytes]:
        """Each page's packed `Evidence`, by the table. No page's depends on the others'."""
        if not bags:
            return []
        langs = langs or [None] * len(bags)
        found, counts = (np.concatenate(column) for column in zip(*bags, strict=True))
        lengths = [len(bag.terms) for bag in bags]
        owner, rows = np.arange(len(bags)).repeat(lengths), positions(self.embeddings.terms, found)
        logs, roots = 1 + np.log(counts), np.sqrt(counts)
        known = counts * (rows < len(self.embeddings.terms))
        size, read, spread = (np.bincount(owner, w, len(bags)) for w in (counts, known, roots))
        needed = [READABLE_SHARE if x in (None, "en") else FOREIGN_READABLE_SHARE for x in langs]
        vectors: Floats = np.zeros((len(bags), DIMENSIONS), np.float32)
        closeness, bounds = np.zeros((len(bags), len(self._subjects))), [0, *accumulate(lengths)]
        lost = np.zeros_like(closeness)
        for number in np.flatnonzero(read > needed * size).tolist():
            own = slice(bounds[number], bounds[number + 1])
            words = self.embeddings.vectors.take(rows[own], 0)
            vectors[number] = logs[own] @ words
            if self._sentences:
                lost[number] = self._sentences.penalty(words)
            closeness[number] = roots[own] @ self._closeness.take(rows[own], 0)
        closeness /= spread[:, None] + 20
        vectors, (density, plain) = unit(vectors), self._by_keywords(bags, langs)
        cosine, rival, residual = self._cosines(vectors, self._centres)
        odds = COSINE * cosine + RIVAL * rival + RESIDUAL_RIVAL * residual + self._bias
        odds += CLOSENESS * np.sqrt(closeness) + DENSITY * density - lost
        is_read = vectors.any(1, keepdims=True) & self._centres.any(1)
        return self._packed(vectors, np.where(is_read, odds, plain))

    def evidence_by_tokens(
        self, texts: Sequence[str], bags: Sequence[Bag], langs: Sequence[str | None]
    ) -> list[bytes]:
        """The same for pages that the table cannot read, once the embeddings have their tokens."""
        assert self.embeddings.tokens
        readings, calibration = self.embeddings.tokens.read(texts), _calibration()
        vectors, features, plain = self.token_features(readings, bags, langs)
        odds = sum(calibration["weights"][name] * values for name, values in features.items())
        if self._sentences:
            odds -= np.array([self._sentences.penalty(reading.tokens) for reading in readings])
        if self.embeddings.name == DEFAULT_MODEL:  # In other languages it is often at a loss.
            is_hard = np.array([lang not in calibration["languages"] for lang in langs])
            odds = np.where(is_hard[:, None], np.maximum(odds, plain), odds)
        is_read = vectors.any(1, keepdims=True) & self._for_tokens.centres.any(1)
        return self._packed(vectors, np.where(is_read, odds, plain))

    def token_features(
        self, readings: Sequence[Reading], bags: Sequence[Bag], langs: Sequence[str | None]
    ) -> tuple[Floats, dict[str, Floats], Floats]:
        """The pages' vectors, the parts of their odds, and their odds by keywords alone."""
        assert self.embeddings.tokens
        topics = self._for_tokens
        vectors = np.array([reading.vector for reading in readings])
        synonyms = [
            weights
            @ sigmoid((tokens @ topics.phrases.T - SAME_MEANING) / SAME_MEANING_SPREAD)
            / (weights.sum() + 20)
            for _, tokens, weights in readings
        ]
        cosine, _, residual = self._cosines(vectors, topics.centres)
        density, plain = self._by_keywords(bags, langs)
        features = {
            "cosine": cosine,
            "rival": residual,
            "synonyms": np.sqrt(synonyms @ topics.shares),
        }
        features["contrast"] = self.embeddings.tokens.contrast(vectors, topics.centres)
        return vectors, features | {"keywords": density, "bias": np.ones_like(cosine)}, plain

    def of_passages(self, texts: Sequence[str]) -> Floats:
        """Roughly the cosine of each short text with each topic, without making its vector."""
        if not texts:
            return np.zeros((0, len(self.names)), np.float32)
        found, owner = terms_of_each(texts)
        rows = positions(self.embeddings.terms, found)
        lengths = self.embeddings.lengths[rows]
        pulls = self.cosines.take(rows, 0) * lengths[:, None]
        if not (known := self.centres.any(1)).all():
            pulls = np.where(known, pulls, 2 * self.keyword_hits(found))
        norms = np.sqrt(np.bincount(owner, lengths * lengths, len(texts)) + 16)
        cosines: Floats = (sums(pulls, owner, len(texts)) / norms[:, None]).astype(np.float32)
        return cosines

    @cached_property
    def token_centres(self) -> Floats:
        """Like `centres`, for vectors that come from tokens, which lie closer to these."""
        return self._steering(self._for_tokens.centres)

    def keyword_density(
        self, bags: Sequence[Bag], langs: Sequence[str | None], packed: Sequence[bytes]
    ) -> Floats:
        """ln(1 + keywords in 100 terms / sqrt(the topic's keywords)), by page and topic.

        A page may say the keywords in another language than the topic does. It is then taken to
        have at least the density that is usual for its log odds.
        """
        density = self._by_keywords(bags, langs)[0][:, : len(self.names)]
        not_english = np.array([lang not in (None, "en") for lang in langs])[:, None]
        is_translated = not_english | self.is_foreign
        if not is_translated.any():
            return density
        evidence = Evidence.unpack(packed)
        is_translated &= evidence.vectors.any(1, keepdims=True)
        slope, offset = _calibration()["density"]
        usual: Floats = (slope * evidence.odds + offset).clip(0, MOST_DENSITY)
        return np.where(is_translated & (usual > density), usual, density)

    def keyword_hits(self, found: Terms, lang: str | None = None) -> Floats:
        return self._keywords_in(lang or "en").hits(found)[..., : len(self.names)]

    def _keywords_in(self, lang: str) -> KeywordTable:
        if lang not in self._keywords:
            self._keywords[lang] = KeywordTable(self._subjects, lang)
        return self._keywords[lang]

    @cached_property
    def _for_tokens(self) -> TokenTopics:
        return TokenTopics(self._subjects, self.embeddings)

    def _by_keywords(
        self, bags: Sequence[Bag], langs: Sequence[str | None]
    ) -> tuple[Floats, Floats]:
        """The keywords' density, and the log odds that follow from it alone."""
        density, bias = np.zeros((2, len(bags), len(self._subjects)))
        for lang, places in by_language(langs).items():
            table = self._keywords_in(lang)
            density[places] = table.density([bags[place] for place in places])
            bias[places] = PLAIN_BIAS + PLAIN_BREVITY * table.brevity
        return density, PLAIN_DENSITY * density + bias

    def _cosines(self, vectors: Floats, centres: Floats) -> tuple[Floats, Floats, Floats]:
        """With each topic, with the best rival, and with what the topic leaves of the best."""
        # einsum, since BLAS rounds differently as a batch's size changes.
        cosine = np.einsum("pd,td->pt", vectors, centres)
        rival = np.einsum("pd,rd->pr", vectors, self.rivals)[:, None]
        overlap = centres @ self.rivals.T
        return cosine, rival.max(2), (rival - cosine[:, :, None] * overlap).max(2)

    def _packed(self, vectors: Floats, odds: Floats) -> list[bytes]:
        for column, topic in enumerate(self._excluded_from, len(self.names)):
            odds[:, topic] = -np.logaddexp(-odds[:, topic], odds[:, column])
        rows = np.hstack([vectors, odds[:, : len(self.names)]])
        return [row.tobytes() for row in rows.astype("<f4")]

    def _steering(self, centres: Floats) -> Floats:
        """The topics' vectors, turned away from what they exclude."""
        away = sums(centres[len(self.names) :], np.array(self._excluded_from), len(self.names))
        wanted = centres[: len(self.names)]
        return unit(wanted - EXCLUDED_WEIGHT * unit(away)) * wanted.any(1, keepdims=True)


def _rivals(embeddings: Embeddings) -> Floats:
    subjects = ready_made("general")
    if embeddings and not len(embeddings.terms):
        return TokenTopics(subjects, embeddings).centres
    return np.array([table_centre(subject, embeddings) for subject in subjects])
