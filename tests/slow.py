"""Slow and obvious versions of what the engine does with arrays, and texts to try them on."""

from collections import Counter, defaultdict
from itertools import permutations

from hypothesis import strategies as st

from markovtext import END, UNKNOWN

START = "<start>"
WORDS = ["a", "b", "c", "d", "e"]
SMOOTHINGS = ["kneser-ney", "witten-bell", "add-k", "none"]

sequences = st.lists(
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=7), min_size=1, max_size=8
)


def ngram_counts(text, length):
    counts = Counter()
    for sequence in text:
        padded = [START, *sequence, END]
        counts.update(tuple(padded[i : i + length]) for i in range(len(padded) - length + 1))
    del counts[START,]
    return counts


class Smoothed:
    """Each smoother, straight from its formula."""

    def __init__(self, text, order, smoothing, k=1):
        self.order, self.smoothing, self.k = order, smoothing, k
        self.vocabulary = [*{word for sequence in text for word in sequence}, END, UNKNOWN]
        self.plain_counts = {n: ngram_counts(text, n) for n in range(1, order + 2)}
        self.counts = dict(self.plain_counts)
        if smoothing == "kneser-ney":
            for n in range(1, order + 1):
                before = Counter(gram[1:] for gram in self.plain_counts[n + 1])
                self.counts[n] = Counter(
                    {g: c if g[0] == START else before[g] for g, c in self.counts[n].items()}
                )
        self.discounts = {length: self.discounts_for(length) for length in self.counts}

    def discounts_for(self, length):
        t = Counter(self.counts[length].values())
        found = [0.5, 1, 1.5]
        if t[1] and t[2] and t[3]:
            y = t[1] / (t[1] + 2 * t[2])
            estimated = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
            found = estimated if min(estimated) > 1e-12 else found
        return [0, *found]

    def discount(self, length, count):
        return self.discounts[length][min(count, 3)]

    def given(self, word, context):
        length, size = len(context) + 1, len(self.vocabulary)
        followers = {w: c for w in self.vocabulary if (c := self.counts[length].get((*context, w)))}
        count, total = followers.get(word, 0), sum(followers.values())
        if self.smoothing == "add-k":
            return (count + self.k) / (total + self.k * size)
        shorter = self.given(word, context[1:]) if context else 1 / size
        if not total:
            return shorter
        if self.smoothing == "none":
            return count / total
        if self.smoothing == "witten-bell":
            return (count + len(followers) * shorter) / (total + len(followers))
        freed = sum(self.discount(length, c) for c in followers.values())
        return (count - self.discount(length, count) + freed * shorter) / total

    def probability(self, word, history):
        known = [w if w in self.vocabulary or w == START else UNKNOWN for w in [*history, word]]
        return self.given(known[-1], tuple(known[:-1][-self.order :] if self.order else ()))


def followers_of(texts, order, shares=None):
    """For each context, the weight of each follower. Each text is one source."""
    rows = defaultdict(Counter)
    for number, text in enumerate(texts):
        weight = shares[number] / sum(len(sequence) + 1 for sequence in text) if shares else 1
        for sequence in text:
            padded = [START, *sequence, END]
            for i in range(1, len(padded)):
                for length in range(min(i, order) + 1):
                    rows[tuple(padded[i - length : i])][padded[i]] += weight
    return rows


def every_sentence(rows, order, longest, temperature=1, prompt=()):
    """Each sentence of up to `longest` tokens that a chain can give, and its probability."""
    history = (START, *prompt)
    context = history[-order:] if order else ()
    while not any(rows.get(context, {}).values()):
        context = context[1:]
    found, waiting = {}, [(tuple(prompt), context, 1.0)]
    while waiting:
        words, context, probability = waiting.pop()
        weights = {
            word: weight ** (1 / temperature) for word, weight in rows[context].items() if weight
        }
        for word, weight in weights.items():
            chance = probability * weight / sum(weights.values())
            if word == END:
                found[words] = chance
            elif len(words) < longest:
                waiting.append(((*words, word), (*context, word)[-order:] if order else (), chance))
    found.pop((), None)
    return found


def has_run(words, run):
    run = list(run)
    return any(list(words[i : i + len(run)]) == run for i in range(len(words) - len(run) + 1))


def obeys(words, text, raw=False, max_copy=None, start="", contains=(), end="", avoid=(), **bounds):
    """Whether a sentence of plain lower-case words obeys the rules."""
    words, length = list(words), len(" ".join(words))
    most = max_copy or (len(words) if raw else 12)
    own = words[len(start.split()) :]
    windows = [own[i : i + most + 1] for i in range(len(own) - most)]
    return (
        words[: len(start.split())] == start.split()
        and all(has_run(words, phrase.split()) for phrase in contains)
        and not any(has_run(words, phrase.split()) for phrase in avoid)
        and (not end or words[-len(end.split()) :] == end.split())
        and bounds.get("min_words", 0) <= len(words) <= bounds.get("max_words", len(words))
        and bounds.get("min_chars", 0) <= length <= bounds.get("max_chars", length)
        and (raw or not any(has_run(sequence, words) for sequence in text))
        and not any(has_run(sequence, window) for sequence in text for window in windows)
    )


def without_replacement(weights, count):
    """The probability of each ordered choice of `count` different outcomes."""
    chances = {}
    for choice in permutations(weights, count):
        chances[choice], left = 1, sum(weights.values())
        for outcome in choice:
            chances[choice] *= weights[outcome] / left
            left -= weights[outcome]
    return chances


def runs_of(text, length):
    """Every run of that many words within a sequence."""
    return {tuple(words[i : i + length]) for words in text for i in range(len(words) - length + 1)}


def assert_drawn_from(drawn, expected):
    """Every frequency is within five standard errors of its probability."""
    seen, total = Counter(drawn), sum(expected.values())
    assert set(seen) <= set(expected)
    for outcome, weight in expected.items():
        p = weight / total
        error = (p * (1 - p) / len(drawn)) ** 0.5
        assert abs(seen[outcome] / len(drawn) - p) <= 5 * error + 2 / len(drawn), outcome
