"""Whether a table with no header has a topic in each row, or in each column."""

from itertools import combinations, zip_longest
from pathlib import Path
from statistics import fmean

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.inputs.topic_tables.meanings import CLEAR_LEAN, Meanings, NoModelError
from tamis.inputs.topic_tables.strays import refuse_header, refuse_notes
from tamis.topics.topic import SEPARATORS

WEIGHED_CELLS = 8  # Of each row and each column.


def a_topic_to_a_row(rows: list[tables.Row], path: Path, meanings: Meanings) -> list[tables.Row]:
    """Colons after the names decide, or else the words' meanings, or else the names' capitals."""
    start = next((place for place, (_, row) in enumerate(rows) if any(row[1:])), len(rows))
    grid = [row for _, row in rows[start:]]
    columns = [list(each) for each in zip_longest(*grid, fillvalue="") if any(each)]
    may_turn = len(grid) > 1 and all(column[0] for column in columns)
    turned = [(rows[start][0], column) for column in columns]
    if may_turn and all(column[0].endswith(":") for column in columns):
        return turned
    if may_turn and not _has_names_first(columns[0]):
        lean = _lean_to_rows(grid, columns, meanings)
        is_in_columns = _is_in_columns(grid, columns, lean)
    else:
        lean, is_in_columns = 0.0, False
    # Below a header, the cells of a column are alike too. So columns do not rule one out.
    refuse_header(rows, path, meanings, may_be_names=is_in_columns is not False)
    if is_in_columns is None:
        raise (NoModelError if lean is None else UsageError)(
            f"{path} could hold a topic in each row, or in each column. For rows, add the header"
            f" topic,keywords. For columns, end each name in line {rows[start][0]} with a colon."
        )
    if start and not is_in_columns:  # The first name, which has no keywords, may be a title.
        refuse_header([(line, row[:1]) for line, row in rows if row[0]], path, meanings)
    refuse_notes(rows, path, unnamed=1)
    return turned if is_in_columns else rows


def _is_in_columns(
    grid: list[list[str]], columns: list[list[str]], lean: float | None
) -> bool | None:
    """None if it could be either. With no word model, a table is never turned."""
    has_holes = any(not all(row[: sum(map(bool, row))]) for row in grid)
    has_capitals = _names_stand_out(grid) and not has_holes
    if lean is None:
        has_lists, has_numbers = (
            [any(map(test, column)) for column in columns]
            for test in (SEPARATORS.search, tables.is_number)
        )
        is_plain = has_capitals or any(has_numbers) or (any(has_lists) and not has_lists[0])
        return False if is_plain else None
    if lean >= CLEAR_LEAN:
        return False
    is_tidy = all(map(_may_be_a_topic, columns))
    if is_tidy and _names_stand_out(columns):
        return True
    looks_like_rows = not is_tidy or has_capitals
    return not looks_like_rows if (lean > -CLEAR_LEAN) == looks_like_rows else None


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


def _lean_to_rows(
    rows: list[list[str]], columns: list[list[str]], meanings: Meanings
) -> float | None:
    """How much closer a row's words are than a column's."""
    ways = [[each[:WEIGHED_CELLS] for each in way[:WEIGHED_CELLS]] for way in (rows, columns)]
    if not (vectors := meanings.of(cell for way in ways for line in way for cell in line)):
        return None
    across, down = (
        [
            float(vectors[a] @ vectors[b])
            for line in way
            for a, b in combinations(set(line) - {""}, 2)
        ]
        for way in ways
    )
    return fmean(across) - fmean(down) if across and down else 0.0
