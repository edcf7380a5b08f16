"""The word model: a vector for each term, distilled once from a sentence model and cached."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tamis.arrays import Floats, Terms, unit
from tamis.errors import TamisError, UsageError
from tamis.files import atomically
from tamis.net.urls import key_of
from tamis.text.terms import terms_of_each

if TYPE_CHECKING:
    from tamis.topics.encoder import Encoder

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NO_MODEL = "none"
DIMENSIONS = 128
HUB_SECONDS = 3

log = logging.getLogger("tamis")


@dataclass(frozen=True)
class Embeddings:
    """`vectors` has a row for each of the sorted `terms`, then a row of zeros for all others.

    A row's length is its term's weight: the rarer the word, the longer.
    """

    name: str
    folder: str
    terms: Terms
    vectors: Floats
    centre: Floats
    axes: Floats

    def __bool__(self) -> bool:
        return len(self.terms) > 0

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors from the whole sentence model: slow, but it can read any word."""
        if not (self and Path(self.folder).is_dir()):
            return np.zeros((len(texts), DIMENSIONS), np.float32)
        return unit((_encoder(self.folder).encode(texts) - self.centre) @ self.axes)

    def reads(self, text: str) -> bool:
        """Whether the model can make sense of a text's script. Small ones know Latin alone."""
        return bool(self) and (len(self.terms) > 60_000 or max(text, default="") < "\u0250")


NOTHING = Embeddings(
    NO_MODEL, "", np.zeros(0, np.uint32), np.zeros((1, DIMENSIONS), np.float32), *np.zeros((2, 0))
)


@cache
def _encoder(folder: str) -> "Encoder":
    from tamis.topics.encoder import Encoder

    return Encoder(Path(folder))


def load_embeddings(model: str | None, download: bool = True) -> Embeddings:
    """The model with this hub name or in this folder. Only the default may be done without."""
    name = model or DEFAULT_MODEL
    if name == NO_MODEL:
        return NOTHING
    if not (path := _cache_path(name)).exists():
        try:
            folder = name if Path(name).is_dir() else _download(name, download)
        except (TamisError, OSError) as error:
            if name != DEFAULT_MODEL:
                raise
            log.warning("%s Using the topics' own words, and what the pages teach.", error)
            return NOTHING
        log.info("Preparing the word model %s. This happens once.", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomically(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, folder=np.array(folder), **_distil(_encoder(folder)))
    with np.load(path) as saved:
        arrays = (saved[part] for part in ("terms", "vectors", "centre", "axes"))
        return Embeddings(name, str(saved["folder"]), *arrays)


def _cache_path(name: str) -> Path:
    weights = Path(name) / "model.safetensors"
    identity = f"{name} {weights.stat().st_mtime}" if weights.exists() else name
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "tamis" / f"words-1-{key_of(identity):x}.npz"


def _download(name: str, allowed: bool) -> str:
    if not allowed:
        raise TamisError("The word model has not been downloaded.")
    import huggingface_hub as hub

    from tamis.topics.encoder import FILES

    try:
        if not all(isinstance(hub.try_to_load_from_cache(name, file), str) for file in FILES):
            hub.get_hf_file_metadata(hub.hf_hub_url(name, FILES[0]), timeout=HUB_SECONDS)
            log.info("Downloading %s.", name)
            for file in FILES:
                hub.hf_hub_download(name, file)
        return str(Path(hub.hf_hub_download(name, FILES[0], local_files_only=True)).parent)
    except ValueError as error:
        raise UsageError(f"--model {name!r} is neither a folder nor a hub name.") from error
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise TamisError(f"Could not get the model {name} ({type(error).__name__}).") from error


def _distil(encoder: "Encoder") -> dict[str, np.ndarray]:
    """Encode each word alone, keep the main axes half whitened, and average the words of a stem.

    A vocabulary is in rough order of frequency, so Zipf's law gives each term's weight.
    """
    words = [word for word in encoder.words() if len(word) > 1 or word > "\u2e7f"]
    parts = [words[start : start + 1000] for start in range(0, len(words), 1000)]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        raw = np.vstack(list(threads.map(encoder.encode, parts)))
    centre = raw.mean(0)
    spreads, axes = np.linalg.eigh((raw - centre).T @ (raw - centre))
    axes = (axes / np.maximum(spreads, 1e-6) ** 0.25)[:, ::-1][:, :DIMENSIONS]
    axes = np.pad(axes, ((0, 0), (0, DIMENSIONS - axes.shape[1])))
    found, rank = terms_of_each(words)
    terms, row = np.unique(found, return_inverse=True)
    frequency = 1 / (rank + 50)
    vectors = np.zeros((len(terms) + 1, DIMENSIONS), np.float32)
    np.add.at(vectors, row, unit((raw - centre) @ axes)[rank] * frequency[:, None])
    total = np.bincount(row, frequency)
    weights = np.append(1 + np.log(total.max() / total), 0)
    scaled = (unit(vectors) * weights[:, None]).astype(np.float32)
    return {"terms": terms, "vectors": scaled, "centre": centre, "axes": axes}
