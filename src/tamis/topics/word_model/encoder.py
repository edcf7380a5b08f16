"""Sentence encoders in NumPy, so that reading a hub model needs no deep-learning stack."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from tamis.arrays import Floats, Ints, sums, unit
from tamis.batches import batches
from tamis.errors import UsageError
from tamis.topics.word_model.layout import Layout, in_folder, layout_of
from tamis.topics.word_model.vocabulary import vocabulary_in

TOKENS_A_BATCH = 512
LEAST_SHARED = 128  # With fewer tokens, a core would spend its time on reading the weights.
LONGEST_TEXT = 64

_TABLE = "embeddings.word_embeddings.weight"


@cache
def encoder_in(folder: str) -> Encoder:
    layout = layout_of(folder, in_folder(Path(folder)))
    try:
        encoder = Bert(layout, layout.config) if layout.config else Static(layout)
        encoder.encode(["a"])
    except Exception as error:  # The tokenizers raise plain exceptions.
        raise UsageError(f"The model in {folder} cannot be read: {error!r}.") from error
    return encoder


class Encoder(ABC):
    def __init__(self, layout: Layout) -> None:
        vocabulary = vocabulary_in(layout.tokenizer)
        self.size, self.special = vocabulary.size, vocabulary.special
        self.words, self.ids = vocabulary.words, vocabulary.ids

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""

    @abstractmethod
    def of_tokens(self, ids: Ints) -> Floats:
        """A unit vector for each token, as if it were a whole text."""


class Static(Encoder):
    """The mean of the tokens' vectors, as model2vec and sentence-transformers save them."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        with safe_open(layout.weights, "numpy") as file:
            saved = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        self._table = saved["embeddings" if "embeddings" in saved else "embedding.weight"]
        self._rows = saved.get("mapping", np.arange(len(self._table)))
        self._scales = saved.get("weights", np.ones(len(self._rows))).astype(np.float32)
        if len(self._rows) < self.size:
            raise ValueError("it has fewer vectors than tokens")

    def encode(self, texts: Sequence[str]) -> Floats:
        ids = [self.ids(text) for text in texts]
        owner = np.arange(len(ids)).repeat(list(map(len, ids)))
        return unit(sums(self._vectors(np.concatenate(ids)), owner, len(ids)))

    def of_tokens(self, ids: Ints) -> Floats:
        return unit(self._vectors(ids))

    def _vectors(self, ids: Ints) -> Floats:
        scales = self._scales[ids] * ~np.isin(ids, self.special)
        vectors: Floats = self._table[self._rows[ids]].astype(np.float32) * scales[:, None]
        return vectors


class Bert(Encoder):
    """Mean-pooled BERT (Devlin and others, 2019), as sentence-transformers models use it."""

    def __init__(self, layout: Layout, config: dict[str, Any]) -> None:
        super().__init__(layout)
        self._config = config
        file: Any = safe_open(layout.weights, "numpy")
        names = {name.removeprefix("bert."): name for name in file.keys()}  # noqa: SIM118
        # The input table is most of a multilingual model, so its rows stay on disk until needed.
        self._table = file.get_slice(names.pop(_TABLE))
        self._weights = {short: file.get_tensor(name) for short, name in names.items()}

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._pooled([self.ids(text, True)[:LONGEST_TEXT] for text in texts])

    def of_tokens(self, ids: Ints) -> Floats:
        frame = self.ids("", True)
        return self._pooled([np.concatenate([frame[:1], [each], frame[1:]]) for each in ids])

    def _pooled(self, ids: list[Ints]) -> Floats:
        """Texts go through together in order of length, unpadded, and on every core."""
        vectors = np.zeros((len(ids), self._config["hidden_size"]), np.float32)
        order = sorted((n for n in range(len(ids)) if len(ids[n])), key=lambda n: len(ids[n]))
        cores = os.process_cpu_count() or 1
        size = min(max(sum(map(len, ids)) // cores + LONGEST_TEXT, LEAST_SHARED), TOKENS_A_BATCH)

        def fill(batch: list[int]) -> None:
            vectors[batch] = self._forward([ids[number] for number in batch])

        with ThreadPoolExecutor(cores) as threads:
            list(threads.map(fill, batches(order, lambda n: len(ids[n]), len(ids), size)))
        return unit(vectors)

    def _forward(self, texts: list[Ints]) -> Floats:
        """The sum of each text's tokens' vectors. `x` has a row for every token of every text."""
        lengths = list(map(len, texts))
        distinct, places = np.unique(np.concatenate(texts), return_inverse=True)
        rows = np.vstack([self._table[each : each + 1] for each in distinct.tolist()])
        x: Floats = rows[places].astype(np.float32)
        positions = np.concatenate(list(map(np.arange, lengths)))
        x += self._weights["embeddings.position_embeddings.weight"][positions]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._norm(x, "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            x += self._linear(self._attend(x, layer, lengths), f"{layer}.attention.output.dense")
            x = self._norm(x, f"{layer}.attention.output")
            wide = _gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._norm(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        return sums(x, np.arange(len(texts)).repeat(lengths), len(texts))

    def _attend(self, x: Floats, layer: str, lengths: list[int]) -> Floats:
        names = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
        parts, mixed, end = [self._linear(x, name) for name in names], [], 0
        for length, count in Counter(lengths).items():
            start, end = end, end + count * length
            shape = (count, length, self._config["num_attention_heads"], -1)
            query, key, value = (part[start:end].reshape(shape).swapaxes(1, 2) for part in parts)
            logits = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
            shares = np.exp(logits - logits.max(-1, keepdims=True))
            shares /= shares.sum(-1, keepdims=True)
            mixed.append((shares @ value).swapaxes(1, 2).reshape(end - start, -1))
        return np.vstack(mixed)

    def _linear(self, x: Floats, name: str) -> Floats:
        result: Floats = x @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, x: Floats, name: str) -> Floats:
        x = x - x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + 1e-12)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        result: Floats = x * scale + shift
        return result


def _gelu(x: Floats) -> Floats:
    """In place, since these are the largest arrays."""
    gate = x * x
    gate *= 0.0356774
    gate += 0.7978846
    gate *= x
    np.tanh(gate, out=gate)
    gate += 1
    x *= gate
    x *= 0.5
    return x
