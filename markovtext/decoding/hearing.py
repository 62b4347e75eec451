"""`hear`: the words that a run of phones may be, as a lattice with a node between each two."""

from markovtext._support.paths import StrPath
from markovtext.decoding.bayes import Reading
from markovtext.decoding.best_first import best_readings, check_request
from markovtext.decoding.lattice import CLOSING, Edge
from markovtext.decoding.sound_index import Candidate, Sounds, sounds_for
from markovtext.errors import MarkovTextError
from markovtext.scoring.scorer import Scorer
from markovtext.sounds.lexicon import load_lexicon
from markovtext.sounds.phones import error_at_phones, parse_phones
from markovtext.sounds.rules import load_rules
from markovtext.sounds.variants import SILENCE

Matches = list[tuple[int, Candidate]]  # the words that start at one phone, and where each ends


def hear(
    scorer: Scorer,
    phones: str,
    lexicon: StrPath | None = None,
    rules: StrPath | None = None,
    top: int | None = 10,
    whole: bool = False,
) -> list[Reading]:
    """The likeliest words for some ARPAbet phones, of those in both the lexicon and the model."""
    check_request(scorer, top, whole)
    heard = parse_phones(phones)
    if scorer.vocabulary.tokenizer.unit == "char":
        raise MarkovTextError("hear needs a model of words. Train one without --unit char.")
    sounds = sounds_for(heard, scorer.vocabulary, load_lexicon(lexicon), load_rules(rules))
    matches: dict[int, Matches] = {}  # at each place that some words lead to
    reached = {0}
    for place in range(len(heard) + 1):
        if place in reached:
            matches[place] = _matches(sounds, heard, place)
            reached.update([end for end, _ in matches[place]])
    if len(heard) not in matches:
        raise _uncovered(sounds, phones, heard, max(matches))
    return best_readings(_edges(matches, len(heard)), scorer, top, whole)


def _matches(sounds: Sounds, heard: list[str], start: int) -> Matches:
    previous, key, found = heard[start - 1] if start else SILENCE, "", []
    for end, phone in enumerate(heard[start : start + sounds.longest], start + 1):
        key += phone + " "
        if key in sounds.candidates:
            found += [(end, word) for word in sounds.candidates[key] if previous in word.after]
    return found


def _edges(matches: dict[int, Matches], last: int) -> list[Edge]:
    """Those words from which more words lead on to the last phone."""
    edges, alive = [Edge(last, last + 1, CLOSING, 0.0)], {last}
    for start in reversed(matches):
        for end, (_, log10, wordings, rules) in matches[start]:
            if end in alive:
                alive.add(start)
                edges += [Edge(start, end, wording, log10, rules) for wording in wordings]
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
