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
_AKAN_WORD = re.compile(r"\b(?:sɛ|wɔ|no|yɛ|dɛ)\b")
_NOT_AKAN = re.compile(r"[^\W\da-zA-ZɛɔƐƆ_]|gb|kp")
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


# A passage's weight, what it has in one script, and its language if that is plain to see.
_Part = tuple[int, str, str | None]
_ASK = "ask the model"


class Vote(NamedTuple):
    """`weight` is how much a passage says, in letters. `modelled` is what the model read of it."""

    weight: int
    chances: dict[str | None, float]
    modelled: str = ""


def votes(passages: list[str]) -> list[Vote]:
    """For each passage, one for what is in the Latin script, and one for what is not."""
    parts = [part for passage in passages for part in _parts(passage)]
    if not (doubtful := [text for _, text, code in parts if code == _ASK]):
        return [Vote(weight, {code: 1.0}) for weight, _, code in parts]
    from tamis.text.language_model import chances

    modelled = iter(chances(doubtful))
    return [
        Vote(weight, next(modelled), text) if code == _ASK else Vote(weight, {code: 1.0})
        for weight, text, code in parts
    ]


def _parts(passage: str) -> Iterator[_Part]:
    if passage.isascii() or not _OTHER_LETTER.search(passage):
        latin, other = passage, ""
    else:
        latin, other = " ".join(_LATIN_STRETCH.findall(passage)), _ASCII_WORD.sub("", passage)
    if _LETTERS.search(latin):
        yield len(latin), latin, _latin(latin)
    if other:
        yield _other(other)


def is_english(passage: str) -> bool:
    """Whether a passage is plainly English, with no other script in it."""
    return (passage.isascii() or not _OTHER_LETTER.search(passage)) and _has_english_words(passage)


def _has_english_words(text: str) -> bool:
    """Most of the web is English, and its function words show that with no model."""
    words = text.lower().split()
    is_common = sum(map(_PLAINLY_ENGLISH.__contains__, words)) * 10 > len(words)
    return is_common and not _ENGLISH_ALONE.isdisjoint(words)


def _latin(text: str) -> str:
    if _has_english_words(text):
        return "en"
    # The model lacks Akan, which shares these vowels with many neighbours.
    if "ɛ" in text and "ɔ" in text and _AKAN_WORD.search(text) and not _NOT_AKAN.search(text):
        return "ak" if detect_language(text).language == "aka" else _ASK
    return _ASK


def _other(text: str) -> _Part:
    if 2 * _count(_ARABIC, text) > len(text) - text.count(" "):
        return len(text), text, ARABIC_SCRIPT
    han, kana, hangul = (_count(script, text) for script in (_HAN, _KANA, _HANGUL))
    if (weight := HAN_WEIGHT * han + SYLLABLE_WEIGHT * (kana + hangul)) > len(text) / 2:
        return (
            weight,
            text,
            "ko" if hangul > max(han / 2, kana) else "ja" if kana > han / 10 else "zh",
        )
    if 3 * _count(_HEBREW, text) > len(text):  # The model lacks Yiddish.
        return len(text), text, "yi" if detect_language(text).language == "yid" else "he"
    return len(text), text[:MODELLED_CHARACTERS], _ASK if _MODELLED_SCRIPTS.search(text) else None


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
