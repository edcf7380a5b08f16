"""The grade on each block: that of the rules or the model, mended where it breaks up a story."""

from collections import Counter

import numpy as np

from tamis.content.furniture import Grade
from tamis.content.main_text import marks, model, plain
from tamis.content.main_text.features import BlockEvidence, PageClaims
from tamis.content.main_text.notices import cookie_notices
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.repairs import repaired

# Below a half, since a lost paragraph is worse than a stray one. See `--validate` in the script.
THRESHOLD = 0.33
DOUBT = 0.08
# The model's evidence takes 2 kB a block. A longer page is a book or a table, and is read by rule.
MOST_MODELLED = 30_000
LEAST_LISTED = 4
SHORT_TEXT = 300
LONGEST_EXCERPT = 700

_FIRM = marks.CODE | marks.ROW
_OUT, _DOUBTFUL, _IN, _HEADING, _KEPT = map(int, Grade)


def judge(page: Outline, claims: PageClaims) -> list[int]:
    """A `Grade` for each block."""
    if not page.texts:
        return []
    doubtful: list[int] = []
    kept = plain.choose(page)
    if kept is None and len(page.texts) > MOST_MODELLED:
        kept = plain.free_blocks(page)
    if kept is None:
        kept, doubtful = _modelled(page, claims)
    grades = [
        (_KEPT if within & _FIRM else _HEADING if within & marks.HEADING else _IN) if is_kept else 0
        for is_kept, within in zip(kept, page.within, strict=True)
    ]
    for place in doubtful:
        grades[place] = _DOUBTFUL
    for blocks in cookie_notices(page, claims.title):
        grades[blocks.start : blocks.stop] = [_OUT] * len(blocks)
    return grades


def _modelled(page: Outline, claims: PageClaims) -> tuple[list[bool], list[int]]:
    """Which blocks are kept, and those of the rest that read like content."""
    evidence = BlockEvidence(page, claims)
    chances = model.fitted().chances(evidence)
    free = np.array(plain.free_blocks(page, marks.NAMES & ~marks.NAMED_CONTENT))
    kept = repaired(evidence, chances > THRESHOLD, free)
    is_doubtful = ~kept & free & evidence.is_prose & ~evidence.is_repeat & (chances > DOUBT)
    return kept.tolist(), np.flatnonzero(is_doubtful).tolist()


def is_index(page: Outline, grades: list[int]) -> bool:
    """Whether a page is mostly links, or is a row of headlines that each lead to another page."""
    chosen = [place for place, grade in enumerate(grades) if grade >= _IN]
    if not chosen:
        return False
    size = sum([len(page.texts[place]) for place in chosen])
    # A list's headlines may have been left out of its text, so all within its span count.
    span = range(max(0, chosen[0] - 2), chosen[-1] + 1) if size > SHORT_TEXT else range(len(grades))
    span_blocks = [n for n in span if not page.within[n] & (marks.LANDMARKS | marks.CODE)]
    links = [n for n in span_blocks if page.linked[n] and plain.is_link(page, n)]
    taken = [n for n in links if grades[n] >= _IN]
    if len(taken) >= LEAST_LISTED and 2 * sum([page.linked[n] for n in taken]) > size:
        return True
    headings = [n for n in span_blocks if page.within[n] & marks.HEADING]
    kinds = Counter(page.steps[page.owners[n]] for n in headings if plain.is_link(page, n))
    if not kinds or (most := kinds.most_common(1)[0])[1] < 2:
        return False
    headlines = [
        n for n in headings if page.steps[page.owners[n]] == most[0] and plain.is_link(page, n)
    ]
    before = sum([len(page.texts[n]) for n in chosen if n < headlines[0]])
    after = sum([len(page.texts[n]) for n in chosen if n > headlines[-1]])
    each = (size - before - after) / (len(headlines) - 1)
    if before + max(0, after - 2 * each) > size / 2 or not each:
        return False
    return all(_leads_within_site(page, place) for place in headlines[:3]) and (
        each < LONGEST_EXCERPT or _are_stories(page, headlines)
    )


def _leads_within_site(page: Outline, place: int) -> bool:
    heading = page.elements[page.owners[place]]
    link = heading.select_one("a[href]") or heading.closest("a")
    return link is not None and link.attr("target") != "_blank"


def _are_stories(page: Outline, headlines: list[int]) -> bool:
    """Whether each headline has an <article> of its own, as on a blog's front page."""
    articles = {page.elements[page.owners[place]].closest("article") for place in headlines[:3]}
    return len(articles - {None}) == len(headlines[:3])
