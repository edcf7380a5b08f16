"""Checking a run's options before it starts, one at a time, so that each failure has its field."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from tamis.crawl.settings import wishes_of
from tamis.errors import TamisError, UsageError
from tamis.inputs.comparisons import read_weights
from tamis.inputs.seeds import parse_seed, read_seeds
from tamis.inputs.topic_files import read_topics, topics_of
from tamis.inputs.topic_tables.meanings import NoModelError
from tamis.options import CrawlOptions, TopicOptions, flag, listed
from tamis.topics.ready_made import SETS, ready_made
from tamis.ui.run_form import OPTIONS, Command, fields_of
from tamis.ui.wording import fields_named


class FieldsError(UsageError):
    """`problems` has a message for each field that is wrong."""

    problems: dict[str, str]


def checked(command: Command, values: dict[str, Any]) -> dict[str, Any]:
    """The arguments for the collection's method. They fail as they would on the command line."""
    options = {name: value for name, value in values.items() if value is not None}
    if strangers := options.keys() - {field.name for field in fields_of(command)}:
        raise UsageError(f"{flag(min(strangers))} needs the command line.")
    problems = {}
    for name, value in options.items():
        try:
            _check(command, name, value)
        except UsageError as error:
            problems[name] = str(error)
    if command == "import" and not options.keys() & {"files", "folder"}:
        problems["files"] = "Choose some files, or a folder."
    if problems:
        failure = FieldsError(" ".join(problems.values()))
        failure.problems = problems
        raise failure
    if name := options.pop("topic_set", None):
        options["topic"] = [*options.get("topic", ()), *ready_made(name)]
    if command == "import":
        (tree,) = {options.pop(name, None) for name in ("files", "folder")} - {None}
        options |= {"paths": tree, "root": tree.parent}
    return options | ({"change": True} if command == "categorize" else {})


def problems_of(error: TamisError, typed: dict[str, str]) -> dict[str, str]:
    """By field. What only the run itself could find belongs to the last field that it names."""
    if isinstance(error, FieldsError):
        return error.problems
    message, model = str(error), typed.get("model", "").strip()
    if message.startswith("Give an address"):
        return {"urls": message}
    if model and model in message:
        return {"model": message}
    return dict.fromkeys(fields_named(message)[-1:], message)


def _check(command: Command, name: str, value: Any) -> None:
    match name:
        case "files" | "folder":
            pass
        case "topic_set":
            if value not in SETS:
                raise UsageError(f"The ready-made topics are {' and '.join(SETS)}.")
        case "header" if any(line.lstrip().startswith("@") for line in listed(value)):
            raise UsageError("Here --header takes the header itself. @FILE needs the command line.")
        case "model" if not _is_hub_name(value):
            raise UsageError(
                "Here --model takes a hub name or 'none'. A folder needs the command line."
            )
        case "urls" | "search_engine" | "header_origin":
            for url in listed(value):
                parse_seed(url)
        case "seeds":
            read_seeds(value)
        case "placement":
            read_weights(value)
        case "topics":
            # The run will download the model. A table that needs it has no examples.
            with suppress(NoModelError):
                read_topics(value, files=False)  # An example file would be the server's.
        case _:
            alone = OPTIONS[command](**{name: value})
            if isinstance(alone, CrawlOptions):
                wishes_of(alone)
            elif isinstance(alone, TopicOptions):
                topics_of(alone)


def _is_hub_name(model: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", model, re.ASCII)) and (
        not Path(model).exists()
    )
