"""The routes that start, watch and stop runs."""

from typing import Any

import pydantic
from fastapi import APIRouter

from tamis.ui.parameters import Running, Sent
from tamis.ui.run_checks import checked
from tamis.ui.run_form import OPTIONS, Command, OptionField, fields_of, values_in
from tamis.ui.runner import Progress
from tamis.ui.uploads import Uploads

_EXAMPLES: dict[Command, dict[str, Any]] = {
    "crawl": {"urls": ["https://example.org/"], "topic": ["astronomy"], "max_pages": 50},
    "refresh": {"budget": 100},
    "categorize": {"topic": ["astronomy", "birds: nest, feather"]},
}
_POLL = " It answers once the run has begun. Then poll /api/progress until `running` is false."

router = APIRouter()


def _described(field: OptionField) -> tuple[Any, Any]:
    """Only the shape is checked here. The options class checks the values."""
    option = field.option
    shape: Any = bool if option.is_flag else list[str] if option.many else str
    if shape is str and not option.choices and option.metavar in ("N", "S", "T"):
        shape = int | str if option.metavar == "N" else float | str
    words = option.help.partition(" @FILE")[0]
    words += f" One of: {', '.join(option.choices)}." * bool(option.choices)
    words += f" Default: {field.placeholder}." * (type(field.default) in (int, float, str))
    return shape | None, pydantic.Field(None, description=words)


def _add_start(command: Command) -> None:
    shapes: dict[str, Any] = {f.name: _described(f) for f in fields_of(command) if f.kind != "file"}
    examples: Any = {"examples": [_EXAMPLES[command]]}
    config = pydantic.ConfigDict(extra="forbid", json_schema_extra=examples)
    body = pydantic.create_model(OPTIONS[command].__name__, __config__=config, **shapes)

    def start(runner: Running, options: body) -> Progress:  # type: ignore[valid-type]
        runner.start(command, checked(command, dict(options)), Uploads())
        return runner.progress

    description = f"Start a {command} with the options of the command line, but for its files."
    route = router.post(
        f"/{command}", name=command, status_code=202, description=description + _POLL
    )
    route(start)


for _command in _EXAMPLES:
    _add_start(_command)


@router.post("/import", status_code=202, openapi_extra={"x-form": "files=@pages.warc.gz"})
def import_(runner: Running, form: Sent) -> Progress:
    """Start an import of the `files` in a multipart form, which may have `select` and `drop`."""
    with (uploads := Uploads()).closed_on_failure():
        runner.start("import", checked("import", values_in("import", form, uploads)), uploads)
    return runner.progress


@router.get("/progress")
def progress(runner: Running) -> Progress:
    """How the latest run that this server started is going."""
    return runner.progress


@router.post("/stop", status_code=202)
def stop(runner: Running) -> Progress:
    """Ask the run to stop. What is queued stays queued."""
    runner.stop()
    return runner.progress
