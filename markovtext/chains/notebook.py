"""A chain as HTML tables, which Jupyter shows."""

import numpy as np

from markovtext._support.arrays import largest
from markovtext._support.html import heading, shaded, table
from markovtext._support.printing import label
from markovtext.chains.chain_parts import ChainParts
from markovtext.chains.excerpt import Excerpt
from markovtext.errors import plural


def chain_html(parts: ChainParts) -> str:
    """The matrix, shaded by probability, with the initial distribution beside it."""
    top = parts.fitting(None)
    shown = Excerpt(parts, counts=False, boundaries=False, top=top)
    columns, cells = shown.grid()
    caption = parts.omission(top) or plural(len(parts.rows), "state")
    rows = (
        [heading(label(name)), *map(shaded, [initial, *row])]
        for name, initial, row in zip(shown.names, shown.initial.tolist(), cells, strict=True)
    )
    header = ["from \\ to", "(initial)", *map(label, columns)]
    html = table(f"Chain of order {parts.rows.order}: {caption}", header, rows)
    if parts.hidden:
        emissions = parts.hidden.table[shown.states]
        seen = np.sort(largest(emissions.sum(axis=0), top))
        rows = (
            [heading(label(name)), *map(shaded, row)]
            for name, row in zip(shown.names, emissions[:, seen].tolist(), strict=True)
        )
        header = ["state \\ emits", *(label(parts.hidden.names[column]) for column in seen)]
        kinds = len(parts.hidden.names)
        html += table("Emissions" + f": {top} of {kinds:,}" * (kinds > top), header, rows)
    return html
