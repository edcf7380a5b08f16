import contextlib
import csv
import io
import random
import unicodedata
from itertools import zip_longest
from pathlib import Path

import openpyxl
import pytest

from tamis.errors import TamisError, UsageError
from tamis.inputs.comparisons import read_weights
from tamis.inputs.labels import read_labels
from tamis.inputs.seeds import read_seeds
from tamis.inputs.topic_files import read_topics
from tamis.topics.topic import Topic

from web import page


def seed_urls(path):
    return [seed.url for seed in read_seeds(path)]


def leading_weights(path):
    return [round(weight, 2) for weight in read_weights(path).values() if weight]


TOPICS = [
    Topic("astronomy", {"planet": 2, "red giant": 1.5}),
    Topic("café culture", {"crème brûlée": 0.5}),
]
TOML = """
[topics.astronomy]
keywords = { planet = 2, "red giant" = 1.5 }
[topics."café culture".keywords]
"crème brûlée" = 0.5
"""
TABLES = {
    "seeds": (
        seed_urls,
        [["name", "url"], ["Café, Inc.", "https://a.test/x,y"], ["Crème", "www.b.test"]],
        ["https://a.test/x,y", "https://www.b.test/"],
    ),
    "topics": (
        read_topics,
        [
            ["topic", "keyword", "weight"],
            *([t.name, *pair] for t in TOPICS for pair in t.keywords.items()),
        ],
        TOPICS,
    ),
    "labels": (
        read_labels,
        [["url", "topic"], ["https://a.test/x,y", "café culture"], ["b.test/2", "none"]],
        {"https://a.test/x,y": "café culture", "b.test/2": None},
    ),
    "comparisons": (
        leading_weights,
        [["", "load", "cpu", "memory"], ["load", 1, 2, 4], ["cpu", 0.5, 1, 2], ["memory", "1/4"]],
        [0.57, 0.29, 0.14],
    ),
}


def as_csv(rows, mark=",", **options):
    csv.writer(text := io.StringIO(), delimiter=mark, **options).writerows(rows)
    return text.getvalue()


def with_decimal_commas(rows):
    return [[str(c).replace(".", ",") if type(c) is float else c for c in row] for row in rows]


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in (["Our list"], [], *rows):
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED_AS = {
    "plain.csv": as_csv,
    "bom.csv": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "old mac.csv": lambda rows: as_csv(rows, lineterminator="\r"),
    "european.csv": lambda rows: as_csv(with_decimal_commas(rows), ";").encode("cp1252"),
    "declared.csv": lambda rows: "sep=|\r\n" + as_csv(rows, "|"),
    "tabs.tsv": lambda rows: as_csv(rows, "\t"),
    "unicode.txt": lambda rows: as_csv(rows, "\t").encode("utf-16"),
    "quoted.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "titled.csv": lambda rows: as_csv([["Our list", ""], [], rows[0], ["", ""], *rows[1:], []]),
    "numbered.csv": lambda rows: as_csv([[n or "#", *row] for n, row in enumerate(rows)]),
    "header twice.csv": lambda rows: as_csv([*rows[:2], rows[0], *rows[2:]]),
    "capitals.csv": lambda rows: as_csv([[f" {c.upper()} " for c in rows[0]], *rows[1:]]),
    "decomposed.csv": lambda rows: unicodedata.normalize("NFD", as_csv(rows)),
    "book.xlsx": as_workbook,
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAVED_AS)
@pytest.mark.parametrize("kind", TABLES)
def test_a_table_reads_the_same_however_it_was_saved(saved, kind, name):
    read, rows, expected = TABLES[kind]
    assert read(saved(SAVED_AS[name](rows), name)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a.test\nb.test/x,_y",
        "Sites to visit\n\n# first\nhttps://a.test/  # the best\n<https://b.test/x,_y>",
        "- https://a.test/\n2. https://b.test/x,_y",
        "https://a.test/ https://b.test/x,_y",
        "https://a.test/;https://b.test/x,_y",
    ],
)
def test_seeds_may_be_a_typed_list(saved, text):
    assert seed_urls(saved(text, "seeds.txt")) == ["https://a.test/", "https://b.test/x,_y"]


def test_a_list_of_one_address_keeps_its_comma(saved):
    address = "https://a.test/wiki/Washington,_D.C."
    assert seed_urls(saved(address, "seeds.txt")) == [address]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_topics_may_be_toml_from_any_editor(saved, encoding):
    assert read_topics(saved(TOML.replace("\n", "\r\n").encode(encoding), "t.toml")) == TOPICS


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("Topic\nbirds\nstars", [[], []]),
        ("birds: nest, beak\nstars: orbit", [["nest", "beak"], ["orbit"]]),
        ("birds,nest,beak\nstars,orbit", [["nest", "beak"], ["orbit"]]),
        ("birds,nest,2\n,beak,1\nstars,orbit,", [["nest", "beak"], ["orbit"]]),
        ("topic,keyword,notes\nbirds,nest,checked\nstars,orbit,", [["nest"], ["orbit"]]),
        ("topic,keyword\nbirds,nest\nBirds.,beak\nstars,orbit", [["nest", "beak"], ["orbit"]]),
        ("Our interests\n\nTopic\nbirds\nstars", [[], []]),
        (",Our interests\n,Thème\n,birds\n,stars", [[], []]),
        ("Theme,Search terms\nbirds,nest\nstars,orbit", [["nest"], ["orbit"]]),
        ("Thème;Mots-clés\nbirds;nest, beak\nstars;orbit", [["nest", "beak"], ["orbit"]]),
        ('topic,keywords\nbirds,"nest\nbeak"\nstars,orbit', [["nest", "beak"], ["orbit"]]),
        ("Our list,\nbirds:,stars:\nnest,orbit\nbeak,", [["nest", "beak"], ["orbit"]]),
        ('topic,keywords\nbirds,"nest, beak"\nstars,orbit', [["nest", "beak"], ["orbit"]]),
    ],
)
def test_topics_may_be_laid_out_in_several_ways(saved, text, keywords):
    topics = read_topics(saved(text))
    assert [topic.name for topic in topics] == ["birds", "stars"]
    assert [list(topic.keywords) for topic in topics] == keywords


def test_capitals_tell_a_topic_in_each_column_from_one_in_each_row(saved):
    for text in (
        "Birds,Stars,Fish\nnest,orbit,fin\n,Vega,",
        "Birds,nest\nStars,orbit,Vega\nFish,fin",
    ):
        topics = {topic.name: list(topic.keywords) for topic in read_topics(saved(text))}
        assert topics == {"Birds": ["nest"], "Stars": ["orbit", "Vega"], "Fish": ["fin"]}


def test_a_topic_may_be_named_like_a_header(saved):
    assert [topic.name for topic in read_topics(saved("plot\ntheme\nstyle"))][1:] == [
        "theme",
        "style",
    ]


def test_cells_that_are_hyperlinks_give_their_addresses(saved, tmp_path):
    book, urls = openpyxl.Workbook(), ["https://a.test/", "https://b.test/"]
    for row in (
        ["url", "topic"],
        ["Puffins", "birds"],
        [f'=HYPERLINK("{urls[1]}","Owls")', "birds"],
    ):
        book.active.append(row)
    book.active["A2"].hyperlink = urls[0]
    book.save(path := tmp_path / "links.xlsx")
    assert seed_urls(path) == list(read_labels(path)) == list(read_topics(path)[0].examples) == urls
    assert seed_urls(saved(f"- [Puffins]({urls[0]})\n- [Owls]({urls[1]})", "list.md")) == urls


@pytest.mark.parametrize("name", ["links.ods", "links.xls"])
def test_hyperlinks_are_read_from_other_workbooks_too(name):
    """Under a title, in the second column: two links, a HYPERLINK formula, an address, a link."""
    path = Path(__file__).parent / "fixtures" / name
    urls = [f"https://{site}.test/{'owls?x=1&y=2' * (site == 'b')}" for site in "abcde"]
    assert seed_urls(path) == list(read_labels(path)) == list(read_topics(path)[0].examples) == urls


def test_formulas_at_the_top_of_an_xls_file_are_read():
    """Saved by LibreOffice, on a second sheet: labelled by a text, by a cell, and by nothing."""
    path = Path(__file__).parent / "fixtures" / "formulas.xls"
    urls = ["https://a.test/", "https://b.test/%E9%B3%A5", "https://c.test/", "https://d.test/"]
    assert seed_urls(path) == urls
    assert len(read_labels(path)) == 4


def plain_workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("read", [read_seeds, read_labels])
def test_a_formula_that_computes_its_address_is_refused(read, tmp_path):
    paths = [Path(__file__).parent / "fixtures" / "computed.xls"]
    for formula in ('=HYPERLINK("https://a.test/"&B1,"Puffins")', '=IF(B1="","",HYPERLINK(C1))'):
        paths.append(tmp_path / f"{len(paths)}.xlsx")
        plain_workbook([formula, "birds"], ["https://b.test/", "birds"]).save(paths[-1])
    for path in paths:
        with pytest.raises(UsageError, match=r"line 1: .* HYPERLINK formula"):
            read(path)


def test_a_formula_that_is_filled_down_past_the_last_row_is_no_seed(tmp_path):
    rows = (["https://a.test/"], ['=IF(B2="","",HYPERLINK(B2))'])
    plain_workbook(*rows).save(path := tmp_path / "seeds.xlsx")
    assert seed_urls(path) == ["https://a.test/"]


@pytest.mark.parametrize(
    "top",
    [
        "a.test Our home page",
        "Hilltop: https://a.test/",
        "(https://a.test/)",
        "intranet:8080",
        '"example,org"',
        ",https://a.test/",
        "URL\nHilltop",
    ],
)
def test_a_seed_above_the_first_address_is_not_taken_for_a_title(saved, top):
    with pytest.raises(UsageError, match="put # before the line"):
        read_seeds(saved(f"{top}\nhttps://b.test/,Owls\nhttps://c.test/,Gulls"))


def test_a_second_column_of_addresses_is_read_only_if_there_is_nothing_else(saved):
    urls = [f"https://{site}.test/" for site in "abcd"]
    assert seed_urls(saved("{},{}\n{},{}".format(*urls))) == urls
    table = "url,shop\n{},https://x.test/\n{},\n{},\n,https://y.test/".format(*urls)
    assert seed_urls(saved(table)) == urls[:3]


@pytest.mark.parametrize(
    "text",
    [
        "Node.js sites\nhttps://a.test/\nhttps://b.test/",
        "Exported from seeds.xlsx\nhttps://a.test/\nhttps://b.test/",
        "Hilltop,https://a.test/,ann@a.test,see notes.txt,https://b.test/",
        "| name | url |\n|---|:--:|\n| A | https://a.test/ |\n| B | https://b.test/ |",
    ],
)
def test_what_only_resembles_an_address_is_no_error(saved, text):
    assert seed_urls(saved(text)) == ["https://a.test/", "https://b.test/"]


def test_no_address_beside_another_is_dropped_unsaid(saved, caplog):
    caplog.set_level("INFO", "tamis")
    assert len(seed_urls(saved("a.test\nb.test,c.test"))) == 3
    assert len(seed_urls(path := saved("Our sites\nwww.a.test,www.b.test\nwww.c.test"))) == 2
    assert f"Skipped in other columns of {path}: 1, from www.b.test" in caplog.messages


def test_a_first_label_is_kept_though_its_file_has_no_suffix(saved):
    assert list(read_labels(saved("Doc,Kind\nsoup,food\nstew.html,food"))) == ["soup", "stew.html"]


@pytest.mark.parametrize("kind", ["seeds", "topics", "labels"])
def test_a_cover_sheet_is_passed_over(tmp_path, kind):
    read, rows, expected = TABLES[kind]
    book = plain_workbook(["Read me"], ["Exported in May"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert read(path) == expected


def test_a_list_of_names_is_no_cover_for_a_sheet_of_seeds(tmp_path):
    book = plain_workbook(["birds"], ["stars"])
    sheet = book.create_sheet()
    for row in TABLES["seeds"][1]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert [topic.name for topic in read_topics(path)] == ["birds", "stars"]


@pytest.mark.parametrize(
    ("read", "rows"),
    [
        (read_seeds, [["https://a.test/"], ["#REF!"]]),
        (read_topics, [["topic", "keyword", "weight"], ["birds", "nest", "#DIV/0!"]]),
        (read_topics, [["topic", "keyword"], ["birds", "nest"], ["#N/A", "orbit"]]),
        (read_labels, [["url", "topic"], ["https://a.test/", "#N/A"]]),
    ],
)
def test_the_error_of_a_formula_is_no_empty_cell(tmp_path, read, rows):
    plain_workbook(*rows).save(path := tmp_path / "book.xlsx")
    with pytest.raises(UsageError, match=f"line {len(rows)}: .*#"):
        read(path)


def test_the_command_line_says_how_it_read_its_files_before_it_crawls(tamis, serve, tmp_path):
    web, book = serve({"/": page("Puffins", "They nest on cliffs.")}), plain_workbook(["old.test"])
    book.active.sheet_state = "hidden"
    for row in (["Our sites"], [web.url]):
        (book["Sites"] if "Sites" in book else book.create_sheet("Sites")).append(row)
    book.create_sheet("Notes").append(["Ask Ann"])
    book.save(tmp_path / "s.xlsx")
    (tmp_path / "t.csv").write_text("topic,keywords,owner\nbirds,nest,Ann")
    said = tamis("crawl", "--seeds", "s.xlsx", "--topics", "t.csv", cwd=tmp_path).stderr
    assert said.splitlines()[:5] == [
        "Only the sheet 'Sites' of s.xlsx is read.",
        "Skipped as titles in s.xlsx: Our sites",
        f"Start addresses in s.xlsx: 1, from {web.url}/",
        "Columns of t.csv that are not read: owner",
        "Topics in t.csv: birds (nest)",
    ]


SUBJECTS = [
    ["astronomy", "planet", "telescope", "comet"],
    ["cooking", "oven", "recipe", "flour"],
    ["football", "goalkeeper", "league", "referee"],
    ["music", "guitar", "melody", "choir"],
]
IN_FRENCH = [
    ["astronomie", "planète", "étoile", "lune"],
    ["cuisine", "recette", "farine", "gâteau"],
]


@pytest.mark.parametrize("by_columns", [False, True])
@pytest.mark.parametrize(
    "topics",
    [
        *([each[:words] for each in SUBJECTS[:count]] for count, words in [(3, 3), (4, 2), (2, 4)]),
        [SUBJECTS[0], SUBJECTS[1], SUBJECTS[2][:2]],
        IN_FRENCH,
    ],
)
def test_the_words_tell_whether_topics_are_in_rows_or_in_columns(saved, topics, by_columns):
    lines = zip_longest(*topics, fillvalue="") if by_columns else topics
    found = read_topics(saved("\n".join(map(",".join, lines))))
    assert [[topic.name, *topic.keywords] for topic in found] == topics


@pytest.mark.parametrize(
    "keywords",
    [
        '"planet, comet","oven, flour",guitar',
        "planet,oven,music\ncomet,flour,choir",
        "planet,oven,",
    ],
)
def test_untidy_columns_are_not_taken_for_rows(saved, keywords):
    with pytest.raises(UsageError, match="end each name in line 1 with a colon"):
        read_topics(saved(f"astronomy,cooking,music\n{keywords}"))
    found = read_topics(saved(f"astronomy:,cooking:,music:\n{keywords}"))
    assert [topic.name for topic in found] == ["astronomy", "cooking", "music"]


def test_meaning_outweighs_a_first_row_in_capitals(saved):
    found = read_topics(saved("```\nAstronomy,Mars,Venus\ncooking,oven,flour\n```"))
    assert [topic.name for topic in found] == ["Astronomy", "cooking"]


def test_an_example_file_is_found_beside_its_topics_file(saved):
    example = saved("<title>Puffins</title><p>They nest on cliffs.", "puffins.html")
    (birds,) = read_topics(saved("topic,example\nbirds,puffins.html\n,https://a.test"))
    assert list(birds.examples) == [str(example), "https://a.test/"]
    assert "cliffs" in birds.examples[str(example)]
    with pytest.raises(UsageError, match="must be http or https addresses"):
        read_topics(saved("topic,example\nbirds,puffins.html"), files=False)


@pytest.mark.parametrize(
    ("read", "name", "text", "said"),
    [
        (read_seeds, "s.txt", "\n\na.test\nnot an address", "line 4: 'not an address' is not"),
        (read_seeds, "s.txt", "https://a.test/ Our home page", "line 1: .* holds a space"),
        (read_seeds, "s.txt", "ftp://a.test/", "not an http or https address"),
        (read_seeds, "s.txt", "http:/a.test\nhttps://b.test/", "line 1: 'http:/a.test' is not"),
        (read_seeds, "s.csv", "https//a.test,https://b.test", "'https//a.test' is not"),
        (read_topics, "t.csv", "cat,dog,cow\npig,goat,sheep", "each row, or in each col"),
        (read_topics, "t.csv", "Field,Keywords\nbirds,nest", "name its first column topic"),
        (read_seeds, "s.csv", "name,url", "holds no web address"),
        (read_seeds, "s.xlsx", "a.test", "not a workbook"),
        (read_topics, "t.csv", 'a,b\nc,"d\ne,f', "line 2: a quotation mark is never closed"),
        (read_topics, "t.csv", "topic,keyword,weight\na,b,1,5", "a decimal comma has split"),
        (read_topics, "t.csv", "topic;keyword;weight\na;b;1,500", "could mean two things"),
        (read_topics, "t.csv", "topic,keyword,weight\na,b,2\nTotal,,2", "line 3: .* no keyword"),
        (read_topics, "t.csv", "a,b,2\na,c,1\na,d,#DIV/0!", "line 3: .* failed with #DIV"),
        (read_topics, "t.csv", "topic,notes\na,b", "name the other columns"),
        (read_topics, "t.toml", "[a]\nkeyword = ['b']", "expected keywords or examples"),
        (read_topics, "t.toml", "a = " + "9" * 5000, "not valid TOML"),
        (read_topics, "t.toml", '[a]\nexamples = ["\\u0000"]', "There is no file"),
        (read_topics, "t.csv", "topic,example\na," + "b" * 300, "There is no file"),
        (read_labels, "l.csv", "a.test,birds\na.test,stars", "line 2: .* Keep one label"),
        (read_labels, "l.csv", "url,topic\na.test,birds\nThe end", "line 3: 'The end' is not"),
        (read_labels, "l.json", '[{"url": "a.test", "topic": "b"}]', "Save it as JSON Lines"),
        (read_labels, "l.jsonl", '// note\n{"url": "a.test", "topic": "b"}', "line 1: expected"),
        (read_weights, "c.csv", ",load,cpu\nload,1,n/a\ncpu,,1", "line 2: 'n/a' is not a number"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_wrong_or_could_mean_two_things_is_named(saved, read, name, text, said):
    with pytest.raises(UsageError, match=said):
        read(saved(text, name))


SPLINTERS = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n\0#/:=[]{}\\.-%\xff\x1f"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"sep=", b"1e999", b"nan", b"1/0", b"http://", b"\\ud800"),
    *(b"xn--", b"[" * 2000, b"9" * 5000, b"a." * 3000, "²٣".encode(), b"examples=['.']\n"),
]


def mangled(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        moved = data[chance.randrange(len(data) + 1) :][:20]
        splinter = chance.choice([b"", moved, *chance.sample(SPLINTERS, 3)])
        data = data[:start] + splinter + data[start + chance.choice([0, 0, 1, 8]) :]
    return data


@pytest.mark.parametrize(
    ("read", "name", "content"),
    [
        *((read, "f.csv", as_csv(rows).encode()) for read, rows, _ in TABLES.values()),
        (read_seeds, "f.txt", b"a.test\nhttps://b.test:8080/x?y=1\nhttp://[::1]/"),
        (read_topics, "f.txt", b"birds: nest, beak\nstars,orbit,2"),
        (read_topics, "f.toml", TOML.encode()),
        (read_labels, "f.jsonl", b'{"url": "a.test", "topic": "b"}\n{"url": "c", "topic": null}'),
        (read_labels, "f.xlsx", as_workbook(TABLES["labels"][1])),
    ],
    ids=lambda value: value if isinstance(value, str) else getattr(value, "__name__", ""),
)
def test_a_mangled_file_gives_a_result_or_a_message(saved, read, name, content):
    for seed in range(300):
        with contextlib.suppress(TamisError):
            read(saved(mangled(content, random.Random(seed)), name))
