"""The command that mends typing."""

import io
import sys
from typing import TYPE_CHECKING, Any, cast

import click

from markovtext.cli import options
from markovtext.cli.running import Command
from markovtext.errors import MarkovTextError, UsageError
from markovtext.options import FragmentOption, SmoothingOptions

if TYPE_CHECKING:
    from markovtext.decoding.spelling.results import Corrected

_FILE = click.Path(allow_dash=True)


@click.command(cls=Command)
@options.source
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option("--file", type=_FILE, metavar="FILE", help="Print it corrected. - is standard input.")
@click.option("--keep", type=_FILE, metavar="FILE", help="Words never to change, one a line.")
@click.option(
    "--explain", is_flag=True, help="Show prior, likelihood and posterior for each change."
)
@options.flags(FragmentOption, SmoothingOptions)
@options.training
@options.output("text", "json")
def correct(
    source: str,
    texts: tuple[str, ...],
    file: str | None,
    keep: str | None,
    fragment: bool,
    explain: bool,
    output: str,
    **given: Any,
) -> None:
    """Correct the spelling of each TEXT, by its context.

    Only mistyped words change. The more text the model has, the fewer good words it doubts.

    \b
    Examples:
      markovtext correct example:small-talk "I ned a ride." --explain
      markovtext correct novels.markov --file draft.txt --keep names.txt > mended.txt
    """
    if not texts and file is None:
        raise UsageError("there is nothing to correct. Give a TEXT, or --file FILE.")
    if [source, file, keep].count("-") > 1:
        raise UsageError("standard input can be read only once. Name a file for the others.")
    kept = [] if keep is None else [_read(keep, given["encoding"])[0]]
    files = [] if file is None else [_read(file, given["encoding"])]
    if kept or files:
        given["encoding"] = options.encoding_for(source, given["encoding"])
    model = options.model_of(source, **given)
    for text in model.corrections(texts, keep=kept, fragment=fragment):
        _show(text, "\n", "utf-8", explain, output)
    for typed, encoding in files:
        _show(model.correct(typed, keep=kept, fragment=fragment), "", encoding, explain, output)


def _read(path: str, encoding: str | None) -> tuple[str, str]:
    """The text with its own line ends, and the codec that writes it back as it was."""
    from markovtext.sources.files import open_text

    with open_text(path, encoding) as stream:
        cast(io.TextIOWrapper, stream).reconfigure(newline="")
        return stream.read(), stream.encoding


def _show(text: "Corrected", end: str, encoding: str, explain: bool, output: str) -> None:
    from markovtext.display import changes

    if output == "json":
        click.echo(changes.changes_json(text, explain))
    elif explain or sys.stdout.isatty():
        click.echo(changes.highlighted(text).removesuffix("\n"))
        click.echo(changes.changes_tables(text) if explain else "", nl=False)
    else:
        try:
            click.echo((text + end).encode(encoding, "surrogateescape"), nl=False)
        except UnicodeEncodeError as error:
            raise MarkovTextError(
                f'a correction has "{error.object[error.start]}", which {encoding} cannot hold. '
                "Save the file as UTF-8 first."
            ) from None
