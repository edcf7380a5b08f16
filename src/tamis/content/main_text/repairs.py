"""Rules that overrule the model where it would break up a story, a thread or a product's facts.

They only add blocks, since in doubt a block is kept.
"""

import re
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from tamis.content.main_text import marks, plain
from tamis.content.main_text.features import BlockEvidence

Mask = NDArray[np.bool_]

CORE_SHARE = 0.9
# A box with no more kinds of box in it is one flow of text, and not a layout of panels.
DOCUMENT_NAMES = 45
PRICE_BLOCKS = 15

_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£円元₽]|[A-Z]{3}\b|kr\b|zł)")


def repaired(evidence: BlockEvidence, kept: Mask, free: Mask) -> Mask:
    if not kept.any():
        return kept
    kept = kept.copy()
    within, kinds = np.array(evidence.page.within), evidence.claims.kinds
    is_text = free & (evidence.linked < plain.LINK_DENSITY)
    kept |= _like_kept(evidence, kept) & evidence.is_prose & (within & marks.LANDMARKS == 0)
    if not kinds & {"forum", "product"}:
        kept |= _document(evidence, kept, free, within)
    titles = np.flatnonzero(is_text & (within & marks.TITLE > 0) & (within & marks.HIDDEN == 0))
    start = (kept & evidence.is_prose).argmax() or kept.argmax()
    if len(earlier := titles[titles <= start]):
        kept[earlier[-1]] = True
    if len(titles) and "article" not in kinds:
        kept |= _facts(evidence, int(titles[0]), within) & is_text
    # A heading goes with what it heads, as an accordion's question goes with its answer.
    kept[:-1] |= kept[1:] & is_text[:-1] & (within[:-1] & marks.HEADING > 0)
    return kept


def _like_kept(evidence: BlockEvidence, kept: Mask) -> Mask:
    """The blocks whose twins are mostly kept, such as the last answers in a thread."""
    weights = evidence.weights
    twins = evidence.near_twins
    mostly = np.bincount(twins, weights * kept) > 0.6 * np.bincount(twins, weights)
    is_like: Mask = mostly[twins] & ~evidence.is_repeat
    return is_like


def _document(evidence: BlockEvidence, kept: Mask, free: Mask, within: NDArray[np.intp]) -> Mask:
    """Where the text is one flow, as in a manual or a plain story, all of the flow."""
    page, flow = evidence.page, np.zeros_like(kept)
    held = evidence.in_boxes(evidence.weights * kept)
    first, last = np.flatnonzero(kept)[[0, -1]]
    wanted = evidence.is_prose | (within & (marks.CODE | marks.ROW) > 0)
    wanted[first : last + 1] = True
    for step, box in enumerate(np.flatnonzero(held >= CORE_SHARE * held[0])[::-1].tolist()):
        start, end = page.starts[box], page.ends[box]
        if len(set(page.names[box : bisect_left(page.starts, end)])) > DOCUMENT_NAMES:
            break
        flow[start:end] |= wanted[start:end] if step else True
        if page.marks[box] & marks.MAIN:
            break
    flow &= free & ~(evidence.is_repeat & (within & marks.HIDDEN > 0))
    if flow.any():
        plain.drop_link_lists(page, whole := flow.tolist())
        return np.array(whole)
    return flow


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
