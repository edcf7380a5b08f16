"""Labels by the keyword formula."""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Floats
from tamis.compression import texts_of
from tamis.content.page import Page
from tamis.store.labels.learned import Labeller
from tamis.store.labels.rows import make_label, save_labels
from tamis.store.method import KEYWORDS
from tamis.store.pages import Label
from tamis.topics.keywords import Keywords, best_topic

_TEXTS = """
    SELECT p.id, p.key, v.title, c.texts, p.lang FROM pages p
    CROSS JOIN versions v ON v.id = p.version LEFT JOIN contents c ON c.version = v.id
"""


class KeywordLabeller(Labeller):
    """Labels by the keyword formula, which learns nothing. The prior only scores links."""

    def prepare(self) -> None:
        self._keywords = Keywords(self._focus.topics, self._method.frequent)
        self._method.save(self._db)
        self._note_interim()
        self.relabel()

    def label(
        self, keys: Sequence[int], pages: Sequence[Page], budget: int
    ) -> tuple[list[Label], Floats]:
        labels = [
            self._label(k, p.title, p.texts, p.lang) for k, p in zip(keys, pages, strict=True)
        ]
        chances = [[name == label.topic for name in self.prior.names] for label in labels]
        return labels, np.array(chances, np.float32)

    def train(self, thorough: bool = False) -> None:
        pass

    def relabel(self) -> None:
        for rows in self._db.chunks(
            f"{_TEXTS} WHERE model IS NOT ? AND p.id > ?", KEYWORDS, size=50
        ):
            labels = [self._label(*row[1:]) for row in rows]
            save_labels(self._db, labels, [row["key"] for row in rows])

    def _label(self, key: int, title: str, texts: bytes | None, lang: str | None) -> Label:
        counts = self._keywords.count(f"{title}\n{texts_of(texts)[0]}", lang)
        scores = list(map(self._keywords.relevance, counts))
        topic = self.taught.get(key, best_topic(scores))
        return make_label(self.prior.names, topic, scores, KEYWORDS)

    def unjudged(self) -> int:
        return 0
