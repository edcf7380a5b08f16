"""Rules that overrule the model where it would break up a story, a thread or a product's facts.

They only add blocks, since in doubt a block is kept.
"""

import re

import numpy as np
from numpy.typing import NDArray

from tamis.content.main_text import flow, marks, plain
from tamis.content.main_text.features import BlockEvidence

Mask = NDArray[np.bool_]

# A box is one flow only if next to nothing in it is set apart.
FREE_SHARE = 0.95
LONGEST_QUESTION = 1000
PRICE_BLOCKS = 15

_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£円元₽]|[A-Z]{3}\b|kr\b|zł)")


def repaired(evidence: BlockEvidence, chosen: Mask, free: list[bool]) -> Mask:
    kept = chosen.copy()
    if not kept.any():
        return np.array(plain.free_blocks(evidence.page, marks.NAMED_MENU))
    within, kinds, is_free = evidence.within, evidence.claims.kinds, np.array(free)
    is_text = is_free & (evidence.linked < plain.LINK_DENSITY)
    kept |= _like_kept(evidence, kept) & evidence.is_prose & (within & marks.LANDMARKS == 0)
    if not kinds & {"forum", "product"}:
        kept |= _flow(evidence, kept, free)
    kept |= _answers(evidence, kept)
    titles = np.flatnonzero(is_text & (within & (marks.TITLE | marks.HIDDEN) == marks.TITLE))
    start = (kept & evidence.is_prose).argmax() or kept.argmax()
    if len(earlier := titles[titles <= start]):
        kept[earlier[-1]] = True
    if len(titles) and "article" not in kinds:
        kept |= _facts(evidence, int(titles[0]), within) & is_text
    # A heading and what it heads go together, as an accordion's question and answer do.
    is_heading = within & marks.HEADING > 0
    kept[:-1] |= kept[1:] & (is_free & is_heading)[:-1]
    is_more = is_text & evidence.is_prose & ~evidence.is_repeat & ~is_heading
    for place in np.flatnonzero((kept & is_heading)[:-1] & (is_more & ~kept)[1:]).tolist():
        while (place := place + 1) < len(kept) and is_more[place]:
            kept[place] = True
    return kept


def _flow(evidence: BlockEvidence, kept: Mask, free: list[bool]) -> Mask:
    """All of the flow that the model's choice lies in, if it lies in one."""
    page, held = evidence.page, evidence.in_boxes(evidence.weights * kept)
    core = int(np.flatnonzero(held >= flow.CORE_SHARE * held[0])[-1])
    blocks = free[page.starts[core] : page.ends[core]]
    if sum(blocks) < FREE_SHARE * len(blocks):
        return kept
    return np.array(flow.around(page, free, core, flow.MOST_OUTER_NAMES) or kept)


def _like_kept(evidence: BlockEvidence, kept: Mask) -> Mask:
    """The blocks whose twins are mostly kept, such as the last answers in a thread."""
    twins, weights = evidence.twins, evidence.weights
    mostly = np.bincount(twins, weights * kept) > 0.6 * np.bincount(twins, weights)
    is_like: Mask = mostly[twins] & ~evidence.is_repeat
    return is_like


def _answers(evidence: BlockEvidence, kept: Mask) -> Mask:
    """Comments are text on a page that says it is a thread, or that says little before them.

    The second holds too of an API's manual, which is made of the comments in its source.
    """
    kinds = evidence.claims.kinds
    is_comment = evidence.marks & marks.NAMED_COMMENT > 0
    if not is_comment.any() or (kinds and "forum" not in kinds):
        return kept
    answers: Mask = evidence.around(is_comment.astype(np.float32)) > 0
    answers &= evidence.within & (marks.LANDMARKS | marks.CONTROL | marks.HIDDEN) == 0
    answers &= evidence.is_prose & ~evidence.is_repeat
    first = answers.argmax()
    if not kinds and evidence.sizes[:first][kept[:first]].sum() > LONGEST_QUESTION:
        return kept
    return answers


def _facts(evidence: BlockEvidence, title: int, within: NDArray[np.intp]) -> Mask:
    """The price under a title, and the tables after it."""
    facts: Mask = within & (marks.ROW | marks.HIDDEN) == marks.ROW
    facts[:title] = False
    texts = evidence.page.texts
    for place in np.flatnonzero(facts).tolist():
        facts[place] = "\t" in texts[place]
    for place in range(title + 1, min(title + PRICE_BLOCKS, len(texts))):
        if len(texts[place]) < plain.PROSE_CHARACTERS and _PRICE.search(texts[place]):
            facts[place] = True
            break
    return facts
