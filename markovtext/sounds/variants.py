"""P(phones | word): the ways in which rules of pronunciation let a word be heard."""

from collections.abc import Sequence

from markovtext.errors import MarkovTextError
from markovtext.sounds.lexicon import Pronunciation
from markovtext.sounds.phones import PLAIN
from markovtext.sounds.rules import Change, Rules

MOST_VARIANTS = 20_000  # of one pronunciation

SILENCE = ""  # what is heard before the first word
_PREVIOUS = frozenset([SILENCE, *PLAIN.values()])

# Phones without stress marks, with a space after each; their probability; and the rules that fired.
Variant = tuple[str, float, tuple[str, ...]]


class Accent:
    """A set of rules, arranged to be applied to many words."""

    def __init__(self, rules: Rules) -> None:
        self._by_phone = {phone: [c for c in rules if phone in c.said[0]] for phone in PLAIN}
        self._partitions: dict[tuple[frozenset[str], ...], list[frozenset[str]]] = {}

    def contexts(self, word: str, pronunciations: Sequence[Pronunciation]) -> list[frozenset[str]]:
        """The phones that may be heard before the word, in groups that its rules treat alike."""
        conditions = tuple(
            change.after
            for phones in pronunciations
            for change in self._by_phone[phones[0]]
            if change.after is not None and _fits(change, word, phones, 0)
        )
        if conditions not in self._partitions:
            groups = [_PREVIOUS]
            for after in conditions:
                groups = [
                    part for group in groups for part in (group & after, group - after) if part
                ]
            self._partitions[conditions] = groups
        return self._partitions[conditions]

    def variants(
        self, word: str, pronunciations: Sequence[Pronunciation], previous: str = SILENCE
    ) -> list[Variant]:
        """The pronunciations are equally likely, and no word is silent. These sum to 1."""
        ways = [way for phones in pronunciations for way in self._ways(word, phones, previous)]
        ways = sorted((way for way in ways if way[0]), key=lambda way: -way[1])
        total = sum([probability for _, probability, _ in ways])
        merged: dict[str, Variant] = {}
        for heard, probability, rules in ways:  # the likeliest way names the rules
            _, before, rules = merged.get(heard) or (heard, 0.0, rules)
            merged[heard] = (heard, before + probability / total, rules)
        return list(merged.values())

    def _ways(self, word: str, phones: Pronunciation, previous: str) -> list[Variant]:
        """At each phone the rules are tried in turn, and if none fires it is heard as it is."""
        # From the last phone back: the ways to say phones[place:], for each place.
        tails: dict[int, list[Variant]] = {len(phones): [("", 1.0, ())]}
        for place in reversed(range(len(phones))):
            ways, unchanged = [], 1.0
            left = phones[place - 1] if place else previous
            for change in self._by_phone[phones[place]]:
                share = unchanged * change.probability
                allowed = share and (change.after is None or left in change.after)
                if allowed and _fits(change, word, phones, place):
                    head, fired = " ".join([*change.heard, ""]), (change.rule,)
                    rest = tails[place + len(change.said)]
                    ways += [(head + tail, share * p, fired + rules) for tail, p, rules in rest]
                    unchanged -= share
            if unchanged:
                head, rest = PLAIN[phones[place]] + " ", tails[place + 1]
                ways += [(head + tail, unchanged * p, rules) for tail, p, rules in rest]
            if len(ways) > MOST_VARIANTS:
                raise MarkovTextError(
                    f'the rules give "{word}" more than {MOST_VARIANTS:,} pronunciations, which is '
                    "the limit. Narrow them with at, after, before or words."
                )
            tails[place] = ways
        return [way for way in tails[0] if way[1]]  # a product of tiny numbers may come to 0


def _fits(change: Change, word: str, phones: Pronunciation, place: int) -> bool:
    """Whether a change that starts with this phone applies here, whatever comes before it."""
    end = place + len(change.said)
    return (
        (end == len(phones) if change.at == "end" else end <= len(phones))
        and (change.at != "start" or place == 0)
        and (change.words is None or word in change.words)
        and (change.before is None or (end < len(phones) and phones[end] in change.before))
        and all(map(frozenset.__contains__, change.said, phones[place:end]))
    )
