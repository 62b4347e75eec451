"""Run the benchmarks, print the rows, and write them into docs/benchmarks.md."""

import re
from importlib import import_module
from pathlib import Path

import click

from benchmarks.measure import Row

GROUPS = (
    "remixing",
    "steering",
    "scoring",
    "splitting",
    "chains",
    "decoding",
    "scaling",
    "everything",
)
PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option("--write/--no-write", default=True, help="Whether to update docs/benchmarks.md.")
def main(groups: tuple[str, ...], write: bool) -> None:
    """Run these groups of benchmarks, or all of them."""
    for group in groups or GROUPS:
        module = import_module(f"benchmarks.{group}")
        header = getattr(module, "HEADER", ("Work", "markovtext", "Beside", "Result", "Target"))
        lines = [_line(header), _line(["---"] * len(header))]
        for row in module.rows():
            lines.append(_line(_cells(row) if isinstance(row, Row) else row))
            click.echo(lines[-1])
        if write:
            _replace_table(group, "\n".join(lines))


def _cells(row: Row) -> list[str]:
    verdict = {None: "", True: ": met", False: ": **missed**"}[
        None if row.met is None else bool(row.met)
    ]
    return [row.work, row.ours, row.peer, row.result, row.target + verdict]


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _replace_table(group: str, table: str) -> None:
    start, end = f"<!-- {group} -->", f"<!-- end of {group} -->"
    page = PAGE.read_text("utf-8")
    page = re.sub(f"{start}.*{end}", lambda _: f"{start}\n{table}\n{end}", page, flags=re.DOTALL)
    PAGE.write_text(page, "utf-8")


main()
