"""Secrets from files: headers, a browser's cookies, and .netrc. No message quotes their lines."""

import netrc
import os
import re
import time
from base64 import b64encode
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tamis.errors import UsageError
from tamis.net.urls import ascii_host, site_of_host
from tamis.option_values import header_line

LARGEST_FILE = 20 * 2**20
NAMED_SITES = 3

_COOKIE = re.compile(
    r"(?i)(?P<domain>[^\t]+)\t(?P<subdomains>TRUE|FALSE)\t(?P<path>[^\t]*)\t(?P<secure>TRUE|FALSE)"
    r"\t(?P<expires>-?\d{1,20}(?:\.\d+)?|)\t(?P<name>[^\t]*)(?:\t(?P<value>[^\t]*))?\t*"
)
_MARKS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


class Cookie(NamedTuple):
    """`line` is as libcurl takes it."""

    site: str
    is_expired: bool
    line: str


@dataclass
class Logins:
    """`passwords` has each host's name and password, or is None without --netrc."""

    cookie_file: Path | None
    cookies: list[Cookie] = field(repr=False)
    passwords: dict[str, str] | None = field(repr=False)

    @classmethod
    def read(cls, cookie_file: Path | None, with_netrc: bool) -> Logins:
        cookies = _cookies(cookie_file) if cookie_file else []
        return cls(cookie_file, cookies, _passwords() if with_netrc else None)

    def cookies_of(self, sites: Collection[str]) -> dict[str, tuple[str, ...]]:
        ours, live = [c for c in self.cookies if c.site in sites], dict[str, tuple[str, ...]]()
        for site, is_expired, line in ours:
            if not is_expired:
                live[site] = (*live.get(site, ()), line)
        if self.cookie_file and not live:
            fault = "only expired cookies" if ours else "no cookie"
            raise UsageError(
                f"{self.cookie_file} has {fault} for {_named(sites)}."
                " Sign in there in a browser, and export its cookies again."
            )
        return live

    def authorizations_of(self, hosts: Collection[str]) -> dict[str, str]:
        ours = {host: login for host, login in (self.passwords or {}).items() if host in hosts}
        if self.passwords is not None and not ours:
            raise UsageError(f"{_netrc_path()} names no machine {_named(hosts)}.")
        return {host: f"Basic {b64encode(login.encode()).decode()}" for host, login in ours.items()}


def with_header_files(given: Iterable[str]) -> list[str]:
    """Each @FILE gives way to its lines."""
    headers = []
    for each in given:
        headers += _headers(Path(each[1:]).expanduser()) if each.startswith("@") else [each]
    return headers


def _headers(path: Path) -> list[str]:
    headers = []
    for number, line in _lines(path):
        try:
            headers.append(header_line(line.replace("\t", " ").replace("@", "", line[0] == "@")))
        except ValueError:
            raise UsageError(f'{path}, line {number}, does not look like "Name: value".') from None
    if not headers:
        raise UsageError(f"{path} holds no header.")
    return headers


def _cookies(path: Path) -> list[Cookie]:
    cookies, now = [], time.time()
    for number, line in _lines(path):
        if not (found := _COOKIE.fullmatch(line)) or "\0" in line:
            what = "is JSON" if line[0] in "[{" else "is not seven fields with tabs between them"
            raise UsageError(
                f"{path} is no Netscape cookie file: line {number} {what}."
                " Export the cookies from the browser as cookies.txt."
            )
        domain = found["domain"].strip()
        host = ascii_host(re.sub(r"^([^:]+):\d+$", r"\1", domain).lstrip("."))
        is_wide = domain.startswith(".") or found["subdomains"].upper() == "TRUE"
        expires = max(0, int(float(found["expires"] or 0)))
        place = (host, str(is_wide).upper(), found["path"] or "/", found["secure"].upper())
        line = "\t".join([*place, str(min(expires, 2**40)), found["name"], found["value"] or ""])
        cookies.append(Cookie(site_of_host(host), 0 < expires < now, line))
    if all(cookie.is_expired for cookie in cookies):
        fault = "only expired cookies" if cookies else "no cookie"
        raise UsageError(f"{path} has {fault}. Sign in, and export the browser's cookies again.")
    return cookies


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are no comments. The file may be a pipe, so it is read only once."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > LARGEST_FILE:
        raise UsageError(f"{path} is over {LARGEST_FILE >> 20} MB.")
    text = data.decode(_MARKS.get(data[:2], "utf-8-sig"), "replace")
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip(" ").removeprefix("#HttpOnly_")
        if line.strip() and not line.startswith("#"):
            yield number, line


def _netrc_path() -> Path:
    return Path(os.environ.get("NETRC") or "~/.netrc").expanduser()


def _passwords() -> dict[str, str]:
    """The `default` entry is left out, since it would go to any host."""
    try:
        hosts = netrc.netrc(path := _netrc_path()).hosts
    except OSError as error:
        raise UsageError(f"Cannot read {_netrc_path()}: {error.strerror}.") from error
    except (netrc.NetrcParseError, UnicodeError) as error:
        where = f", near line {error.lineno}" if isinstance(error, netrc.NetrcParseError) else ""
        raise UsageError(f"{path} is no .netrc file{where}.") from None
    hosts.pop("default", None)
    return {ascii_host(host): f"{name}:{secret}" for host, (name, _, secret) in hosts.items()}


def _named(names: Collection[str]) -> str:
    return " or ".join(sorted(names)[:NAMED_SITES]) or "a seed"
