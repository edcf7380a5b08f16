"""The language of a page, from passages spread over its prose."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from tamis.text.language_codes import primary_code
from tamis.text.passages import ARABIC_SCRIPT, Vote, arabic_script_language, is_english, votes

if TYPE_CHECKING:
    from tamis.content.document import Document

PASSAGE = 160
# How many passages are read at first, and how many if those disagree.
QUICK_PASSAGES, THOROUGH_PASSAGES = (4, 16), (9, 60)
# In letters. A page that says less than this is judged by its title and anchors too.
SHORTEST_TEXT = 40
# The chance that a language needs in one passage, and on average in those that it wins.
PASSAGE_CHANCE, PAGE_CHANCE = 0.4, 0.7
LEAST_SHARE = 0.3
# So much of a first look may be in no language, such as a table, and call for no second look.
STRAY_SHARE = 0.25
# A language is in the running for a passage with this much of the likeliest one's chance.
CONTENDER = 0.15
# What a page declares counts only between languages that its text leaves in the running.
DECLARED_WEIGHT = 3

# Doubt between these is no sign of a language that the model lacks.
_FAMILIES = ("bs hr sr", "id ms", "da nb nn", "xh zu", "es gl", "hi mr ne")
_KIN: dict[str | None, list[str | None]] = {
    code: [*family.split()] for family in _FAMILIES for code in family.split()
}
# The model can hardly tell Bosnian from Croatian, of which the web has more.
_FAVOUR: dict[str | None, float] = {"bs": 0.8}
_ADDRESS = re.compile(r"\b(?:https?://\S+|[\w-]{1,63}(?:\.[a-z]{2,24})+\b\S*)", re.ASCII)


class Language(NamedTuple):
    """An ISO 639-1 code where there is one, and how much of the prose is in that language."""

    code: str | None
    share: float | None


UNKNOWN = Language(None, None)


def identify(document: Document, thorough: bool = False) -> Language:
    """The language of the largest share of the prose. A `thorough` look reads more of it."""
    text = document.text if document.prose is None else document.prose
    declared = primary_code(document.declared_lang)
    counts = THOROUGH_PASSAGES if thorough else QUICK_PASSAGES
    if _is_all_english(text, counts[0]):
        return Language("en", 1.0)
    language, weight = _judge(text, counts, declared)
    if max(weight, len(text)) < SHORTEST_TEXT or (len(text) < PASSAGE and not language.code):
        wider, _ = _judge(f"{document.title} {text} {document.aside[:20_000]}", counts, declared)
        return wider if wider.code else language
    return language


def language_of(document: Document, thorough: bool = False) -> str | None:
    return identify(document, thorough).code


def _is_all_english(text: str, count: int) -> bool:
    """The commonest case. One passage may be a list or a table, if the one after it is English."""
    if len(text) < 2 * count * PASSAGE:
        return False
    has_missed = False
    for start in _starts(len(text), count, PASSAGE):
        if not is_english(text[start : start + PASSAGE]):
            if has_missed or not is_english(text[start + PASSAGE : start + 2 * PASSAGE]):
                return False
            has_missed = True
    return True


def _judge(text: str, counts: tuple[int, int], declared: str) -> tuple[Language, float]:
    """The language, and the weight of the passages that were read."""
    if len(text) < 6 * PASSAGE and "." in text:
        text = _ADDRESS.sub(" ", text)
    for count in counts:
        cast = votes(passages := _passages(text, count))
        weights = _tally(cast, declared)
        total, unknown = sum(weights.values()), weights.pop(None, 0)
        best = max(weights, key=weights.__getitem__, default=None)
        is_last = len(passages) < count or count == counts[-1]
        if not is_last and (len(weights) != 1 or unknown > STRAY_SHARE * total):
            continue
        # Tables and lists of names are in no language, so they weigh less against the leader.
        is_enough = best and weights[best] >= LEAST_SHARE * (total - unknown / 2)
        if best and is_enough and (best in (declared, "en") or not _is_relative(cast, best)):
            code = arabic_script_language(" ".join(passages)) if best == ARABIC_SCRIPT else best
            return Language(code, round(weights[best] / total, 2)), total
        if is_last:
            break
    return UNKNOWN, total


def _is_relative(cast: list[Vote], code: str) -> bool:
    """Whether the model gave a language's name only for want of the right one."""
    if not (passages := [vote.modelled for vote in cast if vote.modelled and code in vote.chances]):
        return False
    from tamis.text.language_misfit import is_misfit

    return is_misfit(passages, code)


def _passages(text: str, most: int) -> list[str]:
    count = max(1, min(most, len(text) // PASSAGE))
    width = PASSAGE if count == most else len(text) // count + 1
    return [text[start : start + width] for start in _starts(len(text), count, width)]


def _starts(length: int, count: int, width: int) -> list[int]:
    return [max(0, int((number + 0.5) * length / count - width / 2)) for number in range(count)]


def _tally(cast: list[Vote], declared: str) -> dict[str | None, float]:
    """Each language's weight.

    A few lines often fit two close languages. They go to the one that the whole page favours.
    A language that the model lacks fits several loosely, so loose fits all through name none.
    """
    codes = {code for vote in cast for code in vote.chances}
    if len(codes) == 1 and min([max(vote.chances.values()) for vote in cast]) >= PAGE_CHANCE:
        return {codes.pop(): sum([vote.weight for vote in cast])}
    support = defaultdict[str | None, float](float)
    for weight, chances, _ in cast:
        for code, chance in chances.items():
            favour = _FAVOUR.get(code, 1) * (DECLARED_WEIGHT if code == declared else 1)
            support[code] += weight * chance * favour
    leader = max(support, key=support.__getitem__, default=None)
    weights, fits, loose = (defaultdict[str | None, float](float) for _ in range(3))
    for weight, chances, _ in cast:
        least = CONTENDER * max(chances.values())
        code = max((c for c in chances if chances[c] >= least), key=support.__getitem__)
        fit = sum(chances.get(kin, 0) for kin in _KIN.get(code, [code]))
        fit = min(1, fit * (DECLARED_WEIGHT if code == declared else 1))
        if fit < PASSAGE_CHANCE:  # Names and terms, most likely, in the page's own language.
            loose[leader if leader in chances else None] += weight
        else:
            weights[code] += weight
            fits[code] += weight * fit
    for code in [c for c in weights if c and fits[c] < PAGE_CHANCE * weights[c]]:
        weights[None] += weights.pop(code)
    for code, loose_weight in loose.items():
        weights[code if code in weights else None] += loose_weight
    return weights
