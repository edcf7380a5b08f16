"""Naming the language of a text."""

import os
import subprocess
import sys

import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from tamis.content.document import Document
from tamis.text.language import identify, language_of
from tamis.text.language_codes import language_code
from tamis.text.language_model import chances

from web import prose

ENGLISH = "The ferry leaves at noon, and the crossing to the island takes about an hour. "
GERMAN = "Die Fähre legt mittags ab, und die Überfahrt zur Insel dauert etwa eine Stunde. "
FRENCH = "Le bateau part à midi, et la traversée jusqu'à l'île dure environ une heure. "
CHINESE = "渡轮中午出发，到岛上大约需要一个小时，天气不好的时候可能会晚一些。"
SENTENCES = {
    "sw": "Meli inaondoka saa sita mchana, na safari ya kwenda kisiwani huchukua muda wa saa moja.",
    "kk": "Кеме түс кезінде жолға шығады, ал аралға дейінгі жол шамамен бір сағатқа созылады.",
    "ms": "Feri itu akan bertolak pada tengah hari, tetapi boleh dibatalkan kerana ribut.",
    "eu": "Ontzia eguerdian ateratzen da, eta uharterainoko bidaiak ordubete inguru irauten du.",
    "sq": "Trageti niset në mesditë dhe udhëtimi deri në ishull zgjat rreth një orë.",
    "is": "Ferjan leggur af stað á hádegi og siglingin út í eyjuna tekur um það bil klukkustund.",
    "ak": "Ɛhyɛn no bɛsi mu awia, na ɔkwan a ɛkɔ supɔw no so no gye bɛyɛ dɔnhwerew biako.",
    "yi": "די שיף פֿאָרט אָפּ האַלבן טאָג, און די נסיעה צום אינדזל געדויערט אַן ערך אַ שעה.",
    "he": "המעבורת יוצאת בצהריים, וההפלגה אל האי נמשכת בערך שעה אחת.",
    "el": "Το πλοίο φεύγει το μεσημέρι και το ταξίδι ως το νησί διαρκεί περίπου μία ώρα.",
    "ja": "フェリーは正午に出発し、島までは約一時間かかります。",
    "ko": "여객선은 정오에 출발하고 섬까지는 약 한 시간이 걸립니다.",
    "zh": "先用 systemctl restart 重启网络，再用 journalctl --unit 查看 NetworkManager 日志。",
    "fr": FRENCH.upper(),
}


@pytest.mark.parametrize("code", SENTENCES)
def test_a_sentence_is_named_whatever_its_page_declares(code):
    page = Document(text=SENTENCES[code], aside=ENGLISH * 9, declared_lang="en")
    assert identify(page) == (language_code(code), 1.0)


@pytest.mark.parametrize(
    "text",
    ["", "12:30 14:45 " * 40, prose("nonsense", 200), "0x3fa9 0xb7c2 " * 50, "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ " * 9],
)
def test_what_is_in_no_known_language_is_not_given_one(text):
    assert identify(Document(text=text)) == (None, None)


UNLISTED = {
    "Limburgish": "De pont vaert um twelf oer, en de euvertoch nao 't eiland doort 'n oer. "
    "Es 't weer slech is, mótte de luuj get langer wachte, meh dao is altied koffie te kriege. "
    "Veer zeen gister mèt de kènjer dao gewaes, en die höbbe de gansen daag in 't zandj gesjpeeld.",
    "Chichewa": "Boti limanyamuka masana, ndipo ulendo wopita kuchilumba umatenga pafupifupi ola "
    "limodzi. Nyengo ikakhala yoipa, anthu amayenera kudikira kwa nthawi yaitali, koma nthawi "
    "zonse pamakhala chakudya. Dzulo tinapita kumeneko ndi ana athu, ndipo anasewera tsiku lonse.",
    "Bambara": "Kurun bɛ taa tile fɛ, wa taama min bɛ taa gun kan, o bɛ lɛrɛ kelen ɲɔgɔn ta. Ni "
    "fiɲɛ ka bon, mɔgɔw ka kan ka makɔnɔni kɛ ka mɛn, nka dumuni bɛ sɔrɔ yen tuma bɛɛ.",
}


@pytest.mark.parametrize("name", UNLISTED)
def test_a_language_that_is_not_listed_does_not_get_a_relatives_name(name):
    assert identify(Document(text=UNLISTED[name])) == (None, None)


def test_names_and_numbers_do_not_cost_a_text_its_language():
    crew = "Mit an Bord sind Nkechi Okonkwo (34), Zbigniew Szczęsny (51) und Ólafur Þórðarson. "
    assert language_of(Document(text=(GERMAN + crew) * 4)) == "de"


def test_passages_that_are_scored_together_get_the_chances_that_the_library_gives_each():
    library = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    texts = [GERMAN, "putovanje", SENTENCES["kk"], "la casa", SENTENCES["fr"], "Где је брод?"]
    for text, found in zip(texts, chances(texts), strict=True):
        code, chance = library.classify(text)
        assert max(found.items(), key=lambda each: each[1]) == (
            code,
            pytest.approx(chance, abs=0.02),
        )


def test_code_has_no_say():
    code = "for line in the_file:  # skip the lines that are empty\n" * 40
    assert language_of(Document(text=GERMAN * 2 + code, prose=GERMAN * 2)) == "de"


@pytest.mark.parametrize("thorough", [False, True])
@pytest.mark.parametrize(
    ("text", "code", "share"),
    [
        (GERMAN * 35 + ENGLISH * 65, "en", 0.65),
        (ENGLISH * 20 + GERMAN * 65 + ENGLISH * 15, "de", 0.65),
        (GERMAN * 30 + FRENCH * 70, "fr", 0.7),
        (ENGLISH * 40 + CHINESE * 60, "zh", 0.65),  # It has the fewer characters, and says more.
    ],
    ids=["begun", "nearly done", "no English", "Chinese"],
)
def test_a_page_in_two_languages_has_the_larger(text, code, share, thorough):
    found = identify(Document(text=text, declared_lang="de"), thorough)
    assert found == (code, pytest.approx(share, abs=0.08))


@pytest.mark.parametrize("code", ["hr", "bs"])
def test_what_a_page_declares_decides_between_languages_that_its_text_fits(code):
    text = "Trajekt polazi u podne, a putovanje traje oko jedan sat ako je vrijeme lijepo."
    assert language_of(Document(text=text, declared_lang=code)) == code


def test_codes_keep_their_meanings():
    tags = {"no": "nb", "ku": "ckb", "ar-EG": "ar", "zho": "zh", "swa": "sw", "nn": "nn"}
    assert {tag: language_code(tag) for tag in tags} == tags


def test_the_model_is_read_with_a_damaged_cache_or_with_none(tmp_path):
    program = f"from tamis.text.language_model import chances; print(*chances([{GERMAN!r}])[0])"

    def answer(cache):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output([sys.executable, "-c", program], env=environment).strip()

    assert answer(tmp_path) == b"de"
    (weights := next(tmp_path.rglob("costs.npy"))).write_bytes(b"")
    assert answer(weights) == b"de"  # No folder can be made in a file.
    assert answer(tmp_path) == b"de" and weights.stat().st_size
