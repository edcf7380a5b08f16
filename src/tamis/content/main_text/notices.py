"""Cookie notices, which can be longer than the story and are as well written."""

import re
from collections.abc import Iterator

from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline

MOST_CONTROLS = 200

_COOKIES = re.compile("cookie|çerez|ciasteczk|eväste|куки|クッキー|쿠키|تعريف الارتباط|الكوكيز")
_NAMED = re.compile(rb"\b(?:cookies?|consent|gdpr)\b")
_SIGNS = marks.CONTROL | marks.NAMED_EXTRA | marks.DIALOG
_CONTENT = marks.MAIN | marks.ARTICLE | marks.TITLE | marks.CODE


def cookie_notices(page: Outline, title: str) -> Iterator[range]:
    """The blocks of each notice: a box that speaks of cookies, and asks for a choice or is named
    for that, and holds nothing that a story has."""
    if not (marked := [box for box, own in enumerate(page.marks) if own & _SIGNS]):
        return
    controls = [box for box in marked if page.marks[box] & marks.CONTROL][-MOST_CONTROLS:]
    named = [box for box in marked if page.marks[box] & (marks.NAMED_EXTRA | marks.DIALOG)]
    boxes = {
        box for box in named if page.marks[box] & marks.DIALOG or _NAMED.search(page.names[box])
    }
    if not _COOKIES.search(title.lower()):
        boxes |= {
            _asker(page, box) for box in controls if not page.within[page.starts[box]] & _CONTENT
        }
    for box in boxes:
        blocks = range(page.starts[box], page.ends[box])
        if not box or len(blocks) == len(page.texts):
            continue
        # A dialog may open with a row of tabs.
        first = blocks[: 8 if page.marks[box] & marks.DIALOG else 3]
        opening = " ".join([page.texts[place][:400] for place in first])
        if not _COOKIES.search(opening.lower()):
            continue
        if not any(page.within[n] & _CONTENT & ~page.within[blocks[0] - 1] for n in blocks):
            yield blocks


def _asker(page: Outline, box: int) -> int:
    """The least box around a control that also has a sentence."""
    for _ in range(4):
        box = page.parents[box]
        first = page.starts[box]
        if max(map(len, page.texts[first : min(first + 3, page.ends[box])])) > 50:
            return box
    return 0
