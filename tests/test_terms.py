"""Topics, links, clusters and search agree on what a word is, by the quick way or the slow one."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.search.index import analysed
from tamis.search.indexer import _analysed
from tamis.text import lexicon
from tamis.text.terms import Bag, packed_bags, terms, terms_of_each

PIECES = [
    *"Stars star the 42 c++ pg_hba.conf naïve Straße world’s — الكِتاب والكتب звёзды हिन्दी".split(),
    *("天文学の星", "abcdefgh", "abcdefghi", "abcdefghijklmnop", "abcdefghijklmnopq", "x" * 70),
    *(" ", "\n", "\0", "\ud800"),
]
texts = st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=6)).map("".join), max_size=5)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts)
def test_many_texts_at_once_give_what_each_gives_alone(batch):
    found, owner = terms_of_each(batch)
    for number, (text, bag) in enumerate(zip(batch, packed_bags(batch), strict=True)):
        alone = terms(text).tolist()
        assert found[owner == number].tolist() == alone
        assert Bag.unpack(bag).terms.tolist() == sorted(set(alone))
    indexed = [text.split() for text in _analysed(batch, "en")]
    assert indexed == [analysed(text, "en").split() for text in batch]


def test_a_lexicon_stays_right_when_its_table_and_its_pool_overflow(monkeypatch):
    monkeypatch.setattr(lexicon, "SLOT_BITS", 3)
    monkeypatch.setattr(lexicon, "POOL_BYTES", 100)
    echo = lexicon.Lexicon(lambda found: [f"{word} ".encode() for word in found], "u1")
    for start in range(0, 200, 10):
        text = "".join(f"word{number % 90} " for number in range(start, start + 40))
        assert echo.cells([text])[0].tobytes().decode() == text


def test_forms_of_one_word_are_one_term():
    for forms in ("Orbits orbiting ORBIT", "الكتاب كِتَاب والكتاب", "أرض ارض", "звёзды звезда"):
        assert len(set(terms(forms).tolist())) == 1
    assert not len(terms("the of 1984"))
