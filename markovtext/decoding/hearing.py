"""`hear`: the words that a run of phones may be, as a lattice with a node between each two."""

from functools import partial

from markovtext.decoding.best_first import best_readings, check_request
from markovtext.decoding.lattice import END, Edge
from markovtext.decoding.readings import Reading
from markovtext.decoding.sound_index import Candidate, Sounds, all_sounds, sounds_within
from markovtext.errors import MarkovTextError
from markovtext.scoring.scorer import Scorer
from markovtext.sounds.lexicon import load_lexicon
from markovtext.sounds.phones import error_at_phones, parse_phones
from markovtext.sounds.rules import load_rules
from markovtext.sounds.variants import SILENCE
from markovtext.sources.streams import StrPath

Matches = list[tuple[int, Candidate]]  # the words that start at one phone, and where each ends


def hear(
    scorer: Scorer,
    phones: str,
    lexicon: StrPath | None = None,
    rules: StrPath | None = None,
    top: int | None = 10,
    fragment: bool = False,
    whole: bool = False,
    once: bool = False,
) -> list[Reading]:
    """The likeliest words for some ARPAbet phones, of those in both the lexicon and the model.

    `once` says that the model will hear nothing else, so that not all its words need be indexed.
    """
    check_request(top, fragment, whole)
    heard = parse_phones(phones)
    if scorer.vocabulary.tokenizer.unit == "char":
        raise MarkovTextError("hear needs a model of words. Train one without --unit char.")
    index = partial(sounds_within, heard) if once else all_sounds
    sounds = index(scorer.vocabulary, load_lexicon(lexicon), load_rules(rules))
    matches = _matches_from_the_start(sounds, heard)
    if len(heard) not in matches:
        raise _uncovered(sounds, phones, heard, max(matches))
    return best_readings(_edges(matches, len(heard)), scorer, top, fragment, whole)


def _matches_from_the_start(sounds: Sounds, heard: list[str]) -> dict[int, Matches]:
    """The matches at each place that some words lead to."""
    matches: dict[int, Matches] = {}
    reached = {0}
    for place in range(len(heard) + 1):
        if place in reached:
            matches[place] = _matches(sounds, heard, place)
            reached.update([end for end, _ in matches[place]])
    return matches


def _matches(sounds: Sounds, heard: list[str], start: int) -> Matches:
    previous, key, found = heard[start - 1] if start else SILENCE, "", []
    for end, phone in enumerate(heard[start : start + sounds.longest], start + 1):
        key += phone + " "
        if key in sounds.candidates:
            found += [(end, word) for word in sounds.candidates[key] if previous in word.after]
    return found


def _edges(matches: dict[int, Matches], last: int) -> list[Edge]:
    """Those words from which more words lead on to the last phone."""
    edges, alive = [Edge(last, last + 1, END, 0.0)], {last}
    for start in reversed(matches):
        for end, (_, log10, phrases, rules) in matches[start]:
            if end in alive:
                alive.add(start)
                edges += [Edge(start, end, phrase, log10, rules) for phrase in phrases]
    return edges


def _uncovered(sounds: Sounds, typed: str, heard: list[str], start: int) -> MarkovTextError:
    """Words lead as far as `start`. The stretch runs on to where a word begins again."""
    later = range(start + 1, len(heard))
    end = next((place for place in later if _matches(sounds, heard, place)), len(heard))
    where = f"phone {end:,}" if end == start + 1 else f"phones {start + 1:,} to {end:,}"
    problem = (
        f"no word covers {where}. A word must be both in the model and in {sounds.lexicon.name}. "
        "Check the phones, or use more text or another --lexicon."
    )
    return error_at_phones(typed, start, end, problem)
