"""The parts of a link's score, which are stored with the page that it led to."""

from enum import IntEnum

import numpy as np


class Factor(IntEnum):
    """A value is the factor's place among the stored parts, so it must never change."""

    ANCHOR = 0
    RIVAL = 1
    PAID_OFF = 2
    SEED_TITLES = 3
    ON_TOPIC_PAGES = 4
    OFF_TOPIC_PAGES = 5
    WORDS = 6
    KEYWORD = 7
    CONTEXT = 8
    AUTHORITY = 9
    OFF_TOPIC_PARENTS = 10
    UNREAD_ANCHOR = 11
    SITE_RECORD = 12
    SITE_SHARE = 13
    PROMISE = 14
    TUNNEL = 15
    FOLDER = 16
    SHAPE = 17
    BEST_TOKEN = 18
    ANCHOR_TOKENS = 19
    SIBLINGS = 20
    BLOCK = 21
    MARKUP = 22
    HUB = 23
    UNTRIED = 24
    MENU = 25
    BEST_PARENT = 26
    SIGNPOST = 27
    BELOW_PARENT = 28
    FOLDER_NAME = 29
    ABOVE_PARENT = 30
    NEAR_WORD = 31
    WORST_TOKEN = 32
    LEAD = 33


WORDING = {
    Factor.ANCHOR: "anchor near the topic",
    Factor.RIVAL: "anchor near another subject",
    Factor.PAID_OFF: "like anchors that paid off",
    Factor.SEED_TITLES: "anchor like the seeds' titles",
    Factor.ON_TOPIC_PAGES: "anchor near pages found on topic",
    Factor.OFF_TOPIC_PAGES: "anchor near pages found off topic",
    Factor.WORDS: "anchor's words on pages on topic",
    Factor.KEYWORD: "keyword in the anchor",
    Factor.CONTEXT: "surrounding text",
    Factor.AUTHORITY: "authority",
    Factor.OFF_TOPIC_PARENTS: "off-topic parents",
    Factor.UNREAD_ANCHOR: "unread anchor on an on-topic page",
    Factor.SITE_RECORD: "site record",
    Factor.SITE_SHARE: "site's share of the crawl",
    Factor.PROMISE: "promise of new links",
    Factor.TUNNEL: "off-topic pages passed through",
    Factor.FOLDER: "how its folder has paid",
    Factor.SHAPE: "how addresses of its shape have paid",
    Factor.BEST_TOKEN: "a word of its address has paid",
    Factor.WORST_TOKEN: "a word of its address has not paid",
    Factor.ANCHOR_TOKENS: "how words of its anchor have paid",
    Factor.SIBLINGS: "how other links of its parents have paid",
    Factor.BLOCK: "how links in the same list have paid",
    Factor.MARKUP: "how links in such lists have paid",
    Factor.HUB: "like links that led on to the topic",
    Factor.UNTRIED: "little is known of its folder and list",
    Factor.MENU: "linked from most pages of its site",
    Factor.BEST_PARENT: "its most relevant parent",
    Factor.SIGNPOST: "the anchors that led to its parent",
    Factor.BELOW_PARENT: "within a relevant parent's own folder",
    Factor.FOLDER_NAME: "its folders' names near the topic",
    Factor.ABOVE_PARENT: "in a folder above its parent's",
    Factor.LEAD: "anchor near the topic, while little pays",
    Factor.NEAR_WORD: "a word of the anchor near the topic",
}


def stored_parts(packed: bytes | None) -> dict[str, float]:
    """What each factor added to a link's score, in words."""
    parts = np.frombuffer(packed or b"", np.float16).tolist()
    return {WORDING[Factor(place)]: part for place, part in enumerate(parts)}
