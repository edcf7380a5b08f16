"""How an option is declared, and how its value is checked, whether typed or given in Python."""

import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from tamis.errors import UsageError
from tamis.net.proxy import checked_proxy
from tamis.times import duration

_SECRET = ("proxy", "header")


@dataclass(frozen=True)
class Option:
    """`convert` takes a value as typed or as Python has it, and raises ValueError if it is bad.

    In Python, a repeatable option with a `joint` also takes a dict, whose pairs are joined by it.
    One that `is_local` runs code or reads this machine's secrets, so no web request may give it.
    """

    help: str
    metavar: str = ""
    convert: Callable[[Any], Any] = str
    many: bool = False
    choices: tuple[str, ...] = ()
    joint: str = ""
    is_local: bool = False

    @property
    def is_flag(self) -> bool:
        return self.convert is bool


def option(default: Any, *args: Any, **kwargs: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **kwargs)})


def declared(options: type) -> Iterator[tuple[str, Option, Any]]:
    """The name, declaration and default of each option of a class, its own first."""
    for each in sorted(fields(options), key=lambda f: f.name not in options.__annotations__):
        if "option" in each.metadata:
            yield each.name, each.metadata["option"], each.default


def flag(name: str) -> str:
    return "-" * min(len(name), 2) + name.replace("_", "-")


def whole(least: int, most: int = 10**12) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if re.fullmatch(r"\s*[1-9]\d{0,2}([,\s]\d{3})+\s*", str(value)):
            value = re.sub(r"\D", "", value)
        if not re.fullmatch(r"\s*\d[\d_]{0,20}\s*", str(value)) or not least <= int(value) <= most:
            upper = f"from {least} to {most}" if most < 10**12 else f"of at least {least}"
            raise ValueError(f"must be a whole number {upper}")
        return int(value)

    return convert


def pause(value: Any) -> float:
    if not isinstance(value, str | int | float):
        raise TypeError("seconds, or a time such as '15m'")
    if not math.isfinite(seconds := duration(value)) or seconds < 0:
        raise ValueError("must be 0 seconds or more")
    return seconds


def span(value: Any) -> float:
    if not 0 < (seconds := pause(value)) < 1e9:
        raise ValueError("must be more than 0 seconds")
    return seconds


def line(value: Any) -> str:
    if not isinstance(value, str | int | os.PathLike):
        raise TypeError("text")
    if not str(value).isprintable() or not str(value).strip():
        raise ValueError("must be one line of text")
    return str(value).strip()


def header_line(value: Any) -> str:
    if not re.match(r"@.|[\w!#$%&'*+.^`|~-]+:\s*\S", line(value), re.ASCII):
        raise ValueError('must look like "Name: value" or @FILE')
    return line(value)


def proxy_address(value: Any) -> str:
    return checked_proxy(line(value))


def contact_address(value: Any) -> str:
    text = line(value).removeprefix("mailto:")
    if not (text.isascii() and re.fullmatch(r"[^\s@()]+@[^\s@()]+\.\w+|https?://[^\s@()]+", text)):
        raise ValueError("must be an email address or a web address, in plain letters")
    return text


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("text")
    return value


def path(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike):
        raise TypeError("a path")
    return value


def file(value: Any) -> Path:
    return Path(path(value)).expanduser()


def topic_value(value: Any) -> Any:
    if not isinstance(value, str) and not hasattr(value, "keywords"):
        raise TypeError("text or a Topic")
    return value


def selector(value: Any) -> str:
    import turbohtml

    try:
        turbohtml.parse("<p>").select(text := line(value))
    except (ValueError, RecursionError) as error:
        raise ValueError("must be a CSS selector") from error
    return text


def unchecked(value: Any) -> Any:
    return value


class Checked:
    """A dataclass whose options are checked and converted as it is made."""

    def __post_init__(self) -> None:
        for name, declaration, default in declared(type(self)):
            value = getattr(self, name)
            setattr(self, name, default if value is None else checked(name, declaration, value))
        for name in ("progress", "after_round"):
            if (function := getattr(self, name, None)) and not callable(function):
                raise UsageError(f"{name}= takes a function, not {type(function).__name__}.")


def checked(name: str, declaration: Option, value: Any) -> Any:
    """Only Python can give a wrong type, so that error names the argument and not the flag."""
    try:
        if declaration.choices and value not in declaration.choices:
            raise ValueError(f"must be one of {', '.join(declaration.choices)}")
        if declaration.is_flag and value not in (True, False):
            raise TypeError("True or False")
        if isinstance(value, Mapping) and declaration.many:
            if not declaration.joint:
                raise TypeError("a value or a list")
            value = [f"{line(key)}{declaration.joint}{line(each)}" for key, each in value.items()]
        if not declaration.many:
            return declaration.convert(value)
        converted = []
        for value in listed(value):  # noqa: B020  The error names the one that is wrong.
            converted.append(declaration.convert(value))
        return tuple(converted)
    except TypeError as error:
        hint = " To decide by a function, use plugin=." * callable(value)
        raise UsageError(f"{name}= takes {error}, not {type(value).__name__}.{hint}") from error
    except ValueError as error:
        shown = "" if name in _SECRET else f", not {str(value)[:60]!r}"
        raise UsageError(f"{flag(name)} {error}{shown}.") from error


def listed(value: Any) -> list[Any]:
    """One value or several, as a list."""
    is_one = isinstance(value, str | bytes) or not hasattr(value, "__iter__")
    return [value] if is_one else list(value)
