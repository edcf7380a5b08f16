"""Fit the weights of relevance, of a link's factors and of a page's context, and write them.

    python scripts/fit_focus.py DATA [--rounds N]

DATA is as for simulate_focus.py, and only the sites marked `fit` are read, as they are and in
disguise. Each round crawls them with the latest weights, samples the frontier as it goes, and fits
on all the samples so far. It takes about five minutes.
"""

import argparse
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from simulate_focus import SITES, Task, crawl, remember_encodings, tasks_of, together

from tamis.frontier.factors import Factor
from tamis.frontier.queue import UNKNOWN
from tamis.net.urls import key_of
from tamis.text.terms import Bag
from tamis.topics.context import Reason
from tamis.topics.embeddings import load_embeddings
from tamis.topics.prior import Evidence, Prior
from tamis.topics.relevance import SURE_ODDS, fitted, keyword_use
from tamis.topics.topic import Topic

WEIGHTS = Path(__file__).parents[1] / "src/tamis/topics/focus_weights.json"
BEST, OTHERS = 40, 40  # Links in a sample of the frontier.
SAMPLES_A_CRAWL = 20
HUB_WORTH, HUB_LINKS = 0.7, 8
# Each weight is pulled toward one that gives its factor an equal say. Such weights carry over to
# other kinds of site far better than the closest fit does.
RIDGE, EQUAL_SAY = 0.004, 0.3
# What exploring brings comes too late for the fit to see. Of 0, 2, 4 and 7, this weight gave the
# best harvest rate on the manuals marked `fit`.
EXPLORATION = 2.0
CONTEXT_RIDGES, NEUTRAL = (0.01, 0.001), 0.4  # The ridges are for flat sites and for nested ones.
OVERRUN = 4  # Some crawls run far past their topic, or the context would learn to keep everything.
# A factor's wording says which way it points, so its weight keeps that sign.
AGAINST = {
    *(Factor.RIVAL, Factor.OFF_TOPIC_PAGES, Factor.OFF_TOPIC_PARENTS, Factor.SITE_SHARE),
    *(Factor.TUNNEL, Factor.MENU, Factor.ABOVE_PARENT),
}
OF_SITES = [Factor.SITE_RECORD, Factor.SITE_SHARE, Factor.PROMISE]


@dataclass
class Sample:
    """Some links of a frontier, or the pages of a crawl: their features, and what each is worth."""

    features: np.ndarray
    worth: np.ndarray
    nesting: float
    weight: float


def worth_of(task: Task, url: str, frontier) -> float:
    """A page on the topic is worth 1. Another is worth less, by the new ones that it lists."""
    if url in task.wanted or url not in task.pages:
        return float(url in task.wanted)
    listed = task.wanted.intersection(task.pages[url].links)
    new = sum(frontier.slot_of(key_of(link)) == UNKNOWN for link in listed)
    return HUB_WORTH * min(1, new / HUB_LINKS)


def sample(task: Task, weight: float, links: list[Sample], pages: list[Sample]) -> float:
    """Crawl, and add to the samples. Those of the frontier are closer together at the start."""
    random, steps = np.random.default_rng(len(links)), iter(range(task.budget))
    moments = set((task.budget * np.linspace(0, 1, SAMPLES_A_CRAWL) ** 1.5).astype(int))

    def watch(frontier, scorer):
        waiting = frontier.waiting()
        waiting = waiting[~frontier.is_new[waiting] & (frontier.links["seed"][waiting] == 0)]
        if next(steps) in moments and len(waiting) > 1:
            order = frontier.best_first(waiting)
            chosen = [*order[:BEST], *random.permutation(order[BEST:])[:OTHERS]]
            slots = np.resize(chosen, BEST + OTHERS)
            worth = np.array([worth_of(task, frontier.urls[slot], frontier) for slot in slots])
            factors = scorer.factors(frontier, slots)[:, :, 0].T
            links.append(Sample(factors, worth, scorer.nesting, weight))

    crawled = crawl(task, watch)
    context = crawled.context
    around = context.features()[..., 0].reshape(-1, len(context.rows)).T
    is_wanted = np.array([row["url"] in task.wanted for row in context.rows], float)
    pages.append(Sample(np.hstack([context.own, around]), is_wanted, context.nesting, weight))
    return crawled.harvest


def logistic(rows, worth, shares, bounds=None, ridge=0.0) -> np.ndarray:
    shares = shares / shares.sum()

    def loss(weights):
        scores = rows @ weights
        value = shares @ (np.logaddexp(0, scores) - worth * scores) + ridge * weights @ weights
        return value, (shares * (expit(scores) - worth)) @ rows + 2 * ridge * weights

    return minimize(loss, np.zeros(rows.shape[1]), jac=True, bounds=bounds, method="L-BFGS-B").x


def stacked(samples: list[Sample]) -> list[np.ndarray]:
    """A row for each page or link: its features, its worth, its crawl's nesting, and its share."""
    columns = (
        (s.features, s.worth, np.full((n, 1), s.nesting), np.full(n, s.weight / n))
        for s in samples
        for n in [len(s.worth)]
    )
    return list(map(np.concatenate, zip(*columns, strict=True)))


def fit_links(samples: list[Sample], ridge: float = RIDGE) -> dict[str, list[float]]:
    """Only the order within a sample matters, so each has an intercept of its own."""
    factors = np.array([each.features for each in samples])
    worth = np.array([each.worth for each in samples], np.float32)
    nesting, shares = np.array([[[s.nesting], [s.weight]] for s in samples], np.float32).swapaxes(
        0, 1
    )
    shares /= shares.sum()
    centred = factors - factors.mean(1, keepdims=True)
    # A site's own factors seldom differ within a sample, so their spread is taken across samples.
    spread = np.sqrt((shares * (centred**2).mean(1)).sum(0))
    scale = np.where(np.isin(list(Factor), OF_SITES), 2 * factors.std((0, 1)) + 0.2, spread + 0.03)
    scale *= [-1 if factor in AGAINST else 1 for factor in Factor]
    rows = np.concatenate(
        [share[..., None] * centred / scale for share in (1 - nesting, nesting)], 2
    )
    rates = worth.mean(1, keepdims=True).clip(0.01, 0.99)

    def loss(weights):
        scores = rows @ weights.astype(np.float32) + logit(rates)
        for _ in range(6):  # Newton's method finds the intercepts.
            chances = expit(scores)
            slope = (chances * (1 - chances)).mean(1, keepdims=True) + 0.01
            scores -= ((chances.mean(1, keepdims=True) - rates) / slope).clip(-2, 2)
        value = (shares * (np.logaddexp(0, scores) - worth * scores)).mean(1).sum()
        slopes = np.tensordot(shares * (expit(scores) - worth) / worth.shape[1], rows, 2)
        pull = weights - EQUAL_SAY
        return value + ridge * pull @ pull, slopes + 2 * ridge * pull

    start = np.full(rows.shape[2], EQUAL_SAY)
    weights = (
        minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x.reshape(2, -1) / scale
    )
    weights[1, Factor.UNTRIED] = EXPLORATION
    factors, worth, nesting, shares = stacked(samples)
    mix = np.hstack([1 - nesting, nesting])
    scores = (mix * (factors @ weights.T)).sum(1, keepdims=True)
    biases = logistic(np.hstack([scores, mix]), worth, shares, [(1, 1), *[(None, None)] * 2])[1:]
    names = [*(factor.name.lower() for factor in Factor), "bias"]
    return dict(zip(names, np.vstack([weights.T, biases]).round(3).tolist(), strict=True))


def fit_relevance(tasks: list[Task]) -> dict[str, float]:
    """On pages of the manuals that no crawl has chosen: as many on each topic as off it."""
    embeddings, random, rows, worth = load_embeddings(None), np.random.default_rng(0), [], []
    for task in tasks:
        sides = (sorted(task.wanted), sorted(task.pages.keys() - task.wanted))
        bags = [Bag.unpack(task.pages[url].page.bag) for s in sides for url in random.choice(s, 50)]
        prior = Prior([Topic.parse(task.topic)], embeddings)
        odds = Evidence.unpack(evidence := prior.evidence(bags)).odds.clip(-SURE_ODDS, SURE_ODDS)
        rows.append(np.c_[odds, keyword_use(prior, bags, ["en"] * 100, evidence), np.ones(100)])
        worth += [1] * 50 + [0] * 50
    weights = logistic(np.vstack(rows), np.array(worth), np.ones(len(worth))).round(3).tolist()
    return dict(zip(("odds", "keywords", "bias"), weights, strict=True))


def fit_context(samples: list[Sample]) -> dict[str, list[list[float]]]:
    """The weights are in units of a page's own log odds, which keep their weight of 1.

    A neighbour counts for a page if its relevance is over a neutral point, and otherwise against
    it. The log loss is fitted at `NEUTRAL`, and on nested sites the point is then chosen by F1.
    """
    features, worth, nesting, shares = stacked(samples)
    own, says, amounts = features[:, :1], features[:, 1::2], features[:, 2::2]
    rows = np.hstack([own, says - NEUTRAL * amounts])
    rows = np.hstack([(1 - nesting) * rows, nesting * rows])
    bounds, ridge = (
        2 * [(0.25, None), *[(0, None)] * len(Reason)],
        np.repeat(CONTEXT_RIDGES, 1 + len(Reason)),
    )
    weights = logistic(rows, worth, shares, bounds, ridge).reshape(2, -1)
    weights = (weights[:, 1:] / weights[:, :1]).T[..., None]
    choices = (weights * [[1, -NEUTRAL], [1, -point]] for point in (0.1, 0.2, 0.3, 0.4, 0.5))
    pairs = max(choices, key=lambda pairs: sum(s.weight * f1_of(s, pairs) for s in samples))
    names = (reason.name.lower() for reason in Reason)
    return dict(zip(names, pairs.round(3).tolist(), strict=True))


def f1_of(pages: Sample, pairs: np.ndarray) -> float:
    weights = (1 - pages.nesting) * pairs[:, 0] + pages.nesting * pairs[:, 1]
    kept = pages.features @ [1, *weights.ravel()] > 0
    return 2 * (kept @ pages.worth) / max(kept.sum() + pages.worth.sum(), 1)


def weighted_tasks(data: Path) -> list[tuple[Task, float]]:
    """Each site counts as its `weight`, however many topics it has."""
    names = [name for name, site in SITES.items() if site["use"] == "fit"]
    manuals = [name for name in names if "start" in SITES[name]]
    groups = [(list(tasks_of(data, name)), SITES[name].get("weight", 1)) for name in names]
    groups += [(list(tasks_of(data, name, in_disguise=True)), 1) for name in manuals]
    groups.append((list(together(data, manuals)), 1))
    return [(task, weight / len(tasks)) for tasks, weight in groups for task in tasks]


def write(**parts: dict) -> None:
    weights = json.loads(WEIGHTS.read_text()) | parts
    lines = (
        f' "{part}": {{\n'
        + ",\n".join(f'  "{k}": {json.dumps(v)}' for k, v in each.items())
        + "\n }"
        for part, each in weights.items()
        if isinstance(each, dict)
    )
    WEIGHTS.write_text('{\n "fitted by": "scripts/fit_focus.py",\n' + ",\n".join(lines) + "\n}\n")
    fitted.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    remember_encodings()
    tasks, links = weighted_tasks(arguments.data), []
    manuals = [name for name, site in SITES.items() if site["use"] == "fit" and "start" in site]
    write(relevance=fit_relevance([t for name in manuals for t in tasks_of(arguments.data, name)]))
    for turn in range(arguments.rounds):
        pages, harvests = [], []
        # A round takes each topic either by its name or with its keywords.
        chosen = [each for n, each in enumerate(tasks) if (n + n // 2 + turn) % 2]
        for number, (task, weight) in enumerate(chosen):
            harvests.append(sample(task, weight, links, pages))
            if number % 2:
                longer = replace(task, budget=min(OVERRUN * len(task.wanted), 300))
                sample(longer, weight, [], pages)
        print(f"Round {turn + 1}: a mean harvest rate of {np.mean(harvests):.3f}", flush=True)
        write(links=fit_links(links))
    write(context=fit_context(pages))


if __name__ == "__main__":
    main()
