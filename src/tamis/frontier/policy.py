"""Whether a link may be followed. The scheduler, `why` and `export --pending` all ask here."""

import numpy as np

from tamis.arrays import Ints, Mask
from tamis.content.links import Links, Role
from tamis.engine.scope import Scope
from tamis.engine.sites import Sites
from tamis.frontier.remainder import FORBIDDEN, SavedRobots
from tamis.frontier.sources import Batch, Source
from tamis.frontier.traps import Traps
from tamis.net.urls import site_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.seeds import seed_urls
from tamis.text.language_codes import primary_code

FOREIGN_PAGES = 2


def followable(links: Links, focus: Focus, in_language: bool) -> Mask | None:
    """Which of a page's links may be followed, or None for all. A seed is in the language."""
    if not focus.langs:
        return None
    allowed: Mask = (links.roles == Role.PART) | in_language
    for place in np.flatnonzero(links.roles == Role.TRANSLATION).tolist():
        allowed[place] = primary_code(links.anchors[place]) in focus.langs
    return allowed


class LinkPolicy:
    """The scope rules on a link as it is found. What sites have shown rules when its turn comes."""

    def __init__(self, db: Database, focus: Focus, sites: Sites) -> None:
        self._focus, self._sites = focus, sites
        self.scope = Scope(focus, seed_urls(db))
        self.traps = Traps(db)
        self._robots = SavedRobots(db)

    def refusals(self, batch: Batch, places: Ints, urls: list[str]) -> list[Outcome | None]:
        """Why the scope rules out each of these links, if it does. Only a ban rules out a seed."""
        is_listing = batch.roles[places] == int(Role.LISTING)
        found = list(
            map(
                self.scope.refusal,
                urls,
                batch.depths[places].tolist(),
                is_listing.tolist(),
                strict=True,
            )
        )
        if self.scope.has_bans:
            bans = map(self.scope.ban, urls, batch.anchors(places), strict=True)
            found = [why or ban for why, ban in zip(found, bans, strict=True)]
        for n in batch.spread([source.seed for source in batch.sources])[places].nonzero()[0]:
            found[n] = self.scope.ban(urls[n])
        return found

    def objection(self, url: str, role: int, is_doubtful: bool) -> Outcome | None:
        """Why its site's record rules out a link that is no seed, if it does."""
        if is_doubtful and self.traps.has_ended(url):
            return Outcome.TRAP
        if self._focus.langs and role != Role.TRANSLATION and site_of(url) not in self.scope.sites:
            site = self._sites.of(url)
            if site.pages >= FOREIGN_PAGES and not site.native:
                return Outcome.OTHER_LANGUAGE
        return None

    def verdicts(self, source: Source, places: Ints) -> list[Outcome | None]:
        """Both rulings at once, and that of a robots.txt that has been read, for reports."""
        batch = Batch([source])
        verdicts = self.refusals(batch, places, batch.urls(places))
        for number, place in enumerate(places.tolist()):
            url, role = source.links.urls[place], source.links.roles[place]
            if not (verdicts[number] or source.seed):
                verdicts[number] = self.objection(url, role, source.is_barren)
            if not verdicts[number] and self._robots.verdict(url) == FORBIDDEN:
                verdicts[number] = Outcome.ROBOTS
        return verdicts
