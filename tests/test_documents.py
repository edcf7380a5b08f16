"""PDF and office files: which are read, and what it may cost."""

import io
import zipfile

import openpyxl
import pytest

from tamis.content.documents import supervisor
from tamis.content.formats import read
from tamis.net.content_encoding import UnreadableError
from tamis.net.media_types import TYPES_BY_SUFFIX

from pdfs import packed, pdf, printed, stream
from web import Reply, page

NOTE = pdf(printed("The ferry leaves at noon."))


def text_of(body):
    return read(body, "http://a.test/", {}).text


def nested_forms():
    """Each form draws the next one ten times."""
    forms = [
        stream("/X Do " * 10, f"/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X {n} 0 R>>>>")
        for n in range(4, 14)
    ]
    last = stream("0 0 m 9 9 l S", "/Subtype/Form/BBox[0 0 9 9]")
    return pdf("/X Do", extra=[*forms, last], resources="/XObject<</X 3 0 R>>")


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        for name, text in members.items():
            package.writestr(name, text, zipfile.ZIP_DEFLATED * (name != "mimetype"))
    return file.getvalue()


def word_file(*paragraphs):
    runs = "".join(f"<p><r><t>{text}</t></r></p>" for text in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped(
        {
            "word/document.xml": f'<document xmlns="{space}"><body>{runs}</body></document>',
            "docProps/core.xml": "<core><title>Minutes</title><creator>The clerk</creator>"
            "<created>2020-05-17T10:00:00Z</created></core>",
        }
    )


def open_document(kind, content):
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in {"o": "office", "t": "text", "d": "drawing"}.items()
    )
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f'<o:document-content {spaces} xmlns:x="http://www.w3.org/1999/xlink">'
            f"<o:body><o:{kind}>{content}</o:{kind}></o:body></o:document-content>",
        }
    )


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SLIDE = "<d:page><d:frame><d:text-box><t:p>Tides and times</t:p></d:text-box></d:frame></d:page>"
OFFICE_FILES = {
    "a.docx": (word_file("We met.", "We parted."), "We met.\n\nWe parted."),
    "b.xlsx": (workbook(["Route", "Fare"], ["Island", 4.5]), "Route\tFare\nIsland\t4.5"),
    "c.odt": (open_document("text", '<t:p>See <t:a x:href="/on">this</t:a></t:p>'), "See this"),
    "d.odp": (open_document("presentation", SLIDE), "Tides and times"),
    "e.rtf": (rb"{\rtf1 Caf\'e9 open\par}", "Café open"),
}


@pytest.mark.parametrize("vague_type", [None, "application/octet-stream"])
def test_office_files_are_crawled_and_their_links_followed(serve, collection, vague_type):
    files = {
        f"/{name}": Reply(body, type=vague_type or TYPES_BY_SUFFIX[name[1:]])
        for name, (body, _) in OFFICE_FILES.items()
    }
    files["/backup"] = Reply(zipped({"notes.txt": "Not a document"}), type="application/zip")
    web = serve({"/": page("Home", *files), "/on": page("Onward"), **files})
    report = collection.crawl(web.url, delay=0)
    found = {each.url.rpartition("/")[2]: each for each in collection.pages()}
    assert all(found[name].text == text for name, (_, text) in OFFICE_FILES.items())
    assert (found["a.docx"].title, found["on"].title) == ("Minutes", "Onward")
    assert report.outcomes["not a document"] == 1


def test_office_files_are_imported_and_those_that_fail_are_named(tamis, tmp_path):
    (folder := tmp_path / "files").mkdir()
    lock = "<</Filter/Standard/V 1/R 2/P -4/O({0})/U({0})>>".format("x" * 32)
    bad = {
        "torn.docx": word_file("Half")[:200],
        "vast.docx": word_file(*["ab"] * 3_000_000),
        "locked.pdf": pdf("", extra=[lock], trailer="/Encrypt 3 0 R/ID[(a)(a)]"),
    }
    for name, body in ({name: body for name, (body, _) in OFFICE_FILES.items()} | bad).items():
        (folder / name).write_bytes(body)
    said = tamis("import", folder).stderr
    assert "torn.docx: unreadable" in said and "vast.docx: too large" in said
    assert "locked.pdf: unreadable (it is encrypted)" in said
    assert {row["text"] for row in tamis.rows("export")} == {t for _, t in OFFICE_FILES.values()}


def test_a_file_has_its_date_and_author_and_heeds_its_headers():
    found = read(word_file("We met."), "http://a.test/", {"x-robots-tag": "noai, nofollow"})
    assert (found.date, found.author, found.opt_out) == ("2020-05-17", "The clerk", True)
    assert "nofollow" in found.robots


def test_a_pdf_is_read_under_whatever_vague_type_it_is_served(serve, collection):
    kinds = """binary/octet-stream application/x-pdf application/download application/acrobat
        application/force-download application/x-download application/unknown text/pdf""".split()
    files = {
        f"/{n}": Reply(pdf(printed(f"Served as {kind}")), type=kind) for n, kind in enumerate(kinds)
    }
    files["/named"] = Reply(
        NOTE, headers={"Content-Disposition": 'attachment; filename="a.PDF"'}, type="image/jpeg"
    )
    files["/login"] = Reply(page("Members", text="For members."), type="application/pdf")
    files["/noise"] = Reply(b"\0\1\2\3", type="application/download")
    report = collection.crawl(serve({"/": page("Home", *files), **files}).url, delay=0)
    assert {each.text for each in collection.pages()} >= {
        "The ferry leaves at noon.",
        "For members.",
        *(f"Served as {kind}" for kind in kinds),
    }
    assert report.outcomes["not a document"] == 1


def test_an_import_goes_on_past_a_pdf_that_expands_hugely(tamis, tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "a.pdf").write_bytes(nested_forms())
    (folder / "b.pdf").write_bytes(NOTE)
    assert "a.pdf: too large (reading it takes over" in tamis("import", folder).stderr
    assert [row["text"] for row in tamis.rows("export")] == ["The ferry leaves at noon."]


@pytest.mark.parametrize(
    ("limit", "value", "said"), [("MOST_MEMORY", 2**27, "128 MB"), ("MOST_SECONDS", 0.05, "0.05 s")]
)
def test_a_document_is_refused_at_either_limit_and_the_next_is_read(limit, value, said):
    strokes = pdf(packed(b"1 1 m 5 7 l S\n" * 3_000_000, times=2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(supervisor, "MOST_SECONDS", 120)  # So that memory always runs out first.
        patch.setattr(supervisor, limit, value)
        with pytest.raises(UnreadableError, match=said) as refusal:
            text_of(strokes)
    assert refusal.value.outcome == "too large"
    assert text_of(NOTE) == "The ferry leaves at noon."
