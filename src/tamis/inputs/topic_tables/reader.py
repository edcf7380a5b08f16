"""Topics from a table, in whichever way it is laid out."""

import logging
import unicodedata
from pathlib import Path

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.inputs.topic_tables.layout import a_topic_to_a_row
from tamis.inputs.topic_tables.meanings import Meanings
from tamis.inputs.topic_tables.strays import NOTES_HEADINGS, refuse_header, refuse_notes
from tamis.topics.topic import SEPARATORS, Topic, split_keywords, tidy

TOPIC_HEADINGS = tables.headings(
    "topic,topics,category,categories,name,topic name,label,subject,subjects,theme,themes,sujet,"
    "catégorie,Thema,Themen,Kategorie,tema,temas,categoría,argomento,onderwerp,тема,الموضوع,主题"
)
_COLUMNS = {
    "topic": TOPIC_HEADINGS,
    "keyword": tables.headings(
        "keyword,keywords,word,words,term,terms,phrase,phrases,key word,key words,key terms,"
        "search term,search terms,search words,mot-clé,mots-clés,mots,termes,Stichwort,Stichwörter,"
        "Schlagwörter,Schlüsselwörter,Suchbegriffe,palabras clave,palavras-chave,parole chiave,"
        "trefwoorden,ключевые слова,الكلمات المفتاحية,关键词"
    ),
    "weight": tables.headings("weight,weights,weightage,poids,Gewicht,peso,вес,الوزن,权重"),
    "example": tables.headings(
        "example,examples,url,example page,example url,exemple,Beispiel,ejemplo"
    ),
}

log = logging.getLogger("tamis")


def spelled(text: str) -> str:
    return tables.composed(tidy(text))


def topics_in_table(path: Path, meanings: Meanings) -> list[Topic]:
    sheet = tables.choose_sheet(path, _has_topics_and_keywords)
    whole = tables.read_rows(path, sheet, breaks=True)
    columns, rows = tables.find_header(whole, _COLUMNS)
    has_header = bool(columns)
    if "example" in columns:
        rows = _with_links(rows, columns["example"], path, sheet)
    if has_header and "topic" not in columns:
        raise UsageError(f"{path} has no column named topic.")
    if has_header:
        rows = _without_other_columns(whole, rows, columns, path)
    else:
        columns, rows = _guessed_columns(rows, path, meanings)
    topics: dict[str, tuple[str, dict[str, float], dict[str, str]]] = {}
    name = ""
    for line, row in rows:
        where = f"{path}, line {line}"
        given, words, weight, example = _named(row, columns, where) if columns else _unnamed(row)
        tables.refuse_errors((given, *words.split(","), weight, example), where)
        name = spelled(given) or name  # In a spreadsheet, an empty cell continues the one above.
        if not name or (weight and not (words or example)):
            raise UsageError(f"{where}: this row has no {'keyword' if name else 'topic'}.")
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        _, keywords, examples = topics.setdefault(key, (name, {}, {}))
        keywords |= dict.fromkeys(
            map(spelled, split_keywords(words)), tables.number(weight or "1", where)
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


def _has_topics_and_keywords(rows: list[tables.Row]) -> bool:
    return tables.find_header(rows, _COLUMNS)[0].keys() >= {"topic", "keyword"}


def _guessed_columns(
    rows: list[tables.Row], path: Path, meanings: Meanings
) -> tuple[dict[str, int], list[tables.Row]]:
    """With no header the columns are topic, keyword and weight, or a topic and then keywords."""
    margin = min((next(n for n, cell in enumerate(row) if cell) for _, row in rows), default=0)
    rows = [(line, row[margin:]) for line, row in rows]
    if (below := _below_header(rows, path)) is not None:
        if not any(any(row[1:]) for _, row in below):
            return {}, below
        rows = below
    weighted = sum(tables.is_number(tables.cell(row, 2)) for _, row in rows)
    if 2 * weighted > len(rows) and not any(any(row[3:]) for _, row in rows):
        refuse_header(rows, path, meanings)
        return {"topic": 0, "keyword": 1, "weight": 2}, rows
    return {}, a_topic_to_a_row(rows, path, meanings)


def _without_other_columns(
    whole: list[tables.Row], rows: list[tables.Row], columns: dict[str, int], path: Path
) -> list[tables.Row]:
    """Keywords may run on under no heading, or one like "keyword 2", but not into notes."""
    headings = (list(map(tables.heading, row)) for _, row in whole)
    header = next(
        row
        for row in headings
        if all(tables.cell(row, n) in _COLUMNS[name] for name, n in columns.items())
    )
    others = {
        column
        for column, heading in enumerate(header)
        if heading and heading.rstrip("0123456789 ") not in _COLUMNS["keyword"]
    }.difference(columns.values())
    for column in sorted(others):
        has_lists = any(SEPARATORS.search(tables.cell(row, column)) for _, row in rows)
        is_like_keywords = has_lists or _COLUMNS["keyword"] & set(header[column].split())
        if is_like_keywords and "keyword" not in columns and header[column] not in NOTES_HEADINGS:
            raise UsageError(
                f"{path}: does the column {header[column]!r} hold keywords?"
                " If so, name it keywords. If not, name it notes."
            )
    if others:
        log.info(
            "Columns of %s that are not read: %s",
            path,
            ", ".join(header[n] for n in sorted(others)),
        )
    rows = [(line, [cell * (n not in others) for n, cell in enumerate(row)]) for line, row in rows]
    if columns.get("keyword") == max(columns.values()) and "weight" not in columns:
        refuse_notes(rows, path, unnamed=max(n for n, text in enumerate(header) if text) + 1)
    return rows


def _with_links(
    rows: list[tables.Row], column: int, path: Path, sheet: str | None
) -> list[tables.Row]:
    linked = dict(tables.read_rows(path, sheet, links=True))
    return [
        (line, [*row[:column], *linked[line][column : column + 1], *row[column + 1 :]])
        for line, row in rows
    ]


def _below_header(rows: list[tables.Row], path: Path) -> list[tables.Row] | None:
    """A header that names only the topics' column may have titles above it, each one cell."""
    for place, (line, row) in enumerate(rows[:20]):
        first, *others = map(tables.heading, row)
        # In a list of bare names, "theme" may be one of them.
        has_titles = first.startswith("topic") or all(" " in above[0] for _, above in rows[:place])
        if first in TOPIC_HEADINGS and has_titles:
            if any(others):
                raise UsageError(f"{path}: name the other columns keyword, weight or example.")
            return [each for each in rows[place + 1 :] if each[1] != row]
        if not place and first in _COLUMNS["keyword"]:
            raise UsageError(f"{path} has no column named topic.")
        if others and others[0] in _COLUMNS["keyword"]:
            raise UsageError(
                f"{path}: if line {line} is a header, name its first column topic."
                " If not, add the header topic,keyword."
            )
        if any(others):
            break
    return None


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
