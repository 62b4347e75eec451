"""NLTK's treebank and tweet tokenizers, made to cut a chunk and to lose none of it."""

from collections.abc import Callable
from functools import cache

# The treebank tokenizer rewrites each double quote as one of these.
_REWRITTEN = ("``", "''")


def nltk_pieces(name: str, last: bool, text: str) -> list[str]:
    """The chunk in pieces. Treebank splits off a full stop only in a sequence's `last` chunk."""
    tokens = _tokenizer(name)(text) if last else _tokenizer(name)(text + " word")[:-1]
    pieces, place = [], 0
    for token in tokens:
        forms = ('"', *_REWRITTEN) if token in _REWRITTEN else (token,)
        form = next((form for form in forms if text.startswith(form, place)), token)
        start = text.find(form, place)
        if start >= 0:
            pieces += [text[place:start], form]
            place = start + len(form)
    return [piece for piece in [*pieces, text[place:]] if piece]


@cache
def _tokenizer(name: str) -> Callable[[str], list[str]]:
    from nltk.tokenize import TreebankWordTokenizer, TweetTokenizer

    tokenizer = TreebankWordTokenizer() if name == "treebank" else TweetTokenizer()
    tokenize: Callable[[str], list[str]] = tokenizer.tokenize
    return tokenize
