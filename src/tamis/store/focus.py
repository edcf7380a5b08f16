"""What a collection collects. It is saved, so that a bare `tamis crawl` goes on."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from tamis.store.database import Database
from tamis.topics.topic import Topic

if TYPE_CHECKING:
    from tamis.content.selectors import Selectors


@dataclass(frozen=True)
class Focus:
    topics: tuple[Topic, ...] = ()
    langs: list[str] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    scope: str | None = None
    max_depth: int | None = None
    forms: bool = False
    site_classifier: str = "topic"
    model: str | None = None
    render: str = "never"
    used_proxy: bool = False
    used_headers: bool = False
    contact: str | None = None
    keep: list[str] = field(default_factory=list)
    select: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    used_cookies: bool = False
    used_netrc: bool = False
    used_plugin: bool = False
    delay: float | None = None
    per_site: int | None = None
    timeout: float | None = None
    user_agent: str | None = None

    @property
    def names(self) -> list[str]:
        return [topic.name for topic in self.topics]

    @property
    def reach(self) -> str:
        """The scope that was asked for, or else the default."""
        return self.scope or ("web" if self.topics or self.forms else "host")

    @property
    def may_be_signed_in(self) -> bool:
        return self.used_cookies or self.used_headers

    @property
    def selectors(self) -> Selectors | None:
        from tamis.content.selectors import Selectors  # It needs the parser.

        return Selectors(tuple(self.select), tuple(self.drop)) if self.select or self.drop else None

    def speaks(self, lang: str | None) -> bool:
        return not self.langs or lang in self.langs

    @classmethod
    def load(cls, db: Database) -> Focus:
        saved = db.setting("focus") or {}
        return cls(**saved | {"topics": tuple(Topic(**each) for each in saved.get("topics", ()))})

    def save(self, db: Database) -> None:
        db.save_setting("focus", asdict(self))
