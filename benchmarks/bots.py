"""A bot's brain beside cobe's, on the real messages that MARKOVTEXT_MESSAGES names."""

import os
import re
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import markovtext
from benchmarks import texts
from benchmarks.measure import Row, best_of_turns, each_timed, race, seconds, skipped, timed

SMALL, LARGE, TURNS = 20_000, 200_000, 3_000
ADVERT = "WIN {} pounds of free money today{} Claim your money at https://example.com/{} now"


def rows() -> Iterator[Row]:
    if not (os.environ.get("MARKOVTEXT_MESSAGES") and find_spec("cobe")):
        yield skipped("Bots", "it needs cobe and MARKOVTEXT_MESSAGES")
        return
    messages = texts.lines(Path(os.environ["MARKOVTEXT_MESSAGES"]))
    with tempfile.TemporaryDirectory() as folder:
        yield from _talking(Path(folder), messages)
        yield _advert(Path(folder), messages[:7_000])


def _talking(folder: Path, messages: list[str]) -> Iterator[Row]:
    from cobe.brain import Brain as Cobe

    cobe, paths = Cobe(str(folder / "cobe")), {n: folder / f"{n}.brain" for n in (SMALL, LARGE)}

    def cobe_in_bulk() -> None:
        cobe.start_batch_learning()
        for message in messages[:SMALL]:
            cobe.learn(message)
        cobe.stop_batch_learning()

    def in_bulk(size: int) -> None:
        with markovtext.Brain(paths[size]) as brain:
            brain.learn_each(messages[:size])

    def first_reply(size: int) -> None:
        with markovtext.Brain(paths[size]) as brain:
            brain.reply("where is the bus?")

    yield race(
        f"Learn {SMALL:,} messages in bulk",
        timed(lambda: in_bulk(SMALL)),
        "cobe",
        timed(cobe_in_bulk),
    )
    yield Row(f"Learn {LARGE:,} messages in bulk", seconds(timed(lambda: in_bulk(LARGE))))
    for size in paths:
        opening, training = best_of_turns(
            lambda size=size: first_reply(size),
            lambda size=size: markovtext.train(messages[:size], split="none"),
            repeats=3,
        )
        yield race(f"Open {size:,} messages and give a first reply", opening, "`train`", training)

    with markovtext.Brain(paths[SMALL]) as small, markovtext.Brain(paths[LARGE]) as large:
        turns = [
            lambda text: (cobe.learn(text), cobe.reply(text, loop_ms=0)),
            lambda text: (small.learn(text), small.reply(text)),
            lambda text: (large.learn(text), large.reply(text)),
        ]
        times: list[list[float]] = [[] for _ in turns]
        for start in range(LARGE, LARGE + TURNS, 100):  # by turns, as the machine's speed drifts
            for turn, own in zip(turns, times, strict=True):
                own += each_timed(turn, messages[start : start + 100])
        theirs, at_small, at_large = np.median(times, axis=1)
        yield race(f"A turn at {SMALL:,} messages, median", at_small, "cobe", theirs)
        yield race(f"A turn at {LARGE:,} messages, median", at_large, f"at {SMALL:,}", at_small)
        for size, own in zip(paths, times[1:], strict=True):
            work = f"A turn at {size:,} messages, 99th percentile of {TURNS:,}"
            yield race(work, np.percentile(own, 99), "its median", np.median(own))

        def with_new_word(number: int) -> None:
            word = "zq" + "".join(chr(ord("a") + int(digit)) for digit in str(number))
            large.learn(re.sub(r"( |$)", rf" {word}\1", messages[-number - 1], count=1))
            found.append(word in large.reply(word))

        found: list[bool] = []
        took = np.median(each_timed(with_new_word, range(200)))
        work = f"A turn at {LARGE:,} whose reply must have a word that is new, median"
        yield Row(work, seconds(took), "", f"{np.mean(found):.0%} have it")
        took = timed(lambda: large.forget(containing="bus"))
        yield Row(f"Forget a word among {LARGE:,} messages", seconds(took))


def _advert(folder: Path, messages: list[str]) -> Row:
    adverts = [
        ADVERT.format(n, "!" * (n % 5), n).swapcase() if n % 2 else ADVERT.format(n, ".", n)
        for n in range(1_000)
    ]
    with markovtext.Brain(folder / "advert.brain") as brain:
        brain.learn_each([*messages, *adverts])
        bots = brain, markovtext.train([*messages, *adverts], split="none")
        ours, plain = (
            np.mean(
                [
                    bool(re.search("(?i)free money|your money at", bot.reply("money", seed=n)))
                    for n in range(1_000)
                ]
            )
            for bot in bots
        )
    work = (
        f'Replies on "money" that quote an advert, with 1,000 near copies among {len(messages):,}'
    )
    return Row(work, f"{ours:.1%}", f"a `Model` of them: {plain:.0%}")
