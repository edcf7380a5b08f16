"""Rules that overrule the model where it would break up a story, a thread or a product's facts.

They only add blocks, since in doubt a block is kept.
"""

import numpy as np
from numpy.typing import NDArray

from tamis.content.main_text import flow, marks, plain
from tamis.content.main_text.cards import PRICE, Card
from tamis.content.main_text.features import BlockEvidence

Mask = NDArray[np.bool_]

# A box is one flow only if next to nothing in it is set apart.
FREE_SHARE = 0.95
LONGEST_QUESTION = 1000
PRICE_BLOCKS = 15
LEAST_VALUES, FIELD_SHARE = 3, 0.7
LONGEST_INTRODUCTION = 3000
LEAST_ON_SALE = 8
DESCRIBED_BYTES = 12

_UNSHOWN = marks.LANDMARKS | marks.CONTROL | marks.HIDDEN


def repaired(evidence: BlockEvidence, chosen: Mask, free: list[bool], grid: list[Card]) -> Mask:
    kept = chosen.copy()
    if not kept.any():
        return np.array(plain.free_blocks(evidence.page, marks.NAMED_MENU))
    within, kinds, is_free = evidence.within, evidence.claims.kinds, np.array(free)
    is_text = is_free & (evidence.linked < plain.LINK_DENSITY)
    kept |= _like_kept(evidence, kept) & evidence.is_prose & (within & marks.LANDMARKS == 0)
    is_heading, is_shown = within & marks.HEADING > 0, within & _UNSHOWN == 0
    kept |= (
        _fields(evidence, kept) & is_shown & (is_heading | (evidence.linked < plain.LINK_DENSITY))
    )
    if not kinds & {"forum", "product"}:
        kept |= _flow(evidence, kept, free)
    kept |= _answers(evidence, kept)
    titles = np.flatnonzero(is_text & (within & (marks.TITLE | marks.HIDDEN) == marks.TITLE))
    start = (kept & evidence.is_prose).argmax() or kept.argmax()
    if len(earlier := titles[titles <= start]):
        kept[earlier[-1]] = True
    if len(titles) and "article" not in kinds:
        kept |= _facts(evidence, int(titles[0]), within) & is_text
    if grid:
        kept |= _cards(evidence, kept, grid)
    if about := evidence.claims.about_product:
        kept |= _described(evidence, about)
    kept |= _terms(evidence, kept) & is_text & is_shown
    # A heading and what it heads go together, as an accordion's question and answer do.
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
    return np.array(flow.around(page, free, core) or kept)


def _like_kept(evidence: BlockEvidence, kept: Mask) -> Mask:
    """The blocks whose twins are mostly kept, such as the last answers in a thread."""
    twins, weights = evidence.twins, evidence.weights
    mostly = np.bincount(twins, weights * kept) > 0.6 * np.bincount(twins, weights)
    is_like: Mask = mostly[twins] & ~evidence.is_repeat
    return is_like


def _fields(evidence: BlockEvidence, kept: Mask) -> Mask:
    """A field that most entries of a list keep, such as a price or a short reply, in all of them.

    The model takes a value that comes again for a label. A label has no other values.
    """
    twins, is_first = evidence.twins, ~evidence.is_repeat
    values, taken = np.bincount(twins, is_first), np.bincount(twins, is_first & kept)
    is_field = (taken >= LEAST_VALUES) & (taken > FIELD_SHARE * values)
    # Where every value comes again, the list itself does, as in a carousel.
    may_repeat = (2 * values > np.bincount(twins))[twins] & ~evidence.is_prose
    found: Mask = is_field[twins] & (is_first | may_repeat)
    return found


def _cards(evidence: BlockEvidence, kept: Mask, grid: list[Card]) -> Mask:
    """A name and its price go together. A long grid is what its page is for, unless that has a
    story or a product of its own."""
    names, prices = np.array(grid).T
    is_wanted = kept[names] | kept[prices]
    is_listing = len(grid) >= LEAST_ON_SALE and not evidence.claims.about_product
    is_listing &= (
        "article" not in evidence.claims.kinds or evidence.sizes[kept].sum() < LONGEST_INTRODUCTION
    )
    if is_listing or 2 * is_wanted.sum() >= len(grid):
        is_wanted[:] = True
    found = np.zeros_like(kept)
    found[names[is_wanted]] = found[prices[is_wanted]] = True
    return found


def _described(evidence: BlockEvidence, about: str) -> Mask:
    """The blocks of a product's description, even in a panel that opens as a dialog."""
    is_apart = evidence.within & (marks.NAV | marks.CONTROL) > 0
    found: Mask = (evidence.sizes > DESCRIBED_BYTES) & ~evidence.is_repeat & ~is_apart
    for place in np.flatnonzero(found).tolist():
        found[place] = " ".join(evidence.page.texts[place][:200].split()) in about
    return found


def _terms(evidence: BlockEvidence, kept: Mask) -> Mask:
    """The short line that shares a box with one kept paragraph, as a glossary's term does."""
    found = np.zeros_like(kept)
    firsts = evidence.starts[evidence.ends - evidence.starts == 2]
    found[firsts] = (kept & evidence.is_prose)[firsts + 1]
    found &= ~evidence.is_prose & ~evidence.is_repeat
    return found


def _answers(evidence: BlockEvidence, kept: Mask) -> Mask:
    """Comments are text on a page that says it is a thread, or that says little before them.

    The second holds too of an API's manual, which is made of the comments in its source.
    """
    kinds = evidence.claims.kinds
    is_comment = evidence.marks & marks.NAMED_COMMENT > 0
    if not is_comment.any() or (kinds and "forum" not in kinds):
        return kept
    answers: Mask = evidence.around(is_comment.astype(np.float32)) > 0
    answers &= evidence.within & _UNSHOWN == 0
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
        if len(texts[place]) < plain.PROSE_CHARACTERS and PRICE.search(texts[place]):
            facts[place] = True
            break
    return facts
