"""A Chain and a Score as HTML tables, which Jupyter shows."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from markovtext._support.printing import number, printable
from markovtext.chains.chain import Chain
from markovtext.chains.excerpt import largest
from markovtext.display.views import fitting, grid, label, omission
from markovtext.errors import plural
from markovtext.scoring.results import Score

_MOST_TOKENS = 200


def chain_html(chain: Chain) -> str:
    """The matrix, shaded by probability, with the initial distribution beside it."""
    top = fitting(chain, None)
    shown = chain.excerpt(top=top)
    columns, cells = grid(shown, top)
    caption = omission(chain, top) or plural(len(chain.rows), "state")
    rows = (
        [_heading(label(name)), *map(_shaded, [initial, *row])]
        for name, initial, row in zip(shown.names, shown.initial.tolist(), cells, strict=True)
    )
    header = ["from \\ to", "(initial)", *map(label, columns)]
    html = _table(f"Chain of order {chain.order}: {caption}", header, rows)
    if chain.hidden:
        emissions = chain.hidden.table[shown.states]
        seen = np.sort(largest(emissions.sum(axis=0), top))
        rows = (
            [_heading(label(name)), *map(_shaded, row)]
            for name, row in zip(shown.names, emissions[:, seen].tolist(), strict=True)
        )
        header = ["state \\ emits", *(label(chain.hidden.names[column]) for column in seen)]
        kinds = len(chain.hidden.names)
        html += _table("Emissions" + f": {top} of {kinds:,}" * (kinds > top), header, rows)
    return html


def score_html(score: Score) -> str:
    """Each token's share of the score."""
    caption = f"log10 {score.log10:.4f}, perplexity {score.perplexity:,.2f}"
    if len(score.tokens) > _MOST_TOKENS:
        caption += f"; the first {_MOST_TOKENS} of {len(score.tokens):,} tokens"
    rows = (
        [
            _heading(label(token.token) + " (unknown)" * token.unknown),
            _shaded(10**token.log10),
            f"<td>{token.log10:.4f}</td>",
            f"<td>{token.order}</td>",
        ]
        for token in score.tokens[:_MOST_TOKENS]
    )
    return _table(caption, ["token", "probability", "log10", "order"], rows)


def _table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(map(_heading, header))
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    # Each of these classes tells one version of MathJax to look for no formulas here.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{_text(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def _heading(text: str) -> str:
    return f"<th>{_text(text)}</th>"


def _shaded(probability: float) -> str:
    if not probability:
        return '<td style="opacity: 0.4">0</td>'
    shade = f"background: rgba(49, 130, 189, {0.6 * min(probability, 1):.2f})"
    return f'<td style="{shade}">{number(probability)}</td>'


def _text(text: str) -> str:
    """A formula cannot span elements, so a "$" or a backslash in its own element starts none."""
    escaped = escape(printable(text))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
