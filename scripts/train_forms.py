"""Train the form classifier, and print its figures by cross-validation grouped by host.

    pip install --no-deps formasaurus==0.10.0
    python scripts/train_forms.py

The pages and their labels are the work of the Formasaurus project (Mikhail Korobov and
contributors, MIT licence, https://github.com/scrapinghub/Formasaurus). Hosts whose CRC-32 divides
by three are kept for testing, and are never read here.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np
import turbohtml
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, classification_report
from sklearn.model_selection import GroupKFold

from tamis.arrays import Floats, Terms, positions
from tamis.deepweb.form_features import Markup, features
from tamis.deepweb.form_kinds import KINDS, WEIGHTS, FormClassifier
from tamis.deepweb.forms import read_forms

LABELS = dict(zip("slrpcmb", KINDS, strict=False))
UNLABELLED = ("X", "-")
FOLDS = 10
MIN_HOSTS = 2
INVERSE_PENALTY = 1.0
COPY_WEIGHT = 0.1

Vector = tuple[Terms, Floats]


@dataclass(frozen=True)
class Example:
    host: str
    kind: str
    vector: Vector
    unspelled: Vector
    opaque: Vector


def examples() -> Iterator[Example]:
    data = Path(str(distribution("formasaurus").locate_file("formasaurus/data")))
    for path, page in json.loads((data / "index.json").read_bytes()).items():
        host = urlsplit(page["url"]).hostname.removeprefix("www.")
        if crc32(host.encode()) % 3 == 0:
            continue
        html = (data / path).read_bytes().decode(errors="replace")
        forms = read_forms(turbohtml.parse(html, positions=False))
        # The labels go by place, so they are of no use where the parsers count forms differently.
        if len(forms) != len(page["forms"]):
            continue
        for form, label in zip(forms, page["forms"], strict=True):
            if label not in UNLABELLED:
                plain = (features(f, spelling=False) for f in (form, without_code(form)))
                yield Example(host, LABELS.get(label, "other"), features(form), *plain)


def without_code(form: Markup) -> Markup:
    """The form as a framework might generate it: a POST whose names and classes say nothing."""
    controls = [
        replace(c, name=str(crc32((c.name or c.style).encode())), style="") for c in form.controls
    ]
    return replace(form, action="", method="POST", names="", controls=tuple(controls))


def vocabulary(train: list[Example]) -> Terms:
    """The features met on several hosts; the rest describe a site, not a kind of form."""
    pairs = {(example.host, int(h)) for example in train for h in example.vector[0]}
    hashes, hosts = np.unique(np.array([h for _, h in pairs], np.uint32), return_counts=True)
    return hashes[hosts >= MIN_HOSTS]


def matrix(vectors: list[Vector], known: Terms) -> csr_array:
    hashes, values = map(np.concatenate, zip(*vectors, strict=True))
    rows = np.repeat(np.arange(len(vectors)), [len(vector[0]) for vector in vectors])
    shape = len(vectors), len(known) + 1
    return csr_array((values, (rows, positions(known, hashes))), shape=shape)[:, :-1]


def fit(train: list[Example]) -> FormClassifier:
    """Forms are also shown without spelling and without code, so that a few cues can suffice."""
    known = vocabulary(train)
    learner = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=500)
    learner.fit(
        matrix([v for e in train for v in (e.vector, e.unspelled, e.opaque)], known),
        np.repeat([KINDS.index(e.kind) for e in train], 3),
        sample_weight=np.tile([1.0, COPY_WEIGHT, COPY_WEIGHT], len(train)),
    )
    return FormClassifier(known, learner.coef_.T.astype(np.float16), learner.intercept_)


def cross_validate(train: list[Example]) -> None:
    truth, said, guessed = [], [], []
    for seen, held in GroupKFold(FOLDS).split(train, groups=[e.host for e in train]):
        model = fit([train[at] for at in seen])
        truth += [train[at].kind for at in held]
        said += [model.kind(*train[at].vector) for at in held]
        guessed += [model.kind(*train[at].unspelled) for at in held]
    print(classification_report(truth, said, digits=3))
    print(f"Accuracy from shape and cues alone: {accuracy_score(truth, guessed):.3f}")


def main() -> None:
    train = list(examples())
    cross_validate(train)
    model = fit(train)
    np.savez_compressed(WEIGHTS, hashes=model.hashes, weights=model.weights, bias=model.bias)
    print(f"{len(train)} forms, {len(model.hashes)} features, {WEIGHTS.stat().st_size} bytes")


if __name__ == "__main__":
    main()
