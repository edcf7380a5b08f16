"""The `tamis` command: its groups of commands, and how failures become exit codes."""

import gc
import logging
import os
import sys

import click

from tamis import __version__
from tamis.cli import analyse, collect, query, serve, transfer
from tamis.cli.output import say
from tamis.errors import TamisError, UsageError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="tamis %(version)s")
def tamis() -> None:
    """Collect the part of the web that you care about, keep it fresh, and search it.

    \b
    tamis crawl https://en.wikipedia.org/wiki/Mars --topic astronomy --contact you@example.org
    tamis serve
    """


for module in (collect, query, transfer, analyse, serve):
    for value in vars(module).values():
        if isinstance(value, click.Command):
            tamis.add_command(value)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main() -> None:
    # The arrays here are small, and the cores are for the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    logging.getLogger("tamis").addHandler(_Messages())
    logging.getLogger("tamis").setLevel(logging.INFO)
    try:
        sys.exit(tamis(prog_name="tamis", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        say(error.format_message())
        sys.exit(2)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except TamisError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except click.Abort:
        _fail("Interrupted.", 130)
    except OSError as error:
        _fail(f"{error.filename or 'Cannot write'}: {error.strerror or error}.", 1)
    finally:
        gc.freeze()  # Or the interpreter would go through every object once more as it ends.


def _fail(message: str, status: int) -> None:
    say(f"tamis: {' '.join(message.split())}")
    sys.exit(status)
