"""Whether a page's own content has changed, and not only its counters, adverts or furniture.

Furniture is what the site's other pages show too, such as a sidebar of the latest posts.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cache
from itertools import chain

from tamis.content.selectors import Selectors
from tamis.net.content_encoding import UnreadableError
from tamis.refresh.detection.substance import MARK, PageCopy, steady_line, unmarked
from tamis.refresh.detection.ticks import Tick, ticks_between, wording
from tamis.store.reader import Body

LONGEST_DIFF = 3000  # Lines. More are taken as one edit.
MOST_LABELS = 3

_DIGITS = re.compile(r"\d+")

Edit = tuple[list[str], list[str], list[str]]  # The lines that went, that came, and around them.
Moves = dict[tuple[str, str], list[Tick]]  # By a line as it was and as it is.


@dataclass
class CopyDifference:
    """How two copies differ, as far as they tell by themselves. The rest is for their site to say.

    One that `is_certain` is a change on any site. `footer` has the lines that went and that came.
    `exports_alike` says that their chunks and Markdown are the same, before furniture is cut.
    """

    is_certain: bool = False
    is_identical: bool = False
    exports_alike: bool = False
    moves: Moves = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    footer: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))

    @property
    def ticks(self) -> list[Tick]:
        return list(chain.from_iterable(self.moves.values()))

    def is_change(
        self,
        furniture: Callable[[], set[str]] = set,
        is_counter: Callable[[Tick], bool] = lambda _: False,
    ) -> bool:
        """`furniture` gives the lines that the site's other pages share. It may be slow."""
        if self.is_certain or any(tick.is_own and not is_counter(tick) for tick in self.ticks):
            return True
        idle = {line for pair, t in self.moves.items() if all(map(is_counter, t)) for line in pair}

        def news(lines: list[str]) -> list[str]:
            return [line for line in lines if line not in idle]

        footer = list(map(news, self.footer))
        if any(footer) and not _is_site_footer(footer, furniture()):
            return True
        edits = [(news(gone), news(come), around) for gone, come, around in self.edits]
        return not all(_is_furniture(*edit, furniture()) for edit in edits if edit[0] or edit[1])


def compare(old: Body, new: Body, url: str, selectors: Selectors | None = None) -> CopyDifference:
    steadied = cache(steady_line)  # The two have most of their lines in common.
    try:
        return _compare(*(PageCopy(body, url, selectors, steadied) for body in (old, new)))
    except UnreadableError:  # The old one may have been stored under wider limits.
        return CopyDifference(is_certain=True)


def shared_lines(siblings: Iterable[tuple[Body, str]]) -> set[str]:
    """The lines that at least two of some pages have, and at least half of them."""
    steadied = cache(steady_line)
    copies = [PageCopy(body, url, None, steadied) for body, url in siblings]
    counts = Counter[str]()
    for copy in copies:
        pages = (copy.lines, copy.substance())
        counts.update({line for page in pages for line in (*page.rest, *map(_shape, page.footer))})
    return {line for line, count in counts.items() if count >= max(2, len(copies) / 2)}


def _compare(old: PageCopy, new: PageCopy) -> CopyDifference:
    """Cheap tests come first: most copies differ only in scripts, or plainly in their text."""
    if (was := old.markup()) and (now := new.markup()):
        if was[0] == now[0]:
            return CopyDifference(exports_alike=True)
        aged = (at for at, text in was[1].items() if now[1].get(at, text) != text)
        old.ages = new.ages = {at for at in aged if _is_past(at, old.fetched_at)}
    old.other_at, new.other_at = new.fetched_at, old.fetched_at
    if _own_moves(*_differing_text(old, new)) is None:
        return CopyDifference(is_certain=True)
    before = old.substance(set(chain(*new.lines)))
    after = new.substance(set(chain(*old.lines)))
    if (moves := _own_moves(before.own, after.own)) is None:
        return CopyDifference(is_certain=True)
    return CopyDifference(
        exports_alike=old.text == new.text and old.sections() == new.sections(),
        moves=_other_moves(before.rest + before.footer, after.rest + after.footer) | moves,
        edits=list(_edits(before.rest, after.rest)) if before.rest != after.rest else [],
        footer=(_lacking(before.footer, after.footer), _lacking(after.footer, before.footer)),
    )


def _is_past(stamp: str, fetched_at: float | None) -> bool:
    """The words for a time that is still to come are an announcement, and not its age."""
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return False
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() <= (fetched_at or 0)


def _differing_text(old: PageCopy, new: PageCopy) -> tuple[list[str], list[str]]:
    """The main texts from their first difference to their last."""
    was, now = old.text, new.text
    for _ in range(2):
        pairs = enumerate(zip(was, now, strict=False))
        same = next((place for place, (a, b) in pairs if a != b), min(len(was), len(now)))
        was, now = was[same:][::-1], now[same:][::-1]
    was, now = old.steady(was), new.steady(now)
    return old.timeless(was, set(now)), new.timeless(now, set(was))


def _own_moves(before: list[str], after: list[str]) -> Moves | None:
    """None if they differ in anything that could not be a counter."""
    if len(before) != len(after):
        return None
    moves: Moves = {}
    for old, new in zip(before, after, strict=True):
        if old != new and not moves.setdefault((old, new), _ticks(old, new, True)):
            return None
    return moves if _are_few(moves) else None


def _other_moves(before: list[str], after: list[str]) -> Moves:
    gone = defaultdict[tuple[str, ...], deque[str]](deque)
    for line in _lacking(before, after):
        gone[wording(line)].append(line)
    come = _lacking(after, before)
    pairs = ((alike.popleft(), line) for line in come if (alike := gone[wording(line)]))
    moves = {(old, new): ticks for old, new in pairs if (ticks := _ticks(old, new, False))}
    return moves if _are_few(moves) else {}


def _ticks(old: str, new: str, is_own: bool) -> list[Tick]:
    (was, old_links), (now, new_links) = unmarked(old), unmarked(new)
    return ticks_between(was, now, is_own) if old_links == new_links else []


def _are_few(moves: Moves) -> bool:
    """Numbers under many labels are a table of figures, and what the page is about."""
    return len({tick.label for ticks in moves.values() for tick in ticks}) <= MOST_LABELS


def _lacking(lines: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [line for line in lines if line not in known]


def _shape(line: str) -> str:
    """A footer's numbers are counters and years, in whatever language."""
    return _DIGITS.sub("0", line)


def _is_site_footer(edited: list[list[str]], shared: set[str]) -> bool:
    """Whether the other pages have the footer's edited lines too, as they were or as they are."""
    return any(lines and shared.issuperset(map(_shape, lines)) for lines in edited)


def _edits(before: list[str], after: list[str]) -> Iterator[Edit]:
    """Order is no edit."""
    old, new = set(before), set(after)
    spans = [(0, len(before), 0, len(after))]
    if len(before) + len(after) <= LONGEST_DIFF:
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        spans = [opcode[1:] for opcode in matcher.get_opcodes()]
    for start, end, new_start, new_end in spans:
        gone = [line for line in before[start:end] if line not in new]
        come = [line for line in after[new_start:new_end] if line not in old]
        if gone or come:
            yield gone, come, [*before[max(start - 1, 0) : start], *before[end : end + 1]]


def _is_furniture(gone: list[str], come: list[str], around: list[str], shared: set[str]) -> bool:
    """An edit of links is furniture if it lies among furniture. One of words must itself be on the
    other pages: many may say "In stock" in the same place, and one alone change to "Sold out"."""
    if any(MARK in line for line in gone or come) and any(MARK in line for line in come or gone):
        return any(line in shared for line in (*around, *gone, *come))
    return bool(come) and shared.issuperset([*come, *around]) and shared.isdisjoint(gone)
