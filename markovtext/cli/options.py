"""Options that several commands share."""

import io
import logging
import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from markovtext import choices
from markovtext._support import progress
from markovtext._support.printing import printable

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _complete_source(
    ctx: click.Context, param: click.Parameter, typed: str
) -> list[CompletionItem]:
    from markovtext.sources.examples import EXAMPLES

    # bash hands over "example:hu" as three words, and puts the answer in place of the last.
    words = os.environ.get("COMP_WORDS", "").split()
    if words[-2:] == ["example", ":"] or words[-3:-1] == ["example", ":"]:
        return [CompletionItem(name) for name in EXAMPLES if name.startswith(typed.lstrip(":"))]
    if typed.startswith("example:"):
        names = [f"example:{name}" for name in EXAMPLES]
        return [CompletionItem(name) for name in names if name.startswith(typed)]
    return [CompletionItem(typed, type="file")]


def source(command: Command) -> Command:
    return click.argument("source", shell_complete=_complete_source)(command)


def sources(command: Command) -> Command:
    return click.argument(
        "sources", metavar="SOURCE...", nargs=-1, required=True, shell_complete=_complete_source
    )(command)


def _only_one(ctx: click.Context, param: click.Parameter, typed: tuple[str, ...]) -> str | None:
    """click would keep the last and say nothing."""
    if len(typed) > 1:
        raise click.BadParameter("give one. For several, train a model on each and name them all.")
    return typed[0] if typed else None


def training(command: Command) -> Command:
    """The keywords of `markovtext.load`. Each is None unless it was typed."""
    return together(
        click.option(
            "--order",
            type=click.IntRange(0, choices.MOST_ORDER),
            metavar="N",
            help="Tokens of context. Order 2 here is KenLM's and NLTK's order 3. By default it "
            "suits the size of the text.",
        ),
        click.option("--unit", type=click.Choice(choices.UNITS), help="[default: word]"),
        click.option(
            "--split",
            type=click.Choice(choices.SPLITS),
            help="What one sequence is.  [default: auto]",
        ),
        click.option(
            "--tokenizer",
            type=click.Choice(choices.TOKENIZERS),
            help="whitespace is for text that is already tokenized; the last two are NLTK's.",
        ),
        click.option(
            "--lowercase", is_flag=True, default=None, help="Turn all text to lower case."
        ),
        click.option("--encoding", metavar="NAME", help="Such as cp1252.  [default: UTF-8]"),
        click.option("--column", metavar="NAME", help="The text column of a table or JSON."),
        click.option(
            "--speaker",
            metavar="NAME",
            multiple=True,
            callback=_only_one,
            help="Read only this person's messages.",
        ),
        click.option(
            "--strip",
            metavar="KINDS",
            help="Any of urls,mentions,emails,phones; or none. Chat and post exports lose all "
            "four by default.",
        ),
    )(command)


def smoothing(several: bool = False) -> Callable[[Command], Command]:
    return together(
        click.option(
            "--smoothing",
            type=click.Choice(choices.SMOOTHINGS),
            multiple=several,
            help="Repeat it to compare.  " * several + "[default: kneser-ney]",
        ),
        click.option("--k", type=float, metavar="K", help="What add-k adds.  [default: 1]"),
    )


def top(what: str, default: int | None = 10) -> Callable[[Command], Command]:
    return click.option(
        "--top",
        type=click.IntRange(1),
        metavar="N",
        default=default,
        help=f"How many {what} to show.  [default: 10]",
    )


def formats(*names: str) -> Callable[[Command], Command]:
    """--format, given to the command as `output`. The first name is the default."""
    return click.option(
        "--format", "output", type=click.Choice(names), default=names[0], show_default=True
    )


def quiet(command: Command) -> Command:
    return click.option(
        "--quiet",
        "-q",
        is_flag=True,
        expose_value=False,
        callback=_set_up_streams,
        help="No notes and no progress.",
    )(command)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"Note: {printable(record.getMessage())}", err=True)


def _set_up_streams(ctx: click.Context, param: click.Parameter, silent: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows could not hold most scripts
    logger = logging.getLogger("markovtext")
    handler, level = logging.NullHandler() if silent else _Notes(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    wanted = progress.wanted_since.set(
        None if silent or not sys.stderr.isatty() else time.monotonic()
    )

    @ctx.find_root().call_on_close
    def restore() -> None:
        logger.removeHandler(handler)
        logger.setLevel(level)
        progress.wanted_since.reset(wanted)
