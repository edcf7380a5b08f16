"""What a word is, in every script, and its stem. Topics, links, clusters and search share this."""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import Stemmer

if TYPE_CHECKING:
    import regex


LONGEST_WORD = 60
CACHED_CHUNKS = 150_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_FIRST_UNSPACED = "\u0e00"
_ARABIC_PREFIXES = ("وبال", "وال", "بال", "كال", "فال", "ولل", "لل", "ال")
_ARABIC_SUFFIXES = ("ها", "ان", "ات", "ون", "ين", "يه", "ه", "ي")
# Vowel marks, the tatweel and invisible joiners go; letters that writers swap become one letter.
_FOLDS = dict.fromkeys([*range(0x64B, 0x660), 0x670, 0x640, 0xAD, 0x200D, 0x2060], "")
_FOLDS |= dict.fromkeys(range(0x591, 0x5BE), "")
_FOLDS |= dict(zip(map(ord, "أإآٱىیئؤةکё"), "اااايييوهكе", strict=True))
_FOLDS |= {start + digit: str(digit) for start in (0x660, 0x6F0) for digit in range(10)}
_ASCII_FOLDS = bytes(
    byte
    if byte > 127 or chr(byte) in "+#"
    else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)
_SNOWBALL = {
    "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian",
    "nl": "dutch", "pl": "polish", "pt": "portuguese", "ro": "romanian", "sv": "swedish",
    "tr": "turkish", "hr": "serbian", "sr": "serbian", "bs": "serbian", "nn": "norwegian",
    "eu": "basque", "ga": "irish", "st": "sesotho", "fa": "persian", "ne": "nepali",
    "yi": "yiddish",
}  # fmt: skip
_SNOWBALL_BY_SCRIPT = {
    "CYRILLIC": "russian", "GREEK": "greek", "DEVANAGARI": "hindi", "TAMIL": "tamil",
    "ARMENIAN": "armenian",
}  # fmt: skip
# These languages have a stemmer of their own in a script that they share.
_OWN_SCRIPT = {"sr": "CYRILLIC", "fa": "ARABIC", "ne": "DEVANAGARI", "yi": "HEBREW"}


@cache
def word_pattern() -> regex.Pattern[str]:
    """Matches one word, or one run of a script that is written without spaces."""
    import regex

    letter = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
    return regex.compile(
        rf"[[{_UNSPACED}]--\p{{P}}]+|{letter}+(?:(?<=\p{{L}})(?:\+\+|#)(?!{letter}))?", regex.V1
    )


@cache
def _unspaced_pattern() -> regex.Pattern[str]:
    import regex

    return regex.compile(f"[{_UNSPACED}]")


def is_unspaced(word: str) -> bool:
    return word >= _FIRST_UNSPACED and _unspaced_pattern().match(word) is not None


def is_latin(text: str) -> bool:
    """Whether every letter is Latin. Dashes, quotes and symbols belong to no script."""
    return text.isascii() or all(
        letter < "\u0250" or "\u1e00" <= letter <= "\u1eff"
        for letter in unicodedata.normalize("NFKC", text)
        if letter.isalpha() and unicodedata.category(letter) != "Lm"
    )


def is_arabic(word: str) -> bool:
    return "\u0620" <= word < "\u0780"


def words(text: str) -> list[str]:
    """The words of a text, in lower case and with Arabic spelling folded."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_FOLDS)
    return word_pattern().findall(folded)


def without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def spaced(encoded: bytes) -> bytes:
    """UTF-8 with its ASCII letters in lower case and its ASCII punctuation turned into spaces."""
    return encoded.translate(_ASCII_FOLDS)


def chunks(text: str) -> list[bytes]:
    """Cut at ASCII spaces and punctuation, at C speed. A chunk is nearly always one word."""
    return spaced(text.encode(errors="replace")).split()


def words_of_chunk(chunk: bytes) -> list[str]:
    return [chunk.decode()] if chunk.isalnum() else words(chunk.decode())


class ChunkCache[T](dict[bytes, T]):
    """Remembers, within a bound, what `convert` makes of the words of each chunk."""

    def __init__(self, convert: Callable[[list[str]], T]) -> None:
        self._convert = convert

    def __missing__(self, chunk: bytes) -> T:
        value = self._convert(words_of_chunk(chunk))
        if len(chunk) <= LONGEST_WORD:
            if len(self) >= CACHED_CHUNKS:
                self.clear()
            self[chunk] = value
        return value


def stemming_language(lang: str | None) -> str:
    """The language whose stemmers serve a text in `lang`."""
    return lang if lang in _SNOWBALL else "en"


@cache
def _snowball(algorithm: str) -> Callable[[str], str]:
    return Stemmer.Stemmer(algorithm, 0).stemWord  # type: ignore[no-any-return]


def stems(found: list[str], lang: str = "en") -> list[str]:
    """The stem of each of `words`. In another script than `lang`'s, that picks the stemmer."""
    plain = _snowball(_SNOWBALL["en" if lang in ("fa", "ne", "yi") else lang])
    return [
        plain(word[:LONGEST_WORD]) or word if word.isascii() else _stem(word[:LONGEST_WORD], lang)
        for word in found
    ]


def _stem(word: str, lang: str) -> str:
    if is_unspaced(word):
        return word
    script = unicodedata.name(word[0], "?").split()[0]
    if script == _OWN_SCRIPT.get(lang):
        return _snowball(_SNOWBALL[lang])(word) or word
    if is_arabic(word):
        return _light_arabic_stem(word)
    stemmed = _snowball(_SNOWBALL_BY_SCRIPT.get(script, _SNOWBALL[lang]))(word) or word
    return without_accents(stemmed) if script in ("LATIN", "GREEK") else stemmed


def _light_arabic_stem(word: str) -> str:
    """Strip the article, "and" and common endings, after Larkey's light10 stemmer.

    Snowball's Arabic stemmer gives a noun different stems with and without its article.
    """
    for prefix in _ARABIC_PREFIXES:
        if word.startswith(prefix) and len(word) - len(prefix) >= 2:
            word = word[len(prefix) :]
            break
    while word.startswith("و") and len(word) > 3:
        word = word[1:]
    for suffix in _ARABIC_SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= 3:
            word = word[: -len(suffix)]
    return word


def spelled_out(found: list[str], lang: str) -> list[str]:
    """Each word as search and keywords match it: its stem, or an unspaced script's characters."""
    return [
        " ".join(word) if word >= _FIRST_UNSPACED and is_unspaced(word) else stem
        for word, stem in zip(found, stems(found, lang), strict=True)
    ]


def tokens(found: list[str], lang: str) -> list[str]:
    return " ".join(spelled_out(found, lang)).split()
