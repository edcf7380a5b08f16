"""The models that `--model` takes and refuses, and the encoder against the reference one."""

import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tamis.errors import UsageError
from tamis.topics.embeddings import load_embeddings
from tamis.topics.word_model import table
from tamis.topics.word_model.download import model_folder
from tamis.topics.word_model.encoder import encoder_in
from tamis.topics.word_model.progress import watching

from web import Reply, page

REFERENCE = json.loads((Path(__file__).parent / "fixtures/reference-vectors.json").read_bytes())
SUBJECTS = {
    "astronomy": "telescope galaxy comet orbit planet asteroid moon stars",
    "cooking": "oven butter garlic sauce flour onion recipe soup",
    "law": "court judge lawyer verdict trial prison crime police",
}


@pytest.mark.parametrize("name", REFERENCE)
def test_the_encoder_agrees_with_sentence_transformers(name):
    found = encoder_in(model_folder(name, None)).encode(list(REFERENCE[name]))
    assert np.abs(found - list(REFERENCE[name].values())).max() < 2e-3


@pytest.fixture(scope="module")
def distilled():
    """A static model's vocabulary and vectors, from the default model."""
    encoder = encoder_in(load_embeddings(None).folder)
    common = [word for word, _ in zip(encoder.words(), range(2500), strict=False)][-900:]
    words = ["[UNK]", *dict.fromkeys([*common, *SUBJECTS, *" ".join(SUBJECTS.values()).split()])]
    return words, encoder.encode(words)


def static_model(folder, maker, words, vectors):
    inner = folder / "0_StaticEmbedding" if maker == "sentence-transformers" else folder
    inner.mkdir(parents=True)
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(inner / "tokenizer.json"))
    if maker == "model2vec":
        (folder / "config.json").write_text('{"model_type": "model2vec"}')
        save_file({"embeddings": vectors.astype(np.float16)}, inner / "model.safetensors")
    else:
        module = {"path": inner.name, "type": "sentence_transformers.models.StaticEmbedding"}
        (folder / "modules.json").write_text(json.dumps([module]))
        save_file({"embedding.weight": vectors}, inner / "model.safetensors")
    return folder


@pytest.fixture
def hub(serve, tmp_path, monkeypatch):
    """A hub on loopback, and caches that are empty."""
    web = serve({})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    template = "http://hub.test/{repo_id}/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    return web


@pytest.mark.parametrize(
    ("maker", "largest"),
    [("model2vec", 60_000), ("sentence-transformers", 60_000), ("model2vec", 9)],
)
def test_a_static_model_judges_pages(
    maker, largest, distilled, hub, collection, tmp_path, monkeypatch
):
    monkeypatch.setattr(table, "LARGEST_VOCABULARY", largest)  # A large one is read by tokens.
    model = static_model(tmp_path / "model", maker, *distilled)
    (folder := tmp_path / "pages").mkdir()
    for subject, words in SUBJECTS.items():
        (folder / f"{subject}.html").write_text(page("", text=" and the ".join(words.split() * 6)))
    found = collection.categorize(folder, topic=list(SUBJECTS), model=str(model), exhaustive=True)
    assert {Path(each.url).stem: each.topic for each in found} == {s: s for s in SUBJECTS}


def test_a_static_model_comes_from_the_hub_with_its_progress(distilled, hub, tmp_path):
    folder = static_model(tmp_path / "model", "sentence-transformers", *distilled)
    for path in folder.rglob("*.*"):
        hub.pages[f"/some/model/main/{path.relative_to(folder).as_posix()}"] = Reply(
            path.read_bytes()
        )
    seen = []
    with watching(lambda text, done, total: seen.append((done, total))):
        assert load_embeddings("some/model", proxy=hub.url).knows("comet")
    size = next(folder.rglob("*.safetensors")).stat().st_size
    assert (size, size) in seen


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", {"model_type": "mpnet"}, "is a mpnet"),
        ("config.json", {"model_type": "bert", "hidden_act": "silu"}, "hidden_act is silu"),
        ("config.json", {"model_type": "bert"}, "lacks tokenizer.json"),
        ("modules.json", [{"type": "models.Transformer"}], "is neither"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_before_its_weights(file, content, cause, hub):
    hub.pages[f"/some/model/main/{file}"] = Reply(json.dumps(content))
    with pytest.raises(UsageError, match=cause):
        load_embeddings("some/model", proxy=hub.url)
    assert not any("safetensors" in path for path in hub.paths)


def test_damaged_weights_are_named(distilled, hub, tmp_path):
    model = static_model(tmp_path / "model", "model2vec", *distilled)
    (model / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(UsageError, match="cannot be read"):
        load_embeddings(str(model))
