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


# Logistic weights, fitted on crawls for 16 subjects of the 2007 Wikipedia Selection for Schools.
# Those from the site's record on are set by judgement, since that web has no sites to fit them on.
WEIGHTS = {
    Factor.ANCHOR: 8.0,
    Factor.RIVAL: -4.8,
    Factor.PAID_OFF: 2.5,
    Factor.SEED_TITLES: 4.0,
    Factor.ON_TOPIC_PAGES: 1.0,
    Factor.OFF_TOPIC_PAGES: -4.4,
    Factor.WORDS: 6.0,
    Factor.KEYWORD: 0.8,
    Factor.CONTEXT: 2.0,
    Factor.AUTHORITY: 0.32,
    Factor.OFF_TOPIC_PARENTS: -0.35,
    Factor.UNREAD_ANCHOR: 1.4,
    Factor.SITE_RECORD: 1.5,
    Factor.SITE_SHARE: -0.5,
    Factor.PROMISE: 0.15,
    Factor.TUNNEL: -0.25,
}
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
}


def stored_parts(packed: bytes | None) -> dict[str, float]:
    """What each factor added to a link's score, in words."""
    parts = np.frombuffer(packed or b"", np.float16).tolist()
    return {WORDING[Factor(place)]: part for place, part in enumerate(parts)}
