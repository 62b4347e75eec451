"""Word classes, small models, mixing, filtering and stepping, beside KenLM."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import kenlm
import numpy as np

import markovtext
from benchmarks import texts
from benchmarks.measure import MARKOVTEXT, Row, best_of_turns, megabytes, process, race, skipped

SAVED, ARPA, BINARY = (texts.FOLDER / f"ngrams.{end}" for end in ("markov", "arpa", "binary"))
AS_KENLM = {"tokenizer": "whitespace", "split": "lines"}

# What a user of KenLM would write. With a third argument it counts unknown words, as we do.
FILTER = """
import json, sys, kenlm
model = kenlm.Model(sys.argv[1])
for line in open(sys.argv[2], encoding="utf-8"):
    record = json.loads(line)
    lines = record["text"].split("\\n")
    record["log10"] = sum(map(model.score, lines))
    words = record["text"].split()
    record["tokens"] = len(words) + len(lines)
    if sys.argv[3:]:
        record["unknown"] = len(words) - sum(map(model.__contains__, words))
    record["perplexity"] = 10 ** (-record["log10"] / record["tokens"])
    print(json.dumps(record))
"""


def rows() -> Iterator[Row]:
    if not (shutil.which("lmplz") and shutil.which("build_binary")):
        yield skipped("The rows beside KenLM", "lmplz and build_binary are not on PATH")
        return
    train, test = texts.brown()
    yield from _word_classes("brown", train, test)
    if german := os.environ.get("MARKOVTEXT_GERMAN"):
        split = texts.held_out("german", lambda: _filled(Path(german)), 10)
        yield from _word_classes("German", *split)
    else:
        yield skipped("`word-classes` on German", "MARKOVTEXT_GERMAN is not set")
    yield from _pruning(train, test)
    yield from _mixing(train)
    _ours(train, 2, "--no-text")
    _theirs(train, 2)
    yield from _stepping(test)
    if large := texts.large():
        yield from _filtering(large[0])
        yield from _without_text(*large)
    else:
        yield skipped("The rows on large", "MARKOVTEXT_LARGE is not set")
    for path in (SAVED, ARPA, BINARY):
        path.unlink()


def _ours(train: Path, order: int, *options: str) -> float:
    command = [MARKOVTEXT, "train", train, "--tokenizer=whitespace", "--split=lines", *options]
    return process([*command, "--order", order, "-o", SAVED]).seconds


def _theirs(train: Path, order: int, *options: object) -> float:
    memory = "100M" if train.stat().st_size < 2e7 else "2G"
    lmplz = ["lmplz", "-o", order + 1, "-S", memory, "-T", texts.FOLDER, *options]
    estimating = process([*lmplz, "--text", train, "--arpa", ARPA])
    return estimating.seconds + process(["build_binary", ARPA, BINARY]).seconds


def _word_classes(name: str, train: Path, test: Path) -> Iterator[Row]:
    times = _ours(train, 4, "--smoothing=word-classes"), _theirs(train, 4)
    lines, peer = _filled(test), kenlm.Model(str(BINARY))
    known = [log10 for line in lines for log10, _, unknown in peer.full_scores(line) if not unknown]
    mine = markovtext.load(SAVED).evaluate(lines).perplexity_known
    work = f"`word-classes` on {name}, order 4: perplexity over known words"
    yield _lower(work, mine, "KenLM", 10 ** -np.mean(known))
    yield race(f"Training it on {name}", times[0], "lmplz + build_binary", times[1])


def _pruning(train: Path, test: Path) -> Iterator[Row]:
    whole, lines = markovtext.load(train, order=4, **AS_KENLM), _filled(test)
    for cut_offs in ([0, 0, 1], [0, 1, 1], [0, 3, 3], [0, 9, 9]):
        _theirs(train, 4, "--prune", *cut_offs)
        peer, typed = markovtext.load(ARPA), " ".join(map(str, cut_offs))
        size = sum(peer.info()["ngrams"]) + len(peer.vocabulary) + 3
        mine = whole.without_text(max_ngrams=size).perplexity(lines)
        work = f"`--max-ngrams {size}` on brown, order 4: perplexity"
        yield _lower(work, mine, f"`lmplz --prune {typed}`", peer.perplexity(lines))
        if cut_offs == [0, 1, 1]:
            theirs = _listed(ARPA)
            whole.without_text(prune=cut_offs).save(ARPA)
            ours = _listed(ARPA)
            gap = max(abs(ours.get(ngram, np.inf) - log10) for ngram, log10 in theirs.items())
            sizes = f"{len(ours):,} n-grams", f"lmplz: {len(theirs):,}"
            yield Row("`--prune 0,1,1` on the same", *sizes, f"equal within {gap:.0e}")


def _mixing(brown: Path) -> Iterator[Row]:
    from nltk.corpus import switchboard

    turns = [" ".join(turn) for turn in switchboard.turns()]
    # Whole stretches are held out, so that few calls are on both sides.
    talk, tune, test = np.split(np.array(turns, object), [len(turns) * n // 10 for n in (8, 9)])
    general, talk, tune, test = _filled(brown), list(talk), list(tune), list(test)
    words = list(dict.fromkeys(" ".join(general + talk).split()))
    one, other, both = (
        markovtext.train("\n".join(lines), order=2, vocabulary=words, **AS_KENLM)
        for lines in (general, talk, general + talk)
    )
    mine = markovtext.mix([one, other], tune=tune).perplexity(test)
    for name, model in (("brown", one), ("switchboard", other), ("both trained together", both)):
        work = f"A tuned mix of brown and switchboard, on switchboard: perplexity, beside {name}"
        yield _lower(work, mine, "Unmixed", model.perplexity(test))


def _stepping(test: Path) -> Iterator[Row]:
    model, words = markovtext.load(SAVED), " ".join(_filled(test)[:2000]).split()
    peer = kenlm.Model(str(BINARY))

    def stepped() -> None:
        state = model.start()
        for word in words:
            _, state = model.step(state, word)

    def base_scored() -> None:
        state, following = kenlm.State(), kenlm.State()
        for word in words:
            peer.BaseScore(state, word, following)
            state, following = following, state

    mine, theirs = (time / len(words) for time in best_of_turns(stepped, base_scored))
    yield race("One `model.step` on brown, order 2", mine, "KenLM's `BaseScore`", theirs)


def _filtering(large: Path) -> Iterator[Row]:
    def documents() -> str:
        lines = _filled(large)
        starts = range(0, len(lines), 20)
        records = (json.dumps({"id": n, "text": "\n".join(lines[n : n + 20])}) for n in starts)
        return "\n".join(records)[:100_000_000].rpartition("\n")[0] + "\n"

    path = texts.written(f"{large.stem}.jsonl", documents)
    mine = process([MARKOVTEXT, "score", SAVED, "--file", path, "--annotate"]).seconds
    script = [sys.executable, "-c", FILTER, BINARY, path]
    work = f"`score --annotate` on {megabytes(path.stat().st_size)} of JSON Lines, with that model"
    yield race(work, mine, "a script round KenLM", process([*script, "unknown"]).seconds)
    work = "The same, if that script counts no unknown words"
    yield race(work, mine, "a script round KenLM", process(script).seconds)


def _without_text(train: Path, test: Path) -> Iterator[Row]:
    _ours(train, 2, "--no-text")
    _theirs(train, 2)
    size, other = SAVED.stat().st_size, BINARY.stat().st_size
    sizes = megabytes(size), f"KenLM: {megabytes(other)}"
    yield Row("`--no-text` on large, order 2", *sizes, f"{size / other:.3f}× the size")
    model, peer, lines = markovtext.load(SAVED), kenlm.Model(str(BINARY)), texts.lines(test)
    times = best_of_turns(lambda: model.scores(lines), lambda: [peer.score(line) for line in lines])
    yield race("`model.scores(lines)` on that file", times[0], "KenLM in a loop", times[1])


def _lower(work: str, mine: float, peer: str, theirs: float) -> Row:
    result = f"{abs(1 - mine / theirs):.1%} {'lower' if mine < theirs else 'higher'}"
    return Row(work, f"{mine:,.1f}", f"{peer}: {theirs:,.1f}", result)


def _filled(path: Path) -> list[str]:
    return [line for line in texts.lines(path) if line.strip()]


def _listed(arpa: Path) -> dict[str, float]:
    rows = (line.split("\t") for line in texts.lines(arpa))
    return {row[1]: float(row[0]) for row in rows if len(row) > 1}
