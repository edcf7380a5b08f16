"""Fit the weights by which a page that is read by tokens gets its log odds.

    apt-get update -o Acquire::Languages=en,fr,de,ru,ja,ko
    python scripts/fit_token_prior.py /var/lib/apt/lists [MORE.jsonl ...]

The pages are Debian's translated package descriptions, three at a time, and their topics are the
sections that Debian's maintainers gave them. Each topic is named in English, and again in the
pages' language. A further file has a page on each line, with its `title`, `text`, `lang` and
`label`, the name of its topic. The shipped weights used one such file: 394 articles on 16 subjects
of the 2007 Wikipedia Selection for Schools, so that not every page is about software.
"""

import json
import random
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tamis.arrays import Floats, sigmoid
from tamis.text.terms import Bag, packed_bags, sample
from tamis.topics.embeddings import load_embeddings
from tamis.topics.prior import CALIBRATION_FILE, Prior
from tamis.topics.topic import Topic

ON_TOPIC_SHARE = 0.25  # How much of a collection a topic is taken to be, before any page is read.
DESCRIPTIONS_A_SECTION = 75
LANGS = ("en", "fr", "de", "ru", "ja", "ko")
SECTIONS = {
    "games": "games|jeux|Spiele|игры|ゲーム|게임",
    "sound": "audio|audio|Audio|звук|オーディオ|오디오",
    "mail": "email|courriel|E-Mail|почта|メール|메일",
    "fonts": "fonts|polices de caractères|Schriften|шрифты|フォント|글꼴",
    "math": "mathematics|mathématiques|Mathematik|математика|数学|수학",
    "graphics": "graphics|graphisme|Grafik|графика|グラフィックス|그래픽",
    "science": "science|science|Wissenschaft|наука|科学|과학",
    "video": "video|vidéo|Video|видео|動画|비디오",
    "electronics": "electronics|électronique|Elektronik|электроника|電子工学|전자공학",
    "database": "databases|bases de données|Datenbanken|базы данных|データベース|데이터베이스",
}
# Those that the multilingual model was trained to align, by its authors' list.
LANGUAGES = """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka kmr ko lt lv
mk mn mr ms my nb nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh""".split()

Labelled = tuple[str, str, str]  # A page's topic, its sample and its language.


def stanzas(lists: Path, pattern: str) -> Iterator[dict[str, str]]:
    for path in sorted(lists.glob(pattern)):
        command = ["/usr/lib/apt/apt-helper", "cat-file", str(path)]
        text = subprocess.run(command, capture_output=True, check=True).stdout.decode()
        for stanza in text.split("\n\n"):
            yield dict(re.findall(r"(?m)^([\w-]+): (.*(?:\n .*)*)", stanza))


def debian_sets(lists: Path) -> Iterator[list[Labelled]]:
    sections = {p["Package"]: p.get("Section") for p in stanzas(lists, "*_Packages*") if p}
    rng = random.Random(0)
    for column, lang in enumerate(LANGS[1:], 1):
        found = defaultdict[str, dict[str, str]](dict)
        for package in stanzas(lists, f"*_Translation-{lang}*"):
            if (section := sections.get(package.get("Package", ""))) in SECTIONS:
                text = package[f"Description-{lang}"]
                found[section][text.partition("\n")[2][:40]] = text  # One of each family.
        pages = []
        for section, described in found.items():
            texts = rng.sample([*described.values()], min(DESCRIPTIONS_A_SECTION, len(described)))
            pages += [(section, "\n".join(texts[n : n + 3])) for n in range(0, len(texts) - 2, 3)]
        for named in (0, column):
            yield [(SECTIONS[section].split("|")[named], text, lang) for section, text in pages]


def listed_set(path: str) -> list[Labelled]:
    rows = map(json.loads, Path(path).read_bytes().splitlines())
    return [(row["label"], sample(row["title"], row["text"]), row["lang"]) for row in rows]


def logistic(rows: Floats, truth: Floats) -> Floats:
    share = truth.mean()
    counts = np.where(truth, ON_TOPIC_SHARE / share, (1 - ON_TOPIC_SHARE) / (1 - share))
    weights = np.zeros(rows.shape[1])
    for _ in range(15):
        chances = sigmoid(rows @ weights)
        curvature = (rows.T * counts * chances * (1 - chances)) @ rows
        weights -= np.linalg.solve(curvature, rows.T @ (counts * (chances - truth)))
    return weights


def main(lists: str, *files: str) -> None:
    embeddings, rows, truths = load_embeddings(None), [], []
    embeddings.load_tokens()
    for pages in (*debian_sets(Path(lists)), *map(listed_set, files)):
        labels, texts, langs = zip(*pages, strict=True)
        names, bags = sorted(set(labels)), list(map(Bag.unpack, packed_bags(texts, langs)))
        prior = Prior(list(map(Topic, names)), embeddings)
        features = prior.token_features(embeddings.tokens.read(texts), bags, langs)[1]
        rows.append(np.stack(list(features.values()), -1).reshape(-1, len(features)))
        truths.append(np.equal.outer(labels, names).ravel())
    fitted = logistic(np.vstack(rows), np.concatenate(truths)).round(2).tolist()
    weights = dict(zip(features, fitted, strict=True))
    # Where a page's topic is named in its own language, the line from its odds to its keywords.
    native = np.vstack(
        [each[truth] for each, truth in zip(rows, truths, strict=True)][1 : 2 * len(LANGS) - 2 : 2]
    )
    line = np.polyfit(native @ fitted, native[:, list(features).index("keywords")], 1).round(3)
    calibration = {
        "script": Path(__file__).name,
        "weights": weights,
        "density": line.tolist(),
        "languages": LANGUAGES,
    }
    CALIBRATION_FILE.write_text(json.dumps(calibration) + "\n")
    print(weights, line)


if __name__ == "__main__":
    main(*sys.argv[1:])
