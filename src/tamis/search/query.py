"""From typed text to a tantivy query. Nothing that is typed is syntax, but for paired quotes."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from tantivy import Occur, Query, Searcher

from tamis.search.index import schema
from tamis.text.stopwords import MAIN_LANGUAGE_SHARE, stop_words
from tamis.text.words import is_arabic, is_unspaced, stemming_language, tokens, words

FIELD_WEIGHTS = {"title": 0.6, "text": 1.0, "aside": 0.25}
MOST_WORDS = 100
LONGEST_QUERY = 2000
PREFIXED_WEIGHT = 0.6
PROXIMITY_WEIGHT = 0.15
COMMON_SHARE = 0.2

IsCommon = Callable[[str], bool]

_QUOTED = re.compile(r'["“”«„]([^"“”«»„]*)["“”»]')
_CAPITALS = re.compile(r"\b[A-Z]{2,}\b")
_ATTACHED = "بلفك"  # Arabic prepositions of one letter, which a stemmer cannot safely strip.


def stop_word_test(searcher: Searcher) -> IsCommon:
    """Tells the stop words of the index's main languages.

    The lists of other languages than English hold nouns too, such as the Russian for "Moscow". So a
    word of theirs must also be common in that language's pages.
    """
    counted = searcher.aggregate(Query.all_query(), {"lang": {"terms": {"field": "lang"}}})
    sizes = {
        bucket["key"]: bucket["doc_count"]
        for bucket in counted["lang"]["buckets"]
        if bucket["doc_count"] >= MAIN_LANGUAGE_SHARE * searcher.num_docs
    } or {"en": 0}

    def is_common(word: str) -> bool:
        return any(
            lang == "en"
            or searcher.doc_freq("text", tokens([word], stemming_language(lang))[0])
            > max(COMMON_SHARE * size, 1)
            for lang, size in sizes.items()
            if word in stop_words(lang)
        )

    return is_common


class Parsed:
    """Every phrase must occur. Of the other words, the more the better."""

    def __init__(self, text: str, langs: Sequence[str], is_common: IsCommon) -> None:
        text = text[:LONGEST_QUERY]
        self._langs = langs or ["en"]
        self._phrases = [found for quoted in _QUOTED.findall(text) if (found := words(quoted))]
        typed = _QUOTED.sub(" ", text).split()
        groups = [found for each in typed if (found := words(each))]
        loose = [word for group in groups for word in group][:MOST_WORDS]
        stops = {word for word in loose if is_common(word)}
        if not text.isupper():  # Then capitals mark an acronym, such as WHO.
            stops -= {each.lower() for each in _CAPITALS.findall(text)}
        telling = [word for word in loose if word not in stops]
        self._words = telling if telling or self._phrases else loose
        self._compounds = [group for group in groups[:MOST_WORDS] if len(group) > 1]
        self._pairs = [list(pair) for pair in pairwise(loose) if stops.isdisjoint(pair)]

    def __bool__(self) -> bool:
        return bool(self._words or self._phrases)

    @property
    def size(self) -> int:
        return len(self._words)

    @property
    def phrases(self) -> list[list[str]]:
        return self._phrases

    def marked_tokens(self) -> set[str]:
        """The stems that may have matched, and of unspaced scripts the pairs of characters."""
        every = [*self._words, *(word for phrase in self._phrases for word in phrase)]
        spaced = [f for word in every if not is_unspaced(word) for f in (word, *_prefixed(word))]
        stems = {stem for lang in self._langs for stem in tokens(spaced, lang)}
        return stems.union(*(_pairs(word) for word in every if is_unspaced(word)))

    def query(self) -> Query:
        clauses = [(Occur.Must, self._phrase(phrase)) for phrase in self._phrases]
        clauses += [(Occur.Should, self._word(word)) for word in self._words]
        clauses += [(Occur.Should, self._sequence(compound)) for compound in self._compounds]
        clauses += [
            (Occur.Should, Query.boost_query(self._sequence(pair), PROXIMITY_WEIGHT))
            for pair in self._pairs
        ]
        return Query.boolean_query(clauses)

    def _phrase(self, phrase: list[str]) -> Query:
        """Arabic joins a preposition to the next word, so a phrase may begin with one."""
        first, *rest = phrase
        attached = [self._sequence([form, *rest]) for form in _attached(first)]
        forms = [Query.boost_query(each, PREFIXED_WEIGHT) for each in attached]
        return _best_of([self._sequence(phrase), *forms])

    def _word(self, word: str) -> Query:
        if is_unspaced(word):
            return any_of(self._sequence([part]) for part in {word, *_pairs(word)})
        forms = [Query.boost_query(self._sequence([f]), PREFIXED_WEIGHT) for f in _prefixed(word)]
        return _best_of([self._sequence([word]), *forms])

    def _sequence(self, found: list[str]) -> Query:
        """These words in a row, in any field, as any of the collection's languages stems them."""
        spellings = dict.fromkeys(tuple(tokens(found, lang)) for lang in self._langs)
        return _best_of([in_any_field(spelling) for spelling in spellings])


def in_any_field(sequence: Sequence[str]) -> Query:
    return any_of(
        Query.boost_query(
            Query.phrase_query(schema(), name, list(sequence))
            if len(sequence) > 1
            else Query.term_query(schema(), name, sequence[0], "freq"),
            weight,
        )
        for name, weight in FIELD_WEIGHTS.items()
    )


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _best_of(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.disjunction_max_query(queries)


def _pairs(run: str) -> list[str]:
    """Most words of an unspaced script have two characters, so every two in a row count as one."""
    return [first + second for first, second in pairwise(run[:MOST_WORDS])] or [run]


def _attached(word: str) -> list[str]:
    """An Arabic word with each preposition, and with the "and" that a short stem keeps."""
    bare = word.removeprefix("ال")
    return [prefix + bare for prefix in (*_ATTACHED, "و")] if is_arabic(word) else []


def _prefixed(word: str) -> list[str]:
    """An Arabic word with each attached preposition, and without the one that it may have."""
    may_have_one = is_arabic(word) and word[0] in _ATTACHED and len(word) > 4
    return _attached(word) + [word[1:]] * may_have_one
