"""A chain that is written by hand, in TOML."""

import tomllib
from typing import Any

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError, did_you_mean
from markovtext.sources.examples import located
from markovtext.sources.files import open_text

_TABLES = ("initial", "transitions", "emissions")
_FORM = "A chain file has a [transitions] table, with rows such as A = { A = 0.6, E = 0.4 }."


def read_tables(name: StrPath, encoding: str | None) -> dict[str, Any]:
    with open_text(located(name), encoding) as file:
        text = file.read()
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise MarkovTextError(
            f"{name} is not valid TOML: {error}. {_FORM} Write 0.5 rather than .5 or 0,5, and put "
            'quotes round a fraction ("1/3") and round a name that is not all ASCII letters and '
            "digits."
        ) from None
    for table in tables:
        if table not in _TABLES:
            raise MarkovTextError(
                f'{name} has "{table}" at its top level, where only [initial], [transitions] and '
                f"[emissions] may be.{did_you_mean(table, _TABLES) or ' ' + _FORM}"
            )
    if not isinstance(tables.get("transitions"), dict):
        raise MarkovTextError(f"{name} has no transitions. {_FORM}")
    return tables
