"""What an address has in common with others of its site: folders, shapes and tokens."""

import re
from functools import lru_cache

from tamis.text.paths import split

DEEPEST = 12

_DIGITS = str.maketrans("0123456789", "#" * 10)
_NUMBER = re.compile(r"(?:%[0-9A-F]{2}|\d)+")
_TOKEN = re.compile(r"[^\W_]+(?:#+[^\W_]*)*|#+[^\W_]*")
_VERB = re.compile(r"[a-z_-]{1,20}")


def folders_of(folder: str) -> list[str]:
    """The host, and each folder from there down to this one."""
    parts = folder.split("/", DEEPEST)
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def masked(text: str) -> str:
    """With one sign for all digits, so that `cs302` and `cs537` are one."""
    return text.translate(_DIGITS)


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(masked(text.lower()))


def shapes_of(url: str) -> tuple[str, str, str]:
    """Three shapes of an address, from the broadest to the narrowest.

    The first is its top folder, its namespace, its file type, and whether it has a query. The
    second adds the other folders and the query's keys, and the third those values that are words,
    as in `action=edit`. Numbers are masked.
    """
    folder, name, query = split(url)
    top, whole = _folder_shapes(folder)
    kind = name[name.rfind(".") :] if "." in name[-6:] and name[-1].isalpha() else ""
    if space := _namespace(name):
        top, kind = top if ":" in top.partition("/")[2] else top + space, space + kind
    if not query:
        return f"{top} {kind.rpartition(':')[2]}", f"{whole}/{kind}", ""
    pairs = sorted(pair.partition("=") for pair in query.split("&", DEEPEST))
    keys = _NUMBER.sub("#", "&".join(key for key, _, _ in pairs))
    verbs = "&".join(value for _, _, value in pairs if _VERB.fullmatch(value))
    keyed = f"{whole}/{kind}?{keys}"
    return f"{top} {kind}?", keyed, verbs and f"{keyed}={verbs}"


def ending_of(url: str) -> str:
    """An address's host, depth and last segment, which tells `/7/print` from `/7/text`."""
    path = url.partition("://")[2].partition("?")[0].rstrip("/")
    return f"{path.partition('/')[0]}{'/' * path.count('/')}{path.rpartition('/')[2]}"


@lru_cache(4096)
def _folder_shapes(folder: str) -> tuple[str, str]:
    host, _, path = folder.partition("/")
    first, _, rest = (path := _NUMBER.sub("#", path)).partition("/")
    space = _namespace(first) or _namespace(rest.partition("/")[0])
    return f"{host}/{'' if _namespace(first) else first}{space}", f"{host}/{path}"


def _namespace(segment: str) -> str:
    """As in a wiki's `Talk:Mars`. In a title such as `2001:_A_Space_Odyssey`, there is none."""
    space, colon, rest = segment.partition(":")
    return f"/{space}:" if colon and rest[:1] != "_" else ""
