"""List the words in Latin letters that are common in some language, and not in English.

    pip install wordfreq
    python scripts/list_foreign_words.py /usr/share/dict/american-english

A word or two are too few for a language identifier, so a topic's name is looked up in this list.
A name that every language uses, such as a product's, is about as common in English, and stays out.
So does every word of the English dictionary that is given, which was Debian's `wamerican`.
A word is listed without its accents, unless only they set it apart, as with "Vögel".
The frequencies are wordfreq's (Robyn Speer, CC BY-SA 4.0). Only the words' hashes are kept.
"""

import sys
from pathlib import Path

import numpy as np
from wordfreq import available_languages, get_frequency_dict

from tamis.text.words import without_accents
from tamis.topics.word_model.foreign_words import WORDS_FILE, key_of_word

# In words a million.
COMMON, RARE_IN_ENGLISH = 4, 2
TIMES_COMMONER = 25


def main() -> None:
    english, found, accented = get_frequency_dict("en"), set(), set()
    for lang in available_languages("small").keys() - {"en"}:
        for word, share in get_frequency_dict(lang, "small").items():
            plain = without_accents(word)
            if share * 1e6 >= COMMON and len(plain) > 2 and plain.isascii() and plain.isalpha():
                in_english = english.get(plain, 0) + english.get(word, 0) * (word != plain)
                most = min(RARE_IN_ENGLISH / 1e6, share / TIMES_COMMONER)
                if in_english < most:
                    found.add(plain)
                if word != plain and english.get(word, 0) < most:
                    accented.add(word)
    dictionary = Path(sys.argv[1]).read_text("utf-8").lower()
    found -= set(without_accents(dictionary).split())
    found |= {w for w in accented - set(dictionary.split()) if without_accents(w) not in found}
    steps = np.diff(np.unique(list(map(key_of_word, found))), prepend=0).astype("<u4")
    # Byte by byte, since the high ones are nearly all zero.
    np.savez_compressed(WORDS_FILE, steps=steps.view(np.uint8).reshape(-1, 4).T.copy())
    print(f"{len(found):,} words, in {WORDS_FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
