"""How major languages other than English word their counters, ages and timestamps.

These serve until a site has shown its own counters, for which see `refresh/detection/counters.py`.
"""

import re

LONGEST_LINE = 160

_VIEWS = (
    "vues|aufrufe|seitenaufrufe|zugriffe|ansichten|vistas|visualizaciones"
    "|lecturas|visualizações|acessos|visualizzazioni|letture|weergaven|visningar|wyświetle(?:ń|nia)"
    "|odsłon|zobrazení|vizualizări|görüntülen?me|okunma(?: sayısı)?|просмотр(?:ов|а|ы)?"
    "|перегляд(?:ів|и)?|προβολές|مشاهدات|مشاهدة|بازدید|צפיות|व्यूज|dilihat|lượt xem|조회수?"
)
# After a number these may count guided tours or a museum's guests, so they count only as labels.
_VISITS = "visites|visiteurs|besucher|visitas|visitantes|visite|visitatori|bezoekers|посетителей"
_UNSPACED_VIEWS = (
    "(?:阅读|閱讀|浏览|瀏覽|点击|點擊|点阅|點閱|访问|訪問|閲覧|アクセス)(?:[量数數]|次[数數]|回数)?"
)
_COUNT = r"(?<![\d.,])\d++(?:[., ]\d{3}(?!\d)|[.,]\d(?!\d))*+(?: ?(?:[km]\b|тыс\.|[万萬]))?+"
_UNITS = (
    "se[ckg]und|second|minut|stunde|tag|woche|monat|jahr|heure|jour|semai?n|mois|an|hora|d[ií]a"
    "|m[eê]s|año|or[ae]|giorn|settiman|uur|dag|wee?k|maand|jaar|timm|godzin|dni|dzień|tygod|miesi"
    "|saniye|dakika|saat|gün|hafta|detik|menit|jam|hari|minggu|giây|phút|giờ|ngày|секунд|минут"
    "|хвилин|час|год|дн|день|недел|месяц|ثان|دقيق|دقائق|دقیقه|ساع|يوم|أيام|روز|मिनट|घंट|दिन"
)
_SPAN = rf"(?:\d{{1,3}}|eine[mr]|un[aeo]?|uma?|een) (?:{_UNITS})[^\W\d]{{0,3}}[ाे]?"
_FIELD_ENDS = r"(?= ?(?:$|[^\w\s%€$£]|[^\W\d]+ ?[:：\d]))"  # Or the next field's label begins.
# In a sentence these words may mean something else: "Der Katalog enthält 12 Ansichten."
_FIELDS = re.compile(
    rf"(?:\b(?:{_VIEWS}|{_VISITS}|{_UNSPACED_VIEWS})|{_UNSPACED_VIEWS}(?=[:：(（])) ?[:：(（]? ?"
    rf"{_COUNT}(?: ?[次回회])?+{_FIELD_ENDS}"
    rf"|{_COUNT} ?(?:{_VIEWS}|[次人]?{_UNSPACED_VIEWS}){_FIELD_ENDS}"
    rf"|\b(?:vor|il y a|hace|há|منذ) {_SPAN}(?!\w| d[eo'’])"
    rf"|\b{_SPAN} (?:fa|geleden|sedan|temu|önce|(?:yang )?lalu|trước|назад|тому|پیش|पहले)(?! ?\w)"
    r"|(?<![\dはの])\d{1,3} ?(?:秒|分[钟鐘]?|小[时時]|時間|天|日|초|분|시간|일) ?[前전](?! ?\w)",
    re.IGNORECASE,
)
_PHRASES = re.compile(
    rf"\b(?:lue?|vue?|consultée?|le[ií]d[oa]|vist[oa]|lid[oa]|lett[oa]) {_COUNT}"
    r" (?:fois|ve[cz]es|volte)\b"
    rf"|{_COUNT}[ -](?:mal (?:gelesen|angesehen|aufgerufen)|keer (?:gelezen|bekeken)|kez okundu)"
    r"|\b(?:besucher|visiteur|visitante|visitatore|bezoeker|посетитель)"
    rf" (?:nr\.?|n[°º]|№|n[uú]mm?[eé]ro?|номер) ?{_COUNT}"
    rf"|{_COUNT}(?:e|ème) visiteur|第 ?{_COUNT} ?位[访訪][客问問]"
    r"|\b(?:generiert|générée?|generad[ao]|gerad[ao]|generata|сгенерирована?) \w\w 0[.,]\d+",
    re.IGNORECASE,
)
_FULL_STOP = re.compile(r"[.!?。！？؟।][\"»”’)]?$")
_STAMP = re.compile(
    r"\W*(?:(?:dernière )?mise? à jour|dernière modification|(?:zuletzt )?(?:aktualisiert|geändert)"
    r"|letzte (?:aktualisierung|änderung)|última (?:actualización|atualização|modificación)"
    r"|ac?tualizado|ultim[oa] (?:aggiornamento|modifica)|aggiornato|(?:laatst )?bijgewerkt"
    r"|ostatnia aktualizacja|son güncelleme|обновлено|последнее обновление|оновлено|diperbarui"
    r"|cập nhật|(?:最后|最後|最終)?更新(?:时间|時間|日期|日時|日|于)?|최종 ?(?:수정|업데이트)일?)"
    r"(?: (?:le|am|el|em|il|op))?\W*"
    r"(?:\d\d?(?:er|\.)? (?:de )?[^\W\d]+\.? (?:de )?(?=\d{4}))?"  # A day and a month's name.
    r"(?:\d++(?:[\W年月日时時分秒년월일hг]|(?:à|um|a las|às|alle|om|в|uhr)\b)*+)++$",
    re.IGNORECASE,
)
# What makes a number news, however steadily it rises. A word too many here only errs to the side
# of reporting.
_STAKES = re.compile(
    r"[$¢-¥֏؋৳฿៛\u20a0-\u20c0﷼%★]|\b(?-i:[A-Z]{3})\b|\b(?:kr|zł|kč|ft|lei|tl|rs|rp|rm|v|rev)\b"
    r"|pri[cxjs]|pre[ciçz]|cost|co[uû]t|cen[ay]|fiyat|harga|giá|цен|цін|سعر|قیمت|[价價価]|가격"
    r"|euro|dollar|dólar|pound|peso|franc|yen|руб|грн|ريال|درهم|جنيه|تومان|[元円원]"
    r"|sto[ck]|estoque|lager|bestand|voorraad|availab|disponi|verfügbar|left|remain|quanti|sold"
    r"|налич|склад|остал|مخزون|متوفر|库存|庫存|在庫|재고"
    r"|score|point|p[uo]n[kt]|goal|tore|rating|rank|vot[eoi]|stimmen|сч[её]т|балл|очк|голос|рейтинг"
    r"|نقاط|نتيجة|[得比评評积]分|スコア|得点|점수"
    r"|versi|versã|wersj|sürüm|build|release|revisi|верси|إصدار|版|バージョン|버전",
    re.IGNORECASE,
)


def without_counters(line: str) -> str:
    """Running text is left alone, since "three years ago" is then part of the story."""
    if len(line) > LONGEST_LINE:
        return line
    if _STAMP.match(line):
        return ""
    return _PHRASES.sub("", line if is_sentence(line) else _FIELDS.sub("", line))


def is_sentence(line: str) -> bool:
    return bool(_FULL_STOP.search(line))


def names_stakes(line: str) -> bool:
    """Whether it may tell of a price, a stock, a score or a version."""
    return bool(_STAKES.search(line))
