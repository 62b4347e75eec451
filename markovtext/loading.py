"""`train` and `load`: the two ways to get a model."""

import copy
import logging
import os
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, Unpack

from markovtext.errors import MarkovTextError, UsageError
from markovtext.model import Model
from markovtext.options import Options, TrainingOptions
from markovtext.sources.examples import EXAMPLES, example_path
from markovtext.storage.kinds import Kind, kind_of
from markovtext.storage.model_file import read_model
from markovtext.tokens.corpus import Corpus, concatenated
from markovtext.tokens.tokenizer import Tokenizer
from markovtext.tokens.vocabulary import Vocabulary

if TYPE_CHECKING:
    from markovtext.chains.chain import Chain
    from markovtext.training import Source, Training

logger = logging.getLogger("markovtext")

_TOKENIZING = ("unit", "tokenizer", "lowercase")
_READING = ("split", "column", "speaker", "strip")


def train(text: "Training", **options: Unpack[TrainingOptions]) -> Model:
    """A model of a str, of an iterable of str (documents), or of an iterable of token lists."""
    from markovtext.training import corpus_in_memory, documents_in

    given = _given(options)
    _refuse(given, ("encoding", "column", "speaker"), "is for files; use markovtext.load")
    documents, are_lists = documents_in(text)
    chosen = _changed(Options(tokenizer="whitespace" if are_lists else "default"), given)
    return Model.of(corpus_in_memory(documents, are_lists, chosen), chosen)


def load(*sources: "Source", **options: Unpack[TrainingOptions]) -> Any:
    """A Model of files, folders, examples, NLTK corpora or saved models. A .toml gives a Chain."""
    given = _given(options)
    kinds = _kinds(sources)
    if kinds != ["chain"]:
        return load_model(*sources, **options)
    from markovtext.chains.chain_file import read_chain

    name = os.fspath(sources[0])
    if given.get("order") == 1:
        del given["order"]
    _refuse(
        given,
        (*_TOKENIZING, *_READING, "order", "smoothing", "k"),
        f"is for text, but {name} is a chain",
    )
    path = example_path(name.removeprefix("example:")) if name.startswith("example:") else name
    return read_chain(path, name, given.get("encoding"))


def load_model(*sources: "Source", **options: Unpack[TrainingOptions]) -> Model:
    """`load`, for a caller that cannot use a chain."""
    given, kinds = _given(options), _kinds(sources)
    if kinds == ["arpa"]:
        return _arpa_model(sources[0], given)
    if kinds != ["model"]:
        return retrain(*sources, **options)
    statistics, saved = read_model(sources[0])
    _check_same(sources[0], saved, given, (*_TOKENIZING, *_READING))
    model = Model(_changed(saved, given), statistics.corpus.vocabulary, statistics)
    if model.order > (own := statistics.counts.trie.order):
        raise MarkovTextError(
            f"{sources[0]} was trained at order {own}, so it serves orders 0 to {own}. For more, "
            f"run: markovtext train {sources[0]} --order {model.order} -o NEW.markov"
        )
    return model


def load_for_matrix(*sources: "Source", **options: Unpack[TrainingOptions]) -> "Chain":
    """The Chain of any sources, at order 1 unless another is given."""
    order = options.get("order")
    if order is None and _kinds(sources) != ["model"]:
        options["order"] = 1
    loaded = load(*sources, **options)
    if not isinstance(loaded, Model):
        chain: Chain = loaded
        return chain
    return loaded.matrix(min(1, loaded.order) if order is None else order)


def retrain(*sources: "Source", **options: Unpack[TrainingOptions]) -> Model:
    """A model counted afresh from all the sources. Saved models bring their text and options."""
    from markovtext.training import corpus_of_source

    given, kinds = _given(options), _kinds(sources)
    if kinds == ["arpa"]:
        return _arpa_model(sources[0], given)
    saved: dict[int, Corpus] = {}
    chosen = None
    for place, (source, kind) in enumerate(zip(sources, kinds, strict=True)):
        if kind in ("arpa", "chain"):
            what = "an ARPA model, which has no counts" if kind == "arpa" else "a chain file"
            use = (
                "Give it alone"
                if len(sources) > 1
                else "A chain serves matrix, forecast, steady, paths, decode, remix, score and info"
            )
            raise MarkovTextError(f"{source} is {what}, and a text is needed here. {use}.")
        if kind == "model":
            statistics, own = read_model(source, verify=True)
            chosen = chosen or _changed(own, given)
            _check_same(source, own, asdict(chosen) if saved else given, _TOKENIZING)
            # A copy lets go of the file, which Windows cannot replace while it is mapped.
            saved[place] = copy.deepcopy(statistics.corpus)
    units = {EXAMPLES[name].unit for name in map(_example, sources) if name in EXAMPLES}
    chosen = chosen or _changed(Options(unit="char" if "char" in units else "word"), given)
    corpora = [
        saved.get(place)
        or corpus_of_source(source, chosen, given.get("encoding"), among_others=len(sources) > 1)
        for place, source in enumerate(sources)
    ]
    if len(corpora) > 1:
        corpora = [corpus.as_one_source() for corpus in corpora]
    return Model.of(concatenated(corpora), chosen)


def _arpa_model(source: "Source", given: dict[str, Any]) -> Model:
    from markovtext.storage.arpa_reading import read_arpa

    _refuse(given, ("smoothing", "k"), "needs counts, but an ARPA model is already smoothed")
    table, tokenizer, backoff = read_arpa(source, given.pop("encoding", None))
    own = tokenizer or Tokenizer("whitespace")
    options = Options(backoff.order, own.unit, "lines", own.name, own.lowercase)
    if tokenizer:
        _check_same(source, options, given, _TOKENIZING)
    options = _changed(options, given)
    model = Model(options, Vocabulary(table, options.tokenizing), backoff)
    if model.order > backoff.order:
        raise MarkovTextError(
            f"{source} lists up to {backoff.order + 1}-grams, so --order may be 0 to "
            f"{backoff.order}."
        )
    return model


def _given(options: TrainingOptions) -> dict[str, Any]:
    for name in options.keys() - TrainingOptions.__annotations__.keys():
        known = ", ".join(TrainingOptions.__annotations__)
        raise TypeError(f"unexpected keyword argument {name!r}; the training options are {known}")
    return {name: value for name, value in options.items() if value is not None}


def _changed(options: Options, given: dict[str, Any]) -> Options:
    if "k" in given and given.get("smoothing", options.smoothing) != "add-k":
        logger.warning("--k only matters with --smoothing add-k.")
    return replace(options, **{name: value for name, value in given.items() if name != "encoding"})


def _example(source: "Source") -> str:
    is_example = isinstance(source, str) and source.startswith("example:")
    return os.fspath(source).removeprefix("example:") if is_example else ""


def _kinds(sources: "tuple[Source, ...]") -> list[Kind]:
    if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
        raise UsageError(
            'give one or more sources, each a path or a name such as "example:humpty-dumpty". '
            "For a list of paths, write load(*paths); for text in memory, use markovtext.train."
        )
    return [kind_of(example_path(name) if (name := _example(s)) else s) for s in sources]


def _refuse(given: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if name in given:
            raise UsageError(f"--{name} {reason}. Leave it out.")


def _check_same(
    source: "Source", saved: Options, given: dict[str, Any], names: tuple[str, ...]
) -> None:
    wanted = replace(saved, **{name: given[name] for name in names if name in given})
    for name in names:
        if getattr(wanted, name) != (own := getattr(saved, name)):
            was = (
                f"with --{name} {own}"
                if isinstance(own, str)
                else f"with{'out' * (not own)} --{name}"
            )
            raise MarkovTextError(
                f"{source} was trained {was}, which cannot be changed now. Keep to its options, "
                "or train again from the text."
            )
