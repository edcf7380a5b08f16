"""Reading a PDF: its text layer, its links and what it says about itself."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import c_int, create_string_buffer
from datetime import date

import pypdfium2
from pypdfium2 import raw

from tamis.content.documents.columns import in_reading_order
from tamis.content.documents.extract import Extract
from tamis.content.documents.glyphs import Glyphs, Line
from tamis.content.documents.lines import lines_of
from tamis.content.documents.paragraphs import joined
from tamis.content.documents.running_heads import remove_running_heads
from tamis.net.content_encoding import LARGEST_DOCUMENT, UnreadableError
from tamis.outcomes import Outcome

MOST_PDF_PAGES = 2000

_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdf2\ufe70-\ufefc]+")
# A bitmap font of TeX's names no characters, so its ligatures come as their places in the font.
_TEX_LIGATURES = dict(
    zip(
        "\x0b\x0c\x0e\x0f\x1b\x1c\x1d\x1e\x1f",
        "ff fi ffi ffl ff fi fl ffi ffl".split(),
        strict=True,
    )
)
_BLANK_LINES = re.compile(r"\n\s*\n")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")


def read_pdf(body: bytes) -> Extract:
    """A scan has no text layer, and gives no text."""
    try:
        with pypdfium2.PdfDocument(body) as pdf:
            pages, links = _read_pages(pdf)
            meta = {key: _entry(pdf, key) for key in pdf.METADATA_KEYS}
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        why = "it is encrypted" if is_locked else str(error)
        raise UnreadableError(Outcome.UNREADABLE, why) from error
    heads = remove_running_heads(pages)
    return Extract(
        text=_cleaned(joined([in_reading_order(page) for page in pages])),
        aside=_cleaned("\n".join(heads)),
        title=meta["Title"],
        description=meta["Subject"],
        keywords=meta["Keywords"],
        author=meta["Author"],
        date=_day(meta["CreationDate"]),
        links=[(link, "") for link in links],
    )


def _read_pages(pdf: pypdfium2.PdfDocument) -> tuple[list[list[Line]], dict[str, None]]:
    """A damaged page costs only itself, unless every page is."""
    pages, links, room = list[list[Line]](), dict[str, None](), LARGEST_DOCUMENT
    count = min(len(pdf), MOST_PDF_PAGES)
    for number in range(count):
        with suppress(pypdfium2.PdfiumError), closing(pdf[number]) as page:
            glyphs = Glyphs(page)
            pages.append(lines_of(glyphs))
            links |= dict.fromkeys(_links(pdf, page))
            if (room := room - len(glyphs.text)) <= 0:
                break
    if count and not pages:
        raise UnreadableError(Outcome.UNREADABLE, "none of its pages can be loaded")
    return pages, links


def _links(pdf: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    place, link = c_int(), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page.raw, place, link):
        action = raw.FPDFLink_GetAction(link)
        if action and (length := raw.FPDFAction_GetURIPath(pdf.raw, action, None, 0)):
            raw.FPDFAction_GetURIPath(pdf.raw, action, path := create_string_buffer(length), length)
            yield path.value.decode(errors="replace")


def _entry(pdf: pypdfium2.PdfDocument, key: str) -> str:
    try:
        return _CONTROL.sub("", pdf.get_metadata_value(key))
    except UnicodeError:
        return ""


def _day(stamp: str) -> str:
    with suppress(ValueError):
        if found := _DATE.match(stamp):
            return date(*map(int, found.groups())).isoformat()
    return ""


def _cleaned(text: str) -> str:
    """Letters in place of their ligatures and shapes, and whole characters in place of halves."""

    def control(found: re.Match[str]) -> str:
        is_in_word = text[found.end() : found.end() + 1].islower()
        return _TEX_LIGATURES.get(found[0], "") if is_in_word else ""

    plain = _BLANK_LINES.sub("\n\n", _CONTROL.sub(control, text))
    plain = _PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), plain)
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()
