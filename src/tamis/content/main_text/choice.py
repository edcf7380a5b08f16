"""The grade on each block: that of the rules or the model, mended where it breaks up a story."""

import numpy as np

from tamis.content.furniture import Grade
from tamis.content.main_text import flow, marks, model, plain
from tamis.content.main_text.features import BlockEvidence, PageClaims
from tamis.content.main_text.notices import cookie_notices
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.repairs import repaired

# Below a half, since a lost paragraph is worse than a stray one. See `--validate` in the script.
THRESHOLD = 0.35
DOUBT = 0.08
# The model's evidence takes 2 kB a block. A longer page is a book or a table, and is read by rule.
MOST_MODELLED = 30_000

_FIRM = marks.CODE | marks.ROW
_OUT, _DOUBTFUL, _IN, _HEADING, _KEPT = map(int, Grade)


def judge(page: Outline, claims: PageClaims) -> list[int]:
    """A `Grade` for each block."""
    if not page.texts:
        return []
    kept = plain.choose(page)
    doubtful: list[int] = []
    if kept is None:
        free = plain.free_blocks(page, marks.NAMES & ~marks.NAMED_CONTENT)
        kept = flow.choose(page, free, claims.kinds)
        if kept is None and len(free) > MOST_MODELLED:
            kept = free
        elif kept is None:
            kept, doubtful = _modelled(page, claims, free)
    grades = [
        (_KEPT if within & _FIRM else _HEADING if within & marks.HEADING else _IN) if is_kept else 0
        for is_kept, within in zip(kept, page.within, strict=True)
    ]
    for place in doubtful:
        grades[place] = _DOUBTFUL
    for blocks in cookie_notices(page, claims.title):
        grades[blocks.start : blocks.stop] = [_OUT] * len(blocks)
    return grades


def _modelled(page: Outline, claims: PageClaims, free: list[bool]) -> tuple[list[bool], list[int]]:
    """Which blocks are kept, and those of the rest that read like content."""
    evidence = BlockEvidence(page, claims)
    chances = model.fitted().chances(evidence)
    kept = repaired(evidence, (chances > THRESHOLD) & (evidence.within & marks.NAV == 0), free)
    for place in np.flatnonzero(evidence.is_prose & (evidence.within & marks.CODE == 0)).tolist():
        if page.texts[place].startswith(('{"', '[{"')):  # Data that is left for a script.
            kept[place] = chances[place] = False
    is_doubtful = (
        ~kept & np.array(free) & evidence.is_prose & ~evidence.is_repeat & (chances > DOUBT)
    )
    return kept.tolist(), np.flatnonzero(is_doubtful).tolist()
