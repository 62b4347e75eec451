"""The figures in the manual: the benchmarks' tables, and the README's quotes from them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE, README = ROOT / "docs" / "benchmarks.md", ROOT / "README.md"

# A result in bold, and then the work of its row: **2× faster**<!-- Splitting it -->
QUOTE = re.compile(r"\*\*[^*]+\*\*<!-- (.+?) -->")


def line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def write(group: str, lines: Sequence[str]) -> None:
    """Replace the group's table, if the page has one, and bring the README into agreement."""
    start, end = f"<!-- {group} -->", f"<!-- end of {group} -->"
    table = "\n".join([start, *lines, end])
    page = re.sub(f"{start}.*{end}", lambda _: table, PAGE.read_text("utf-8"), flags=re.DOTALL)
    PAGE.write_text(page, "utf-8")
    README.write_text(requoted(README.read_text("utf-8"), page), "utf-8")


def requoted(readme: str, page: str) -> str:
    results = dict(re.findall(r"(?m)^\| (.+?) \| .* \| (.+?) \|$", page))
    return QUOTE.sub(lambda q: f"**{results.get(q[1], 'not measured')}**<!-- {q[1]} -->", readme)
