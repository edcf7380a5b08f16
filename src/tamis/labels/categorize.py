"""`tamis categorize` over files, as the MapReduce job of Malarvizhi and Pujeri.

A reader cuts the input into batches, the workers map each page to its terms and its relevance to
each topic, and the results are merged in the order of the input. The learned method adds a second
pass, since its model comes from the pages themselves.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from tamis.errors import UsageError
from tamis.inputs.batch_job import EachItem, Tally, results, rough_count
from tamis.inputs.documents import read_items, require
from tamis.inputs.topic_files import topics_of
from tamis.labels.judges import (
    Categorized,
    KeywordJudge,
    Weighed,
    Weigher,
    deciding_words,
)
from tamis.labels.relabel import relabel
from tamis.labels.spool import Spool
from tamis.options import CategorizeOptions, listed
from tamis.store import database
from tamis.store.focus import Focus
from tamis.store.labels import FULL_SAMPLE
from tamis.text.terms import Bag
from tamis.topics.embeddings import load_embeddings
from tamis.topics.foreign_pages import UNJUDGED, Sampled, completed, foreign_share, needs_tokens
from tamis.topics.learner import learn
from tamis.topics.model import NONE, Reasons, TopicModel
from tamis.topics.prior import Evidence, Prior
from tamis.topics.topic import Topic
from tamis.workers.launch import launcher_for

__all__ = ["Categorized", "categorize"]

log = logging.getLogger("tamis")


def categorize(folder: Path, options: CategorizeOptions) -> Iterator[Categorized]:
    """Files are read as their results are asked for. The collection is relabelled at once."""
    paths = [Path(path).expanduser() for path in listed(options.paths)]
    require(paths)
    focus = Focus(topics_of(options, folder))
    if not (paths or database.exists(folder)):
        raise UsageError(f"There is no collection in {folder}. Name the files to categorize.")
    if not focus.topics and database.exists(folder):
        with database.reading(folder) as db:
            focus = Focus.load(db)
    if not focus.topics:
        raise UsageError('Name the topics: --topic "NAME: WORD, WORD", or --topics general.')
    if not paths:
        return relabel(folder, focus.topics, options)
    return _of_files(paths, folder, focus, options)


def _of_files(
    paths: list[Path], folder: Path, focus: Focus, options: CategorizeOptions
) -> Iterator[Categorized]:
    items, tally = read_items(paths, leave_out=folder), Tally(options.progress)
    with launcher_for(options, rough_count(paths), killable=False) as launcher:
        if options.method == "keywords":
            judge = KeywordJudge(focus.topics, options.frequent)
            yield from chain.from_iterable(results(launcher, EachItem(judge.of_item), items, tally))
            return tally.conclude(paths)
        embeddings = load_embeddings(options.model or focus.model, direct=not focus.used_proxy)
        prior = Prior(focus.topics, embeddings)
        spool, unjudged = Spool(), 0
        for batch in results(launcher, Weigher(prior).of_items, items, tally):
            spool.add(batch := _completed(prior, batch))
            unjudged += sum(_is_unjudged(prior, page) for page in batch)
    tally.conclude(paths)
    if unjudged:
        log.warning(UNJUDGED, f"{unjudged:,}")
    taught = _examples(focus.topics)
    model = _trained(spool, focus.topics, prior, taught, options.exhaustive)
    reasons = Reasons(model, prior)
    for rows in spool.batches():
        yield from _labelled(list(map(Weighed._make, rows)), model, reasons, prior.names, taught)


def _completed(prior: Prior, pages: list[Weighed]) -> list[Weighed]:
    sampled = [Sampled(page.sample, page.lang, page.bag) for page in pages]
    evidence = completed(prior, sampled, [page.evidence for page in pages])
    return [page._replace(evidence=each) for page, each in zip(pages, evidence, strict=True)]


def _is_unjudged(prior: Prior, page: Weighed) -> bool:
    is_unread = bool(page.lang) and needs_tokens(prior, page.evidence, page.lang)
    return not prior.is_whole or (is_unread and not prior.embeddings.tokens)


def _examples(topics: Sequence[Topic]) -> dict[str, int]:
    """The topic of each example page, by the address that it would have among the inputs."""
    return {
        _address(name): number for number, topic in enumerate(topics) for name in topic.examples
    }


def _address(example: str) -> str:
    return example if "://" in example else Path(example).resolve().as_uri()


def _trained(
    spool: Spool, topics: Sequence[Topic], prior: Prior, taught: dict[str, int], exhaustive: bool
) -> TopicModel:
    """Learn from an even sample of the pages and from all the examples."""
    chosen = set(np.linspace(0, spool.rows - 1, min(FULL_SAMPLE, spool.rows)).round().tolist())
    rows = [
        page._replace(sample="")
        for place, page in enumerate(map(Weighed._make, spool))
        if place in chosen or page.url in taught
    ]
    rows += _other_examples(topics, {page.url for page in rows}, Weigher(prior))
    return learn(
        Evidence.unpack([page.evidence for page in rows]),
        [Bag.unpack(page.bag) for page in rows],
        {place: taught[page.url] for place, page in enumerate(rows) if page.url in taught},
        exhaustive,
        foreign_share([page.lang for page in rows]),
    )


def _other_examples(topics: Sequence[Topic], met: set[str], weigher: Weigher) -> Iterable[Weighed]:
    """The examples that are not among the inputs. A file has its text, and an address has none."""
    others = {n: text for t in topics for n, text in t.examples.items() if _address(n) not in met}
    if unread := [name for name, text in others.items() if not text]:
        log.warning("Examples that are not among the inputs are unused, such as %s.", unread[0])
    files = [(name, _address(name), t, Sampled.of(t).lang) for name, t in others.items() if t]
    return _completed(weigher.prior, weigher.of_samples(files))


def _labelled(
    pages: list[Weighed],
    model: TopicModel,
    reasons: Reasons,
    names: list[str],
    taught: dict[str, int],
) -> Iterator[Categorized]:
    bags = [Bag.unpack(page.bag) for page in pages]
    chances = model.chances(Evidence.unpack([page.evidence for page in pages]), bags)
    chosen, rounded = model.choose(chances).tolist(), chances.astype(float).round(3).tolist()
    for page, bag, topic, scores in zip(pages, bags, chosen, rounded, strict=True):
        if page.url in taught:
            topic = taught[page.url]
            scores = [float(number == topic) for number in range(len(names))]
        named = dict(zip(names, scores, strict=True))
        if topic == NONE:
            yield Categorized(page.name, None, named, [])
        else:
            terms = deciding_words(reasons, bag, topic, page.sample, page.lang)
            yield Categorized(page.name, names[topic], named, terms)
