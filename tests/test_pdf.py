"""From the printed pages of a PDF to text that reads as its author wrote it."""

import textwrap

import pytest

from tamis.content.documents.pdf import read_pdf

from pdfs import pdf, printed, stream

FERRY = (
    "The ferry leaves the harbour at noon and calls at both of the islands before it turns for"
    " home, so that those who live there can shop in town and still be back by dark."
)
STORM = (
    "In a storm it stays in port and the post goes over by air, which costs the council more in a"
    " week than the boat does in a month, as the auditors have said more than once."
)


def wrapped(text, width=40):
    return textwrap.wrap(text, width)


def text_of(*pages, **options):
    return read_pdf(pdf(*pages, **options)).text


def drawn(glyphs, spans=False):
    """One line, whose glyphs are listed as they look from the left. Each stands for its text."""
    known = sorted(set(glyphs) - {" "})
    codes = {glyph: f"<{65 + number:x}>" for number, glyph in enumerate(known)} | {" ": "<20>"}
    said = {glyph: glyph.encode("utf-16-be").hex() for glyph in codes}
    pairs = "".join(f"{codes[glyph]}<{said[glyph]}>" for glyph in known)
    table = f"1 begincodespacerange<00><ff>endcodespacerange {len(known)} beginbfchar{pairs}"
    shows = [
        f"/Span<</ActualText<feff{said[glyph]}>>>BDC{codes[glyph]}Tj EMC "
        if spans and glyph != " "
        else f"{codes[glyph]}Tj "
        for glyph in glyphs
    ]
    if not spans:
        shows = [f"<{''.join(codes[glyph][1:-1] for glyph in glyphs)}>Tj"]
    page = f"BT /F 10 Tf 72 720 Td {''.join(shows)} ET"
    return text_of(page, extra=[stream(f"{table}endbfchar")], font="/ToUnicode 3 0 R")


def test_wrapped_lines_are_joined_and_other_breaks_are_kept():
    lines = [*wrapped(FERRY), "", *wrapped(STORM), "", "Bring:", "- a coat", "- a ticket"]
    page = printed("Crossings", y=750, size=16) + printed(*lines)
    assert text_of(page) == f"Crossings\n\n{FERRY}\n\n{STORM}\n\nBring:\n- a coat\n- a ticket"


def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word():
    lines = ["A year-round service to the is-", "lands, and later a year-", "round one to Saint-"]
    assert text_of(printed(*lines, "Malo.")) == (
        "A year-round service to the islands, and later a year-round one to Saint-Malo."
    )


@pytest.mark.parametrize("is_by_row", [False, True])
def test_columns_are_read_one_after_another(is_by_row):
    left, right = wrapped(FERRY, 32), wrapped(STORM, 32)
    cells = [
        (row, x, line) for x, side in ((72, left), (300, right)) for row, line in enumerate(side)
    ]
    page = printed("The harbour board reports on a year of crossings", y=750) + "".join(
        printed(line, x=x, y=700 - 12 * row)
        for row, x, line in (sorted(cells) if is_by_row else cells)
    )
    assert text_of(page).split("\n\n")[1:] == [FERRY, STORM]


def test_a_justified_line_with_wide_spaces_is_no_row_of_a_table():
    stretched = printed("at", y=708) + printed("both", x=156, y=708) + printed("of", x=252, y=708)
    page = printed("The ferry leaves daily and calls") + stretched + printed("the isles.", y=696)
    assert text_of(page) == "The ferry leaves daily and calls at both of the isles."


def test_a_table_is_read_row_by_row():
    rows = [(f"The crossing to island {n}", f"From quay {n} at noon daily") for n in "ABCDE"]
    page = "".join(
        printed(a, y=700 - 12 * n) + printed(b, x=300, y=700 - 12 * n)
        for n, (a, b) in enumerate(rows)
    )
    assert text_of(page) == "\n".join(map(" ".join, rows))


def test_running_heads_and_page_numbers_are_set_aside_and_a_sentence_runs_on():
    lines = wrapped(f"{FERRY} {STORM}")
    pages = [
        printed("Harbour Board", y=760)
        + printed(*lines[3 * n : 3 * n + 3])
        + printed(f"{n + 7}", y=40)
        for n in range(3)
    ]
    found = read_pdf(pdf(*pages))
    assert (found.text, found.aside) == (f"{FERRY} {STORM}", "Harbour Board")


def test_a_last_line_that_differs_in_its_figures_is_no_page_number():
    pages = [printed(*wrapped(FERRY)) + printed(f"Total: {due}", y=40) for due in (120, 340, 95)]
    assert all(f"Total: {due}" in text_of(*pages) for due in (120, 340, 95))


def test_a_page_that_is_turned_or_cropped_reads_as_it_is_shown():
    turned = f"0 1 -1 0 800 0 cm {printed(*wrapped(FERRY))}"
    assert text_of(turned, page="/Rotate 90") == FERRY
    both = printed("Shown") + printed("Cut off", y=100)
    assert text_of(both, page="/CropBox[0 400 612 792]") == "Shown"


def test_accents_join_the_letters_that_they_stand_over():
    shown = "[(M\xa8)600(unchen, gar\xb8)600(con, cafe)600(\xb4, `x` and 2^n)]TJ"
    assert text_of(f"BT /F 10 Tf 72 720 Td {shown} ET") == "München, garçon, café, `x` and 2^n"


def test_ligatures_are_spelled_out():
    assert drawn([*"o", "\ufb03", *"ce ", "\ufb02", *"oor"]) == "office floor"


@pytest.mark.parametrize("spans", [False, True], ids=["by its font", "by spans"])
@pytest.mark.parametrize(
    ("glyphs", "text"),
    [
        (["ب", "لا", *"طلا لصو"], "وصل الطلاب"),
        (["ب", "\ufefc", *"طلا لصو"], "وصل الطلاب"),
        (["في", *" ءاج"], "جاء في"),
        ([*".2021 ماع (Debian 12) ماظن"], "نظام (Debian 12) عام 2021."),
        ([*"%12.5 ةبسنب"], "بنسبة 12.5%"),
        ([*"םירפס 2020-05-17 םויב"], "ביום 2020-05-17 ספרים"),
        ([*"They say םלוע םולש to greet us"], "They say שלום עולם to greet us"),
    ],
    ids=["lam-alef", "its shape", "ligature", "Latin", "per cent", "Hebrew", "quoted"],
)
def test_lines_from_the_right_come_in_reading_order(glyphs, text, spans):
    assert drawn(glyphs, spans) == text


def test_a_stroke_that_stretches_a_word_is_left_out_whatever_it_is_called():
    shapes = "<</A 4 0 R/B 5 0 R/C 4 0 R>>"
    font = (
        "/Font<</G<</Type/Font/Subtype/Type3/FontBBox[0 0 600 700]/FontMatrix[.001 0 0 .001 0 0]"
        f"/CharProcs{shapes}/Encoding<</Differences[65/A/B/C]>>/FirstChar 65/LastChar 67"
        "/Widths[600 600 600]/ToUnicode 3 0 R>>>>"
    )
    names = stream("3 beginbfchar<41><0646><42><0021><43><0645>endbfchar")
    letter, stroke = (stream(f"600 0 0 0 600 {top} d1 0 0 600 {top} re f") for top in (700, 90))
    page = "BT /G 10 Tf 72 720 Td (ABC) Tj ET"
    assert text_of(page, extra=[names, letter, stroke], resources=font) == "من"


def test_what_a_pdf_says_of_itself_and_its_links_are_read():
    about = "<</Title(Fares)/Author(Harbour Board)/CreationDate(D:20200517100000Z)>>"
    link = "/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(http://a.test/x)>>>>]"
    found = read_pdf(pdf(printed("Fares"), extra=[about], trailer="/Info 3 0 R", page=link))
    assert (found.title, found.author, found.date) == ("Fares", "Harbour Board", "2020-05-17")
    assert found.links == [("http://a.test/x", "")]
