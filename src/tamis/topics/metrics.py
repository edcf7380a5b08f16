"""How well given topics agree with true ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# Pages by their true topic and the topic that they were given. None is "no topic".
Confusion = Counter[tuple[str | None, str | None]]


@dataclass(frozen=True)
class TopicScore:
    """A row of Table II in "Distributed approach to web page categorization" (Malarvizhi, Pujeri).

    Of the pages, `in_topic` truly belong to the topic, `given` were given it, and `both` are both.
    precision = both / given, recall = both / in_topic, and f = 2 both / (in_topic + given), which
    is their harmonic mean. A share of no pages is 0.
    """

    topic: str
    in_topic: int
    given: int
    both: int
    precision: float
    recall: float
    f: float

    @classmethod
    def of(cls, topic: str, in_topic: int, given: int, both: int) -> TopicScore:
        precision, recall = both / (given or 1), both / (in_topic or 1)
        return cls(topic, in_topic, given, both, precision, recall, 2 * both / (in_topic + given))


def topic_scores(confusion: Confusion, topics: Sequence[str]) -> list[TopicScore]:
    """A score for each of the topics that any page has or was given."""
    true: Counter[str | None] = Counter()
    given: Counter[str | None] = Counter()
    for (true_topic, given_topic), pages in confusion.items():
        true[true_topic] += pages
        given[given_topic] += pages
    return [
        TopicScore.of(topic, true[topic], given[topic], confusion[topic, topic])
        for topic in topics
        if true[topic] or given[topic]
    ]
