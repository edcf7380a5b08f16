"""Each language's words that say nothing about a subject, spelled as `words` folds them."""

from functools import cache

from tamis.text.words import words

MAIN_LANGUAGE_SHARE = 0.1  # Of a collection's pages. Such a language's stop words apply to all.
ENGLISH = frozenset(
    """a about above after again against all also am an and any are as at be because been before
    being below between both but by can could d did do does doing down during each few for from
    further had has have having he her here hers herself him himself his how however i if in into
    is it its itself just ll m may me might more most must my myself no nor not of off on once only
    or other our ours out over own re s same shall she should so some such t than that the their
    theirs them themselves then there these they this those through to too under until up upon ve
    very was we were what when where whether which while who whom whose why will with within
    without would you your yours""".split()
)
_LISTED_AS = {"nb": "no", "nn": "no", "bs": "hr", "sr": "hr", "ckb": "ku"}


@cache
def stop_words(lang: str | None) -> frozenset[str]:
    """The list of the stopwords-iso project, for a language that has one.

    English has its own, since that project's holds "computer", "research" and "fire".
    """
    if lang in (None, "en"):
        return ENGLISH
    import stopwordsiso

    listed = stopwordsiso.stopwords(_LISTED_AS.get(lang, lang))
    return frozenset(found[0] for word in listed if len(found := words(word)) == 1)
