"""The remix command."""

import os
import sys
from collections.abc import Sequence
from typing import Any, cast

import click

from markovtext import choices
from markovtext._support.printing import as_json, printable
from markovtext.cli import options
from markovtext.errors import NoRemixError


@click.command()
@options.sources
@click.option("-n", "--count", type=click.IntRange(1), default=1, metavar="COUNT", help="How many.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Get the same remixes each time.")
@click.option("--raw", is_flag=True, help="Plain draws: they may copy, repeat or be unbalanced.")
@click.option(
    "--length", type=int, metavar="N", help="Exactly N tokens of running text. Implies --raw."
)
@click.option(
    "--max-copy",
    type=int,
    metavar="N",
    help=f"The most words to copy in a row.  [default: {choices.DEFAULT_MAX_COPY}]",
)
@click.option("--start", metavar="TEXT", help="Begin with this.")
@click.option("--contains", metavar="TEXT", multiple=True, help="Include this. Up to three times.")
@click.option("--end", metavar="TEXT", help="End with this, before any punctuation.")
@click.option("--avoid", metavar="TEXT", multiple=True, help="Leave this out. It may be repeated.")
@click.option("--min-words", type=int, metavar="N")
@click.option("--max-words", type=int, metavar="N")
@click.option("--min-chars", type=int, metavar="N")
@click.option("--max-chars", type=int, metavar="N")
@click.option("--temperature", type=float, metavar="T", help="Below 1 is tamer, above 1 wilder.")
@click.option("--weights", metavar="W,W,...", help="Each source's share, whatever its size.")
@click.option("--trace", is_flag=True, help="Show where each part was copied from.")
@options.training
@options.formats("text", "json")
@options.quiet
def remix(
    sources: tuple[str, ...], count: int, seed: int | None, output: str, **given: Any
) -> None:
    """Make new text from the chain, one remix a line.

    A SOURCE is a file, a folder, - for standard input, a saved model, example:NAME or nltk:NAME.
    Unless you pass --raw, remixes are new, distinct, and have balanced quotes and brackets.

    \b
    Examples:
      markovtext remix example:humpty-dumpty
      markovtext remix novel.txt -n 5 --contains tea --max-chars 280
      markovtext remix names.txt --unit char -n 20 --start El
    """
    from markovtext.loading import load
    from markovtext.remix.request import RemixOptions, request_of

    rules = cast(RemixOptions, {name: given.pop(name) for name in RemixOptions.__annotations__})
    request_of(count, rules)  # refuse a bad request before the wait for training
    try:
        _show(load(*sources, **given).remixes(count, seed=seed, **rules), output, rules["trace"])
    except NoRemixError as error:
        _show(error.found, output, rules["trace"])
        raise


def _show(remixes: Sequence[Any], output: str, trace: bool) -> None:
    if output == "json":
        lines = [as_json(_as_object(text, trace)) for text in remixes]
    elif trace:
        colours: dict[str | None, str] = {}
        lines = [line for text in remixes for line in _traced(text.spans, colours)]
    else:
        lines = list(map(printable, remixes))
    if lines:
        click.echo("\n".join(lines))


def _as_object(text: Any, trace: bool) -> dict[str, object]:
    return {"text": text} | ({"spans": [span._asdict() for span in text.spans]} if trace else {})


_COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")


def _traced(spans: Sequence[Any], colours: dict[str | None, str]) -> list[str]:
    """The remix, and under it a line for each span. Each source keeps the colour it first got."""

    def painted(text: str, source: str | None) -> str:
        text = printable(text)
        if source is None or not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
            return text
        return click.style(text, colours.setdefault(source, _COLOURS[len(colours) % len(_COLOURS)]))

    places = [
        f"{span.source}:{span.line}" if span.source else "(not in the text)" for span in spans
    ]
    room = max(map(len, places))
    return [
        "".join(painted(span.text, span.source) for span in spans),
        *(
            f"  {painted(place.ljust(room), span.source)}  {printable(span.text.strip())}"
            for place, span in zip(places, spans, strict=True)
        ),
    ]


COMMANDS = [remix]
