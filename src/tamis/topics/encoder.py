"""A BERT sentence encoder in NumPy, so that reading a hub model needs no deep-learning stack."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from tamis.arrays import Floats, Ints, unit
from tamis.errors import UsageError

FILES = ("config.json", "tokenizer.json", "model.safetensors")
TOKENS_A_BATCH = 1024
LONGEST_TEXT = 64


class Encoder:
    """Mean-pooled BERT (Devlin and others, 2019), as sentence-transformers models use it."""

    def __init__(self, folder: Path) -> None:
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise UsageError(f"The model in {folder} lacks {', '.join(missing)}.")
        self._config = json.loads((folder / "config.json").read_bytes())
        if (kind := self._config.get("model_type")) != "bert":
            raise UsageError(f"--model needs a BERT sentence model, and {folder} holds a {kind}.")
        weights = load_file(folder / "model.safetensors")
        self._weights = {name.removeprefix("bert."): array for name, array in weights.items()}
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    def words(self) -> list[str]:
        """The whole words of the model's vocabulary, roughly from the most common down."""
        decoded = (self._tokenizer.decode([n]).strip() for n in range(self._config["vocab_size"]))
        return [word for word in dict.fromkeys(decoded) if word.isalpha()]

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text. Texts of one length go together, so nothing is padded."""
        ids = [list(self._tokenizer.encode(text).ids)[:LONGEST_TEXT] for text in texts]
        by_length = defaultdict(list)
        for number, row in enumerate(ids):
            by_length[len(row)].append(number)
        vectors = np.zeros((len(texts), self._config["hidden_size"]), np.float32)
        for length, numbers in by_length.items():
            for start in range(0, len(numbers), step := TOKENS_A_BATCH // length):
                batch = numbers[start : start + step]
                vectors[batch] = self._forward(np.array([ids[number] for number in batch]))
        return unit(vectors)

    def _forward(self, ids: Ints) -> Floats:
        count, length = ids.shape
        x: Floats = self._weights["embeddings.word_embeddings.weight"][ids].astype(np.float32)
        x += self._weights["embeddings.position_embeddings.weight"][:length]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._norm(x.reshape(count * length, -1), "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            mixed = self._attend(x, layer, (count, length, self._config["num_attention_heads"], -1))
            x = x + self._linear(mixed, f"{layer}.attention.output.dense")
            x = self._norm(x, f"{layer}.attention.output")
            wide = self._linear(x, f"{layer}.intermediate.dense")
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
            x = self._norm(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        pooled: Floats = x.reshape(count, length, -1).mean(1)
        return pooled

    def _attend(self, x: Floats, layer: str, shape: tuple[int, ...]) -> Floats:
        query, key, value = (
            self._linear(x, f"{layer}.attention.self.{part}").reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        logits = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        shares = np.exp(logits - logits.max(-1, keepdims=True))
        mixed: Floats = shares / shares.sum(-1, keepdims=True) @ value
        return mixed.swapaxes(1, 2).reshape(x.shape)

    def _linear(self, x: Floats, name: str) -> Floats:
        result: Floats = x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result

    def _norm(self, x: Floats, name: str) -> Floats:
        x = x - x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + 1e-12)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        result: Floats = x * scale + shift
        return result
