"""The pieces from which commands are declared."""

import functools
from collections.abc import Callable
from typing import Any

import click

from tamis.collection import Collection
from tamis.options import Manners, declared, flag

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

dir_option = click.option(
    "--dir",
    "folder",
    default="tamis-data",
    metavar="FOLDER",
    show_default=True,
    help="The collection.",
)


def on_collection(function: Command) -> Command:
    """Add `--dir` and `--json`, and pass the collection first."""

    @dir_option
    @click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
    @functools.wraps(function)
    def command(folder: str, **arguments: Any) -> None:
        function(Collection(folder), **arguments)

    return command


def options_of(options: type) -> Decorator:
    """Add the options of a class. Their values stay text, for the class to check."""

    def decorate(function: Command) -> Command:
        for name, option, default in reversed(list(declared(options))):
            default = getattr(Manners, name, default)
            shown = f" Default: {default:g}." if type(default) in (int, float) else ""
            kind: dict[str, Any] = (
                {"is_flag": True} if option.is_flag else {"multiple": option.many}
            )
            function = click.option(
                flag(name),
                metavar=option.metavar or "|".join(option.choices) or None,
                help=option.help
                + " Repeatable." * option.many
                + " Saved." * hasattr(Manners, name)
                + shown,
                **kind,
            )(function)
        return function

    return decorate


def filters(*names: str) -> Decorator:
    known: dict[str, dict[str, Any]] = {
        "topic": {"metavar": "NAME", "help": "Only pages on this topic."},
        "lang": {"metavar": "CODE", "help": "Only pages in this language."},
        "site": {"metavar": "SITE", "help": "Only pages of this site."},
    }

    def decorate(function: Command) -> Command:
        for name in reversed(names):
            function = click.option(flag(name), **known[name])(function)
        return function

    return decorate


plot_option = click.option("--plot", metavar="FILE", help="Draw a chart, as PNG or SVG.")
