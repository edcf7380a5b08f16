"""What a form is for, by a linear model.

scripts/train_forms.py learns the weights from forms labelled by the Formasaurus project
(Mikhail Korobov and contributors, MIT licence, https://github.com/scrapinghub/Formasaurus).
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from tamis.arrays import Floats, Terms, positions
from tamis.deepweb.form_features import BUTTONS, Markup, features

KINDS = ("search", "login", "registration", "recovery", "contact", "newsletter", "order", "other")
WEIGHTS = Path(__file__).with_name("weights.npz")

_NOT_QUERIES = BUTTONS | {"hidden", "radio", "checkbox"}


@dataclass(frozen=True, slots=True)
class FormClassifier:
    """Sorted feature hashes, a row of weights for each, and a bias, with a column for each kind."""

    hashes: Terms
    weights: Floats
    bias: Floats

    def kind(self, hashes: Terms, values: Floats) -> str:
        """The argmax over kinds of bias + values · weights. Unknown features count for nothing."""
        rows = positions(self.hashes, hashes)
        known = rows < len(self.hashes)
        return KINDS[int(np.argmax(self.bias + values[known] @ self.weights[rows[known]]))]


def kind_of(form: Markup) -> str:
    """One of `KINDS`."""
    return _shipped().kind(*features(form))


def asks_several_things(form: Markup) -> bool:
    """Whether two or more controls take a query.

    A lone tick or group of radio buttons ("this site / the web") only tunes a search box.
    """
    queries = sum(control.type not in _NOT_QUERIES for control in form.controls)
    ticks = {control.name for control in form.controls if control.type in ("radio", "checkbox")}
    return queries + max(0, len(ticks) - 1) >= 2


@cache
def _shipped() -> FormClassifier:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return FormClassifier(
            arrays["hashes"], arrays["weights"].astype(np.float32), arrays["bias"]
        )
