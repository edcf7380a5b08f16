"""Topics from a TOML file, from a table, or from a set that comes with Tamis."""

import logging
import os
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.inputs.hyperlinks import refuse_computed
from tamis.inputs.topic_tables.meanings import Meanings
from tamis.inputs.topic_tables.reader import spelled, topics_in_table
from tamis.net.urls import normalize
from tamis.options import TopicOptions, listed
from tamis.topics.ready_made import SETS, ready_made
from tamis.topics.topic import Topic, checked, split_keywords

log = logging.getLogger("tamis")


def read_topics(
    source: str | Path, files: bool = True, meanings: Meanings | None = None
) -> list[Topic]:
    """Without `files`, an example must be an address: an upload must not name a server's files."""
    path = Path(source)
    if str(source) in SETS and not path.is_file():
        return ready_made(str(source))
    if not os.path.exists(path):  # noqa: PTH110
        raise UsageError(
            f"There is no file {path}. The ready-made topics are {' and '.join(SETS)}."
        )
    is_toml = path.suffix.lower() == ".toml"
    topics = _from_toml(path) if is_toml else topics_in_table(path, meanings or Meanings())
    if not topics:
        raise UsageError(f"{path} names no topic.")
    return [replace(t, examples=dict(_example(e, path, files) for e in t.examples)) for t in topics]


def _from_toml(path: Path) -> list[Topic]:
    text = tables.read_text(path)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    described = data["topics"] if data.keys() == {"topics"} else data
    if not isinstance(described, dict):
        raise UsageError(f"{path}: write each topic as a table, such as [topics.astronomy].")
    return [
        _toml_topic(name, value, f"{path}, topic {name!r}") for name, value in described.items()
    ]


def _toml_topic(name: str, value: Any, where: str) -> Topic:
    parts = value if isinstance(value, dict) else {"keywords": value}
    if unknown := parts.keys() - {"keywords", "examples"}:
        raise UsageError(f"{where}: expected keywords or examples, not {min(unknown)!r}.")
    keywords, examples = parts.get("keywords", []), parts.get("examples", [])
    keywords = split_keywords(keywords) if isinstance(keywords, str) else keywords
    if isinstance(keywords, list) and all(isinstance(word, str) for word in keywords):
        keywords = dict.fromkeys(keywords, 1)
    if not isinstance(keywords, dict) or any(isinstance(w, list | dict) for w in keywords.values()):
        raise UsageError(
            f'{where}: keywords must be a list of words, or words with weights: "node.js" = 2.'
        )
    if not isinstance(examples, list) or not all(isinstance(each, str) for each in examples):
        raise UsageError(f"{where}: examples must be a list of addresses or files.")
    weights = {spelled(word): tables.number(str(w), where) for word, w in keywords.items()}
    return Topic(spelled(name), weights, dict.fromkeys(examples, ""))


def _example(name: str, source: Path, files: bool) -> tuple[str, str]:
    """An example's address, or its file's full path and what stands for its text."""
    if url := normalize(name):
        return url, ""
    refuse_computed(name, str(source))
    if not files:
        raise UsageError(
            f"{source}: an uploaded topic's examples must be http or https addresses,"
            f" not {name[:80]!r}."
        )
    from tamis.inputs.documents import read_file
    from tamis.text.terms import sample

    document = read_file(path := source.parent / name)
    return str(path.resolve()), sample(document.title, document.text)


def topics_of(options: TopicOptions, folder: Path | None = None) -> tuple[Topic, ...]:
    """With the collection's `folder`, the word model may be downloaded to read a table."""
    named = [
        each if isinstance(each, Topic) else Topic.parse(each) for each in listed(options.topic)
    ]
    if not options.topics:
        return checked(named)
    meanings = Meanings.for_run(options, folder) if folder else None
    read = read_topics(options.topics, meanings=meanings)
    if str(options.topics) not in SETS:
        log.info("Topics in %s: %s", options.topics, in_brief(read))
    return checked([*named, *read])


def in_brief(topics: list[Topic]) -> str:
    """Enough to see whether a file was read as it was meant."""

    def some(names: list[str], most: int) -> str:
        return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)

    return some([t.name + f" ({some(list(t.keywords), 3)})" * bool(t.keywords) for t in topics], 8)
