"""A form as a sparse vector: its shape, its words, and what those words mean in many languages."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import chain
from zlib import crc32

import numpy as np

from tamis.arrays import Floats, Terms
from tamis.text.words import ChunkCache, chunks, words

BUTTONS = frozenset(("submit", "image", "button", "reset"))
BOXES = frozenset(("text", "search", "email", "tel", "url", "number", "date"))
MAX_CHANNEL = 600
SPELLING_NORM = 2.0  # The length of a channel's letter runs as a vector, however wordy it is.

# Most training forms are English or Russian; these carry what they teach to other languages.
# A cue matches anywhere in a word, or only the whole word if it ends with a full stop.
CUES = {
    "search": """search find. query keyword lookup q. filter such recherch cherch busca busq búsq
        pesquis procur cerca zoek sök søk søg haku hae. szuk hled hľad keres ara. arama caut căut
        cari. pencarian tìm iešk pretra traži поиск найти искать пошук знайти шукати търс претра
        αναζήτ بحث جستجو تلاش חיפוש חפש खोज খুঁজ অনুসন্ধান ค้นหา 搜 検索
        查询 查詢 检索 檢索 검색 关键""",
    "login": """login logon signin remember anmelden einloggen connexion connecter sesión entrar
        accedi inloggen logga zaloguj přihlás giriş masuk войти вход запомнить увійти σύνδεση
        دخول تذكرني ورود התחבר लॉगिन เข้าสู่ระบบ 登录 登入 ログイン 로그인""",
    "user": """user nick benutzer utilisateur identifiant usuario usuário utente gebruiker użytkown
        kullanıcı логин пользовател مستخدم کاربری משתמש 用户 ユーザー 아이디""",
    "password": """passw pass. pwd kennwort passe. contraseña senha wachtwoord lösenord hasł heslo
        şifre sandi парол κωδικ مرور رمز סיסמ पासवर्ड รหัสผ่าน 密码 密碼 パスワード 비밀번호""",
    "register": """regist signup join. create inscription cadastr rejestr kayıt daftar регистр
        реєстр εγγραφή انشاء التسجيل ثبت הרשמה पंजीकरण 注册 註冊 新規 회원가입""",
    "again": """confirm repeat retype again verify wiederhol bestätig repet повтор подтвер تأكيد
        确认""",
    "recover": """forgot reset recover lost remind vergessen zurücksetz oubli réinitial olvid
        recuper restablec esquec dimentic vergeten przypomn unuttum забыл восстанов напомн сброс
        نسيت استعادة استرجاع فراموش بازیابی שכחת 忘记 找回 重置 再設定""",
    "mail": "mail correo courriel posta. почт пошт بريد ایمیل דוא ईमेल อีเมล 邮箱 メール 이메일",
    "subscribe": """subscri newsletter mailing updates abonn suscri boletín boletim assinar iscriv
        nieuwsbrief nyhetsbrev prenumer zapisz odběr abone bülten langganan подпис рассылк підпис
        اشترك اشتراك نشرة خبرنامه ניוזלטר सदस्यता 订阅 訂閱 購読 メルマガ 구독""",
    "message": """messag comment contact feedback subject enquir inquir question nachricht komment
        kontakt betreff mensaje mensagem coment asunto contat bericht wiadomo mesaj yorum сообщен
        коммент вопрос отзыв رسال تعليق اتصل پیام הודעה संदेश 留言 评论 問い合わせ コメント 문의""",
    "send": "send envoyer enviar invia verstuur wyślij gönder отправ ارسال ارسل שלח 发送 送信",
    "name": "name. nom. nombre nome. naam imię имя фамилия اسم. الاسم نام. 姓名 名前 이름",
    "phone": "phone telefon teléfono tel. телефон هاتف جوال تلفن 电话 電話",
    "buy": """cart basket buy checkout qty quantit purchase warenkorb kaufen bestell panier acheter
        carrito comprar carrinho carrello winkelwagen koszyk košík sepet корзин купить заказ кошик
        سلة شراء اشتر كمية خرید 购物车 购买 カート 購入 장바구니""",
    "vote": "vote poll abstimm votar голос опрос تصويت 投票",
    "view": "sort lang. language currency perpage sprache langue idioma сортир язык ترتيب اللغة",
}
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|\d+")
_ORIGIN = re.compile(r"^(?:\w+:)?//[^/]*")


@dataclass(frozen=True, slots=True)
class Control:
    """`hint` is the text shown in the control, and `style` its id and classes."""

    name: str
    type: str
    label: str = ""
    hint: str = ""
    style: str = ""
    options: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Markup:
    """A form as written: `names` are its id, classes and role, and `action` is unresolved."""

    action: str
    method: str
    names: str
    text: str
    controls: tuple[Control, ...]


def features(form: Markup, spelling: bool = True) -> tuple[Terms, Floats]:
    """Hashed features and their values; those of a repeated hash add up.

    Without `spelling`, only shape and cues remain, as for a language unseen in training.
    """
    groups = [({_hash(fact) for fact in _shape(form)}, 0, 1.0)]
    anywhere: set[int] = set()
    for channel, text in _channels(form).items():
        found = [_FEATURES[chunk] for chunk in set(chunks(text))]
        cues = set(chain.from_iterable(embeddings for embeddings, _ in found))
        anywhere |= cues
        groups.append((cues, _hash(channel), 1.0))
        if spelling and (grams := set(chain.from_iterable(grams for _, grams in found))):
            groups.append((grams, _hash(channel), SPELLING_NORM / len(grams) ** 0.5))
    groups.append((anywhere, 0, 1.0))
    members, salts, values = zip(*groups, strict=True)
    sizes = list(map(len, members))
    hashes = np.fromiter(chain.from_iterable(members), np.uint32)
    return hashes ^ np.array(salts, np.uint32).repeat(sizes), np.repeat(values, sizes)


def _shape(form: Markup) -> list[str]:
    counts = Counter(type_ for type_, _ in {(c.type, c.name or c.style) for c in form.controls})
    boxes = sum(counts[type_] for type_ in BOXES)
    passwords, areas = min(counts["password"], 2), min(counts["textarea"], 1)
    return [
        f"method={form.method}",
        f"boxes={min(boxes, 5)}",
        f"boxes={min(boxes, 2)} method={form.method}",
        f"boxes={min(boxes, 3)} passwords={passwords} areas={areas}",
        f"boxes={min(boxes, 1)} selects={min(counts['select'], 2)}",
        f"passwords={passwords}",
        f"buttons={any(counts[type_] for type_ in BUTTONS)}",
        *(f"{type_}>{n}" for type_, count in counts.items() for n in (0, 1, 3) if count > n),
    ]


def _channels(form: Markup) -> dict[str, str]:
    """The same word means one thing on a button and another in a link under the form."""
    buttons = [c for c in form.controls if c.type in BUTTONS]
    asked = [c for c in form.controls if c.type not in BUTTONS and c.type != "hidden"]
    code = {
        "form": f"{form.names} {_ORIGIN.sub('', form.action)}",
        "names": " ".join(c.name for c in asked),
        "styles": " ".join(c.style for c in asked),
        "hidden": " ".join(c.name for c in form.controls if c.type == "hidden"),
        "button names": " ".join(f"{c.name} {c.style}" for c in buttons),
    }
    prose = {
        "buttons": " ".join(f"{c.label} {c.hint}" for c in buttons),
        "labels": " ".join(f"{c.label} {c.hint}" for c in asked),
        "options": " ".join(option for c in asked for option in c.options[:2]),
        "text": form.text,
    }
    split = {channel: _HUMP.sub(" ", text[:MAX_CHANNEL]) for channel, text in code.items()}
    return split | {channel: text[:MAX_CHANNEL] for channel, text in prose.items()}


@cache
def _cue_patterns() -> dict[int, re.Pattern[str]]:
    def pattern(cue: str) -> str:
        return f" {words(cue)[0]} " if cue.endswith(".") else words(cue)[0]

    return {
        _hash(f"cue:{concept}"): re.compile("|".join(map(pattern, cues.split())))
        for concept, cues in CUES.items()
    }


def _word_features(found: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Concepts, and runs of four letters, which see `search` in `btnsearchgo`."""
    text = f" {' '.join(found)} "
    cues = tuple(concept for concept, cue in _cue_patterns().items() if cue.search(text))
    return cues, tuple(_hash(text[at : at + 4]) for at in range(max(1, min(len(text), 30) - 3)))


def _hash(feature: str) -> int:
    return crc32(feature.encode())


_FEATURES = ChunkCache(_word_features)
