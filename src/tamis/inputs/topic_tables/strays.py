"""Cells of a table of topics that may be neither names nor keywords: a header, or notes.

Such a table is refused, since to drop the cells on a guess could lose a real topic.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import fmean

from tamis.errors import UsageError
from tamis.inputs import tables
from tamis.inputs.topic_tables.meanings import CLEAR_LEAN, Meanings, NoModelError
from tamis.inputs.workbooks import stands_out
from tamis.topics.topic import SEPARATORS, split_keywords

NOTES_HEADINGS = tables.headings("note,notes,comment,comments,remarks,description")
WEIGHED_ROWS = 8
# A bare name has no keywords to speak for it, and broad ones such as "books" are near to headings.
BARE_LEAN = 0.45

# A heading is known by being near these in meaning, in whatever words or language.
_OVER_NAMES = ["topics", "categories", "subjects", "areas", "interests", "name", "label"]
_OVER_KEYWORDS = ["keywords", "words", "terms", "phrases", "description"]
# Six words from a capital, nine in any case, or words that end in a stop.
_SENTENCE = re.compile(r"^[A-Z](?:\S* ){5}|(?:\S+ ){8}|\S \S+ \S*[^\W\d]{3}[.!?]$|[。！？]$")
_NO_WORD = re.compile(r"\d+[-/.]\d+[-/.]\d+.*|\w+://\S+")


def refuse_header(
    rows: list[tables.Row], path: Path, meanings: Meanings, may_be_names: bool = False
) -> None:
    """By the first row's meaning, which need be less clear if its shape differs too.

    A row that `may_be_names`, each above its keywords, would differ in shape anyway.
    """
    start = next((place for place, (_, row) in enumerate(rows) if any(row[1:])), 0)
    if len(rows) < start + 2:
        return
    line, (first, *below) = rows[start][0], [row for _, row in rows[start:]]
    if _is_surely_a_topic(first, below):
        return
    differs = not may_be_names and (_differs(first, below) or stands_out(path, line))
    lean = _lean_to_header(first, below[:WEIGHED_ROWS], meanings, may_be_names)
    if any(first[1:]):
        needed = -CLEAR_LEAN if differs else CLEAR_LEAN
    else:
        needed = CLEAR_LEAN if differs else BARE_LEAN
    is_doubtful = (differs and any(first[1:])) if lean is None else lean > needed
    if is_doubtful or _heads_numbers(first, below) or _is_numbered(first):
        header = "topic,keywords" if any(first[1:]) else "topic"
        raise (NoModelError if lean is None else UsageError)(
            f"{path}, line {line}: is {', '.join(filter(None, first))[:60]!r} a header or a topic?"
            f" If a header, reword it as {header}. If a topic, add that header above it."
        )


def refuse_notes(rows: list[tables.Row], path: Path, unnamed: int) -> None:
    """Look for notes in the columns from `unnamed` on, which would be read as keywords."""
    rows = [(line, row) for line, row in rows if ":" not in row[0]]
    columns = list(zip_longest(*(row for _, row in rows), fillvalue=""))
    for place in range(unnamed, len(columns)):
        cells = list(filter(None, columns[place]))
        notes = list(filter(_is_note, cells))
        # Keywords that are listed in one cell do not go on in the next.
        follows_lists = _mostly_lists(columns[place - 1]) and not _mostly_lists(cells)
        if place > 1 and cells and (follows_lists or _repeats(cells) or _is_headed(cells)):
            notes = [cell for cell in cells if not tables.is_number(cell)]
        if notes and 2 * len(notes) >= len(cells):
            line = rows[columns[place].index(notes[0])][0]
            raise UsageError(
                f"{path}, line {line}: is {notes[0][:60]!r} a keyword or a note? Give each column"
                " a heading in the first row: topic, keywords or notes."
            )


def _repeats(cells: list[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _is_headed(cells: list[str]) -> bool:
    """A word such as "notes" may be a keyword, so it must also differ from the cells below it."""
    first, *rest = cells
    stands_apart = first[0].isupper() or (bool(rest) and _repeats(rest))
    return tables.heading(first) in NOTES_HEADINGS and stands_apart


def _is_note(cell: str) -> bool:
    return bool(_NO_WORD.fullmatch(cell)) or any(map(_SENTENCE.search, split_keywords(cell)))


def _mostly_lists(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    return 2 * sum(bool(SEPARATORS.search(cell)) for cell in filled) > len(filled)


def _is_surely_a_topic(first: list[str], below: list[list[str]]) -> bool:
    """A header lists nothing, holds no weight, and is not continued."""
    has_keywords = ":" in first[0] or _mostly_lists(first[1:2]) or any(map(tables.is_number, first))
    is_continued = not below[0][0] or (below[0][0] == first[0] and below[0] != first)
    return has_keywords or is_continued


def _differs(first: list[str], below: list[list[str]]) -> bool:
    """Whether only it has capitals, or only it has a single keyword."""
    cells = [cell for row in below for cell in row[1 if any(first[1:]) else 0 :] if cell]
    has_capitals = all(cell[0].isupper() for cell in first if cell)
    if has_capitals and 3 * sum(cell[0].isupper() for cell in cells) <= len(cells):
        return True
    names = [row[0] for row in below]
    go_on = sum(
        not row[0]
        or names.count(row[0]) > 1
        or any(
            cell and not tables.is_number(cell) for cell in row[len(list(filter(None, first))) :]
        )
        or _mostly_lists(row[1:2])
        for row in below[:WEIGHED_ROWS]
    )
    return any(first[1:]) and 2 * go_on > len(below[:WEIGHED_ROWS])


def _heads_numbers(first: list[str], below: list[list[str]]) -> bool:
    columns = ([tables.cell(row, n) for row in below] for n, cell in enumerate(first) if cell)
    return any(2 * sum(map(tables.is_number, column)) > len(column) for column in columns)


def _is_numbered(first: list[str]) -> bool:
    """As programs name columns: Column1, Column2."""
    ends = [cell[-1] for cell in first if cell]
    return len(ends) > 1 and "".join(ends).startswith(("01", "12"))


def _lean_to_header(
    first: list[str], below: list[list[str]], meanings: Meanings, may_be_names: bool
) -> float | None:
    """How much nearer its first two cells are to headings than to what could be their keywords."""
    heads = [cell.lower() for cell in first if cell]
    pairs = [(heads[0], word) for word in heads[1:]]
    if may_be_names or not pairs:
        under = ((head, cell) for row in below for head, cell in zip(heads[:2], row, strict=False))
        pairs += [(head, cell.lower()) for head, cell in under if cell]
    if not (vectors := meanings.of(text for pair in pairs for text in pair)):
        return None
    as_headings = fmean(
        float((meanings.of_english(headings) @ vectors[head]).max())
        for head, headings in zip(heads, (_OVER_NAMES, _OVER_KEYWORDS), strict=False)
    )
    return as_headings - max(0.0, *(float(vectors[a] @ vectors[b]) for a, b in pairs))
