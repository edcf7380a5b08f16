"""Save what sentence-transformers makes of a few texts, for the test of the NumPy encoder.

pip install sentence-transformers
python scripts/make_reference_vectors.py
"""

import json
from pathlib import Path

from sentence_transformers import SentenceTransformer

TEXTS = {
    "sentence-transformers/all-MiniLM-L6-v2": [
        "astronomy",
        "Halley’s Comet – a history",
        "How cities adapt to heat, from shaded streets to white roofs.",
    ],
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": [
        "sécurité",
        "كرة القدم في المدارس",
        "望远镜发现了一颗新的彗星。",
        "खेल और स्वास्थ्य",
    ],
}
FIXTURE = Path(__file__).parents[1] / "tests" / "fixtures" / "reference-vectors.json"


def main() -> None:
    saved = {}
    for name, texts in TEXTS.items():
        vectors = SentenceTransformer(name).encode(texts, normalize_embeddings=True)
        saved[name] = dict(zip(texts, vectors.astype(float).round(4).tolist(), strict=True))
    FIXTURE.write_text(json.dumps(saved, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
