"""The chance that each block is main text, by two small neural networks.

The first judges a block by its own evidence. The second also sees what the first made of the blocks
around it. scripts/train_main_text.py fits both, on WCXB (Foley, CC BY 4.0).
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tamis.content.main_text.features import BlockEvidence, Floats, name_scores

WEIGHTS = Path(__file__).with_name("weights.npz")


class Network(NamedTuple):
    """sigmoid(relu(x · hidden + hidden_bias) · output + output_bias)

    x is first held between `least` and `most`, since a network says anything of what it never saw.
    """

    least: Floats
    most: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def __call__(self, rows: Floats) -> Floats:
        rows = np.maximum(rows, self.least)
        inner = np.minimum(rows, self.most, out=rows) @ self.hidden
        inner += self.hidden_bias
        odds = np.maximum(inner, 0, out=inner) @ self.output + self.output_bias
        return np.asarray(0.5 + 0.5 * np.tanh(odds / 2), np.float32)


@dataclass(frozen=True)
class Model:
    """`names` has a weight for each word that is common in class names."""

    names: dict[bytes, float]
    first: Network
    second: Network

    def chances(self, evidence: BlockEvidence) -> Floats:
        rows = evidence.rows(name_scores(evidence.page, self.names))
        return self.second(np.hstack([rows, evidence.context(self.first(rows))]))

    def save(self, path: Path) -> None:
        weights = np.array(list(self.names.values()), np.float32)
        np.savez_compressed(path, list(self.names), weights, *self.first, *self.second)


@cache
def fitted() -> Model:
    with np.load(WEIGHTS) as arrays:
        words, weights, *layers = arrays.values()
    names = dict(zip(words.tolist(), weights.tolist(), strict=True))
    return Model(names, Network(*layers[:6]), Network(*layers[6:]))
