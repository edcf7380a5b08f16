"""The word model: a vector for each term, distilled once from a sentence model and cached."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tamis.arrays import Floats, Terms, unit
from tamis.cache import cache_folder, writable_cache
from tamis.errors import TamisError
from tamis.files import atomically
from tamis.net.urls import key_of
from tamis.text.terms import terms_of_each

if TYPE_CHECKING:
    from tamis.topics.encoder import Encoder

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NO_MODEL = "none"
DIMENSIONS = 128

_ARRAYS = ("terms", "vectors", "centre", "axes")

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

    @property
    def has_encoder(self) -> bool:
        """Whether the sentence model that the table was made from is still there."""
        return bool(self) and Path(self.folder, "model.safetensors").is_file()

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors from the whole sentence model: slow, but it can read any word."""
        if not self.has_encoder:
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


def load_embeddings(
    model: str | None, download: bool = True, proxy: str | None = None, direct: bool = True
) -> Embeddings:
    """The model with this hub name or in this folder. A missing default gives `NOTHING`.

    A download goes through `proxy` or the environment's. With neither, it needs `direct`.
    """
    name = model or DEFAULT_MODEL
    if name == NO_MODEL:
        return NOTHING

    def find_folder() -> str:
        if Path(name).is_dir():
            return name
        if not download:
            raise TamisError("The word model has not been downloaded.")
        from tamis.topics.download import model_folder

        return model_folder(name, proxy, direct)

    if (path := cache_folder() / _table_name(name)).exists():
        if (table := _read_table(name, path)).has_encoder:
            return table
        with suppress(TamisError, OSError):  # Most topics need the table alone.
            table = replace(table, folder=find_folder())
            _save_table(table)
        return table
    try:
        folder = find_folder()
    except (TamisError, OSError) as error:
        if name != DEFAULT_MODEL:
            raise
        log.warning("%s Using the topics' own words, and what the pages teach.", error)
        return NOTHING
    log.info("Preparing the word model %s. This happens once.", name)
    _save_table(table := Embeddings(name, folder, **_distil(_encoder(folder))))
    return table


def _table_name(name: str) -> str:
    weights = Path(name) / "model.safetensors"
    identity = f"{name} {weights.stat().st_mtime}" if weights.exists() else name
    return f"words-1-{key_of(identity):x}.npz"


def _read_table(name: str, path: Path) -> Embeddings:
    with np.load(path) as saved:
        return Embeddings(name, str(saved["folder"]), *(saved[part] for part in _ARRAYS))


def _save_table(table: Embeddings) -> None:
    arrays = {part: getattr(table, part) for part in _ARRAYS}
    path = writable_cache() / _table_name(table.name)
    with atomically(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, folder=np.array(table.folder), **arrays)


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
