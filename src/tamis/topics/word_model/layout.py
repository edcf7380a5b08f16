"""Which files a model consists of, told from its small files before its weights are touched."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tamis.errors import UsageError

TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"
PIECES, XLM_R_SIZES = "sentencepiece.bpe.model", range(250_002, 250_100)

Finder = Callable[[str], Path | None]


class Layout(NamedTuple):
    """`config` is None for a static model, which is a table with a vector for each token."""

    config: dict[str, Any] | None
    tokenizer: Path
    weights: Path


def layout_of(name: str, find: Finder) -> Layout:
    """`find` gives the path of one of the model's files, or None if it has no such file."""
    config, prefix = None, ""
    if path := find("config.json"):
        config = _bert_config(name, _parsed(name, path, dict))
    elif path := find("modules.json"):
        prefix = _static_folder(name, _parsed(name, path, list))
    else:
        raise UsageError(f"The model {name} lacks config.json.")
    has_pieces = config and config.get("vocab_size") in XLM_R_SIZES and find(PIECES)
    paths = []
    for file in (PIECES if has_pieces else TOKENIZER, WEIGHTS):
        if not (path := find(prefix + file)):
            raise UsageError(f"The model {name} lacks {prefix}{file}.")
        paths.append(path)
    return Layout(config, *paths)


def in_folder(folder: Path) -> Finder:
    return lambda file: folder / file if (folder / file).is_file() else None


def _parsed(name: str, path: Path, kind: type) -> Any:
    try:
        if isinstance(parsed := json.loads(path.read_bytes()), kind):
            return parsed
    except ValueError, RecursionError:
        pass
    raise UsageError(f"The model {name} has a damaged {path.name}.")


def _bert_config(name: str, config: dict[str, Any]) -> dict[str, Any] | None:
    kind = config.get("model_type")
    if kind == "model2vec" or (kind is None and "num_hidden_layers" not in config):
        return None
    if kind != "bert":
        raise UsageError(
            f"--model needs a BERT or a static sentence model, and {name} is a {kind}."
        )
    for setting, known in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if not str(config.get(setting, known)).startswith(known):
            raise UsageError(f"Tamis cannot run {name}, whose {setting} is {config[setting]}.")
    return config


def _static_folder(name: str, modules: list[Any]) -> str:
    first = modules[0] if modules and isinstance(modules[0], dict) else {}
    path = str(first.get("path", "")).strip(".")
    if not str(first.get("type")).endswith("StaticEmbedding") or not set(path).isdisjoint("/\\"):
        raise UsageError(f"--model needs a BERT or a static sentence model, and {name} is neither.")
    return f"{path}/" if path else ""
