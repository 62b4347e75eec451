"""correct, beside JamSpell and symspellpy trained on the same text; and completion."""

import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import NamedTuple

import markovtext
from benchmarks import texts
from benchmarks.measure import (
    MARKOVTEXT,
    Row,
    best_of_turns,
    best_processes,
    race,
    seconds,
    skipped,
)

SENTENCES = 2000
MEASURES = ("wrong words left", "good words broken")

Corrector = Callable[[list[str]], list[str]]


class Errors(NamedTuple):
    left: float  # of all words
    broken: float  # of the words that were typed well


def rows() -> Iterator[Row]:
    train, test = map(texts.lines, texts.brown())
    yield from against_peers("brown", train, test)
    if path := os.environ.get("MARKOVTEXT_GERMAN"):
        lines = texts.lines(Path(path))
        yield from against_peers("German", [s for i, s in enumerate(lines) if i % 10], lines[::10])
    else:
        yield skipped("`correct` on German", "MARKOVTEXT_GERMAN is not set")
    yield from clean_text()
    yield completion()


def against_peers(name: str, train: list[str], test: list[str]) -> Iterator[Row]:
    train, meant = plain(train), plain(test)[:SENTENCES]
    typed = with_typos(meant, alphabet_of(train))
    model = markovtext.train([line.split() for line in train], order=2)
    ours = errors(meant, typed, model.corrections(typed))
    words = sum(len(line.split()) for line in typed)
    for peer, trained in (("JamSpell", _jamspell), ("symspellpy", _symspell)):
        try:
            corrector = trained(train)
        except ImportError:
            yield skipped(f"`correct` on {name}, beside {peer}", f"{peer} is not installed")
            continue
        answers: list[list[str]] = []  # of the timed runs, since JamSpell is slow
        times = best_of_turns(
            partial(model.corrections, typed), partial(_run, corrector, typed, answers), repeats=2
        )
        theirs = errors(meant, typed, answers[0])
        for what, own, other in zip(MEASURES, ours, theirs, strict=True):
            result = f"{abs(1 - own / other):.0%} {'fewer' if own <= other else 'more'}"
            work = f"`correct` on {name}, beside {peer}: {what}"
            yield Row(work, f"{own:.2%}", f"{peer}: {other:.2%}", result)
        yield race(f"`correct` on {name}, beside {peer}: {words:,} words", times[0], peer, times[1])


def clean_text() -> Iterator[Row]:
    train, test = texts.brown()
    brown = markovtext.load(train, split="lines", order=2)
    yield _changed("brown's test sentences", brown, texts.lines(test)[:SENTENCES])
    books = [texts.book(), texts.gutenberg_file("austen-sense.txt")]
    other = texts.gutenberg_file("austen-persuasion.txt").read_text("utf-8")
    yield _changed("Persuasion, by a model of two other novels", markovtext.load(*books), [other])
    with tempfile.TemporaryDirectory() as folder:
        brown.save(saved := Path(folder) / "brown.markov")
        ours, floor = best_processes(
            [MARKOVTEXT, "correct", saved, "I recieved a letter form my mother yesterday."],
            [sys.executable, "-c", "import numpy, click"],
        )
    work = "`markovtext correct` of one sentence on saved brown, whole process"
    yield Row(
        work, seconds(ours), f"importing NumPy and click: {seconds(floor)}", _times(ours / floor)
    )


def completion() -> Row:
    work = "One completion of a letter, on large"
    if not (large := texts.large()):
        return skipped(work, "MARKOVTEXT_LARGE is not set")
    model = markovtext.load(large[0], split="lines", order=2)
    lines = [line.split() for line in texts.lines(large[1])[::100]]
    asked = [(" ".join(words[:3]), words[3][0]) for words in lines if len(words) > 3][:200]
    ours, plainly = best_of_turns(
        lambda: [model.next(context, prefix=letter) for context, letter in asked],
        lambda: [model.next(context) for context, _ in asked],
    )
    each, other = seconds(ours / len(asked)), seconds(plainly / len(asked))
    return Row(work, each, f"a plain `next`: {other}", _times(ours / plainly))


def plain(lines: list[str]) -> list[str]:
    """In lower case, with only the words that are all letters."""
    return list(filter(None, (" ".join(filter(str.isalpha, s.lower().split())) for s in lines)))


def alphabet_of(lines: list[str]) -> str:
    counts = Counter("".join(lines).replace(" ", ""))
    return "".join(sorted(c for c, count in counts.items() if count > counts.total() / 10_000))


def with_typos(lines: list[str], alphabet: str) -> list[str]:
    """One word in ten gets a random edit, and a fifth of those get two."""
    rng = random.Random(1)

    def edited(word: str) -> str:
        at, letter = rng.randrange(len(word)), rng.choice(alphabet)
        before, after = word[:at], word[at + 1 :]
        gap = rng.randrange(len(word) + 1)
        changed, dropped = before + letter + after, before + after
        added, swapped = word[:gap] + letter + word[gap:], before + after[:1] + word[at] + after[1:]
        typo = rng.choice([changed, dropped, added, swapped])
        return typo if typo and typo != word else edited(word)

    def typed(word: str) -> str:
        if rng.random() >= 0.1:
            return word
        return edited(edited(word)) if rng.random() < 0.2 else edited(word)

    return [" ".join(map(typed, line.split())) for line in lines]


def errors(meant: list[str], typed: list[str], corrected: list[str]) -> Errors:
    tally: Counter[tuple[bool, bool]] = Counter()  # by (typed well, right in the end)
    for lines in zip(meant, typed, corrected, strict=True):
        truth, before, after = map(str.split, lines)
        right = list(map(str.__eq__, truth, after))
        if len(after) != len(truth):  # a space was added or taken away
            blocks = SequenceMatcher(None, truth, after, autojunk=False).get_matching_blocks()
            right = [any(a <= i < a + size for a, _, size in blocks) for i in range(len(truth))]
        tally.update(zip(map(str.__eq__, truth, before), right, strict=True))
    broken, missed = tally[True, False], tally[False, False]
    good = broken + tally[True, True]
    return Errors((broken + missed) / tally.total(), broken / good)


def _changed(what: str, model: markovtext.Model, clean: list[str]) -> Row:
    changes = [change for text in model.corrections(clean) for change in text.changes]
    words = sum(any(map(str.isalpha, word)) for text in clean for word in text.split())
    share = sum(len(change.typed.split()) for change in changes) / words
    return Row(f"`correct` on clean text: words changed in {what}", f"{share:.2%}")


def _run(corrector: Corrector, typed: list[str], answers: list[list[str]]) -> None:
    answers.append(corrector(typed))


def _times(ratio: float) -> str:
    return f"{ratio:.2g}× as long"


def _jamspell(train: list[str]) -> Corrector:
    import jamspell

    with tempfile.TemporaryDirectory() as folder:
        text, letters, saved = (str(Path(folder) / name) for name in ("text", "letters", "model"))
        Path(text).write_text(".\n".join(train), "utf-8")  # it ends sentences at stops
        Path(letters).write_text("".join(sorted(set("".join(train)) - {" "})), "utf-8")
        jamspell.TSpellCorrector().TrainLangModel(text, letters, saved)
        corrector = jamspell.TSpellCorrector()
        if not corrector.LoadLangModel(saved):
            raise RuntimeError("JamSpell could not load the model that it trained")
    return lambda lines: list(map(corrector.FixFragment, lines))


def _symspell(train: list[str]) -> Corrector:
    from symspellpy import SymSpell, Verbosity

    speller = SymSpell()
    for word, count in Counter(" ".join(train).split()).items():
        speller.create_dictionary_entry(word, count)

    def best(word: str) -> str:
        return speller.lookup(word, Verbosity.TOP, include_unknown=True)[0].term

    return lambda lines: [" ".join(map(best, line.split())) for line in lines]
