"""What every command shares while it runs: how it ends on an error, a closed pipe or Ctrl-C."""

import io
import os
import sys
from typing import Any

import click

from markovtext._support.printing import printable
from markovtext.errors import MarkovTextError, UsageError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of a first visit, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:  # it was closed, as by 2>&-
                setattr(sys, name, io.StringIO())
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except MarkovTextError as error:
            click.echo("Error: " + printable(str(error), keep="\n"), err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except MemoryError:
            raise click.ClickException(
                "there is not enough memory for this. Use less text, a lower --order or a "
                "smaller request."
            ) from None
        except ImportError as error:
            reason = printable(str(error).strip().splitlines()[-1])
            raise click.ClickException(
                f"cannot load a library ({reason}). Allow more memory, or install markovtext again."
            ) from error
        except KeyboardInterrupt:
            ctx.exit(130)
        except OSError as error:
            # Python flushes standard output again as it exits, which must not fail a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                ctx.exit(0)
            raise click.ClickException(
                f"cannot write the results: {error.strerror or error}. Send them somewhere else."
            ) from error
