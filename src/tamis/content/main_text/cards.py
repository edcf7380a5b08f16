"""A shop's grid of cards, each with the name of a product and its price."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tamis.content.main_text import marks
from tamis.content.main_text.features import BlockEvidence

LEAST_CARDS = 4
MOST_CARD_BLOCKS, MOST_CARD_LEVELS = 40, 12
PRICE_BYTES = 80
SHORTEST_NAME = 4

PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€£円元₽]|[A-Z]{3}\b|kr\b|zł)")

_NO_CARD = marks.NAV | marks.FOOTER | marks.DIALOG | marks.CONTROL | marks.HIDDEN | marks.ROW


class Card(NamedTuple):
    """The places of two blocks."""

    name: int
    price: int


def grid_of(evidence: BlockEvidence) -> list[Card]:
    """The cards of every kind that the page has several of."""
    texts = evidence.page.texts
    may_be_price = (evidence.twin_counts >= LEAST_CARDS) & (evidence.sizes < PRICE_BYTES)
    may_be_price &= evidence.has_digits & (evidence.within & _NO_CARD == 0)
    prices = defaultdict(list)
    for place in np.flatnonzero(may_be_price).tolist():
        if PRICE.search(texts[place]):
            prices[evidence.twins.item(place)].append(place)
    cards: dict[int, Card] = {}
    for places in prices.values():
        if len(places) >= LEAST_CARDS:
            for card in _cards(evidence, places):
                cards[card.name] = min(card, cards.get(card.name, card))
    return list(cards.values()) if len(cards) >= LEAST_CARDS else []


def _cards(evidence: BlockEvidence, prices: list[int]) -> list[Card]:
    """A card is the least box around a price that has a name: a heading, or else a link."""
    page, cards = evidence.page, []
    is_named = evidence.linked > 0.5
    is_named &= (evidence.sizes > SHORTEST_NAME) & (evidence.within & _NO_CARD == 0)
    named = is_named.tolist()
    for price in prices:
        box = page.owners[price]
        for _ in range(MOST_CARD_LEVELS):
            blocks = range(page.starts[box], page.ends[box])
            if not box or len(blocks) > MOST_CARD_BLOCKS:
                break
            if names := [n for n in blocks if named[n] and not PRICE.search(page.texts[n][:99])]:
                headings = [n for n in names if page.within[n] & marks.HEADING]
                cards.append(Card(max(headings or names, key=page.linked.__getitem__), price))
                break
            box = page.parents[box]
    return cards
