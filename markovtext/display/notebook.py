"""A Chain and a Score as HTML tables, which Jupyter shows."""

import numpy as np

from markovtext._support.html import heading, shaded, table
from markovtext._support.printing import label
from markovtext.chains.chain import Chain
from markovtext.chains.excerpt import largest
from markovtext.display.views import fitting, grid, omission
from markovtext.errors import plural


def chain_html(chain: Chain) -> str:
    """The matrix, shaded by probability, with the initial distribution beside it."""
    top = fitting(chain, None)
    shown = chain.excerpt(top=top)
    columns, cells = grid(shown, top)
    caption = omission(chain, top) or plural(len(chain.rows), "state")
    rows = (
        [heading(label(name)), *map(shaded, [initial, *row])]
        for name, initial, row in zip(shown.names, shown.initial.tolist(), cells, strict=True)
    )
    header = ["from \\ to", "(initial)", *map(label, columns)]
    html = table(f"Chain of order {chain.order}: {caption}", header, rows)
    if chain.hidden:
        emissions = chain.hidden.table[shown.states]
        seen = np.sort(largest(emissions.sum(axis=0), top))
        rows = (
            [heading(label(name)), *map(shaded, row)]
            for name, row in zip(shown.names, emissions[:, seen].tolist(), strict=True)
        )
        header = ["state \\ emits", *(label(chain.hidden.names[column]) for column in seen)]
        kinds = len(chain.hidden.names)
        html += table("Emissions" + f": {top} of {kinds:,}" * (kinds > top), header, rows)
    return html
