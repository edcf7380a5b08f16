"""Every named reason for what became of an address."""

from enum import StrEnum


class Outcome(StrEnum):
    """How a request ended, or why none was made."""

    STORED = "stored"
    ANSWERED = "answered"
    UNCHANGED = "unchanged"
    REDIRECTED = "redirected"
    LISTING = "sitemap or feed"
    GONE = "gone"

    NOT_FOUND = "not found"
    REFUSED = "refused by the server"
    NOT_A_DOCUMENT = "not a document"
    TOO_LARGE = "too large"
    HEADERS_TOO_LARGE = "headers too large"
    UNREADABLE = "unreadable"
    BAD_REDIRECT = "bad redirect"
    TOO_MANY_REDIRECTS = "too many redirects"
    PRIVATE_ADDRESS = "private address"
    KILLED_WORKERS = "killed two workers"
    ROBOTS = "forbidden by robots.txt"
    REMOVED = "removed"

    TIMEOUT = "timed out"
    NO_CONNECTION = "no connection"
    NO_SUCH_HOST = "no such host"
    BAD_CERTIFICATE = "bad certificate"
    CUT_SHORT = "cut short"
    SERVER_ERROR = "server error"
    SLOW_DOWN = "asked to slow down"
    ROBOTS_UNAVAILABLE = "robots.txt unavailable"
    WALL = "behind a wall"

    NO_BUDGET = "budget spent"
    RESTING = "site resting"
    OUT_OF_SCOPE = "out of scope"
    OTHER_DOMAIN = "outside --domain"
    EXCLUDED = "excluded by pattern"
    SIGNS_OUT = "would sign out"
    TOO_DEEP = "beyond --max-depth"
    URL_TOO_LONG = "address too long"
    TOO_MANY_LINKS = "too many links"
    TRAP = "yields nothing new"
    OTHER_LANGUAGE = "site in another language"
    OFF_TOPIC_SITE = "site off topic"
    EXPLORED = "site explored enough"


class Flaw(StrEnum):
    """Why a stored page is not kept, whatever its topic and language."""

    NOINDEX = "noindex"
    DUPLICATE = "duplicate"
    SOFT_404 = "soft 404"
    FORWARDS = "only forwards"
    PRUNED = "pruned"
    BARRIER = "login or challenge"
    EMPTY = "no text"
    EXCLUDED = "matches --exclude"
    UNMATCHED = "outside --keep"
    REJECTED = "rejected by the plug-in"


# These may pass within seconds, so they are tried again at once.
PASSING = frozenset(
    {
        Outcome.TIMEOUT,
        Outcome.NO_CONNECTION,
        Outcome.NO_SUCH_HOST,
        Outcome.CUT_SHORT,
        Outcome.SERVER_ERROR,
        Outcome.SLOW_DOWN,
    }
)
# These leave an address queued for the next run.
DEFERRED = PASSING | {Outcome.BAD_CERTIFICATE, Outcome.ROBOTS_UNAVAILABLE, Outcome.WALL}
