"""`train` and `load`: the two ways to get a model."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from markovtext._support.paths import StrPath
from markovtext.errors import MarkovTextError, UsageError, checked, refuse
from markovtext.model import Model
from markovtext.options import (
    FileOptions,
    SmoothingOptions,
    TextOptions,
    TokenOptions,
    TrainingOptions,
    declared,
    flag,
)
from markovtext.parts import ModelParts, Options, check_k, needed, tokenizer_of
from markovtext.sources.examples import EXAMPLES, located
from markovtext.storage.kinds import Kind, kind_of
from markovtext.storage.model_file import read_model
from markovtext.tokens.corpus import Corpus
from markovtext.tokens.tokenizer import Tokenizer
from markovtext.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from markovtext.chains.chain import Chain
    from markovtext.training import TrainingText

ChainExample = Literal[
    "example:ae", "example:weather", "example:market", "example:tomato", "example:clothes"
]

_TOKENIZING = [*declared(TokenOptions)]


def train(text: "TrainingText", **options: Unpack[TrainingOptions]) -> Model:
    """A model of a str, of an iterable of str (documents), or of an iterable of token lists."""
    from markovtext.training import in_memory, trained

    given = checked("train", TrainingOptions, options)
    refuse(given, declared(FileOptions), "is for files; use markovtext.load")
    material = in_memory(text)
    chosen = _changed(Options(tokenizer="whitespace" if material.are_lists else "default"), given)
    return Model(trained([material], chosen), chosen)


@overload
def load(source: ChainExample, /, **options: Unpack[FileOptions]) -> "Chain": ...  # type: ignore[overload-overlap]
@overload
def load(*sources: StrPath, **options: Unpack[TrainingOptions]) -> Model: ...
def load(*sources: StrPath, **options: Any) -> "Model | Chain":
    """A Model of files, folders, examples, NLTK corpora or saved models. A .toml gives a Chain."""
    given = checked("load", TrainingOptions, options)
    match kinds_of(sources):
        case ["chain"]:
            return _chain(os.fspath(sources[0]), given)
        case ["model"]:
            return _saved_model(sources[0], given)
        case _:
            return retrain(sources, given)


def retrain(sources: tuple[StrPath, ...], given: dict[str, Any]) -> Model:
    """A model counted afresh from all the sources. Saved models bring their text and options."""
    from markovtext.training import trained

    kinds = kinds_of(sources)
    if kinds == ["arpa"]:
        return _arpa_model(sources[0], given)
    materials: list[StrPath | Corpus] = list(sources)
    chosen = None
    for place, (source, kind) in enumerate(zip(sources, kinds, strict=True)):
        if kind == "model":
            parts, own = read_model(source, verify=True)
            _check_same(source, own, asdict(chosen) if chosen else given, _TOKENIZING)
            chosen = chosen or _changed(own, given)
            # A copy lets go of the rest of the file, whose counts are of no more use.
            materials[place] = copy.deepcopy(needed(parts.corpus))
        elif kind != "text":
            what = "an ARPA model, which has no counts" if kind == "arpa" else "a chain file"
            raise MarkovTextError(
                f"{source} is {what}, and a text is needed here. Give it alone, to a command that "
                "takes one, such as score."
            )
    units = {about.unit for name, about in EXAMPLES.items() if f"example:{name}" in sources}
    chosen = chosen or _changed(Options(unit="char" if "char" in units else "word"), given)
    return Model(trained(materials, chosen, each_a_source=True), chosen)


def kinds_of(sources: tuple[StrPath, ...]) -> list[Kind]:
    if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
        raise UsageError(
            'give one or more sources, each a path or a name such as "example:humpty-dumpty". '
            "For a list of paths, write load(*paths); for text in memory, use markovtext.train."
        )
    return [kind_of(located(source)) for source in sources]


def _chain(name: str, given: dict[str, Any]) -> "Chain":
    from markovtext.chains.chain import Chain

    harmless = {"encoding", "order"} if given.get("order") == 1 else {"encoding"}
    refuse(given, sorted(given.keys() - harmless), f"is for text, but {name} is a chain")
    return Chain.load(name, given.get("encoding"))


def _saved_model(source: StrPath, given: dict[str, Any]) -> Model:
    parts, saved = read_model(source)
    _check_same(source, saved, given, [*_TOKENIZING, *declared(TextOptions), "column", "speaker"])
    if not parts.counts:
        refuse(given, declared(SmoothingOptions), f"needs counts, and {source} is already smoothed")
    if given.get("order", 0) > (own := parts.trie.order):
        raise MarkovTextError(
            f"{source} was trained at order {own}, so it serves orders 0 to {own}. For more, "
            f"run `markovtext train {source} --order {given['order']} -o NEW.markov`."
        )
    return Model(parts, _changed(saved, given))


def _arpa_model(source: StrPath, given: dict[str, Any]) -> Model:
    from markovtext.storage.arpa_reading import read_arpa

    refuse(given, declared(SmoothingOptions), "needs counts, but an ARPA model is already smoothed")
    table, tokenizer, split, backoff = read_arpa(source, given.get("encoding"))
    name, unit, lowercase = asdict(tokenizer or Tokenizer("whitespace")).values()
    options = Options(order=backoff.order, split=split, smoothing=None)
    options = replace(options, tokenizer=name, unit=unit, lowercase=lowercase)
    if tokenizer:
        _check_same(source, options, given, _TOKENIZING)
    if given.get("order", 0) > backoff.order:
        raise MarkovTextError(
            f"{source} lists up to {backoff.order + 1}-grams, so --order may be 0 to "
            f"{backoff.order}."
        )
    options = _changed(options, given)
    vocabulary = Vocabulary(table, tokenizer_of(options))
    return Model(ModelParts(vocabulary, backoff.trie, fixed=backoff), options)


def _changed(options: Options, given: dict[str, Any]) -> Options:
    check_k(given, options.smoothing)
    return replace(options, **given)


def _check_same(
    source: StrPath, saved: Options, given: Mapping[str, Any], names: Iterable[str]
) -> None:
    wanted = replace(saved, **{name: given[name] for name in names if name in given})
    for name in names:
        if getattr(wanted, name) != (own := getattr(saved, name)):
            was = f"with {flag(name)}" if own else f"without {flag(name)}"
            raise MarkovTextError(
                f"{source} was trained {was}{f' {own}' * isinstance(own, str)}, which cannot be "
                "changed now. Keep to its options, or train again from the text."
            )
