"""What is taken for a page's main text, as plain text and as Markdown."""

import json
from itertools import cycle

import pytest

from tamis.content import html
from tamis.content.markdown import markdown_of

URL = "http://site.test/guide/page.html"
KILN = (
    "The kiln is lit on Friday evening, and two people watch it in turns until Sunday morning.",
    "Pine burns fast and leaves little ash, so it is saved for the last hours of the firing.",
    "Nobody opens the door before Wednesday, because a pot that cools too quickly will crack.",
)
GLAZE = (
    "A glaze of wood ash and clay runs when it melts, so leave a finger's width bare at the foot.",
    "Sieve it twice, let it stand for a night, and pour off the water that gathers on the top.",
)
NOTICE = (
    "This site and its partners keep cookies on your device, to count visits and to pick adverts. "
    "You may refuse those that the site does not need, and you can change your mind later on."
)


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def bare(body, head=""):
    """A page with few class names, which is read by rule."""
    return (
        f'<title>Pottery</title>{head}<nav><a href="/">Front page</a></nav>{body}'
        "<footer>Printed by the guild.</footer>"
    )


def themed(body, head=""):
    """A page in a theme with many kinds of box."""
    names = "bowls jugs plates tiles vases mugs lamps beads urns cups jars pans pots lids".split()
    panels = "".join(
        f'<div class="{name}"><a href="/{name}">{which} {name}</a></div>'
        for name in names
        for which in ("All", "New")
    )
    return bare(f'<div class="top">{panels}</div><div class="wrap">{body}</div>', head)


def read(markup):
    return html.read_html(html.parse(markup.encode(), "text/html; charset=utf-8"), URL)


def markdown(markup):
    return markdown_of(html.parse(markup.encode(), "text/html; charset=utf-8"), URL)


def story(more=""):
    return f"<article><h1>Firing</h1>{paragraphs(KILN)}{more}</article>"


either = pytest.mark.parametrize("dressed", [bare, themed])


@either
def test_the_story_is_the_text_and_the_rest_is_aside(dressed):
    document = read(dressed(story()))
    assert document.text == "\n\n".join(["Firing", *KILN]) and document.prose is None
    assert {"Front page", "Printed by the guild."} <= set(document.aside.split("\n"))


@either
def test_every_section_is_kept_whatever_it_is_named(dressed):
    sections = (
        f'<section id="related-work"><h2>Related work</h2><p>{GLAZE[0]}</p></section>'
        f'<div class="sidebar"><p>{GLAZE[1]}</p></div>'
        '<section id="cookie-objects"><h2>Cutters</h2><pre>cut(cookie)</pre><p>That is all.</p>'
    )
    document = read(dressed(story(sections)))
    assert all(part in document.text for part in (*KILN, *GLAZE, "Related work", "cut(cookie)"))
    assert "cut(cookie)" not in document.prose and KILN[0] in document.prose


@either
def test_a_long_manual_is_whole(dressed):
    entries = "".join(
        f'<dl class="function"><dt>fire_{n}(pot)</dt><dd><p>{KILN[n % 3]} ({n})</p>'
        f'<div class="added"><p>New in {n}.0.</p></div></dd></dl>'
        for n in range(600)
    )
    text = read(dressed(f"<h1>Functions</h1>{entries}")).text
    assert text.count("fire_") == text.count("New in") == 600


@either
def test_accordions_and_tabs_are_kept(dressed):
    folded = (
        '<button aria-expanded="false" aria-controls="one">Does it run?</button>'
        f'<div id="one" hidden><p>{GLAZE[0]}</p></div>'
        f'<div role="tabpanel" style="display:none"><p>{GLAZE[1]}</p></div>'
    )
    text = read(dressed(story(folded))).text
    assert all(part in text for part in ("Does it run?", *GLAZE))


@either
def test_the_answers_in_a_thread_are_kept(dressed):
    answers = "".join(
        f'<div class="comment"><a href="/u/{n}">potter{n}</a>'
        f'<div class="said"><p>{text}</p></div></div>'
        for n, text in enumerate((*KILN[1:], *GLAZE))
    )
    head = '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'
    text = read(dressed(f"<main><h1>How long?</h1><p>{KILN[0]}</p>{answers}</main>", head)).text
    assert all(part in text for part in (*KILN, *GLAZE))


@either
def test_a_product_keeps_its_price_and_its_table(dressed):
    product = (
        '<main><h1>Salt jar</h1><div class="cost">€24.50</div><button>Buy now</button>'
        f'<div class="about">{paragraphs(GLAZE)}</div>'
        "<table><tr><th>Height<td>12 cm<tr><th>Clay<td><p>Stoneware</p></table></main>"
    )
    text = read(dressed(product, '<meta property="og:type" content="product">')).text
    assert all(part in text for part in ("Salt jar", "€24.50", "Height\t12 cm\nClay\tStoneware"))
    assert "Buy now" not in text


@either
@pytest.mark.parametrize("box", ['class="cookieBar"', 'class="x7"', 'role="dialog"'])
def test_a_cookie_notice_is_dropped_however_long(dressed, box):
    notice = f"<div {box}>{paragraphs(f'{NOTICE} {n}' for n in range(30))}<button>OK</button></div>"
    document = read(dressed(f"{notice}<div>{paragraphs(KILN)}</div>"))
    assert document.text == "\n\n".join(KILN) and NOTICE in document.aside


def test_a_story_that_is_only_in_json_ld():
    data = json.dumps({"@graph": [{"@type": "Article", "articleBody": "\n".join(KILN)}]})
    markup = bare("<div>Loading</div>", f'<script type="application/ld+json">{data}</script>')
    assert read(markup).text == markdown(markup) == "\n\n".join(KILN)


def test_an_unclosed_menu_does_not_swallow_the_page():
    links = '<a href="/a">A</a> <a href="/b">B</a> <a href="/c">C</a>'
    assert KILN[1] in read(f"<p>Welcome</p><nav>{links}<h1>Firing</h1>{paragraphs(KILN * 9)}").text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>6</sup> and 2<sup>n+1</sup> on the 1<sup>st</sup>", "10^6 and 2^(n+1) on the 1st"),
        ("H<sub>2</sub>O and x<sub>i</sub>", "H2O and x_i"),
        ('In 1990<sup><a href="#note">2</a></sup>', "In 1990[2]"),
        ("<ruby>陶<rp>(</rp><rt>とう</rt><rp>)</rp>器<rt>き</rt></ruby>です", "陶器です"),
        ("So <math><msup><mi>x</mi><mn>10</mn></msup></math>", "So $x^{10}$"),
        (
            '<span class="mwe-math-element"><span style="display: none"><math alttext="a_1">'
            '<mi>a</mi></math></span><img alt="a_1"></span> holds',
            "$a_1$ holds",
        ),
        ('If <script type="math/tex">a<b</script>', "If $a<b$"),
        ('Ash<span class="mw-editsection">[<a href="/e">edit</a>]</span>', "Ash"),
        ('Ash<a href="#ash">¶</a> <a href="#op"><code>#</code></a>', "Ash #"),
        ("<span>Size</span><span>XL</span> <b>W</b><i>ord</i>", "Size XL Word"),
        ("<i>It ends.</i><i>See</i> <i>os.</i><i>Path</i>", "It ends. See os.Path"),
        ("One&nbsp; line<br> and <b> another</b>", "One line\nand another"),
    ],
)
def test_inline_markup_keeps_its_meaning(markup, text):
    assert read(f"<p>{markup}</p>").text == text


@pytest.mark.parametrize(
    "listing",
    [
        '<pre><code class="language-python">if hot:\n    wait()</code></pre>',
        '<div class="highlight-python3"><div class="highlight"><pre><span class="linenos">1</span>'
        'if hot:\n<span class="linenos">2</span>    wait()\n</pre></div></div>',
        '<div class="language-python highlight"><table class="highlighttable">'
        '<tr><td class="linenos">'
        '<div><pre>1\n2</pre></div><td class="code"><div>'
        "<pre><code>if hot:\n    wait()</table></div>",
        '<div class="highlight"><table class="lntable"><tr>'
        '<td><pre><code><span class="lnt">1\n</span>'
        '<span class="lnt">2\n</span></code></pre><td><pre>'
        '<code data-lang="python">if hot:\n    wait()'
        "</table></div>",
        '<div class="language-python"><div><pre><code><table class="rouge-table"><tr>'
        '<td class="rouge-gutter"><pre class="lineno">1\n2\n</pre><td class="rouge-code">'
        "<pre>if hot:\n    wait()\n</pre></table></code></pre></div></div>",
        '<table class="lang-python"><tr><td class="blob-num"><td class="blob-code">if hot:'
        '<tr><td class="blob-num"><td class="blob-code">    wait()</table>',
        '<pre data-language="python"><button>Copy</button>'
        "<div>if hot:</div><div>    wait()</div></pre>",
        '<pre class="brush: python">if hot:<br>&nbsp;&nbsp;&nbsp;&nbsp;wait()</pre>',
    ],
    ids=["plain", "Sphinx", "MkDocs", "Hugo", "Rouge", "a row a line", "a box a line", "breaks"],
)
def test_code_is_fenced_with_its_language_and_no_line_numbers(listing):
    markup = bare(story(listing))
    assert markdown(markup).endswith(f"{KILN[-1]}\n\n```python\nif hot:\n    wait()\n```")
    assert read(markup).text.endswith(f"{KILN[-1]}\n\nif hot:\n    wait()")


@either
def test_markdown_has_the_same_blocks_and_whole_links(dressed):
    more = (
        '<h2>Ash<a href="#ash">¶</a></h2><img src="ash.png" alt="Ash">'
        '<div class="share"><a href="/s">Pass it on</a></div>'
        '<p>&nbsp;See <a href="glaze.html#sieve">how</a> and <a href="#ash">above</a>, for '
        '<math alttext="a_1"></math> and the other weights in the long table of recipes.&nbsp;</p>'
    )
    assert markdown(dressed(story(more))).split("\n\n") == [
        "# Firing",
        *KILN,
        "## Ash",
        "![Ash](http://site.test/guide/ash.png)",
        f"See [how](http://site.test/guide/glaze.html#sieve) and [above]({URL}#ash), for $a_1$ "
        "and the other weights in the long table of recipes.",
    ]


def test_only_a_table_of_data_is_a_table_in_markdown():
    data = "<table><tr><th>Cone<th>Heat<tr><td>6<td>1222</table>"
    text = markdown(f"<table><tr><td><h1>Cones</h1><p>{KILN[0]}</p>{data}<td>{KILN[1]}</table>")
    table = "| Cone | Heat |\n| --- | --- |\n| 6 | 1222 |"
    assert text.split("\n\n") == ["# Cones", KILN[0], table, KILN[1]]


def test_deep_nesting_does_not_multiply_the_text():
    markup = "<ul><li><blockquote>" * 400 + "<pre>" + "a\n" * 1000
    assert len(read(markup).text) < 2000 and len(markdown(markup)) < 40_000


@either
def test_a_page_of_excerpts_is_an_index_and_a_story_is_not(dressed):
    excerpts = "".join(
        f'<article><h2><a href="/post/{n}">Firing number {n}</a></h2><p>{text}</p></article>'
        for n, text in enumerate((*KILN, *GLAZE))
    )
    links = "".join(f'<li><a href="/post/{n}">The firing of the year {n}</a>' for n in range(20))
    assert read(dressed(f"<main><h1>Tag: kilns</h1>{excerpts}</main>")).is_index
    assert read(dressed(f"<main><h1>Archive</h1><ul>{links}</ul></main>")).is_index
    sections = "".join(f'<h2><a href="#{n}">Part {n}</a></h2><p>{GLAZE[0]}</p>' for n in range(5))
    assert not read(dressed(story(sections))).is_index


@either
def test_an_api_manual_keeps_what_it_calls_signatures_and_comments(dressed):
    members = "".join(
        f'<section class="member"><h3>fire_{n}</h3><div class="signature">fire_{n}(pot: Pot): Pot'
        f'</div><div class="doc-comment"><p>{KILN[n % 3]} ({n})</p></div></section>'
        for n in range(40)
    )
    text = read(dressed(f"<main><h1>Class Kiln</h1>{members}</main>")).text
    assert text.count("(pot: Pot)") == 40 and all(f". ({n})" in text for n in range(40))


JUGS = [
    (f"Salt glazed jug, pattern {letter}", price)
    for letter, price in zip("ABCDEFGH", cycle((24, 24, 31)), strict=False)
]


def card(name, price):
    link = f'<div class="name"><a href="/{name[-1]}">{name}</a></div>'
    return (
        f'<div class="card">{link}<div class="sum">£{price}.00</div><div class="unit">/</div></div>'
    )


def test_each_card_of_a_shop_keeps_its_name_and_its_price():
    grid = "".join(card(*jug) for jug in JUGS)
    document = read(themed(f'<h1>Jugs</h1>{paragraphs(KILN)}<div class="grid">{grid}</div>'))
    assert all(f"{name}\n\n£{price}.00" in document.text for name, price in JUGS)
    assert document.is_index and "/" not in document.text


def test_a_product_keeps_a_description_that_opens_as_a_dialog_and_is_no_index():
    item = json.dumps({"@type": "Product", "description": "\n".join(GLAZE)})
    body = (
        f'<h1>Ash glaze</h1><div class="sum">£9.00</div><p>{KILN[0]}</p>'
        f'<div class="sheet" role="dialog">{paragraphs(GLAZE)}</div>'
        f'<div class="grid">{"".join(card(*jug) for jug in JUGS)}</div>'
    )
    document = read(themed(body, f'<script type="application/ld+json">{item}</script>'))
    assert all(text in document.text for text in GLAZE) and not document.is_index


def test_a_panel_for_narrow_screens_is_not_said_twice():
    panels = (f'<div class="{name}">{KILN[0]}</div>' for name in ("narrow", "wide"))
    text = read(themed(f"<h1>The kiln</h1>{''.join(panels)}<p>{KILN[1]}</p>")).text
    assert text.count(KILN[0]) == 1 and KILN[1] in text


def test_a_part_that_is_streamed_last_stands_in_its_place():
    story = f'<main><p>{KILN[0]}</p><template id="B:0"></template><p>{KILN[1]}</p></main>'
    late = '<div hidden id="S:0"><pre>fire --slow</pre><template id="P:1"></template></div>'
    later = f'<div hidden id="S:1"><p>{KILN[2]}</p></div>'
    circle = '<div hidden id="S:2"><template id="B:2"></template></div>'
    text = read(bare(story) + late + later + circle).text
    assert text.split("\n\n") == [KILN[0], "fire --slow", KILN[2], KILN[1]]


def test_a_heading_is_no_menu_whatever_its_class_says():
    story = f'<article><h2 class="anchorWithStickyNavbar">Firing</h2>{paragraphs(KILN)}</article>'
    assert read(bare(story)).text.startswith("Firing\n\n")


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        (
            '<pre><code><span class="line"><span>cd</span> kiln</span><span class="line">ls</span>',
            "```\ncd kiln\nls\n```",
        ),
        (r'<p>Let <span class="math">\(x_i \cdot d\)</span> be.', r"Let $x_i \cdot d$ be."),
        ('<dl><dt><strong>heat</strong><span class="classifier">float</span>', "**heat**: float"),
        ("<p><span>Hardness</span><span>6/10</span>", "Hardness 6/10"),
        ("<p>5.9 litres", "5.9 litres"),
        ("<p><b>Origin</b><b>: Devon</b>", "**Origin: Devon**"),
        ("<p>One <b>firing </b> a week", "One **firing** a week"),
        ("<blockquote>Stoke it.<br><br>Wait.</blockquote>", "> Stoke it.\n>\n> Wait."),
        ("<ul><li><ul><li>Jugs</ul></ul>", "- - Jugs"),
        ("<ol><li><span><div>Jugs</div></span></ol>", "1. Jugs"),
        ("<ol><li><span><ul><li><p>Jugs<p>Bowls</ol>", "1. - Jugs\n\n     Bowls"),
        ("<h2>&nbsp;</h2><p>Jugs", "Jugs"),
        (
            "<table><tr><td><b>Cone</b><td><b>Heat</b><tr><td>6<br><td>1220</table>",
            "| Cone | Heat |\n| --- | --- |\n| 6 | 1220 |",
        ),
        ("<table><tr><td rowspan=2><th>Note<tr><td>Wear gloves.</table>", "Note\n\nWear gloves."),
    ],
)
def test_markdown_has_no_trace_of_how_a_page_was_styled(markup, wanted):
    assert markdown_of(html.parse(markup.encode()), URL) == wanted


def test_a_page_that_is_all_menu_has_it_in_its_markdown_too():
    links = "".join(f'<li><a href="/{name}">{name}</a>' for name in ("Jugs", "Mugs", "Pots"))
    assert "- [Mugs](http://site.test/Mugs)" in markdown(f"<nav><ul>{links}</ul></nav>")


def test_a_source_that_ends_a_story_is_part_of_it():
    source = "https://guild.test/papers/firing-with-pine"
    assert read(bare(story(f'<p>See <a href="{source}">{source}</a>'))).text.endswith(source)
