"""Whether a text is in the language that the model names, or only in a relative that it lacks.

The model must name one of its languages. A relative fits that one better than the others, but
worse than a true text does. scripts/fit_language_misfit.py fits the weights, on the translations of
the Universal Declaration of Human Rights and on Debian's message catalogues.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from tamis.text.language_model import STEP, column_codes, counted, encoded, features_in, model

WEIGHTS = Path(__file__).with_name("language_misfit.json")
LEAST_FEATURES = 60
MOST_PASSAGES = 12


def is_misfit(passages: list[str], code: str) -> bool:
    found = evidence(passages, code)
    weights, threshold = _fitted()
    return found is not None and float(np.dot(found, weights)) > threshold


def evidence(passages: list[str], code: str) -> list[float] | None:
    """How badly a language explains some passages, or None if they say too little.

    Names and numbers belong to no language, so only words in small letters are read. The figures
    are the share of the features that the language never has, its lead over the next language, its
    lag behind the best language for each feature, and the features in a byte. Leads and lags are
    in nats for each feature.
    """
    words = " ".join(passages[:: len(passages) // (MOST_PASSAGES + 1) + 1]).split()
    data = encoded(" ".join([word for word in words if word == word.lower() and word[0] > "9"]))
    features = features_in(data)
    if len(features := features[features >= 0]) < LEAST_FEATURES:
        return None
    distinct, counts = counted(features)
    costs, weights = model().costs.take(distinct, 0), np.log1p(counts, dtype=np.float32)
    means = weights @ costs.astype(np.float32) * (STEP / weights.sum())
    column = min(_columns(code), key=means.item)
    own, mean = costs[:, column], means.item(column)
    means[column] = np.inf
    return [
        np.count_nonzero(own == _cost_of_unseen(column)) / len(own),
        float(means.min()) - mean,
        float((own - costs.min(1)) @ counts) * STEP / len(features),
        len(features) / len(data),
    ]


@cache
def _columns(code: str) -> list[int]:
    return [column for column, each in enumerate(column_codes()) if each == code]


@cache
def _cost_of_unseen(column: int) -> int:
    """Four features in five have this cost, so a few of them show it."""
    return int(model().costs[::1000, column].max())


@cache
def _fitted() -> tuple[list[float], float]:
    fitted = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return fitted["weights"], fitted["threshold"]
