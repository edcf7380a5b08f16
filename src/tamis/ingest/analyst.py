"""The workers' part of an import: from items to the copies that are stored."""

from dataclasses import dataclass

from tamis.deepweb.forms import forms_in
from tamis.inputs.items import Item
from tamis.net.http import Response
from tamis.outcomes import Outcome
from tamis.store.focus import Focus
from tamis.store.labels import Labeller
from tamis.store.pages import Copy
from tamis.workers.analysis import Analysis
from tamis.workers.messages import Result, Setup


@dataclass(frozen=True)
class Analyst:
    setup: Setup

    @classmethod
    def of(cls, focus: Focus, labeller: Labeller | None) -> Analyst:
        prior, forms = labeller.prior if labeller else None, forms_in if focus.forms else None
        return cls(
            Setup(
                prior=prior,
                thorough_language=bool(focus.langs),
                form_reader=forms,
                selectors=focus.selectors,
            )
        )

    def __call__(self, items: list[Item]) -> list[Copy | Item]:
        analysis = Analysis(self.setup)
        read = [Result(0, Outcome.ANSWERED, Response(200, i.headers, i.body)) for i in items]
        for item, result in zip(items, read, strict=True):
            if not item.failure:
                analysis.add(result, item.url)
        analysis.finish()
        return list(map(_copy, items, read, strict=True))


def _copy(item: Item, result: Result) -> Copy | Item:
    if not result.page:
        return item if item.failure else item.failed(result.outcome, result.detail)
    stored = (result.response.body, result.compressed, result.size)
    return Copy(item.url, item.captured_at, item.headers, *stored, result.page)
