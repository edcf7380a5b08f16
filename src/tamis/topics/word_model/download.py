"""Getting a sentence model's files from the Hugging Face hub, through the proxy if there is one."""

import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import certifi
import huggingface_hub as hub
import pycurl
from huggingface_hub import constants
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError
from huggingface_hub.utils.tqdm import tqdm
from safetensors import SafetensorError, safe_open

from tamis.cache import cache_folder, writable_cache
from tamis.errors import TamisError, UsageError
from tamis.files import atomically
from tamis.net.proxy import Proxies, split_login
from tamis.net.urls import key_of
from tamis.topics.word_model.layout import PIECES, WEIGHTS, Finder, in_folder, layout_of
from tamis.topics.word_model.progress import watcher
from tamis.topics.word_model.vocabulary import vocabulary_in

HUB_SECONDS = 3
PROXY_SECONDS = 15
STALLED_SECONDS = 30

log = logging.getLogger("tamis")


class _AbsentError(Exception):
    """The model has no such file."""


def model_folder(name: str, proxy: str | None, may_go_direct: bool = True) -> str:
    """The folder that holds the model with this hub name, downloaded if need be."""
    if folder := cached_folder(name):
        return folder
    try:
        if through := Proxies(proxy).for_url(url := hub.hf_hub_url(name, "config.json")):
            return _folder_of(name, partial(_through_proxy, name, through))
        if not may_go_direct:
            raise TamisError(
                f"The model {name} was not downloaded, since this collection is crawled through"
                " a proxy. Name it in HTTPS_PROXY."
            )
        with suppress(RemoteEntryNotFoundError):  # With no network, this fails at once.
            hub.get_hf_file_metadata(url, timeout=HUB_SECONDS)
        return _folder_of(name, partial(_from_hub, name))
    except TamisError:
        raise
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise TamisError(f"Could not get the model {name} ({type(error).__name__}).") from error


def cached_folder(name: str) -> str | None:
    """The model's folder, if an earlier download left all of it in either cache."""

    def in_hub_cache(file: str) -> Path | None:
        return (
            Path(path) if isinstance(path := hub.try_to_load_from_cache(name, file), str) else None
        )

    try:
        hub.hf_hub_url(name, WEIGHTS)
    except HFValidationError as error:
        raise UsageError(f"--model {name!r} is neither a folder nor a hub name.") from error
    for find in (in_hub_cache, in_folder(cache_folder() / _own_folder(name))):
        with suppress(UsageError):
            return _folder_of(name, find)
    return None


def _folder_of(name: str, find: Finder) -> str:
    weights = layout_of(name, find).weights
    is_nested = not any(
        (weights.parent / file).exists() for file in ("config.json", "modules.json")
    )
    return str(weights.parents[is_nested])


def _own_folder(name: str) -> str:
    return f"model-{key_of(name):x}"


def _announcer(name: str, file: str) -> Callable[[int, int], None]:
    """Says that the weights are coming, and gives a function to call with the bytes so far."""
    if not file.endswith(WEIGHTS):
        return lambda _done, _total: None
    log.info("Downloading the word model %s. This happens once.", name)
    update = watcher()
    return lambda done, total: update(
        f"word model, {done / 1e6:,.0f} of {total / 1e6:,.0f} MB", done, total or None
    )


def _from_hub(name: str, file: str) -> Path | None:
    show = _announcer(name, file)

    class Relay(tqdm):
        """Passes the count on, in the place of drawing it."""

        def __init__(self, **options: Any) -> None:
            super().__init__(  # type: ignore[no-untyped-call]
                total=options.get("total"), initial=options.get("initial", 0), disable=True
            )

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            show(int(self.n), int(self.total or 0))

    with suppress(RemoteEntryNotFoundError):
        return Path(hub.hf_hub_download(name, file, tqdm_class=Relay))
    return None


def _through_proxy(name: str, proxy: str, file: str) -> Path | None:
    """By libcurl, as a crawl goes. The hub's client has no SOCKS, and Xet connects by itself."""
    if (path := writable_cache(_own_folder(name)) / file).exists():
        return path
    if constants.HF_HUB_OFFLINE:
        raise TamisError(f"Could not get the model {name}, since HF_HUB_OFFLINE is set.")
    path.parent.mkdir(exist_ok=True)
    with suppress(_AbsentError):
        with atomically(path) as scratch:
            if failure := _fetch(
                hub.hf_hub_url(name, file), proxy, scratch, _announcer(name, file)
            ):
                raise TamisError(f"Could not get the model {name} through the proxy ({failure}).")
        return path
    return None


def _fetch(url: str, proxy: str, path: Path, show: Callable[[int, int], None]) -> str | None:
    """Save a file of the model, and say what went wrong if anything did."""
    curl, token = pycurl.Curl(), os.environ.get("HF_TOKEN")
    address, login = split_login(proxy)  # libcurl's messages may quote the address.
    authorities = os.environ.get("SSL_CERT_FILE") or certifi.where()
    try:
        with path.open("wb") as file:
            for option, value in {
                pycurl.URL: url,
                pycurl.PROXY: address,
                pycurl.PROXYUSERPWD: login or None,
                pycurl.NOPROXY: "",
                pycurl.WRITEDATA: file,
                pycurl.FOLLOWLOCATION: 1,
                pycurl.NOPROGRESS: 0,
                pycurl.XFERINFOFUNCTION: lambda total, done, *_: show(done, total),
                pycurl.MAXREDIRS: 10,
                pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
                pycurl.FAILONERROR: 1,
                pycurl.CAINFO: authorities,
                pycurl.PROXY_CAINFO: authorities,
                pycurl.CONNECTTIMEOUT: PROXY_SECONDS,
                pycurl.LOW_SPEED_LIMIT: 1,
                pycurl.LOW_SPEED_TIME: STALLED_SECONDS,
                # libcurl leaves this header out after a redirect to another host.
                pycurl.HTTPHEADER: [f"Authorization: Bearer {token}"] if token else [],
            }.items():
                curl.setopt(option, value)
            curl.perform()
    except pycurl.error as error:
        if curl.getinfo(pycurl.RESPONSE_CODE) == HTTPStatus.NOT_FOUND:
            raise _AbsentError from error
        return str(error.args[-1])
    finally:
        curl.close()
    return None if _is_model_file(path) else "something else came in its place"


def _is_model_file(path: Path) -> bool:
    """A proxy may answer with a page of its own, which must not stay in the cache."""
    try:
        if path.suffix == ".json":
            return isinstance(json.loads(path.read_bytes()), dict | list)
        if path.suffix == Path(PIECES).suffix:
            return bool(vocabulary_in(path).size)
        with safe_open(path, "numpy"):
            return True
    except ValueError, RuntimeError, SafetensorError:
        return False
