"""What a site's other pages tell about one page's text."""

from tamis.content import html
from tamis.content.furniture import Furniture, change_key, furniture_of, revised
from tamis.content.markdown import markdown_of

from web import prose

DELIVERY = "We send every order within three days, in straw, and we pay for whatever is broken."


def tree(markup):
    return html.parse(markup.encode(), "text/html; charset=utf-8")


def read(markup, furniture=None):
    return html.read_html(tree(markup), "http://site.test/", furniture=furniture)


def product(name, own=None):
    return (
        f"<title>{name}</title><nav>Shop</nav><main><h1>{name}</h1>"
        f"{f'<p>{prose(name, 8)}</p>' if own is None else own}"
        f"<h2>Delivery</h2><p>{DELIVERY}<br>Ask us.</p></main><footer>The guild</footer>"
    )


def learn(pages):
    return furniture_of(read(markup).blocks for markup in pages)


SHOP = [product(f"Jug {number}") for number in range(10)]


def test_what_most_pages_repeat_goes_aside_with_its_heading():
    furniture = learn(SHOP)
    document = read(SHOP[0], furniture)
    assert document.text == f"Jug 0\n\n{prose('Jug 0', 8)}"
    assert document.aside == f"Shop\nDelivery\n{DELIVERY}\nAsk us.\nThe guild"
    assert document.blocks == read(SHOP[0]).blocks
    assert markdown_of(tree(SHOP[0]), "http://site.test/", furniture) == f"# {document.text}"


def test_the_order_of_the_pages_does_not_matter_and_it_survives_packing():
    furniture = learn(SHOP)
    assert learn(reversed(SHOP)).pack() == furniture.pack()
    assert Furniture.unpack(furniture.pack()) == furniture


def test_a_few_pages_tell_nothing():
    assert not learn(SHOP[:4]) and not furniture_of([b""] * 20)
    assert change_key(read(SHOP[0]).blocks, learn(SHOP[:4])) == 0


def test_stored_texts_are_revised_and_restored_with_no_parse():
    furniture = learn(SHOP)
    rows = "".join(f"<li>{prose(number, 3)}" for number in range(900))
    for markup in (SHOP[3], product("Set", f"<ul>{rows}</ul><pre>a\n\nb</pre>")):
        alone = read(markup)
        assert change_key(alone.blocks, furniture)
        texts = revised(alone.text, alone.aside, alone.blocks, furniture)
        assert texts[0] == alone.text.partition("\n\nDelivery")[0]
        assert revised(*texts, alone.blocks, None, furniture) == (alone.text, alone.aside)


def test_a_page_with_nothing_of_its_own_is_not_emptied():
    assert DELIVERY in read(product("Terms", own=""), learn(SHOP)).text


def test_a_manual_keeps_its_recurring_headings_labels_and_code():
    pages = [
        f"<h1>fire_{n}</h1><pre>import kiln</pre><p>{prose(n)}</p><h2>Parameters</h2>"
        f"<p>Returns:</p><p>{prose(-n)}</p><table><tr><td>Safe in threads<td>Yes</table>"
        for n in range(1, 11)
    ]
    assert change_key(read(pages[0]).blocks, learn(pages)) == 0


def test_a_story_stays_whole_though_indexes_sidebars_and_copies_repeat_it():
    lead = prose("lead")
    story = f"<title>Story</title><article><h1>Story</h1><p>{lead}</p><p>{{}}</p></article>"
    copies = [story.format(prose(("comments", n))) for n in range(20)]
    quote = f'<article><h2><a href="/story">Story</a></h2><p>{lead}</p></article>'
    tags = [f"<title>Tag {n}</title><h1>Tag {n}</h1>{quote * 3}" for n in range(20)]
    others = [f'{markup}<div class="latest"><p>{lead}</p></div>' for markup in SHOP]
    assert lead in read(copies[0], learn(copies + tags + others)).text


def test_prose_beside_the_text_is_content_only_if_no_other_page_has_it():
    def noted(number, note):
        return f"<div>{note}</div>{product(f'Jug {number}', f'<p>{prose(number, 90)}</p>')}"

    pages = [noted(number, prose("offer" if number else "own", 20)) for number in range(10)]
    furniture = learn(pages)
    assert prose("own", 20) in read(pages[0]).aside
    assert read(pages[0], furniture).text.startswith(f"{prose('own', 20)}\n\nJug 0\n\n")
    assert prose("offer", 20) in read(pages[1], furniture).aside
