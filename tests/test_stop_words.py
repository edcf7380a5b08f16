"""Stop words and stems go by a text's language, in topics and in search."""

import pytest

from tamis.search.snippets import best_passage
from tamis.text.terms import Bag, packed_bag, spelled, terms

from web import page


@pytest.mark.parametrize(
    ("lang", "stops"),
    [("fr", "un les dans"), ("fa", "برای این است"), ("tr", "ama bir için"), ("hi", "और के लिए")],
)
def test_each_language_has_its_own_stop_words(lang, stops):
    assert not len(terms(stops, lang))
    assert len(terms(stops, "en")) == 3


@pytest.mark.parametrize(
    ("lang", "forms"),
    [
        ("fr", "cheval chevaux"),
        ("de", "Haus Häuser"),
        ("tr", "kitap kitaplar"),
        ("fa", "کتاب کتابها"),
    ],
)
def test_each_language_has_its_own_stems(lang, forms):
    assert len(set(terms(forms, lang).tolist())) == 1


def test_acronyms_are_terms_but_a_headline_in_capitals_has_none():
    text = "The UN and the WHO use an OS"
    assert spelled(terms(text).tolist(), text) == ["un", "WHO", "use", "os"]
    assert set(terms("WHO").tolist()) < set(Bag.unpack(packed_bag(text)).terms.tolist())
    assert terms("THE MAN WHO SANG").tolist() == terms("the man who sang").tolist()


@pytest.fixture
def finds(collection, tmp_path):
    def search_in(texts):
        (folder := tmp_path / "pages").mkdir()
        for number, text in enumerate(texts):
            (folder / f"{number}.html").write_text(page(f"#{number}", text=text), encoding="utf-8")
        collection.import_(folder)
        return lambda query: {int(hit.title[1:]) for hit in collection.search(query)}

    return search_in


def test_search_keeps_acronyms(finds):
    search = finds(
        [
            "The UN has a council, and it meets in New York with all of the members.",
            "The WHO is in Geneva, and that is where the doctors are from.",
            "This OS boots from the disk, and you can install it with one command.",
        ]
    )
    assert [search(f"{name} zebra") for name in ("un", "WHO", "os")] == [{0}, {1}, {2}]
    assert search("who boots") == {2}


def test_search_drops_a_listed_word_only_if_it_is_common(finds):
    places = ("Москва", "Казань", "Самара", "Пермь")
    search = finds([f"Город {place} стоит на реке, и в нём живёт много людей." for place in places])
    assert search("на Казань") == {1}
    assert search("Москва Пермь") == {0, 3}


def test_an_arabic_phrase_may_begin_with_a_preposition(finds):
    forms = ("كرة القدم", "لكرة القدم", "بكرة القدم", "وكرة القدم", "كرة السلة في القدم")
    search = finds([f"تحدث المدرب في المؤتمر الصحفي أمس {form} هذا الموسم." for form in forms])
    assert search('"كرة القدم"') == {0, 1, 2, 3}
    assert search('"المدرب في"') == set(range(5))


def test_a_snippet_is_not_content_with_a_stem_that_is_spelt_like_a_stop_word():
    filler = "Le chemin passe par la forêt, puis descend vers la rivière et le vieux moulin. " * 200
    passage, _ = best_passage([f"{filler}Un pare-feu protège le réseau."], {"par", "feu"}, "fr")
    assert "pare-feu" in passage
