"""Topics from a TOML file, from a table, or from a set that comes with Tamis."""

import os
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.net.urls import normalize
from tamis.options import TopicOptions, listed
from tamis.topics.ready_made import SETS, ready_made
from tamis.topics.topic import Topic, checked, split_keywords, tidy

_COLUMNS = {
    "topic": {"topic", "topics", "category", "name", "topic name", "label", "subject"},
    "keyword": {"keyword", "keywords", "word", "words", "term", "terms", "phrase", "key word"},
    "weight": {"weight", "weights", "weightage"},
    "example": {"example", "examples", "url", "example page", "example url"},
}


def read_topics(source: str | Path, files: bool = True) -> list[Topic]:
    """Without `files`, an example must be an address: an upload must not name a server's files."""
    path = Path(source)
    if str(source) in SETS and not path.is_file():
        return ready_made(str(source))
    if not os.path.exists(path):  # noqa: PTH110
        raise UsageError(
            f"There is no file {path}. The ready-made topics are {' and '.join(SETS)}."
        )
    topics = _from_toml(path) if path.suffix.lower() == ".toml" else _from_table(path)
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
    weights = {_spelled(word): tables.number(str(w), where) for word, w in keywords.items()}
    return Topic(_spelled(name), weights, dict.fromkeys(examples, ""))


def _spelled(text: str) -> str:
    return tables.composed(tidy(text))


def _from_table(path: Path) -> list[Topic]:
    columns, rows = tables.find_header(tables.read_rows(path), _COLUMNS)
    has_header = bool(columns)
    if has_header and "topic" not in columns:
        raise UsageError(f"{path} has no column named topic.")
    if not has_header:
        columns, rows = _guessed_columns(rows, path)
    topics: dict[str, tuple[str, dict[str, float], dict[str, str]]] = {}
    name = ""
    for line, row in rows:
        where = f"{path}, line {line}"
        given, words, weight, example = _named(row, columns, where) if columns else _unnamed(row)
        name = _spelled(given) or name  # In a spreadsheet, an empty cell continues the one above.
        if not name or (weight and not (words or example)):
            raise UsageError(f"{where}: this row has no {'keyword' if name else 'topic'}.")
        _, keywords, examples = topics.setdefault(name.casefold(), (name, {}, {}))
        keywords |= dict.fromkeys(
            split_keywords(_spelled(words)), tables.number(weight or "1", where)
        )
        examples |= {example: ""} if example else {}
    described = [Topic(*parts) for parts in topics.values()]
    if has_header or not any(topic.keywords for topic in described):
        return described
    if bare := [topic.name for topic in described if not topic.keywords and " " in topic.name]:
        raise UsageError(
            f"{path}: is {bare[0]!r} a topic or a title? Add the header topic,keyword."
        )
    return described


def _guessed_columns(rows: list[tables.Row], path: Path) -> tuple[dict[str, int], list[tables.Row]]:
    """With no header the columns are topic, keyword and weight, or a topic and then keywords."""
    if rows and tables.heading(rows[0][1][0]) in _COLUMNS["topic"]:
        if any(rows[0][1][1:]):
            raise UsageError(f"{path}: name the other columns keyword, weight or example.")
        rows = rows[1:]
    weighted = sum(tables.is_number(tables.cell(row, 2)) for _, row in rows)
    if 2 * weighted > len(rows) and not any(any(row[3:]) for _, row in rows):
        return {"topic": 0, "keyword": 1, "weight": 2}, rows
    return {}, rows


def _named(row: list[str], columns: dict[str, int], where: str) -> list[str]:
    last = max(columns.values())
    cells = [tables.cell(row, columns.get(name)) for name in _COLUMNS]
    if columns.get("weight") == last and tables.cell(row, last + 1).isdigit():
        raise UsageError(f"{where}: a decimal comma has split the weight. Use a point.")
    if columns.get("keyword") == last and "weight" not in columns:
        cells[1] = ",".join(row[last:])
    return cells


def _unnamed(row: list[str]) -> list[str]:
    name, _, first = row[0].partition(":")
    rest = [cell for cell in (first, *row[1:]) if cell]
    weight = rest.pop() if len(rest) == 2 and tables.is_number(rest[1]) else ""
    return [name.strip(), ",".join(rest), weight, ""]


def _example(name: str, source: Path, files: bool) -> tuple[str, str]:
    """An example's address, or its file's full path and what stands for its text."""
    if url := normalize(name):
        return url, ""
    if not files:
        raise UsageError(
            f"{source}: an uploaded topic's examples must be http or https addresses,"
            f" not {name[:80]!r}."
        )
    from tamis.inputs.documents import read_file
    from tamis.text.terms import sample

    document = read_file(path := source.parent / name)
    return str(path.resolve()), sample(document.title, document.text)


def topics_of(options: TopicOptions) -> tuple[Topic, ...]:
    named = [
        each if isinstance(each, Topic) else Topic.parse(each) for each in listed(options.topic)
    ]
    return checked([*named, *(read_topics(options.topics) if options.topics else ())])
