"""Reading the text of a PDF."""

import pypdfium2

from tamis.content.documents.extract import Extract
from tamis.net.content_encoding import LARGEST_DOCUMENT, UnreadableError
from tamis.outcomes import Outcome

MOST_PDF_PAGES = 2000


def read_pdf(body: bytes) -> Extract:
    """The text layer. A scan has none, and is stored with no text."""
    pages, room = [], LARGEST_DOCUMENT
    try:
        with pypdfium2.PdfDocument(body) as pdf:
            meta = pdf.get_metadata_dict()
            for number in range(min(len(pdf), MOST_PDF_PAGES)):
                pages.append(pdf[number].get_textpage().get_text_bounded()[:room])
                if (room := room - len(pages[-1])) <= 0:
                    break
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        raise UnreadableError(Outcome.UNREADABLE, str(error)) from error
    # PDFium marks a hyphen at the end of a line with U+0002.
    text = "\n\n".join(pages).replace("\r\n", "\n").replace("\x02", "").replace("\0", "").strip()
    return Extract(
        title=" ".join(meta["Title"].split())[:1000],
        text=text,
        description=meta["Subject"][:1000],
        keywords=meta["Keywords"][:1000],
    )
