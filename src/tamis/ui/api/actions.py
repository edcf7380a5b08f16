"""The routes that change the collection."""

from dataclasses import dataclass
from typing import Any

import pydantic
from fastapi import APIRouter

from tamis.labels.teach import Precision
from tamis.refresh.remove import Removal
from tamis.ui.parameters import Existing, Running
from tamis.ui.run_form import OPTIONS, Command, OptionField, checked, fields_of
from tamis.ui.runner import Progress
from tamis.ui.uploads import Uploads

router = APIRouter()


@dataclass(frozen=True)
class Labels:
    """`labels` maps addresses to their true topics, or to null for none."""

    labels: dict[str, str | None]
    at_random: bool = False


@dataclass(frozen=True)
class Taught:
    """How many labels were taken, and the precision after them."""

    labels: int
    precision: Precision | None


@dataclass(frozen=True)
class Unwanted:
    """Without `yes`, the answer only says what would go."""

    pattern: str
    yes: bool = False


def _described(field: OptionField) -> tuple[Any, Any]:
    """Only the shape is checked here. The options class checks the values."""
    option = field.option
    shape: Any = bool if option.is_flag else list[str] if option.many else str
    if shape is str and not option.choices and option.metavar in ("N", "S", "T"):
        shape = int | str if option.metavar == "N" else float | str
    choices = f" One of: {', '.join(option.choices)}." * bool(option.choices)
    return shape | None, pydantic.Field(None, description=option.help + choices)


def _add_start(command: Command) -> None:
    shapes: dict[str, Any] = {f.name: _described(f) for f in fields_of(command) if f.kind != "file"}
    body = pydantic.create_model(
        OPTIONS[command].__name__, __config__=pydantic.ConfigDict(extra="forbid"), **shapes
    )

    def start(runner: Running, options: body) -> Progress:  # type: ignore[valid-type]
        runner.start(command, checked(command, dict(options)), Uploads())
        return runner.progress

    description = f"Start a {command} with the options of the command line, but for its files."
    router.post(f"/{command}", name=command, status_code=202, description=description)(start)


for _command in OPTIONS:
    _add_start(_command)


@router.get("/progress")
def progress(runner: Running) -> Progress:
    """How the latest run that this server started is going."""
    return runner.progress


@router.post("/stop", status_code=202)
def stop(runner: Running) -> Progress:
    """Ask the run to stop. What is queued stays queued."""
    runner.stop()
    return runner.progress


@router.post("/teach")
def teach(collection: Existing, given: Labels) -> Taught:
    """Give pages their true topics, and learn from them."""
    return Taught(collection.teach(given.labels, at_random=given.at_random), collection.precision())


@router.post("/remove")
def remove(collection: Existing, given: Unwanted) -> Removal:
    """Delete the pages whose addresses match, and never fetch them again."""
    return collection.remove(given.pattern, dry_run=not given.yes)
