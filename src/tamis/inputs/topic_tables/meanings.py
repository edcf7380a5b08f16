"""The word model, as a judge of how a table of topics is laid out."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from tamis.arrays import Floats
from tamis.errors import UsageError
from tamis.options import FetchOptions, TopicOptions
from tamis.store import database
from tamis.store.focus import Focus
from tamis.topics.description import is_foreign
from tamis.topics.embeddings import DEFAULT_MODEL, NOTHING, Embeddings, load_embeddings

# In mean cosine. Tables drawn from the ready-made topics lean the right way by about 0.3.
CLEAR_LEAN = 0.1


class NoModelError(UsageError):
    """A table that the word model might have read, had it been there."""


class Meanings:
    """The model is loaded when it is first asked, since most files need none."""

    def __init__(self, load: Callable[[], Embeddings] | None = None) -> None:
        self._load = load or _if_downloaded

    @classmethod
    def for_run(cls, options: TopicOptions, folder: Path) -> Meanings:
        """It is downloaded only if the run itself would download it, and by the same way."""

        def load() -> Embeddings:
            focus = Focus()
            if database.exists(folder):
                with database.reading(folder) as db:
                    focus = Focus.load(db)
            if (options.model or focus.model or DEFAULT_MODEL) != DEFAULT_MODEL:
                return _if_downloaded()
            proxy = options.proxy if isinstance(options, FetchOptions) else None
            return load_embeddings(None, proxy=proxy, direct=not focus.used_proxy)

        return cls(load)

    @cached_property
    def _model(self) -> Embeddings:
        return self._load()

    def of(self, texts: Iterable[str]) -> dict[str, Floats] | None:
        """A unit vector for each text, or None if no model that reads them is at hand."""
        words, model = sorted(set(texts) - {""}), self._model
        if not model.has_encoder:
            return None
        is_unread = any(is_foreign(word, model) for word in words) and not model.load_tokens()
        if is_unread and 3 * sum(map(model.knows, words)) < 2 * len(words):
            return None
        return dict(zip(words, model.encode(words, [True] * len(words)), strict=True))

    def of_english(self, texts: list[str]) -> Floats:
        return self._model.encode_english(texts)


def _if_downloaded() -> Embeddings:
    from tamis.topics.word_model.download import cached_folder

    return load_embeddings(None, download=False) if cached_folder(DEFAULT_MODEL) else NOTHING
