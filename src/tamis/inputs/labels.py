"""Pages with their topics, from a table or from JSON Lines."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import orjson

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.inputs.hyperlinks import COMPUTED, refuse_computed
from tamis.inputs.seeds import URL_HEADINGS
from tamis.inputs.topic_tables.reader import TOPIC_HEADINGS
from tamis.topics.topic import tidy

NO_TOPIC = ("", "none", "-")

_COLUMNS = {
    "url": URL_HEADINGS | tables.headings("page,path,file,file name"),
    "topic": TOPIC_HEADINGS - {"name"} | tables.headings("class,true topic,true label"),
}
_LOOKS_LIKE_A_PAGE = re.compile(r"[/\\]|\w\.\w")

Entry = tuple[int, str, str]


def read_labels(path: Path) -> dict[str, str | None]:
    """Each address or file path, as typed, with its topic's name, or None for "no topic"."""
    labels: dict[str, str | None] = {}
    for line, page, typed in _from_json(path) if _is_json(path) else _from_table(path):
        if not page:
            raise UsageError(f"{path}, line {line}: this label has no address.")
        topic = None if typed.casefold() in NO_TOPIC else tables.composed(typed)
        earlier = labels.setdefault(page, topic)
        if (earlier or "").casefold() != (topic or "").casefold():
            raise UsageError(
                f"{path}, line {line}: {page[:80]} is labelled {topic or 'none'!r} here"
                f" and {earlier or 'none'!r} above. Keep one label for each page."
            )
    if not labels:
        raise UsageError(f"{path} holds no labels. Give each row an address and a topic.")
    return labels


def _is_json(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(100).removeprefix(codecs.BOM_UTF8).lstrip()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if re.match(rb"\[\s*{", start):
        raise UsageError(f"{path} is a JSON array. Save it as JSON Lines, one object on each line.")
    return start.startswith(b"{") or path.suffix.lower() in (".json", ".jsonl", ".ndjson")


def _from_json(path: Path) -> Iterator[Entry]:
    """A line at a time, since an export with its texts can be far larger than any table."""
    with path.open("rb") as file:
        for line, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                record = orjson.loads(text.removeprefix(codecs.BOM_UTF8))
            except orjson.JSONDecodeError:
                record = None
            match record:
                case {"url": str(page), "topic": str() | None as topic}:
                    yield line, page.strip(), tidy(topic or "")
                case _:
                    raise UsageError(
                        f'{path}, line {line}: expected {{"url": "...", "topic": "..."}}.'
                    )


def _from_table(path: Path) -> Iterator[Entry]:
    sheet = tables.choose_sheet(path, lambda rows: bool(tables.find_header(rows, _COLUMNS)[0]))
    columns, rows = tables.find_header(tables.read_rows(path, sheet, links=True), _COLUMNS)
    if not columns:
        if rows and all(len(row) < 2 for _, row in rows):
            raise UsageError(f"{path} has one column. It needs two: an address, then a topic.")
        columns, rows = {"url": 0, "topic": 1}, _below_titles(rows, path)
    for line, row in rows:
        page, topic = (tables.cell(row, columns[name]) for name in _COLUMNS)
        refuse_computed(page, where := f"{path}, line {line}")
        tables.refuse_errors((page, topic), where)
        if len(row) == 1 and not _LOOKS_LIKE_A_PAGE.search(row[0]):
            raise UsageError(f"{where}: {row[0][:40]!r} is not an address and a topic.")
        yield line, page, topic


def _below_titles(rows: list[tables.Row], path: Path) -> list[tables.Row]:
    """Rows above the first address are titles, or a header in words that are not known here.

    A row whose topic a page has too is a label, though its file's name has no suffix.
    """
    topics = {tables.cell(row, 1) for _, row in rows if _LOOKS_LIKE_A_PAGE.search(row[0])} - {""}
    for place, (_, row) in enumerate(rows):
        if row[0] == COMPUTED or _LOOKS_LIKE_A_PAGE.search(row[0]) or tables.cell(row, 1) in topics:
            return rows[place:]
    if rows:
        raise UsageError(f"{path} has no addresses in its first column. Add the header url,topic.")
    return rows
