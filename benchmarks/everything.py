"""Every command and every public method, on texts that the code was not tuned to.

This table is for finding slow spots, so it is printed and has no place in the manual. A command is
a whole process. It starts from the text, but on large from the saved model, except for `train`.
A method is called on a model that was just opened. "Lines" are 1,000 raw remixes.
"""

import json
import os
import pickle
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import markovtext
from benchmarks import texts
from benchmarks.measure import MARKOVTEXT, process, seconds, timed

HEADER = ("Work", "Tiny", "Foreign", "Messages", "Characters", "Order 5", "Large")
PHONES = "AY N IY D AH R AY D"
_RHYME = "--label=b=example:humpty-dumpty"


@dataclass
class Case:
    path: Path | str
    word: str  # one that the text has a few times
    options: dict[str, Any] = field(default_factory=dict)
    english: bool = True
    large: bool = False  # then the commands start from the saved model

    @cached_property
    def saved(self) -> Path:
        path = texts.FOLDER / f"everything-{self.word}-{'-'.join(self.options)}.markov"
        markovtext.load(self.path, **self.options).save(path)
        return path

    @cached_property
    def lines(self) -> list[str]:
        return markovtext.load(self.saved).remixes(1000, raw=True, seed=0)

    @property
    def source(self) -> list[object]:
        flags = [f"--{name}={value}" for name, value in self.options.items()]
        return [self.saved] if self.large else [self.path, *flags]

    @property
    def hears(self) -> bool:
        return self.english and "unit" not in self.options


def rows() -> Iterator[list[str]]:
    cases = _cases()
    for name, arguments in COMMANDS.items():
        yield [f"`markovtext {name}`", *(_command(case, name, arguments) for case in cases)]
    for name, call in CALLS.items():
        yield [f"`{name}`", *(_call(case, name, call) for case in cases)]
    for name in ("--help", "examples", "decode example:clothes jacket t-shirt"):
        yield [
            f"`markovtext {name}`",
            seconds(process([MARKOVTEXT, *name.split()]).seconds),
            *[""] * 5,
        ]
    for case in filter(None, cases):
        case.saved.unlink()


def _cases() -> list[Case | None]:
    def turns() -> str:
        from nltk.corpus import switchboard

        records = ({"speaker": t.speaker, "text": " ".join(t)} for t in switchboard.turns())
        return "".join(json.dumps(record) + "\n" for record in records)

    foreign, large = os.environ.get("MARKOVTEXT_FOREIGN"), texts.large()
    moby_dick = texts.gutenberg_file("melville-moby_dick.txt")
    return [
        Case("example:small-talk", "coffee"),
        Case(Path(foreign), _rare_word(Path(foreign)), english=False) if foreign else None,
        Case(texts.written("switchboard.jsonl", turns), "weekend"),
        Case(moby_dick, "sky", {"unit": "char"}),
        Case(moby_dick, "sky", {"order": 5}),
        Case(large[0], "coffee", large=True) if large else None,
    ]


def _rare_word(path: Path) -> str:
    return markovtext.load(path, order=0).next(top=1000)[-1][0]


def _scratch(name: str) -> Path:
    return texts.FOLDER / f"everything-scratch.{name}"


def _lines_file(case: Case) -> Path:
    _scratch("txt").write_text("\n".join(case.lines), "utf-8")
    return _scratch("txt")


COMMANDS: dict[str, Callable[[Case], list[object]]] = {
    "remix": lambda c: ["remix", *c.source],
    "remix -n 1000 --raw": lambda c: ["remix", *c.source, "-n", 1000, "--raw"],
    "remix --contains --trace": lambda c: ["remix", *c.source, "--contains", c.word, "--trace"],
    "train": lambda c: ["train", *([c.path] if c.large else c.source), "-o", _scratch("markov")],
    "info": lambda c: ["info", *c.source],
    "score --file": lambda c: ["score", *c.source, "--file", _lines_file(c)],
    "perplexity": lambda c: ["perplexity", *c.source, _lines_file(c)],
    "next": lambda c: ["next", *c.source, c.word],
    "choose": lambda c: ["choose", *c.source, f"{{a|the}} {{{c.word}|tea}}"],
    "hear": lambda c: ["hear", *c.source, PHONES],
    "classify": lambda c: ["classify", f"--label=a={c.source[0]}", _RHYME, *c.source[1:], c.word],
    "matrix": lambda c: ["matrix", *c.source],
    "matrix --plot": lambda c: ["matrix", *c.source, "--plot", _scratch("png")],
    "forecast --steps 10": lambda c: ["forecast", *c.source, "--steps", 10],
    "steady": lambda c: ["steady", *c.source],
    "paths": lambda c: ["paths", *c.source],
}  # fmt: skip

CALLS: dict[str, Callable[[markovtext.Model, Case], object]] = {
    "load(text)": lambda m, c: markovtext.load(c.path, **c.options),
    "load(saved)": lambda m, c: markovtext.load(c.saved),
    "add(line)": lambda m, c: m.add(c.lines[0]),
    "save(.markov)": lambda m, c: m.save(_scratch("markov")),
    "save(.arpa)": lambda m, c: m.save(_scratch("arpa")),
    "pickle": lambda m, c: pickle.loads(pickle.dumps(m)),
    "info()": lambda m, c: m.info(),
    "remix()": lambda m, c: m.remix(seed=1),
    "remixes(100)": lambda m, c: m.remixes(100, seed=1),
    "remix(start=)": lambda m, c: m.remix(seed=1, start=c.word),
    "remix(contains=)": lambda m, c: m.remix(seed=1, contains=c.word),
    "remix(avoid=, temperature=)": lambda m, c: m.remix(seed=1, avoid=c.word, temperature=0.8),
    "remix(weights=)": lambda m, c: m.remix(seed=1, weights=[1]),
    "remix(trace=True)": lambda m, c: m.remix(seed=1, trace=True),
    "remix(length=10_000)": lambda m, c: m.remix(seed=1, length=10_000),
    "probability()": lambda m, c: m.probability("a", c.word),
    "next()": lambda m, c: m.next(c.word),
    "score()": lambda m, c: m.score(c.lines[0]),
    "score(fragment=True)": lambda m, c: m.score(c.lines[0], fragment=True),
    "scores(lines)": lambda m, c: m.scores(c.lines),
    "perplexity(lines, smoothing=)": lambda m, c: m.perplexity(c.lines, smoothing="witten-bell"),
    "choose()": lambda m, c: m.choose(f"{{a|the}} {{{c.word}|tea}}"),
    "hear()": lambda m, c: m.hear(PHONES),
    "classify()": lambda m, c: markovtext.classify({"a": m, "b": c.lines}, c.word, **c.options),
    "matrix()": lambda m, c: m.matrix(),
    "matrix().to_scipy()": lambda m, c: m.matrix().to_scipy(),
    "matrix().sample(1000)": lambda m, c: m.matrix().sample(1000, seed=1),
    "matrix().forecast(steps=10)": lambda m, c: m.matrix().forecast(steps=10),
    "matrix().steady()": lambda m, c: m.matrix().steady(),
}


def _command(case: Case | None, name: str, arguments: Callable[[Case], list[object]]) -> str:
    if case is None or (name == "hear" and not case.hears):
        return ""
    try:
        return seconds(process([MARKOVTEXT, *arguments(case)]).seconds)
    except subprocess.CalledProcessError as failure:
        if "Error: " not in failure.stderr:
            raise
        return "refused"


def _call(case: Case | None, name: str, call: Callable[[markovtext.Model, Case], object]) -> str:
    """The first call on a model that was just opened, and a second."""
    if case is None or (name == "hear()" and not case.hears):
        return ""
    model, _ = markovtext.load(case.saved), case.lines
    try:
        first = timed(lambda: call(model, case))
    except markovtext.NoRemixError:
        return "refused"
    again = first if first > 5 else timed(lambda: call(model, case))
    return seconds(first) + f", then {seconds(again)}" * (again < first / 3)
