"""choose, hear and classify: how often they are right, and how fast."""

import random
import tempfile
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np

import markovtext
from benchmarks import texts
from benchmarks.measure import Row, best, best_of_turns, seconds, skipped, timed
from markovtext.classifier import Classifier
from markovtext.sounds.lexicon import load_lexicon
from markovtext.tokens.corpus import concatenated
from markovtext.tokens.words import is_word

NI = "I {new:.36|neat:.52|need:.11|knee:1|the:0}"
AUTHORS = {
    "austen": ["emma", "persuasion", "sense"],
    "chesterton": ["ball", "brown", "thursday"],
    "melville": ["moby_dick"],
}

Sentences = Mapping[str, list[str]]  # by author


def rows() -> Iterator[Row]:
    yield from need_or_new()
    yield from word_errors()
    yield from hearing_speed()
    yield from authors()


def need_or_new() -> Iterator[Row]:
    model = markovtext.load("nltk:brown")
    for order, winner in enumerate(["I new", "I need"]):
        results = {
            "choose": model.choose(NI, order=order),
            "hear": model.hear("AY N IY", order=order),
        }
        for command, readings in results.items():
            shown = ", ".join(f"{text} {probability:.2f}" for text, probability in readings[:4])
            work = f'`{command}`: "I" and then [ni], on nltk:brown at order {order}'
            yield Row(work, shown, target=f'"{winner}" first', met=readings[0][0] == winner)
    words = [word for word, _ in model.next(top=2000, order=0) if word.isalpha()]
    draw = random.Random(0)
    pattern = " ".join("{" + "|".join(draw.sample(words, 5)) + "}" for _ in range(50))
    elapsed = best(lambda: model.choose(pattern))
    yield Row("`choose`: 50 slots of 5 options, on nltk:brown at order 2", seconds(elapsed))


def word_errors() -> Iterator[Row]:
    from nltk import edit_distance

    model, spoken = _spoken_brown()
    rates = []
    for order in range(3):
        errors = 0
        for words, phones in spoken:
            heard = model.hear(phones, top=1, order=order)[0][0].split()
            errors += edit_distance(heard, words) if heard != words else 0
        rates.append(errors / sum(len(words) for words, _ in spoken))
    work = f"`hear`: word errors in {len(spoken):,} of brown's test sentences, at order"
    yield Row(f"{work} 0", f"{rates[0]:.2%}")
    fewer = [1 - rate / rates[0] for rate in rates]
    for order in (1, 2):
        row = Row(
            f"{work} {order}",
            f"{rates[order]:.2%}",
            f"order 0: {rates[0]:.2%}",
            f"{fewer[order]:.0%} fewer",
        )
        met = rates[1] <= 0.022 and fewer[1] >= 0.45
        yield row._replace(target="at most 2.2%, and 45% fewer", met=met) if order == 1 else row


def hearing_speed() -> Iterator[Row]:
    _, spoken = _spoken_brown()
    model = markovtext.train(_plain_brown(texts.brown()[0]), order=1)
    for call in ("first", "second"):  # the second indexes every word
        elapsed = timed(lambda: model.hear("AY"))
        yield Row(f"`hear`: a model's {call} call, on brown", seconds(elapsed))
    work = "`hear`: the ten best readings of a 20-word sentence, on brown at order 1"
    try:
        import kenlm
    except ImportError:
        yield skipped(work, "kenlm is not installed")
        return
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "brown.arpa")
        config = kenlm.Config()
        config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
        peer = kenlm.Model(str(Path(folder) / "brown.arpa"), config)
    sounds = [phones for words, phones in spoken if len(words) == 20]
    lines = [
        " ".join(words)
        for part in texts.brown()
        for words in _plain_brown(part)
        if len(words) == 20
    ]
    ours, varied, repeated = best_of_turns(
        lambda: [model.hear(phones) for phones in sounds],
        lambda: [peer.score(line) for line in lines],
        lambda: [peer.score(lines[0]) for _ in lines],
    )
    ours, varied, repeated = ours / len(sounds), varied / len(lines), repeated / len(lines)
    calls, against = ours / varied, f"KenLM's `score` on 20-word sentences: {seconds(varied)}"
    yield Row(work, seconds(ours), against, f"{calls:,.0f} calls", "2,000 calls", calls <= 2000)
    # KenLM is much faster when all that it looks up is in the processor's cache.
    against = f"KenLM's `score` on one sentence, over and over: {seconds(repeated)}"
    yield Row("The same", seconds(ours), against, f"{ours / repeated:,.0f} calls")


def authors() -> Iterator[Row]:
    whole = {name: _sentences(name, *books) for name, books in AUTHORS.items()}
    train = {name: [s for i, s in enumerate(own) if i % 10] for name, own in whole.items()}
    test = {name: own[::10] for name, own in whole.items()}
    yield from _author_errors("every tenth sentence of three authors", train, test, target=0.15)
    for name, title in (("austen", "Persuasion"), ("chesterton", "Thursday")):
        others = [book for book in AUTHORS[name] if book != title.lower()]
        rest, book = whole | {name: _sentences(name, *others)}, _sentences(name, title.lower())
        yield from _author_errors(f"{name.title()}'s {title}, left out whole", rest, {name: book})
    classifier = Classifier(_models(train))
    lines = [sentence for own in whole.values() for sentence in own]
    elapsed = best(lambda: classifier.probabilities(lines))
    yield Row(f"`classify`: {len(lines):,} sentences in one batch, 3 labels", seconds(elapsed))


def _author_errors(
    what: str, train: Sentences, test: Sentences, target: float | None = None
) -> Iterator[Row]:
    models = _models(train)
    lines = [sentence for own in test.values() for sentence in own]
    answers = [list(train).index(name) for name, own in test.items() for _ in own]
    naive = Classifier(models, order=0, smoothing="add-k").probabilities(lines)
    ours, theirs = (
        np.mean(posteriors.argmax(1) != answers)
        for posteriors in (Classifier(models).probabilities(lines), naive)
    )
    fewer = float(1 - ours / theirs)
    yield Row(
        f"`classify`: errors on {what}",
        f"{ours:.2%}",
        f"naive Bayes: {theirs:.2%}",
        f"{abs(fewer):.0%} {'fewer' if fewer >= 0 else 'more'}",
        "" if target is None else f"{target:.0%} fewer",
        None if target is None else fewer >= target,
    )
    if target is not None:
        yield _against_scikit_learn(models, lines, naive)


def _against_scikit_learn(
    models: Mapping[str, markovtext.Model], lines: list[str], ours: np.ndarray
) -> Row:
    work = "`classify` as naive Bayes: largest difference from MultinomialNB's posteriors"
    try:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.naive_bayes import MultinomialNB
    except ImportError:
        return skipped(work, "scikit-learn is not installed")
    corpora = [model._parts.corpus for model in models.values()]
    counter = CountVectorizer(analyzer=list)
    counts = counter.fit_transform(
        c.vocabulary.table.strings(c.tokens[c.tokens > 0]) for c in corpora
    )
    peer = MultinomialNB(fit_prior=False).fit(counts, range(len(corpora)))
    # The same tokens: a mark that no label has with that spacing is taken as its nearest form.
    shared = concatenated(corpora).vocabulary
    tokens = (shared.table.strings(shared.find(shared.tokenizer.spell(line))) for line in lines)
    theirs = peer.predict_proba(counter.transform(tokens))
    difference = float(np.abs(ours - theirs).max())
    return Row(work, f"{difference:.1g}", target="equal", met=difference < 1e-9)


def _models(sentences: Sentences) -> dict[str, markovtext.Model]:
    return {name: markovtext.train(own, split="none") for name, own in sentences.items()}


def _sentences(author: str, *books: str) -> list[str]:
    files = [texts.gutenberg_file(f"{author}-{book}.txt") for book in books]
    corpus = markovtext.load(*files, order=0, split="sentences")._parts.corpus
    return corpus.vocabulary.texts(corpus.tokens[1:])


def _plain_brown(path: Path) -> list[list[str]]:
    return [list(filter(is_word, line.lower().split())) for line in texts.lines(path)]


@cache
def _spoken_brown() -> tuple[markovtext.Model, list[tuple[list[str], str]]]:
    """A model of brown in lower case without punctuation, and the test sentences whose words are
    all in it and in CMUdict, each with the phones of its words' first pronunciations."""
    train, test = map(_plain_brown, texts.brown())
    lexicon = load_lexicon(None).entries
    known = {word for words in train for word in words if word in lexicon}
    kept = [words for words in test if words and known.issuperset(words)]
    spoken = [(words, " ".join(lexicon[word][0] for word in words)) for words in kept]
    return markovtext.train(train, order=2), spoken
