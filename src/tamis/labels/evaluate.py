"""`tamis evaluate`: the topics that pages were given, against a person's labels."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from tamis import plots
from tamis.errors import TamisError
from tamis.inputs.labels import read_labels
from tamis.store import database
from tamis.store.addresses import addresses_of, stored_at
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.topics.metrics import Confusion, TopicScore, topic_scores


@dataclass(frozen=True)
class Evaluation:
    """`confusion` counts pages by their true topic and their given one, None being "no topic".

    Three kinds of label are not compared: those of `missing` pages, of training `examples`, and
    the `repeated` ones, whose page an earlier label has named by another address.
    `unknown_topics` are in the labels but not among the topics that were given out.
    """

    rows: list[TopicScore]
    confusion: Confusion
    missing: list[str]
    examples: int
    repeated: int
    unknown_topics: list[str]

    def __iter__(self) -> Iterator[TopicScore]:
        return iter(self.rows)

    @property
    def compared(self) -> int:
        return self.confusion.total()

    @property
    def accuracy(self) -> float:
        return (
            sum(n for (true, given), n in self.confusion.items() if true == given) / self.compared
        )

    @property
    def macro_f(self) -> float:
        return fmean([row.f for row in self.rows] or [0])


class _Verdict(NamedTuple):
    """`page` is the same for every address of one page."""

    page: str | int
    topic: str | None


_Lookup = Callable[[str], _Verdict | None]


def evaluate(
    folder: Path, labels: Path, results: str | Path | None = None, plot: str | Path | None = None
) -> Evaluation:
    plots.check_paths(plot)
    truth = read_labels(labels)
    with ExitStack() as stack:
        examples: list[str] = []
        if not results or database.exists(folder):
            db = stack.enter_context(database.reading(folder))
            examples = _examples(db)
        topics, lookup = _from_results(Path(results)) if results else _from_collection(db)
        evaluation = _compare(truth, examples, topics, partial(_look_up, lookup, labels.parent))
    if not evaluation.compared:
        raise TamisError(
            f"No label in {labels} can be compared. Training examples: {evaluation.examples:,}."
            f" Not in {results or folder}: {len(evaluation.missing):,}."
            " Label other pages, by the addresses that Tamis prints."
        )
    if plot:
        rows = evaluation.rows
        scores = {
            name: [getattr(r, name.lower()) for r in rows] for name in ("Precision", "Recall", "F")
        }
        plots.score_bars(Path(plot), [row.topic for row in rows], scores)
    return evaluation


def _compare(
    truth: dict[str, str | None], examples: Iterable[str], topics: list[str], lookup: _Lookup
) -> Evaluation:
    trained_on = {verdict.page for verdict in map(lookup, examples) if verdict}
    spelled = {topic.casefold(): topic for topic in topics}
    pairs: dict[str | int, tuple[str | None, str | None]] = {}
    missing, left_out, repeated = [], 0, 0
    for typed, topic in truth.items():
        if not (verdict := lookup(typed)):
            missing.append(typed)
        elif verdict.page in trained_on:
            left_out += 1
        elif verdict.page in pairs:
            repeated += 1
        else:
            true, given = (
                t and spelled.setdefault(t.casefold(), t) for t in (topic, verdict.topic)
            )
            pairs[verdict.page] = true, given
    confusion, names = Counter(pairs.values()), list(spelled.values())
    unknown = [name for name in names if name not in topics]
    return Evaluation(
        topic_scores(confusion, names), confusion, missing, left_out, repeated, unknown
    )


def _examples(db: Database) -> list[str]:
    given = [example for topic in Focus.load(db).topics for example in topic.examples]
    return given + [url for (url,) in db.execute("SELECT url FROM taught")]


def _from_collection(db: Database) -> tuple[list[str], _Lookup]:
    if not (topics := Focus.load(db).names):
        raise TamisError(f"{db.folder} has no topics. Give it some: tamis categorize --topic NAME")
    return topics, partial(_stored, db)


def _stored(db: Database, url: str) -> _Verdict | None:
    """A copy of a training example would flatter the model, so a duplicate is its original."""
    row = stored_at(db, url)
    return _Verdict(row["duplicate_of"] or row["id"], row["topic"]) if row else None


def _from_results(path: Path) -> tuple[list[str], _Lookup]:
    results = read_labels(path)
    verdicts = {
        spelling: _Verdict(page, topic)
        for page, topic in results.items()
        for spelling in addresses_of(page, path.parent)
    }
    return sorted(set(filter(None, results.values()))), verdicts.get


def _look_up(lookup: _Lookup, base: Path, typed: str) -> _Verdict | None:
    return next(filter(None, map(lookup, addresses_of(typed, base))), None)
