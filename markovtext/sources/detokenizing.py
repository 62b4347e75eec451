"""Writing the tokens of a tokenized corpus the way that a person would have typed them."""

from collections.abc import Iterable

_SPELLINGS = {
    "``": '"',
    "''": '"',
    "`": "'",
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
}
_OPENERS = {"``", "`", "-LRB-", "-LSB-", "-LCB-", *"([{$#£“‘«¿¡"}
_CLITICS = {"n't", "'s", "'m", "'d", "'re", "'ve", "'ll"}
_CLOSERS = {"''", "...", "-RRB-", "-RSB-", "-RCB-", *")]}.,;:?!%”’»"}
_CLOSERS |= _CLITICS | {clitic.upper() for clitic in _CLITICS}
_DOUBLED = set(";:?!")  # Brown writes these twice at the end of a sentence
_UNDIRECTED = set("\"'")
_SPECIAL = _OPENERS | _CLOSERS | _UNDIRECTED


def natural(tokens: Iterable[str]) -> str:
    """['``', 'Is', "n't", 'it', '?', '?', "''"] gives '"Isn't it?"'."""
    tokens = list(tokens)
    parts: list[str] = []
    open_quotes: set[str] = set()
    space = ""
    for index, token in enumerate(tokens):
        if token not in _SPECIAL:
            parts.append(space + token)
            space = " "
            continue
        previous = tokens[index - 1] if index else ""
        ends_abbreviation = token == "." and previous.endswith(".") and previous[0].isalnum()
        if ends_abbreviation or (token in _DOUBLED and token == previous):
            continue
        opens, closes = token in _OPENERS, token in _CLOSERS
        if token == "`":
            open_quotes.add("'")
        elif token in _UNDIRECTED:
            # With no partner to come, it ends a quotation from before or marks a possessive.
            opens = token not in open_quotes and (not space or token in tokens[index + 1 :])
            closes = not opens
            (open_quotes.add if opens else open_quotes.discard)(token)
        parts.append(("" if closes else space) + _SPELLINGS.get(token, token))
        space = "" if opens else " "
    return "".join(parts)
