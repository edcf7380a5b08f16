"""A page's forms: where each is sent, what it asks for and what it is for."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice, takewhile

import can_ada
from turbohtml import Document, Element, Node, Text

from tamis.content import html
from tamis.content.formats import format_of
from tamis.deepweb.form_features import BUTTONS, Control, Markup
from tamis.deepweb.form_kinds import asks_several_things, kind_of

MAX_FORMS = 100
MAX_ELEMENTS = 4_000  # Forms, controls and labels on a page.
MAX_FIELDS = 200
MAX_OPTIONS = 300
MAX_PAGE_OPTIONS = 10_000
MAX_LABEL = 120
MAX_TEXT = 600
MAX_ACTION = 8_192

_CONTROLS = ("input", "select", "textarea", "button")
_UNREAD = frozenset(("script", "style", "option", "textarea"))
_TABLE_PARTS = frozenset(("table", "thead", "tbody", "tfoot", "tr"))
_INPUT_TYPES = BUTTONS | set(
    "hidden search tel url email password date month week time datetime-local number range color "
    "checkbox radio file".split()
)


@dataclass(frozen=True, slots=True)
class FormField:
    """A named control. Radio buttons or checkboxes that share a name are one field's options."""

    name: str
    type: str
    label: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class Form:
    """`structured` marks a search form with several query controls rather than a single box."""

    index: int
    kind: str
    action: str
    method: str
    fields: tuple[FormField, ...]
    structured: bool


def forms_of(tree: Document, base_url: str) -> list[Form]:
    """The page's forms in document order. The tree is only read."""
    forms = []
    for index, markup in enumerate(read_forms(tree)):
        kind = kind_of(markup)
        structured = kind == "search" and asks_several_things(markup)
        action = _absolute(markup.action, base_url)
        forms.append(Form(index, kind, action, markup.method, _fields(markup), structured))
    return forms


def read_forms(tree: Document) -> list[Markup]:
    """What the markup says about each form, before any judgement."""
    if tree.find("form") is None:
        return []
    elements = list(islice(tree.iter_elements(("form", "label", *_CONTROLS)), MAX_ELEMENTS))
    reader = _ControlReader(element for element in elements if element.tag == "label")
    return [
        Markup(
            action=(form.attr("action") or "")[:MAX_ACTION].strip(),
            method="POST" if _attrs(form, "method").lower() == "post" else "GET",
            names=_attrs(form, "id", "name", "class", "role", "aria-label", "title"),
            text=_form_text(form),
            controls=tuple(map(reader.read, controls[:MAX_FIELDS])),
        )
        for form, controls in islice(_controls_by_form(elements).items(), MAX_FORMS)
    ]


def _controls_by_form(elements: list[Element]) -> dict[Element, list[Element]]:
    owned: dict[Element, list[Element]] = {e: [] for e in elements if e.tag == "form"}
    by_id = {form.attr("id"): form for form in reversed(owned)}
    latest = table = None
    for element in elements:
        if element.tag == "form":
            latest, table = element, _stranding_table(element)
        elif element.tag != "label":
            if named := element.attr("form"):
                owner = by_id.get(named)
            elif table is not None and table in element.ancestors:
                owner = latest
            else:
                owner = element.closest("form")
            if owner in owned:
                owned[owner].append(element)
    return owned


def _stranding_table(form: Element) -> Element | None:
    """The parser empties a form opened between table tags, yet the fields after it are its own."""
    return form.closest("table") if _tag(form.parent) in _TABLE_PARTS else None


def _form_text(form: Element) -> str:
    table = _stranding_table(form)
    nodes = form.descendants if table is None else form.following
    end = None if table is None else next(table.following, None)
    return _text(takewhile(lambda n: n != end and _tag(n) != "form", nodes), 250, MAX_TEXT)


class _ControlReader:
    """Reads one page's controls, with its labels and within its allowance of options."""

    def __init__(self, labels: Iterable[Element]) -> None:
        self._wrapping = {label: _text(label.descendants) for label in labels}
        self._by_id = {
            id_: text for e, text in self._wrapping.items() if text and (id_ := e.attr("for"))
        }
        self._options_left = MAX_PAGE_OPTIONS

    def read(self, element: Element) -> Control:
        type_, name = _type(element), (element.attr("name") or "")[:MAX_LABEL]
        if type_ == "hidden":
            return Control(name, type_)
        value = _attrs(element, "value") if type_ != "password" else ""
        if type_ in BUTTONS:
            label = _text(element.descendants) or value or _attrs(element, "alt", "aria-label")
        else:
            label = self._label(element) or _text_beside(element, type_)
        hint = f"{value} {_attrs(element, 'placeholder', 'title')}"
        options = self._options(element) if type_ == "select" else ()
        return Control(name, type_, label, hint, _attrs(element, "id", "class"), options)

    def _label(self, element: Element) -> str:
        if label := self._by_id.get(element.attr("id") or ""):
            return label
        if (wrapper := element.closest("label")) is not None and self._wrapping.get(wrapper):
            return self._wrapping[wrapper]
        return _attrs(element, "aria-label") or _attrs(element, "placeholder")

    def _options(self, select: Element) -> tuple[str, ...]:
        found = list(islice(select.iter_elements("option"), min(MAX_OPTIONS, self._options_left)))
        self._options_left -= len(found)
        firsts = (next(option.descendants, None) for option in found)
        texts = (_tidy(first.data) for first in firsts if isinstance(first, Text))
        return tuple(filter(None, texts))


def _type(element: Element) -> str:
    declared = _attrs(element, "type").lower()
    if element.tag == "input":
        return declared if declared in _INPUT_TYPES else "text"
    if element.tag == "button":
        return declared if declared in BUTTONS else "submit"
    return element.tag


def _text_beside(element: Element, type_: str) -> str:
    """Without a label, words name the box that they precede, or the tick that they follow."""
    nodes = element.following if type_ in ("radio", "checkbox") else element.preceding
    near = takewhile(lambda node: _tag(node) not in (*_CONTROLS, "form"), islice(nodes, 10))
    form = element.closest("form")
    said = (n for n in near if isinstance(n, Text) and n.closest("form, button") == form)
    return next(_strings(said, MAX_LABEL), "") or _attrs(element, "title")


def _fields(markup: Markup) -> tuple[FormField, ...]:
    groups: dict[tuple[str, str], list[Control]] = {}
    for control in markup.controls:
        if control.name:
            groups.setdefault((control.name, control.type), []).append(control)
    return tuple(map(_field, groups.values()))


def _field(group: list[Control]) -> FormField:
    first = group[0]
    if first.type in ("radio", "checkbox") and len(group) > 1:
        return FormField(
            first.name, first.type, "", tuple(c.label or c.hint.strip() for c in group)
        )
    return FormField(first.name, first.type, first.label, first.options)


def _absolute(action: str, base_url: str) -> str:
    try:
        return (can_ada.parse(base_url) + action).href if action else base_url
    except ValueError:
        return base_url


def _tag(node: Node | None) -> str:
    return node.tag if isinstance(node, Element) else ""


def _attrs(element: Element, *names: str) -> str:
    return " ".join([_tidy(value) for name in names if (value := element.attr(name))])


def _text(nodes: Iterable[Node], most_nodes: int = 20, length: int = MAX_LABEL) -> str:
    return " ".join(_strings(islice(nodes, most_nodes), length))[:length]


def _strings(nodes: Iterable[Node], length: int) -> Iterator[str]:
    for node in nodes:
        text = _tidy(node.data, length) if isinstance(node, Text) else ""
        if text and _tag(node.parent) not in _UNREAD:
            yield text


def _tidy(text: str, length: int = MAX_LABEL) -> str:
    return " ".join(text[: 4 * length].split())[:length]


def forms_in(body: bytes, url: str, headers: dict[str, str]) -> list[dict[str, object]]:
    if format_of(body, headers) != "html":
        return []
    tree = html.parse(body, headers.get("content-type", ""))
    return [asdict(form) for form in forms_of(tree, html.base_of(tree, url))]
