"""The patterns by which a user names addresses."""

import re
from collections.abc import Iterable

from tamis.errors import UsageError
from tamis.net.urls import readable


def compile_patterns(patterns: Iterable[str]) -> list[re.Pattern[str]]:
    """A pattern may stand anywhere in an address. `*` is anything, a last `$` is the end, and
    `re:` starts a regular expression."""
    try:
        return [re.compile(p[3:] if p.startswith("re:") else _wildcards(p)) for p in patterns]
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(f"A pattern is not a valid regular expression: {error}.") from error


def _wildcards(pattern: str) -> str:
    *pieces, last = map(re.escape, readable(pattern).removesuffix("$").split("*"))
    # Atomic groups, so that many wildcards cannot make a long address slow.
    start = "".join(f"(?>.*?{piece})" for piece in pieces)
    return f"^{start}.*?{last}{'$' * pattern.endswith('$')}"


def matches(patterns: list[re.Pattern[str]], url: str) -> bool:
    shown = readable(url)
    return any(pattern.search(shown) for pattern in patterns)
