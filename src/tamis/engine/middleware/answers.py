"""What a site answered, in a form that can be compared from one address to the next."""

from enum import Enum, auto
from typing import NamedTuple

from tamis.content.placeholders import SHORT_NOTICE, Barrier
from tamis.engine.lease import Visit
from tamis.net.http import Response
from tamis.net.urls import site_of
from tamis.outcomes import Flaw, Outcome

_WITHHOLDING = (401, 402, 403, 406, 407, 451)
_LOGIN_CURE = "If it needs a login, give a fresh one with --cookies, --netrc or --header"
_CURES = {
    401: _LOGIN_CURE,
    403: f"{_LOGIN_CURE}. If it bars unknown crawlers, name yourself with --contact",
    407: "The proxy wants a name and a password: give them in --proxy",
    Barrier.LOGIN: _LOGIN_CURE,
    Barrier.CHALLENGE: "Name yourself with --contact, slow down with --delay, or ask its owner",
    Barrier.CONSENT: "Answer it in a browser, and give its cookies with --cookies or --header",
}
_PORTAL_CURE = f"If this network has a sign-in page, open it in a browser. {_LOGIN_CURE}"
_ANY_CURE = (
    f"Look at it in a browser: it may be down, parked or empty without --render. {_LOGIN_CURE}"
)


class Nature(Enum):
    """A gate withholds a page by its own account: it is a refusal, a barrier or a noindex stub."""

    PAGE = auto()
    REDIRECT = auto()
    MISSING = auto()
    GATE = auto()


class Answer(NamedTuple):
    """`target` is where a redirect led, less its query, which often holds the way back."""

    nature: Nature
    status: int = 0
    target: str = ""
    gist: int = 0
    digest: int = 0
    title: str = ""
    barrier: Barrier | None = None
    is_thin: bool = True
    leaves_site: bool = False  # By a temporary redirect, as a portal's is.

    @property
    def key(self) -> object:
        return self.target or self.gist or self.status

    @property
    def is_detour(self) -> bool:
        return self.leaves_site and self.is_thin

    def matches(self, other: Answer) -> bool:
        if self.gist and other.gist:
            return self.gist == other.gist or self.digest == other.digest != 0
        return self.key == other.key

    @property
    def described(self) -> str:
        what = self.barrier or (f"a page titled {self.title[:60]!r}" if self.gist else "")
        if self.target:
            return f"a redirect to {self.target[:100]}" + f", {what}" * bool(what)
        return what or f"{Response(self.status).outcome} (HTTP {self.status})"

    @property
    def cure(self) -> str:
        if self.target and not self.barrier:
            return _PORTAL_CURE
        usual = _LOGIN_CURE if self.nature is Nature.GATE else _ANY_CURE
        return _CURES.get(self.barrier or self.status, usual)


def answer_of(visit: Visit) -> Answer | None:
    """None if the site gave nothing that a wall might."""
    lease, result, _ = visit
    end = result.detail if result.outcome is Outcome.REDIRECTED else lease.url
    target = end.partition("?")[0] if end != lease.first_url else ""
    leaves_site = bool(target) and lease.is_diverted and site_of(end) != site_of(lease.first_url)
    if page := result.page:
        is_thin = page.length <= SHORT_NOTICE
        is_gate = page.barrier or (is_thin and page.flaw is Flaw.NOINDEX)
        nature = Nature.MISSING if page.is_notice else Nature.GATE if is_gate else Nature.PAGE
        said = (page.gist, page.digest if page.length else 0, page.title, page.barrier, is_thin)
        return Answer(nature, 200, target, *said, leaves_site)
    if result.outcome in (Outcome.REFUSED, Outcome.NOT_FOUND):
        nature = Nature.GATE if result.response.status in _WITHHOLDING else Nature.MISSING
        return Answer(nature, result.response.status, target, leaves_site=leaves_site)
    if target and result.outcome in (
        Outcome.REDIRECTED,
        Outcome.TOO_MANY_REDIRECTS,
        Outcome.ROBOTS,
    ):
        return Answer(Nature.REDIRECT, 0, target, leaves_site=leaves_site)
    return None
