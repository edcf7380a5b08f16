"""py3langid's model, which tells apart the languages that share an alphabet.

Unpacking it takes half a second and 50 MB. So that is done once, into the cache, and every process
then maps the same files.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import py3langid
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from tamis.cache import cache_folder
from tamis.errors import TamisError
from tamis.files import atomically
from tamis.text.language_codes import CODES, primary_code

SURE = 0.9
RIVALS = 4

_PARTS = ("weights", "priors", "classes", "moves", "rows", "features")
# These would take pages from the language that people look for them under.
_VARIETIES = ("grc", "pcm")


def chances(text: str) -> dict[str | None, float]:
    """The likeliest languages. None stands for what has no code of its own."""
    model = _model()
    ranked = [model.classify(text)]
    if ranked[0][1] < SURE:
        ranked = model.rank(text)[:RIVALS]
    return {_code(label): chance for label, chance in reversed(ranked)}


def chance_beside_best(text: str, code: str) -> tuple[float, float]:
    """The chance of one language, and that of the likeliest."""
    ranked = dict(_model().rank(text))
    return ranked[code], max(ranked.values())


@cache
def _code(label: str) -> str | None:
    """The model's Kurdish is Kurmanji.

    Some of its small languages are left unnamed, since it gives their names to many that it lacks.
    """
    code = "kmr" if label == "ku" else primary_code(label)
    return code if code in CODES else None


@cache
def _model() -> LanguageIdentifier:
    paths = [cache_folder() / f"languages-{py3langid.__version__}" / f"{n}.npy" for n in _PARTS]
    try:
        arrays = [np.asarray(np.load(path, mmap_mode="r")) for path in paths]
    except (OSError, ValueError, EOFError):
        arrays = _unpacked()
        if cache_folder().is_absolute():  # A user may have no home.
            _save(paths, arrays)
    weights, priors, classes, moves, rows, features = arrays
    return LanguageIdentifier(
        weights, priors, classes.tolist(), moves.data, features.data, True, tk_row=rows.data
    )


def _unpacked() -> list[NDArray[Any]]:
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    model.set_languages([label for label in model.labels if label not in _VARIETIES])
    parts = model.nb_ptc, model.nb_pc, model.nb_classes, model.tk_nextmove, model.tk_row
    return [*map(np.ascontiguousarray, parts), np.array(model.tk_output, np.int32)]


def _save(paths: list[Path], arrays: list[NDArray[Any]]) -> None:
    with suppress(OSError, TamisError):  # With no cache, each process unpacks its own.
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        for path, array in zip(paths, arrays, strict=True):
            with atomically(path) as scratch:
                np.save(scratch, array, allow_pickle=False)
