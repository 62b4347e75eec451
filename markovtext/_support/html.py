"""Tables for Jupyter, in which a token stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from markovtext._support.printing import number, printable


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each row is a list of cells that are HTML already."""
    head = "".join(map(heading, header))
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    # Each of these classes tells one version of MathJax to look for no formulas here.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{_text(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def heading(text: str) -> str:
    return f"<th>{_text(text)}</th>"


def shaded(probability: float) -> str:
    if not probability:
        return '<td style="opacity: 0.4">0</td>'
    shade = f"background: rgba(49, 130, 189, {0.6 * min(probability, 1):.2f})"
    return f'<td style="{shade}">{number(probability)}</td>'


def _text(text: str) -> str:
    """A formula cannot span elements, so a "$" or a backslash in its own element starts none."""
    escaped = escape(printable(text))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
