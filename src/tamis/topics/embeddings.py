"""The word model: one space of vectors for topics, pages and anchors, in any language.

A table, distilled once from a sentence model, has a vector for each English term. It is small, and
every worker has it. Other languages are read token by token, by the coordinator alone, with a
multilingual model whose vectors a linear map takes into the table's space.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tamis.arrays import Floats, Terms, positions, unit
from tamis.cache import cache_folder, writable_cache
from tamis.errors import TamisError
from tamis.files import atomically
from tamis.net.urls import key_of
from tamis.text.terms import terms
from tamis.text.words import is_latin
from tamis.topics.word_model.layout import WEIGHTS
from tamis.topics.word_model.progress import Background
from tamis.topics.word_model.table import DIMENSIONS as DIMENSIONS
from tamis.topics.word_model.table import distil

if TYPE_CHECKING:
    from tamis.topics.word_model.encoder import Encoder
    from tamis.topics.word_model.tokens import Tokens

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_MODEL = "none"
MAP_FILE = Path(__file__).parent / "word_model" / "multilingual.npz"

_ARRAYS = ("terms", "vectors", "centre", "axes")

log = logging.getLogger("tamis")

# From a model's name, and whether it may be downloaded, to its folder.
FolderFinder = Callable[[str, bool], str]


@dataclass
class Embeddings:
    """`vectors` has a row for each of the sorted `terms`, then a row of zeros for all others.

    A row's length is its term's weight: the rarer the word, the longer. `tokens` reads what the
    table cannot, once `load_tokens` has been called.
    """

    name: str
    folder: str
    terms: Terms
    vectors: Floats
    centre: Floats
    axes: Floats
    find_folder: FolderFinder | None = None
    tokens: Tokens | None = None
    _failed: set[bool] = field(default_factory=set)
    _loading: tuple[Background[Tokens], bool] | None = None

    def __bool__(self) -> bool:
        return self.name != NO_MODEL

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the table alone."""
        return vars(self) | {"find_folder": None, "tokens": None, "_loading": None}

    @cached_property
    def lengths(self) -> Floats:
        lengths: Floats = np.linalg.norm(self.vectors, axis=1)
        return lengths

    @property
    def has_encoder(self) -> bool:
        """Whether the sentence model that the table was made from is still there."""
        return bool(self) and _weights_in(Path(self.folder)) is not None

    def load_tokens(self, download: bool = True) -> bool:
        """Whether other languages can be read from now on. A failure is told once."""
        if self._loading and self._loading[1] and not download and not self._loading[0].is_done:
            return False
        while self._loading or self._begin_loading(download):
            assert self._loading
            (job, was_download), self._loading = self._loading, None
            try:
                self.tokens = job.result()
            except (TamisError, OSError) as error:
                self._failed.add(was_download)
                if was_download and not isinstance(error, _NotDownloadedError):
                    log.warning(
                        "%s Other languages are judged by the topics' own words for now.", error
                    )
        return bool(self.tokens)

    def load_tokens_soon(self, download: bool = True) -> bool:
        """Like `load_tokens`, but it does not wait. Ask again later."""
        if not self._loading:
            self._begin_loading(download)
        return (not self._loading or self._loading[0].is_done) and self.load_tokens(False)

    def knows(self, text: str) -> bool:
        """Whether the table has every term of a text."""
        return bool((positions(self.terms, terms(text)) < len(self.terms)).all())

    def reads(self, text: str) -> bool:
        """Whether `encode` can make sense of a text's script."""
        return bool(self) and (bool(self.tokens) or self.name != DEFAULT_MODEL or is_latin(text))

    def encode(self, texts: Sequence[str], foreign: Sequence[bool]) -> Floats:
        """Unit vectors from a whole sentence model: slow, but it can read any word.

        `foreign` says which texts seem not to be English. The English model reads the rest better.
        """
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        is_foreign = np.array(
            [
                bool(self.tokens) and (seems or not is_latin(text)) and not self.knows(text)
                for text, seems in zip(texts, foreign, strict=True)
            ],
            bool,
        )
        for encode, chosen in ((self.encode_english, ~is_foreign), (self.encode_any, is_foreign)):
            if chosen.any():
                vectors[chosen] = encode(list(compress(texts, chosen)))
        return vectors

    def encode_english(self, texts: Sequence[str]) -> Floats:
        if not self.has_encoder:
            return np.zeros((len(texts), DIMENSIONS), np.float32)
        return unit((_encoder(self.folder).encode(texts) - self.centre) @ self.axes)

    def encode_any(self, texts: Sequence[str]) -> Floats:
        """The model takes "Santé" for a name, yet misses "garten". So a word or two with capitals
        are also read without them, and the reading that is nearer to a word of the table wins."""
        if not self.tokens:
            return np.zeros((len(texts), DIMENSIONS), np.float32)
        places = [n for n, text in enumerate(texts) if len(self.terms) and _may_be_lowered(text)]
        both = self.tokens.encode([*texts, *(texts[n].lower() for n in places)])
        vectors, lowered = both[: len(texts)], both[len(texts) :]
        if places:
            is_better = self._nearest_word(lowered) > self._nearest_word(vectors[places])
            vectors[list(compress(places, is_better))] = lowered[is_better]
        return vectors

    def _nearest_word(self, vectors: Floats) -> Floats:
        """Each unit vector's best cosine in the table."""
        parts, scale = np.array_split(vectors, len(vectors) // 256 + 1), self.lengths.clip(1e-9)
        return np.concatenate([(part @ self.vectors.T / scale).max(1) for part in parts])

    def _begin_loading(self, download: bool) -> bool:
        if self.tokens or not self.find_folder or self._failed & {True, download}:
            return False
        self._loading = Background(partial(self._make_tokens, self.find_folder, download)), download
        return True

    def _make_tokens(self, find_folder: FolderFinder, download: bool) -> Tokens:
        from tamis.topics.word_model.tokens import Tokens, scale_of

        if self.name == DEFAULT_MODEL:
            encoder = _encoder(find_folder(MULTILINGUAL_MODEL, download))
            with np.load(MAP_FILE) as saved:
                centre, axes = saved["centre"], saved["map"].astype(np.float32) @ self.axes
        else:
            encoder, centre = _encoder(self.folder), self.centre
            axes = self.axes * scale_of(encoder, centre, self.axes)
        identity = key_of(f"{_table_name(self.name)} {axes[0, :4].round(2)}")
        return Tokens(encoder, centre, axes.astype(np.float32), f"tokens-2-{identity:x}")


NOTHING = Embeddings(
    NO_MODEL, "", np.zeros(0, np.uint32), np.zeros((1, DIMENSIONS), np.float32), *np.zeros((2, 0))
)


class _NotDownloadedError(TamisError):
    pass


def _may_be_lowered(text: str) -> bool:
    """A longer text shows what its words mean, and an acronym needs its capitals."""
    words = text.split()
    has_acronym = any(word.isupper() and len(word) < 5 for word in words)
    return text != text.lower() and len(words) <= 2 and not has_acronym


def _encoder(folder: str) -> Encoder:
    from tamis.topics.word_model.encoder import encoder_in

    return encoder_in(folder)


def load_embeddings(
    model: str | None, download: bool = True, proxy: str | None = None, direct: bool = True
) -> Embeddings:
    """The model with this hub name or in this folder. A missing default gives `NOTHING`.

    A download goes through `proxy` or the environment's. With neither, it needs `direct`.
    """
    name = model or DEFAULT_MODEL
    if name == NO_MODEL:
        return NOTHING
    find_folder = partial(_folder_of, download, proxy, direct)
    if (path := cache_folder() / _table_name(name)).exists():
        if not (table := _read_table(name, path)).has_encoder:
            with suppress(TamisError, OSError):  # Most topics need the table alone.
                _save_table(table := replace(table, folder=find_folder(name, True)))
        return replace(table, find_folder=find_folder)
    try:
        folder = find_folder(name, True)
    except (TamisError, OSError) as error:
        if name != DEFAULT_MODEL:
            raise
        log.warning("%s Using the topics' own words, and what the pages teach.", error)
        return NOTHING
    encoder = _encoder(folder)
    log.info("Preparing the word model %s. This happens once.", name)
    _save_table(table := Embeddings(name, folder, *distil(encoder), find_folder))
    return table


def _folder_of(allowed: bool, proxy: str | None, direct: bool, name: str, wanted: bool) -> str:
    if Path(name).is_dir():
        return name
    from tamis.topics.word_model.download import cached_folder, model_folder

    if allowed and wanted:
        return model_folder(name, proxy, direct)
    if folder := cached_folder(name):
        return folder
    raise _NotDownloadedError("The word model has not been downloaded.")


def _weights_in(folder: Path) -> Path | None:
    if (folder / WEIGHTS).is_file():
        return folder / WEIGHTS
    return min(folder.glob(f"*/{WEIGHTS}"), default=None)


def _table_name(name: str) -> str:
    weights = _weights_in(Path(name))
    identity = f"{name} {weights.stat().st_mtime}" if weights else name
    return f"words-{1 if name == DEFAULT_MODEL else 2}-{key_of(identity):x}.npz"


def _read_table(name: str, path: Path) -> Embeddings:
    with np.load(path) as saved:
        return Embeddings(name, str(saved["folder"]), *(saved[part] for part in _ARRAYS))


def _save_table(table: Embeddings) -> None:
    arrays = {part: getattr(table, part) for part in _ARRAYS}
    path = writable_cache() / _table_name(table.name)
    with atomically(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, folder=np.array(table.folder), **arrays)
