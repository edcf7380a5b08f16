"""Getting a sentence model's files from the Hugging Face hub, through the proxy if there is one."""

import json
import logging
import os
from pathlib import Path

import certifi
import huggingface_hub as hub
import pycurl
from huggingface_hub import constants
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError, safe_open

from tamis.cache import writable_cache
from tamis.errors import TamisError, UsageError
from tamis.files import atomically
from tamis.net.proxy import Proxies, split_login
from tamis.net.urls import key_of
from tamis.topics.encoder import FILES

HUB_SECONDS = 3
PROXY_SECONDS = 15
STALLED_SECONDS = 30

log = logging.getLogger("tamis")


def model_folder(name: str, proxy: str | None, may_go_direct: bool = True) -> str:
    """The folder that holds the model with this hub name, downloaded if need be."""
    try:
        cached = [hub.try_to_load_from_cache(name, file) for file in FILES]
        if all(isinstance(path, str) for path in cached):
            return str(Path(str(cached[0])).parent)
        if through := Proxies(proxy).for_url(hub.hf_hub_url(name, FILES[0])):
            return _through_proxy(name, through)
        if not may_go_direct:
            raise TamisError(
                f"The model {name} was not downloaded, since this collection is crawled through"
                " a proxy. Name it in HTTPS_PROXY."
            )
        hub.get_hf_file_metadata(hub.hf_hub_url(name, FILES[0]), timeout=HUB_SECONDS)
        log.info("Downloading %s.", name)
        paths = [hub.hf_hub_download(name, file) for file in FILES]
        return str(Path(str(paths[0])).parent)
    except TamisError:
        raise
    except HFValidationError as error:
        raise UsageError(f"--model {name!r} is neither a folder nor a hub name.") from error
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise TamisError(f"Could not get the model {name} ({type(error).__name__}).") from error


def _through_proxy(name: str, proxy: str) -> str:
    """By libcurl, as a crawl goes. The hub's client has no SOCKS, and Xet connects by itself."""
    folder = writable_cache(f"model-{key_of(name):x}")
    for file in FILES:
        if (folder / file).exists():
            continue
        if constants.HF_HUB_OFFLINE:
            raise TamisError(f"Could not get the model {name}, since HF_HUB_OFFLINE is set.")
        with atomically(folder / file) as scratch:
            if failure := _fetch(hub.hf_hub_url(name, file), proxy, scratch):
                raise TamisError(f"Could not get the model {name} through the proxy ({failure}).")
        if file == FILES[0]:
            log.info("Downloading %s through the proxy.", name)
    return str(folder)


def _fetch(url: str, proxy: str, path: Path) -> str | None:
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
        return str(error.args[-1])
    finally:
        curl.close()
    return None if _is_model_file(path) else "something else came in its place"


def _is_model_file(path: Path) -> bool:
    """A proxy may answer with a page of its own, which must not stay in the cache."""
    try:
        if path.suffix == ".json":
            return isinstance(json.loads(path.read_bytes()), dict)
        with safe_open(path, "numpy"):
            return True
    except (ValueError, SafetensorError):
        return False
