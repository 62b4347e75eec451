"""The verse command."""

from typing import Any

import click

from markovtext.cli import options
from markovtext.cli.remixing import show
from markovtext.cli.running import Command
from markovtext.errors import NoRemixError
from markovtext.options import ChanceOptions, FormOptions, WordOptions

_GROUPS = (FormOptions, WordOptions, ChanceOptions)


@click.command(cls=Command)
@options.sources
@options.count
@options.trace
@options.flags(*_GROUPS)
@options.training
@options.output("text", "json")
def verse(sources: tuple[str, ...], count: int, trace: bool, output: str, **given: Any) -> None:
    """Make poems from the chain, in metre and rhyme.

    Any English text will do, prose too. --acrostic alone works in any language.

    \b
    Examples:
      markovtext verse example:small-talk --form haiku
      markovtext verse novel.txt --form sonnet --contains sea
      markovtext verse novel.txt --like example:humpty-dumpty
    """
    rules = options.taken(given, *_GROUPS)
    try:
        poems = options.model_of(*sources, **given).verses(count, trace=trace, **rules)
    except NoRemixError as error:
        show(error.found, output, trace, between="\n\n")
        raise
    show(poems, output, trace, between="\n\n")
