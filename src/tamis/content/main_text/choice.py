"""The grade on each block: that of the rules or the model, mended where it breaks up a story."""

from itertools import compress
from operator import not_

import numpy as np

from tamis.content.furniture import Grade
from tamis.content.main_text import flow, marks, model, plain
from tamis.content.main_text.cards import Card, grid_of
from tamis.content.main_text.features import BlockEvidence, PageClaims
from tamis.content.main_text.leftovers import drop_leftovers
from tamis.content.main_text.notices import cookie_notices
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.repairs import repaired

# Below a half, since a lost paragraph is worse than a stray one. See `--validate` in the script.
THRESHOLD = 0.35
DOUBT = 0.08
# The model's evidence takes 2 kB a block. A longer page is a book or a table, and is read by rule.
MOST_MODELLED = 30_000

_NEVER = marks.NAV | marks.FOOTER | marks.DIALOG | marks.HIDDEN | marks.CONTROL
_FIRM = marks.CODE | marks.ROW
_OUT, _DOUBTFUL, _IN, _HEADING, _KEPT = map(int, Grade)


def judge(page: Outline, claims: PageClaims) -> tuple[list[int], list[Card]]:
    """A `Grade` for each block, and the cards of a shop."""
    if not page.texts:
        return [], []
    kept, is_possible, grid = _choose(page, claims)
    doubtful = _doubtful(page, kept, is_possible)
    if is_possible is not None:
        drop_leftovers(page, kept)
    grades = [
        (_KEPT if within & _FIRM else _HEADING if within & marks.HEADING else _IN) if is_kept else 0
        for is_kept, within in zip(kept, page.within, strict=True)
    ]
    for place in doubtful:
        grades[place] = _DOUBTFUL
    for blocks in cookie_notices(page, claims.title):
        grades[blocks.start : blocks.stop] = [_OUT] * len(blocks)
    return grades, grid


def _choose(page: Outline, claims: PageClaims) -> tuple[list[bool], list[bool] | None, list[Card]]:
    """Which blocks are kept. If the model was asked, also those not ruled out, and any cards."""
    if (by_rule := plain.choose(page)) is not None:
        return by_rule, None, []
    free = plain.free_blocks(page, marks.NAMES & ~marks.NAMED_CONTENT)
    if (by_rule := flow.choose(page, free, claims.kinds)) is not None:
        return by_rule, None, []
    if len(free) > MOST_MODELLED:
        return free, None, []
    evidence = BlockEvidence(page, claims)
    chances = model.fitted().chances(evidence)
    chosen, grid = (chances > THRESHOLD) & (evidence.within & marks.NAV == 0), grid_of(evidence)
    kept = repaired(evidence, chosen, free, grid)
    for place in np.flatnonzero(evidence.is_prose & (evidence.within & marks.CODE == 0)).tolist():
        if page.texts[place].startswith(('{"', '[{"')):  # Data that is left for a script.
            kept[place] = chances[place] = False
    return kept.tolist(), ((chances > DOUBT) & ~evidence.is_repeat).tolist(), grid


def _doubtful(page: Outline, kept: list[bool], is_possible: list[bool] | None) -> list[int]:
    """Prose that was left out, but is neither a comment nor the teaser under a link."""
    places = [
        place
        for place in compress(range(len(kept)), map(not_, kept))
        if page.unlinked[place] > plain.PROSE_CHARACTERS
        and not page.within[place] & _NEVER
        and (is_possible is None or is_possible[place])
        and not plain.links_among(page, range(max(0, place - 2), place))
    ]
    free = plain.free_blocks(page, marks.NAMED_COMMENT | marks.NAMED_BYLINE) if places else []
    return [place for place in places if free[place]]
