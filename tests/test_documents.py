"""PDF and office files: which are read, and what it may cost."""

import pytest

from tamis.content.documents import supervisor
from tamis.content.formats import read
from tamis.net.content_encoding import UnreadableError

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
        patch.setattr(supervisor, limit, value)
        with pytest.raises(UnreadableError, match=said) as refusal:
            text_of(strokes)
    assert refusal.value.outcome == "too large"
    assert text_of(NOTE) == "The ferry leaves at noon."
