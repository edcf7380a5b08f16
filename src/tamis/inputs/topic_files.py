"""Topics from a TOML file, from a table, or from a set that comes with Tamis."""

import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.net.urls import normalize
from tamis.topics.topic import Topic, split_keywords, tidy

SETS = Path(__file__).parents[1] / "topics" / "sets"

_COLUMNS = {
    "topic": {"topic", "topics", "category", "name", "topic name", "label", "subject"},
    "keyword": {"keyword", "keywords", "word", "words", "term", "terms", "phrase", "key word"},
    "weight": {"weight", "weights", "weightage"},
    "example": {"example", "examples", "url", "example page", "example url"},
}


@cache
def ready_made(name: str) -> list[Topic]:
    return _from_toml(SETS / f"{name}.toml")


def read_topics(source: str | Path) -> list[Topic]:
    path = Path(source)
    if not path.is_file() and str(source) in (sets := sorted(p.stem for p in SETS.glob("*.toml"))):
        return ready_made(str(source))
    if not path.exists():
        raise UsageError(
            f"There is no file {path}. The ready-made topics are {' and '.join(sets)}."
        )
    topics = _from_toml(path) if path.suffix.lower() == ".toml" else _from_table(path)
    if not topics:
        raise UsageError(f"{path} names no topic.")
    return [replace(t, examples=dict(_example(e, path) for e in t.examples)) for t in topics]


def _from_toml(path: Path) -> list[Topic]:
    try:
        data = tomllib.loads(
            tables.read_text(path) if path.parent != SETS else path.read_text("utf-8")
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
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
    if not isinstance(keywords, dict):
        raise UsageError(f"{where}: keywords must be a list of words, or words with weights.")
    if not isinstance(examples, list) or not all(isinstance(each, str) for each in examples):
        raise UsageError(f"{where}: examples must be a list of addresses or files.")
    weights = {tidy(word): tables.number(str(w), where) for word, w in keywords.items()}
    return Topic(tidy(name), weights, dict.fromkeys(examples, ""))


def _from_table(path: Path) -> list[Topic]:
    """With no header the columns are topic, keyword and weight, or a topic and then keywords."""
    columns, rows = tables.find_header(tables.read_rows(path), _COLUMNS)
    if columns and "topic" not in columns:
        raise UsageError(f"{path} has no column named topic.")
    topics: dict[str, tuple[str, dict[str, float], dict[str, str]]] = {}
    name = ""
    for line, row in rows:
        where = f"{path}, line {line}"
        given, words, weight, example = _named(row, columns, where) if columns else _unnamed(row)
        if not (name := given or name):  # In a spreadsheet, an empty cell continues the one above.
            raise UsageError(f"{where}: this row has no topic.")
        _, keywords, examples = topics.setdefault(name.casefold(), (name, {}, {}))
        keywords |= dict.fromkeys(split_keywords(words), tables.number(weight or "1", where))
        examples |= {example: ""} if example else {}
    described = [Topic(*parts) for parts in topics.values()]
    if columns or not any(topic.keywords for topic in described):
        return described
    if bare := [topic.name for topic in described if not topic.keywords and " " in topic.name]:
        raise UsageError(
            f"{path}: is {bare[0]!r} a topic or a title? Add the header topic,keyword."
        )
    return described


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


def _example(name: str, source: Path) -> tuple[str, str]:
    """An example's address, or its file's full path and what stands for its text."""
    if url := normalize(name):
        return url, ""
    from tamis.content.terms import sample
    from tamis.inputs.documents import read_file

    document = read_file(path := (source.parent / name).resolve())
    return str(path), sample(document.title, document.text)
