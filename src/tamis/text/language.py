"""The language of a page, from its text alone."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from turbohtml.detect import detect_language

from tamis.text.language_codes import TWO_LETTERS

if TYPE_CHECKING:
    from tamis.content.document import Document

WINDOW = 280
THOROUGH_WINDOWS = 60
SHORTEST_TEXT = 80

_PLAINLY_ENGLISH = frozenset(
    "the The of and that with for this This was were are from which it It its by have has had been"
    " their they his she you your not but or would can there when who more other into than".split()
)
_ENGLISH_ALONE = frozenset(("the", "The", "and", "with", "that", "you"))
_ADDRESS = re.compile(r"\b(?:https?://\S+|[\w-]{1,63}(?:\.[a-z]{2,24})+\b\S*)", re.ASCII)
_ARABIC_LETTERS = re.compile(r"[\u0621-\u064a\u066e-\u06d5]+")
# Letters that Arabic and Persian lack. Over 2% of a text gives the language away.
_OWN_LETTERS = {
    "ug": "ۇۈۋڭ",
    "sd": "ڪٻڀٽٿڄڌڊڏڙڻڳ",
    "ps": "ټډړږښڼځڅېۍګ",
    "ckb": "ڵڕۆێە",
    "ur": "ٹڈڑںےہھ",
}
_PERSIAN_SIGNS = (*"پچژگ", " است", " که ", " را ", " از ", " در ", " این ", " با ", "\u200c")
_ARABIC_SIGNS = ("ة", " ال", "أ", "إ", " في ", " على ")


def language_of(document: "Document", thorough: bool = False) -> str | None:
    """The language of the largest share of the main text, as an ISO 639-1 code where it has one.

    Windows spread over the text vote. A `thorough` look takes more of them when they disagree.
    A quick one stops at the first if that bears out what the page declares.
    A page with next to no text of its own, such as a directory, is judged by its anchors too.
    """
    text = document.text
    if len(text) < SHORTEST_TEXT:
        text = f"{document.title} {text} {document.aside[:20_000]}"
    if len(text) < 4 * WINDOW:
        text = _ADDRESS.sub(" ", text)
    votes = _votes(text, 9 if thorough else 1)
    if not thorough and len(text) >= 2 * WINDOW and not votes[document.declared_lang]:
        votes = _votes(text, 3)
    if thorough and len(votes) > 1:
        votes = _votes(text, THOROUGH_WINDOWS)
    if not votes:
        return None
    best = votes.most_common(1)[0][0]
    return _arabic_script_language(text[:20_000]) if best == "Arabic" else best


def _votes(text: str, windows: int) -> Counter[str]:
    windows = max(1, min(windows, len(text) // (WINDOW // 2)))
    votes: Counter[str] = Counter()
    stride = len(text) / windows
    width = WINDOW if len(text) >= 2 * WINDOW else 2 * WINDOW
    for number in range(windows):
        start = max(0, int((number + 0.5) * stride - width / 2))
        if lang := _detect(text[start : start + width]):
            votes[lang] += 1
        if votes[lang or ""] > windows / 2 and windows <= 3:
            break
    return votes


def _detect(window: str) -> str | None:
    found = window.split()
    # Most of the web is English, and its function words show that ten times as fast.
    is_common = sum(map(_PLAINLY_ENGLISH.__contains__, found)) * 10 > len(found)
    is_latin = len(window.encode(errors="replace")) < 1.1 * len(window)
    if is_common and is_latin and not _ENGLISH_ALONE.isdisjoint(found):
        return "en"
    match = detect_language(window)
    if match.script == "Arabic":
        return "Arabic"
    return match.language and TWO_LETTERS.get(match.language, match.language)


def _arabic_script_language(text: str) -> str:
    letters = sum(map(len, _ARABIC_LETTERS.findall(text)))
    own = {lang: sum(map(text.count, signs)) for lang, signs in _OWN_LETTERS.items()}
    for lang in ("ug", "sd"):  # These two also use the letters of Kurdish and Urdu.
        own[lang] *= 3 if own[lang] > 0.02 * letters else 1
    best = max(own, key=own.__getitem__)
    if own[best] > 0.02 * letters:
        return best
    persian, arabic = (sum(map(text.count, signs)) for signs in (_PERSIAN_SIGNS, _ARABIC_SIGNS))
    return "fa" if persian > arabic else "ar"
