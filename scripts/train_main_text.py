"""Fit the model that chooses a page's main text, and write its weights.

    python scripts/train_main_text.py PAGES.jsonl.xz [--validate]

PAGES is the development split of WCXB, the Web Content Extraction Benchmark (Foley, CC BY 4.0),
whose reference texts were drafted by a model and reviewed by people. Each line has a page's `url`,
`kind`, `html`, reference `text`, and `split`. Only the `train` split is read.

With --validate nothing is written: sites are held out in turn, and the F1 of their words is
printed for each threshold.
"""

import argparse
import json
import lzma
import re
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from tamis.content import html
from tamis.content.head import read_head
from tamis.content.main_text import model
from tamis.content.main_text.features import BlockEvidence, name_scores, words_of
from tamis.content.main_text.selection import outlined

FOLDS = 4
LEAST_SITES = 8  # For a word in class names to get a weight.
SEEDS = 2
PLAIN_COLUMNS = 54  # Those of a block alone, and of its marks.


@dataclass
class Example:
    site: str
    kind: str
    reference: Counter
    evidence: BlockEvidence
    labels: np.ndarray
    weights: np.ndarray


def words(text):
    return re.findall(r"\w+", text.lower())


def triples(tokens):
    return list(zip(tokens, tokens[1:], tokens[2:], strict=False))


def labels_of(blocks, reference):
    """How much of each block is in the reference. Of repeated blocks, as many count as it has."""
    left = Counter(triples(words(reference)))
    lines = Counter(tuple(words(line)) for line in reference.splitlines())
    whole = f" {' '.join(words(reference))} "
    copies = Counter(map(tuple, blocks))
    labels = np.zeros(len(blocks))
    for place, block in enumerate(blocks):
        if len(block) > 6:
            found = Counter(triples(block)) & left
            labels[place] = np.clip((found.total() / (len(block) - 2) - 0.2) / 0.6, 0, 1)
            if labels[place] > 0.5:
                left.subtract(found)
    for place, block in enumerate(blocks):
        if 0 < len(block) <= 6:
            before = blocks[place - 1][-2:] if place else []
            after = blocks[place + 1][:2] if place + 1 < len(blocks) else []
            runs = [before + block] * bool(before) + [block + after] * bool(after)
            count = whole.count(f" {' '.join(block)} ")
            if any(f" {' '.join(run)} " in whole for run in runs):
                labels[place] = min(1, 2 * count / copies[tuple(block)])
            else:
                labels[place] = min(1, lines[tuple(block)] / copies[tuple(block)])
    return labels


def example_of(row):
    tree = html.parse(row["html"].encode(errors="replace"), "text/html; charset=utf-8")
    page, claims = outlined(html.body_of(tree), read_head(tree))
    if not page.texts:
        return None
    blocks = [words(text) for text in page.texts]
    reference = Counter(words(row["text"]))
    # A block weighs what it would do to its page's F1, and short ones somewhat more.
    sizes = np.array([len(block) + 2 for block in blocks])
    weights = np.minimum(sizes / (reference.total() + 200), 0.1)
    site = (urlsplit(row["url"]).hostname or "").removeprefix("www.")
    labels = labels_of(blocks, row["text"])
    return Example(site, row["kind"], reference, BlockEvidence(page, claims), labels, weights)


def folds(examples, salt):
    """Pairs of the places to fit on and those to hold out. A site is never on both sides."""
    numbers = np.array([crc32(f"{each.site}{salt}".encode()) // 7 % FOLDS for each in examples])
    return [(np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in range(FOLDS)]


def fitted(classifier, rows, examples):
    """A block that is partly in the reference is an example of both classes."""
    labels = np.concatenate([each.labels for each in examples])
    weights = np.concatenate([each.weights for each in examples])
    weights = np.concatenate([weights * labels, weights * (1 - labels)]) / weights.mean()
    used = np.flatnonzero(weights)
    return classifier.fit(rows[used % len(labels)], used < len(labels), sample_weight=weights[used])


def fit_names(examples):
    """A weight for each common word of class names, by logistic regression on a block's boxes."""
    sites = defaultdict(set)
    for each in examples:
        for names in set(each.evidence.page.names):
            for word in words_of(names):
                sites[word].add(each.site)
    common = sorted(word for word in sites if len(sites[word]) >= LEAST_SITES and len(word) > 2)
    columns = {word: column for column, word in enumerate(common)}
    parts = []
    for each in examples:
        evidence = each.evidence
        named = np.zeros((len(evidence.starts), len(common)), np.float32)
        for box, names in enumerate(evidence.page.names):
            named[box, [columns[word] for word in words_of(names) if word in columns]] = 1
        places = np.arange(evidence.count)[:, None]
        holds = (evidence.starts <= places) & (places < evidence.ends)
        around = sparse.csr_array(holds * evidence.reach()) @ sparse.csr_array(named)
        # With the plain evidence beside them, names are credited only with what they add to it.
        plain = evidence.rows(np.zeros(len(named), np.float32))[:, :PLAIN_COLUMNS]
        parts.append(sparse.hstack([around, sparse.csr_array(plain)], "csr"))
    regression = fitted(LogisticRegression(C=0.002, max_iter=60), sparse.vstack(parts), examples)
    return dict(zip(common, regression.coef_[0].tolist(), strict=False))


def fit_network(rows, examples, seeds):
    """Several small networks side by side, as one whose output is the mean of theirs."""
    # The range that most pages keep to, so that a few huge ones do not stretch it.
    least = np.quantile([each.min(0) for each in rows], 0.03, 0).astype(np.float32)
    most = np.quantile([each.max(0) for each in rows], 0.97, 0).astype(np.float32)
    rows = np.concatenate(rows).clip(least, most)
    nets = [
        fitted(
            MLPClassifier((24,), alpha=0.1, batch_size=512, max_iter=8, random_state=seed),
            rows,
            examples,
        )
        for seed in range(seeds)
    ]
    return model.Network(
        least,
        most,
        np.hstack([net.coefs_[0] for net in nets]),
        np.hstack([net.intercepts_[0] for net in nets]),
        np.vstack([net.coefs_[1] for net in nets])[:, 0] / seeds,
        np.mean([net.intercepts_[1] for net in nets], 0),
    )


def held_out(examples, fit, apply):
    """For each page, the result of a model that never saw its site, as new pages will get."""
    results = {}
    for fitting, held in folds(examples, "inner"):
        found = fit(fitting)
        results |= {place: apply(found, place) for place in held}
    return [results[place] for place in range(len(examples))]


def fit(examples):
    def some(values, places):
        return [values[place] for place in places]

    pages = [each.evidence for each in examples]
    rows = held_out(
        examples,
        lambda places: fit_names(some(examples, places)),
        lambda names, place: pages[place].rows(name_scores(pages[place].page, names)),
    )
    wider = held_out(
        examples,
        lambda places: fit_network(some(rows, places), some(examples, places), 1),
        lambda net, place: np.hstack([rows[place], pages[place].context(net(rows[place]))]),
    )
    first, second = fit_network(rows, examples, 1), fit_network(wider, examples, SEEDS)
    return model.Model(fit_names(examples), first, second)


def f1(example, chosen):
    texts = example.evidence.page.texts
    found = Counter(words(" ".join(texts[place] for place in np.flatnonzero(chosen))))
    return (
        2 * (found & example.reference).total() / (found.total() + example.reference.total() or 1)
    )


def validate(examples):
    scores = defaultdict(lambda: defaultdict(list))
    for fitting, held in folds(examples, "outer"):
        judge = fit([examples[place] for place in fitting])
        for each in (examples[place] for place in held):
            chances = judge.chances(each.evidence)
            for threshold in (0.3, 0.35, 0.4, 0.45, 0.5):
                for kind in ("all", each.kind):
                    scores[threshold][kind].append(f1(each, chances > threshold))
    for threshold, kinds in scores.items():
        print(threshold, *(f"{kind} {np.mean(kinds[kind]):.3f}" for kind in sorted(kinds)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pages", type=Path)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    with lzma.open(arguments.pages, "rt", encoding="utf-8", newline="\n") as lines:
        rows = (row for row in map(json.loads, lines) if row["split"] == "train")
        examples = [example for row in rows if (example := example_of(row))]
    if arguments.validate:
        validate(examples)
    else:
        fit(examples).save(model.WEIGHTS)


# The networks are stopped early on purpose.
warnings.simplefilter("ignore", ConvergenceWarning)
if __name__ == "__main__":
    main()
