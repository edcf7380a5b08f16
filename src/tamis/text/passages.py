"""The language of a few lines. Its script or its commonest words often settle it at little cost."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml.detect import detect_language

ARABIC_SCRIPT = "Arab"
# Among other scripts, a shorter stretch of Latin letters is a name or a term, and has no vote.
SHORTEST_LATIN = 60
# The model's cost goes by bytes, and other scripts take two or three for a letter.
MODELLED_CHARACTERS = 110
# Roughly how many letters it takes to say as much as one such character.
HAN_WEIGHT, SYLLABLE_WEIGHT = 3, 2

_NOT_LATIN = (
    "\u0370-\u1cff\u1f00-\u1fff\u2d00-\u2dff\u3040-\ud7ff\uf900-\ufaff\ufb1d-\ufdff\ufe70-\ufefc"
)
_OTHER_LETTER = re.compile(f"[{_NOT_LATIN}]")
_LATIN_STRETCH = re.compile(f"(?<![^{_NOT_LATIN}])[^{_NOT_LATIN}]{{{SHORTEST_LATIN},}}")
_ASCII_WORD = re.compile(r"[!-~]+ ?")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff]+")
_KANA = re.compile("[\u3041-\u30fa]+")
_HANGUL = re.compile("[\uac00-\ud7a3]+")
_HEBREW = re.compile("[\u05d0-\u05f2\ufb1d-\ufb4f]+")
_ARABIC = re.compile("[\u0621-\u064a\u066e-\u06d5\ufb50-\ufdff\ufe70-\ufefc]+")
_MODELLED_SCRIPTS = re.compile(
    "[\u0370-\u058f\u0900-\u0eff\u1000-\u137f\u1780-\u17ff\u1c90-\u1cbf]"
)

_PLAINLY_ENGLISH = frozenset(
    """the of and that with for this was were are from which it its by have has had been they their
    his she you your not but or would can there when who more other into than to is if be will
    these we our what how about""".split()
)
_ENGLISH_ALONE = frozenset("the and with that you this which from are".split())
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


class Vote(NamedTuple):
    """`weight` is how much a passage says, in letters."""

    weight: int
    chances: dict[str | None, float]


def votes(passage: str) -> Iterator[Vote]:
    """One for what is in the Latin script, and one for what is not."""
    if passage.isascii() or not _OTHER_LETTER.search(passage):
        latin, other = passage, ""
    else:
        latin, other = " ".join(_LATIN_STRETCH.findall(passage)), _ASCII_WORD.sub("", passage)
    if _LETTERS.search(latin):
        yield Vote(len(latin), _latin(latin))
    if other:
        yield _other(other)


def _latin(text: str) -> dict[str | None, float]:
    words = text.lower().split()
    # Most of the web is English, and its function words show that ten times as fast.
    is_common = sum(map(_PLAINLY_ENGLISH.__contains__, words)) * 10 > len(words)
    if is_common and not _ENGLISH_ALONE.isdisjoint(words):
        return {"en": 1.0}
    # The model lacks Akan, which shares these vowels with a few neighbours.
    if "ɛ" in text and "ɔ" in text and detect_language(text).language == "aka":
        return {"ak": 1.0}
    return _modelled(text)


def _other(text: str) -> Vote:
    if 2 * _count(_ARABIC, text) > len(text) - text.count(" "):
        return Vote(len(text), {ARABIC_SCRIPT: 1.0})
    han, kana, hangul = (_count(script, text) for script in (_HAN, _KANA, _HANGUL))
    if (weight := HAN_WEIGHT * han + SYLLABLE_WEIGHT * (kana + hangul)) > len(text) / 2:
        code = "ko" if hangul > max(han / 2, kana) else "ja" if kana > han / 10 else "zh"
        return Vote(weight, {code: 1.0})
    if 3 * _count(_HEBREW, text) > len(text):  # The model lacks Yiddish.
        return Vote(len(text), {"yi" if detect_language(text).language == "yid" else "he": 1.0})
    if not _MODELLED_SCRIPTS.search(text):
        return Vote(len(text), {None: 1.0})
    return Vote(len(text), _modelled(text[:MODELLED_CHARACTERS]))


def _modelled(text: str) -> dict[str | None, float]:
    from tamis.text.language_model import chances

    return chances(text)


def _count(script: re.Pattern[str], text: str) -> int:
    return sum(map(len, script.findall(text)))


def arabic_script_language(text: str) -> str:
    """By letters, as the model lacks Sindhi and Sorani."""
    letters = _count(_ARABIC, text)
    own = {lang: sum(map(text.count, signs)) for lang, signs in _OWN_LETTERS.items()}
    for lang in ("ug", "sd"):  # These two also use the letters of Kurdish and Urdu.
        own[lang] *= 3 if own[lang] > 0.02 * letters else 1
    best = max(own, key=own.__getitem__)
    if own[best] > 0.02 * letters:
        return best
    persian, arabic = (sum(map(text.count, signs)) for signs in (_PERSIAN_SIGNS, _ARABIC_SIGNS))
    return "fa" if persian > arabic else "ar"
