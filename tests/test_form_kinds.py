import time

import pytest
import turbohtml

from tamis.deepweb import forms as extract
from tamis.deepweb.forms import Form, FormField, forms_of

PAGE = "https://library.test/books/index.html?shelf=3"


def forms(html: str) -> list[Form]:
    return forms_of(turbohtml.parse(html, positions=False), PAGE)


def names(form: Form) -> list[str]:
    return [field.name for field in form.fields]


def asking(button: str, *labels: str, method: str = "post", extra: str = "") -> Form:
    """A form whose markup gives nothing away, so that only its words and shape can."""
    boxes = "".join(f"<label>{text}<input name=f{n}></label>" for n, text in enumerate(labels))
    return forms(f"<form method={method}>{boxes}{extra}<button>{button}</button></form>")[0]


def test_a_catalogue_is_described_field_by_field():
    (form,) = forms("""
        <form action="../find" method="Post">
          <input type=hidden name=token value=s3cret>
          <label for=t>Title</label> <input id=t name=title>
          Author <input name=author type=fancy>
          <label>Subject <select name=subject><option>Art<option> Natural  history</select></label>
          <input type=radio name=format value=p> Print <input type=radio name=format value=e> E-book
          <input type=submit value=Search>
        </form>""")
    fields = (
        FormField("token", "hidden", "", ()),
        FormField("title", "text", "Title", ()),
        FormField("author", "text", "Author", ()),
        FormField("subject", "select", "Subject", ("Art", "Natural history")),
        FormField("format", "radio", "", ("Print", "E-book")),
    )
    assert form == Form(0, "search", "https://library.test/find", "POST", fields, structured=True)


def test_a_search_box_with_a_scope_switch_is_not_structured():
    (form,) = forms("""<form><input name=q><input type=hidden name=lang><button>Search</button>
        <input type=radio name=in>This site <input type=radio name=in>The web</form>""")
    assert (form.kind, form.method, form.structured) == ("search", "GET", False)


@pytest.mark.parametrize("action", ["", "action=''", "action=' '", "action='http://['"])
def test_a_form_without_a_usable_action_goes_to_its_page(action):
    assert forms(f"<form {action}><input name=q></form>")[0].action == PAGE


def test_a_form_opened_inside_a_table_owns_the_fields_after_it():
    login, search = forms("""
        <table>
          <form method=post><tr><td>User<td><input name=user>
          <tr><td>Password<td><input type=password name=pw><input type=submit value="Log in"></form>
          <tr><form><td><input name=q><input type=submit value=Search></td></form>
        </table><input name=stray>""")
    assert (login.kind, [field.label for field in login.fields]) == ("login", ["User", "Password"])
    assert (search.index, search.kind, names(search)) == (1, "search", ["q"])


def test_a_control_belongs_to_the_form_that_it_names():
    first, second = forms("""<input name=early form=b>
        <form id=a><input name=own><input name=lent form=b><input name=lost form=c></form>
        <form id=b></form>""")
    assert (names(first), names(second)) == (["own"], ["early", "lent"])


def test_a_label_for_nothing_labels_nothing():
    (form,) = forms("<form><input name=q placeholder=Words><label for=''>Terms</label></form>")
    assert form.fields[0].label == "Words"


def test_reading_leaves_the_tree_alone():
    tree = turbohtml.parse("<table><form><tr><td><script>1</script><input name=q>", positions=False)
    before = tree.html
    assert forms_of(tree, PAGE)
    assert tree.html == before


def test_each_kind_is_told_apart():
    secret = "<label>Password<input type=password name=a></label>"
    again = "<label>Confirm password<input type=password name=b></label>"
    said = [
        asking("Search", "Keywords"),
        asking("Log in", "Username", extra=secret),
        asking("Register", "Username", "Email", extra=secret + again),
        asking("Reset password", "Email"),
        asking("Send", "Name", "Email", extra="Message <textarea name=m></textarea>"),
        asking("Subscribe", "Email"),
        asking("Add to cart", "Quantity"),
        asking("Vote", extra="<input type=radio name=a>Yes <input type=radio name=a>No"),
    ]
    kinds = "search login registration recovery contact newsletter order other"
    assert [form.kind for form in said] == kinds.split()


@pytest.mark.parametrize("method", ["get", "post"])
@pytest.mark.parametrize(
    ("search", "subscribe", "email", "log_in"),
    [
        ("ابْحَثْ", "اشترك", "البريد الإلكتروني", "تسجيل الدخول"),
        ("جستجو", "عضویت در خبرنامه", "ایمیل", "ورود"),
        ("Найти", "Подписаться", "Ваша почта", "Войти"),
        ("Rechercher", "S'abonner", "Courriel", "Connexion"),
        ("Ara", "Abone ol", "E-posta", "Giriş"),
        ("検索する", "購読する", "メールアドレス", "ログイン"),
        ("खोजें", "सदस्यता लें", "ईमेल", "लॉगिन"),
    ],
)
def test_kinds_hold_in_other_languages(search, subscribe, email, log_in, method):
    assert asking(search, "", method=method).kind == "search"
    assert asking(subscribe, email, method=method).kind == "newsletter"
    assert asking(log_in, email, method=method, extra="<input type=password>").kind == "login"


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("", "<form><input name=q></form>"),
        ("", "<form><div></form>words <input name=q>"),
        ("<table>", "<form></form><tr><td><input name=q>"),
        ("<form>", "<label>words <input type=radio name=q>"),
        ("<form><select name=s>", "<option>one"),
        ("<form><label>", "a long label "),
    ],
)
def test_an_endless_page_is_cut_short(start, repeated):
    tree = turbohtml.parse(start + repeated * 50_000 + "<input name=last>", positions=False)
    began = time.process_time()
    found = forms_of(tree, PAGE)
    assert time.process_time() - began < 2
    assert 0 < len(found) <= extract.MAX_FORMS
    for field in (field for form in found for field in form.fields):
        assert len(field.options) <= extract.MAX_OPTIONS
        assert len(field.label) <= extract.MAX_LABEL
