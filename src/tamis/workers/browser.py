"""Running a page's scripts in a Chromium that has no network: it gets only what it is handed."""

import os
import re
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import psutil

from tamis.errors import TamisError, import_extra
from tamis.net.content_encoding import decode
from tamis.net.http import Response, http_date
from tamis.net.routes import ROUTE_PARAMETER, split_route

# The first two together stay under the pool's patience with a silent worker.
STARTING_SECONDS = 12.0
RENDER_SECONDS = 8.0
SETTLING_SECONDS = 2.5
QUIET_SECONDS = 0.08
MOST_MISSING = 200
# Scrolling ends after so many screens, after reaching the end so many times, or at its deadline.
MOST_SCREENS, MOST_ENDS = 30, 5
SCROLLING_SECONDS = 2.5

_NAMES = """chromium chromium-browser google-chrome google-chrome-stable chrome microsoft-edge
    msedge""".split()
_MACOS_NAMES = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_FOLDERS = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")
_WINDOWS_PATHS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_SCREEN = {"width": 1280, "height": 2000}
_NEEDED = ("script", "xhr", "fetch")
_SCRIPTED = re.compile(rb"<script|\sonload\s*=|\sshadowrootmode|\0", re.I)  # NUL is UTF-16.
# Whatever slips past interception meets a proxy that does not exist, and no name resolves.
_NO_NETWORK = (
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ^NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--dns-prefetch-disable",
    "--disable-gpu",
)
_POLICY = (
    "connect-src http: https: data: blob:; form-action 'none'; frame-src 'none';"
    " worker-src 'none'; object-src 'none'"
)
_PRELUDE = files(__package__).joinpath("prelude.js").read_text("utf-8").rstrip()
_CLOSED_ROOT = re.compile(rb"(\sshadowrootmode\s*=\s*[\"']?)closed", re.IGNORECASE)


def find_chromium() -> str:
    named = os.environ.get("TAMIS_CHROMIUM")
    if path := next(filter(None, map(shutil.which, [named] if named else _places())), None):
        return path
    where = f"TAMIS_CHROMIUM names {named}, which is no program" if named else "none was found"
    raise TamisError(
        f"--render needs Chromium, and {where}. Install it, or give its path in TAMIS_CHROMIUM."
    )


def _places() -> Iterator[str]:
    """Names to look for on PATH, and then where the installers for macOS and Windows put it."""
    yield from _NAMES
    for name, home in product(_MACOS_NAMES, ("", os.path.expanduser("~"))):  # noqa: PTH111
        yield f"{home}/Applications/{name}.app/Contents/MacOS/{name}"
    for path, variable in product(_WINDOWS_PATHS, _WINDOWS_FOLDERS):
        if folder := os.environ.get(variable):
            yield str(Path(folder, path))


class Browser:
    """Chromium starts when it is first needed. It ends with this process, when its pipe closes."""

    def __init__(self, user_agent: str) -> None:
        self._user_agent = user_agent
        self._driver: Any = None
        self._chromium: Any = None
        self._process: psutil.Process | None = None

    def start(self) -> None:
        """Chromium's sandbox is on, except for root, whom Chromium refuses one."""
        playwright, path = import_extra("playwright.sync_api", "render"), find_chromium()
        try:
            self._driver = self._driver or playwright.sync_playwright().start()
            self._chromium = self._driver.chromium.launch(
                executable_path=path,
                args=_NO_NETWORK,
                chromium_sandbox=not hasattr(os, "geteuid") or os.geteuid() != 0,
                handle_sigint=False,
                timeout=1000 * STARTING_SECONDS,
            )
            found = self._chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
        except playwright.Error as error:
            why = str(error).strip().partition("\n")[0]
            raise TamisError(f"{path} does not start ({why}). See docs/rendering.md.") from error
        pids = {each["type"]: each["id"] for each in found["processInfo"]}
        self._process = psutil.Process(pids["browser"])

    def render(self, url: str, responses: Mapping[str, Response]) -> tuple[bytes, list[str]]:
        """The page after its scripts, and the addresses that it wanted and `responses` lacks.

        The markup is empty if there is no script to run, or if anything goes wrong.
        """
        watchdog = threading.Timer(RENDER_SECONDS, self._kill)
        try:
            visit = _Round(url, responses)
            if not _SCRIPTED.search(visit.body):
                return b"", []
            if not self._process:
                self.start()
            watchdog.start()
            context = self._chromium.new_context(
                user_agent=self._user_agent,
                service_workers="block",
                accept_downloads=False,
                viewport=_SCREEN,
            )
            with closing(context):
                return visit.play(context), list(visit.missing)
        except Exception:  # A page can break the browser in any way, and must cost only itself.
            self._kill()
            return b"", []
        finally:
            watchdog.cancel()

    def close(self) -> None:
        self._kill()
        if self._driver:
            self._driver.stop()
            self._driver = None

    def _kill(self) -> None:
        """The one way to stop a script that never yields. Calls into Chromium then fail."""
        process, self._process = self._process, None
        with suppress(psutil.Error):
            for each in [process, *process.children(recursive=True)] if process else []:
                with suppress(psutil.Error):
                    each.kill()


class _Round:
    """One loading of a page, from the responses that have been fetched so far."""

    def __init__(self, url: str, responses: Mapping[str, Response]) -> None:
        self._responses, self._headers = responses, responses[url].headers
        self._url = "".join(split_route(url))
        self.body = decode(responses[url].body, self._headers.get("content-encoding", ""))
        self.missing: dict[str, None] = {}
        self._requests = 0

    def play(self, context: Any) -> bytes:
        began = http_date(self._headers.get("date", "")) or time.time() // 86400 * 86400
        context.add_init_script(f"{_PRELUDE}({1000 * began}, '{ROUTE_PARAMETER}')")
        context.route("**/*", self._answer)
        page = context.new_page()
        page.goto(self._url, wait_until="commit")
        while page.evaluate("document.readyState") != "complete":
            page.wait_for_timeout(10)
        state = self._settle(page, time.monotonic() + SETTLING_SECONDS)
        markup = str(page.evaluate("__tamis.markup()"))
        if self._scroll(page, state):
            # A list that draws only what is in view may hold less at its end than at its start.
            markup = max(str(page.evaluate("__tamis.markup()")), markup, key=len)
        return markup.encode(errors="replace")

    def _scroll(self, page: Any, state: object) -> bool:
        """Go down the page for as long as that brings more, and say whether it brought any."""
        first, screens, deadline = state, MOST_SCREENS, time.monotonic() + SCROLLING_SECONDS
        for _ in range(MOST_ENDS):
            screens -= page.evaluate(f"__tamis.scroll({screens})")
            before, state = state, self._settle(page, deadline)
            if state == before or screens <= 0 or time.monotonic() > deadline:
                break
        return state != first or state is None

    def _settle(self, page: Any, deadline: float) -> tuple[int, int] | None:
        """Wait until no short timer is set, and the page neither changes nor asks for anything.

        Gives its counts of changes and of requests, or None if it is still busy at the deadline.
        """
        before = None
        while time.monotonic() < deadline:
            changes = page.evaluate("__tamis.activity()")
            if changes is not None and before == (changes, self._requests):
                return changes, self._requests
            before = changes, self._requests
            page.wait_for_timeout(1000 * QUIET_SECONDS)
        return None

    def _answer(self, route: Any) -> None:
        request = route.request
        self._requests += 1
        if request.resource_type == "document":
            self._navigate(route)
        elif request.method != "GET" or request.resource_type not in _NEEDED:
            route.abort()
        elif (response := self._responses.get(request.url)) and not response.failure:
            body = self.body if response.headers is self._headers else response.body
            route.fulfill(status=response.status, headers=_shown(response.headers), body=body)
        else:
            if not response and len(self.missing) < MOST_MISSING:
                self.missing[request.url] = None
            route.abort()

    def _navigate(self, route: Any) -> None:
        """Any later navigation gets "no content", which leaves the page where it is."""
        if self._requests > 1:
            route.fulfill(status=204)
            return
        kind = self._headers.get("content-type", "")
        kind = kind if "html" in kind.lower() else "text/html"
        headers = {"content-type": kind, "content-security-policy": _POLICY}
        # A root that the markup itself closes is never seen by the prelude.
        route.fulfill(headers=headers, body=_CLOSED_ROOT.sub(rb"\1open", self.body))


def _shown(headers: dict[str, str]) -> dict[str, str]:
    """Left to itself, Playwright lets a page read any origin, even a private seed's."""
    names = ("content-type", "access-control-allow-origin", "access-control-allow-credentials")
    shown = {name: headers[name] for name in names if name in headers}
    return {"access-control-allow-origin": "http://nowhere.invalid"} | shown
