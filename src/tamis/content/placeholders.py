"""Pages that stand in the place of the one asked for: notices, logins, challenges and consent.

One page alone is weak evidence, so these rules are narrow. The strong evidence, many addresses
that give one answer, is weighed in `engine/middleware/walls.py`.
"""

import re
from collections.abc import Mapping
from enum import StrEnum

import turbohtml
from turbohtml import Element

from tamis.content import html
from tamis.content.document import Document

SHORT_NOTICE = 500
LONGEST_BARRIER = 3000
FEW_LINKS = 12
NOTICE_SHARE = 0.5
BARRIER_SHARE = 0.8

_MISSING = re.compile(
    r"\b404\W+(?:error|page|not)\b|\berror\W+404\b|^\W*404\W*$"
    r"|(?:page|file|article|product) not found"
    r"|^not found|(?:page|url)\b[^.]{0,40}(?:not be found|n't be found|not found|(?:not|n't) exist"
    r"|no longer (?:exists|available))|(?:not|n't|cannot) find (?:the|that|this) page"
    r"|nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|pagina non trovata"
    r"|página não encontrada|страница не найдена|غير موجودة|页面不存在|ページが見つかりません"
)
_CLAUSE_END = re.compile(r"[.!?,:;|·\n]| [-–—] ")
# Markup is in its makers' English whatever the page's language is.
_MAY_BAR = (
    b"password consent cookie noindex captcha turnstile challenge incapsula awswaf ddos-guard"
).split()
_PUZZLE = re.compile(r"captcha|turnstile|challenge|incapsula|awswaf|ddos-guard", re.IGNORECASE)
_CONSENT = re.compile(r"consent|cookie|gdpr", re.IGNORECASE)
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
_TYPED_IN = (
    "textarea,select,input:not([type]),input[type=text i],input[type=email i],input[type=search i]"
)


class Barrier(StrEnum):
    LOGIN = "a login form"
    CHALLENGE = "a bot challenge"
    CONSENT = "a consent page"


def says_not_found(document: Document) -> bool:
    """Whether a page that answered 200 is a short notice that there is no such page.

    The notice must make up most of a clause: "How to fix page not found errors" is none.
    """
    if len(document.telling_text) > SHORT_NOTICE:
        return False
    title, opening = document.title.lower(), document.telling_text[:200].lower()
    clauses = [*_CLAUSE_END.split(title), *_CLAUSE_END.split(opening)[:4]]
    # A bare number can be anything, unless it is all that the title or the text has.
    worded = [clause.strip() for clause in clauses if not clause.strip().isdigit()]
    return any(
        len(found[0]) >= NOTICE_SHARE * len(clause)
        for clause in (title, opening, *worded)
        if (found := _MISSING.search(clause))
    )


def barrier_of(
    document: Document, links: int, body: bytes, headers: Mapping[str, str]
) -> Barrier | None:
    """What a page asks of its visitor, if it says nothing else."""
    if any(name in headers for name in _CHALLENGE_HEADERS):
        return Barrier.CHALLENGE
    is_bare = links <= FEW_LINKS or "noindex" in document.robots
    if not is_bare or len(document.telling_text) > LONGEST_BARRIER:
        return None
    if not any(map(body.lower().__contains__, _MAY_BAR)):
        return None
    if "html" not in headers.get("content-type", "html").lower():
        return None
    tree = html.parse(body, headers.get("content-type", ""))
    is_short = len(document.telling_text) <= SHORT_NOTICE
    if is_short and _is_challenge(tree, links, "noindex" in document.robots):
        return Barrier.CHALLENGE
    if not (page := next(tree.iter_elements("body"), None)):
        return None
    page.remove("script,style,template,nav,footer")
    if is_short and any(_is_all(box, page) for box in page.select("input[type=password i]")[:3]):
        return Barrier.LOGIN
    return Barrier.CONSENT if _asks_consent(page) else None


def _is_challenge(tree: turbohtml.Document, links: int, is_noindex: bool) -> bool:
    """A contact form has a puzzle too, but also somewhere to type a message."""
    if links > 3 or tree.select("textarea:not([name*=captcha]),input[type=password i]"):
        return False
    sources = [
        e.attr("src") or e.attr("id") or "" for e in tree.iter_elements(("script", "iframe"))
    ]
    widgets = tree.select("[class*=captcha i],[id*=captcha i],[class*=turnstile i],#challenge-form")
    has_script = next(tree.iter_elements("script"), None) is not None
    is_puzzle = (
        bool(widgets or any(map(_PUZZLE.search, sources))) and len(tree.select(_TYPED_IN)) <= 1
    )
    return is_puzzle or (is_noindex and has_script and not links)


def _asks_consent(page: Element) -> bool:
    """A block with buttons and nothing to type in, which is about consent and is all there is."""
    if page.select(_TYPED_IN):
        return False
    for button in page.select("button,input[type=submit i]")[:5]:
        form, block = button.closest("form"), _with_words(button, page)
        markup = (form or block).serialize().partition(">")[0] + button.serialize()
        is_consent = _CONSENT.search(markup) or (form and _CONSENT.search(block.text))
        if is_consent and _is_all(button, page):
            return True
    return False


def _is_all(control: Element, page: Element) -> bool:
    """Whether the block that introduces a control holds nearly all of the page's own words."""
    return _own_words(_with_words(control, page)) >= BARRIER_SHARE * _own_words(page)


def _with_words(control: Element, page: Element) -> Element:
    """The least block around a control that has words which are no part of a control."""
    block = control
    while block != page and isinstance(block.parent, Element) and _own_words(block) < 20:
        block = block.parent
    return block


def _own_words(block: Element) -> int:
    """Characters outside links, labels and buttons."""
    controls = block.iter_elements(("a", "label", "button"), True)
    return len("".join(block.text.split())) - sum(len("".join(c.text.split())) for c in controls)
