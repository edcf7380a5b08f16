"""From a crawl's options to the fields of a `Focus`."""

from pathlib import Path

from tamis.errors import UsageError
from tamis.inputs.topic_files import topics_of
from tamis.net.urls import ascii_host, normalize
from tamis.options import CrawlOptions
from tamis.store.focus import Focus
from tamis.text.language_codes import language_code
from tamis.text.patterns import compile_patterns

_FIELDS = {"lang": "langs", "domain": "domains", "plugin": "used_plugin"}


def wishes_of(options: CrawlOptions, folder: Path | None = None) -> dict[str, object]:
    """The fields of a `Focus` that the options give, checked."""
    compile_patterns([*options.include, *options.exclude, *options.keep])
    wishes = {
        "topics": topics_of(options, folder),
        "langs": sorted({language_code(code) for tags in options.lang for code in tags.split(",")}),
        "domains": [_domain(name) for names in options.domain for name in names.split(",")],
        **{
            name: list(getattr(options, name))
            for name in ("include", "exclude", "keep", "select", "drop")
        },
        **{
            name: getattr(options, name)
            for name in ("scope", "forms", "site_classifier", "model", "render")
        },
    }
    depth = {} if options.max_depth is None else {"max_depth": options.max_depth}
    fields = (_FIELDS.get(name, name.replace("-", "_")) for name in options.forget)
    forgotten = {name: getattr(Focus(), name) for name in fields}
    return forgotten | {name: value for name, value in wishes.items() if value} | depth


def _domain(name: str) -> str:
    if not (domain := ascii_host(name)) or not normalize(f"http://a.{domain}/") or ":" in domain:
        raise UsageError(f"--domain takes a suffix such as .com or gov.uk, not {name!r}.")
    return domain
