"""Narrowing a command to some of the pages."""

from dataclasses import dataclass, replace

from tamis.errors import UsageError
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.text.language_codes import language_code


@dataclass(frozen=True)
class Filters:
    topic: str | None = None
    lang: str | None = None
    site: str | None = None
    min_score: float | None = None

    def checked(self, db: Database) -> Filters:
        """The same filters, spelled as the store spells them."""
        return replace(
            self,
            topic=self.topic and topic_named(self.topic, Focus.load(db).names),
            lang=self.lang and language_code(self.lang),
            site=self.site and _site(self.site),
        )

    def where(self) -> tuple[str, list[object]]:
        """A condition on `pages p`, and its parameters."""
        tests = {"p.topic = ?": self.topic, "p.lang = ?": self.lang, "p.site = ?": self.site}
        given: dict[str, object] = {sql: value for sql, value in tests.items() if value}
        if self.min_score is not None:
            given["p.score >= ?"] = self.min_score
        return " AND ".join(["1", *given]), list(given.values())


def topic_named(typed: str, names: list[str]) -> str:
    for name in names:
        if name.casefold() == " ".join(typed.split()).casefold():
            return name
    raise UsageError(f"There is no topic {typed!r}. The topics are: {', '.join(names) or 'none'}.")


def _site(typed: str) -> str:
    from tamis.net.urls import normalize, site_of

    if not (url := normalize(typed.strip() if "://" in typed else f"http://{typed.strip()}")):
        raise UsageError(f"{typed!r} is not the name of a site.")
    return site_of(url)
