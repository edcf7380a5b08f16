"""How a collection's pages are given their topics, as `tamis categorize` last chose."""

from dataclasses import asdict, dataclass

from tamis.store.database import Database
from tamis.topics.model import TopicModel

LEARNED, KEYWORDS = "learned", "keywords"


@dataclass(frozen=True)
class Method:
    name: str = LEARNED
    frequent: int = 3
    exhaustive: bool = False

    @classmethod
    def load(cls, db: Database) -> Method:
        """Format 1 saved no method, but its labels and its trained model show which it was."""
        if saved := db.setting("method"):
            return cls(**saved)
        if db.one("SELECT model FROM pages WHERE version ORDER BY id") == KEYWORDS:
            return cls(KEYWORDS)
        model = db.setting("model")
        return cls(exhaustive=bool(model) and TopicModel.from_bytes(model).exhaustive)

    def save(self, db: Database) -> None:
        db.save_setting("method", asdict(self))
