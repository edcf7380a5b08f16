"""Whether a table with no header has a topic in each row, or in each column."""

from itertools import combinations, zip_longest
from pathlib import Path
from statistics import fmean

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.topics.topic import SEPARATORS

# In mean cosine. Tables drawn from the ready-made topics lean the right way by about 0.3.
CLEAR_LEAN = 0.1
WEIGHED_CELLS = 8  # Of each row and each column.


def a_topic_to_a_row(rows: list[tables.Row], path: Path) -> list[tables.Row]:
    """Colons after the names decide, or else the words' meanings, or else the names' capitals."""
    start = next((place for place, (_, row) in enumerate(rows) if any(row[1:])), len(rows))
    grid = [row for _, row in rows[start:]]
    columns = [list(each) for each in zip_longest(*grid, fillvalue="") if any(each)]
    if len(grid) < 2 or not all(column[0] for column in columns):
        return rows
    turned = [(rows[start][0], column) for column in columns]
    if all(column[0].endswith(":") for column in columns):
        return turned
    if _has_names_first(columns[0]):
        return rows
    is_tidy = all(map(_may_be_a_topic, columns))
    lean = _lean_to_rows(grid, columns, in_any_language=is_tidy)
    if lean >= CLEAR_LEAN:
        return rows
    has_holes = any(not all(row[: sum(map(bool, row))]) for row in grid)
    looks_like_rows = not is_tidy or (_names_stand_out(grid) and not has_holes)
    if is_tidy and _names_stand_out(columns):
        return turned
    if (lean > -CLEAR_LEAN) == looks_like_rows:
        return rows if looks_like_rows else turned
    raise UsageError(
        f"{path} could hold a topic in each row, or in each column. For rows, add the header"
        f" topic,keywords. For columns, end each name in line {rows[start][0]} with a colon."
    )


def _has_names_first(column: list[str]) -> bool:
    """Whether a first column repeats its cells, continues them by gaps, or ends them by colons."""
    filled = list(filter(None, column))
    is_repeated = len(set(filled[1:])) < len(filled[1:])
    return is_repeated or not all(column[: len(filled)]) or any(":" in cell for cell in filled[1:])


def _may_be_a_topic(column: list[str]) -> bool:
    """A name, and below it different keywords, one to a cell and with no gap."""
    filled = [cell.removesuffix(":") for cell in column if cell]
    is_list = any(":" in cell or SEPARATORS.search(cell) for cell in filled)
    return (
        len(set(filled)) == len(filled) > 1
        and all(column[: len(filled)])
        and not (is_list or any(map(tables.is_number, filled)))
    )


def _names_stand_out(topics: list[list[str]]) -> bool:
    """Some keywords are proper names, so they need only be mostly in small letters."""
    words = [word for topic in topics for word in topic[1:] if word]
    in_capitals = sum(word[:1].isupper() for word in words)
    return all(topic[0][:1].isupper() for topic in topics) and 3 * in_capitals <= len(words)


def _lean_to_rows(rows: list[list[str]], columns: list[list[str]], in_any_language: bool) -> float:
    """How much closer a row's words are than a column's, or 0 if the word model cannot tell.

    Nothing is downloaded: a file is read before it is known which proxy the run must use.
    """
    from tamis.topics.embeddings import DEFAULT_MODEL, load_embeddings
    from tamis.topics.word_model.download import cached_folder

    if not cached_folder(DEFAULT_MODEL):
        return 0.0
    model = load_embeddings(None, download=False)
    ways = [[each[:WEIGHED_CELLS] for each in way[:WEIGHED_CELLS]] for way in (rows, columns)]
    words = sorted({cell for way in ways for line in way for cell in line if cell})
    known = sum(map(model.knows, words))
    if 3 * known < 2 * len(words) and not (in_any_language and model.load_tokens(download=False)):
        return 0.0
    vectors = dict(zip(words, model.encode(words, [True] * len(words)), strict=True))
    across, down = (
        [
            float(vectors[a] @ vectors[b])
            for line in way
            for a, b in combinations(set(line) - {""}, 2)
        ]
        for way in ways
    )
    return fmean(across) - fmean(down) if across and down else 0.0
