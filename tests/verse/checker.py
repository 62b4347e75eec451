"""A slow and obvious judge of poems. It shares no code with markovtext."""

import re
from itertools import combinations, product

PENTAMETER = "x/x/x/x/x/"
FORMS = {
    "haiku": ([5, 7, 5], "---"),
    "couplet": ([PENTAMETER] * 2, "AA"),
    "quatrain": (["x/x/x/x/"] * 4, "ABAB"),
    "limerick": (["x/xx/xx/", "x/xx/xx/", "x/xx/", "x/xx/", "x/xx/xx/"], "AABBA"),
    "sonnet": ([PENTAMETER] * 14, "ABABCDCDEFEFGG"),
}
HUMPTY = (["/x/x/xx/", "/x/x/xx/", "/xx/xx/xx/", "/xx/xx/xx/"], "AABB")

ARTICLES = {"a", "an", "the"}
WEAK = ARTICLES | {"of", "to", "in", "on", "at", "by", "for", "from", "with", "and", "or", "but"}
WEAK |= {"as", "if", "than", "my", "your", "his", "its", "our", "their", "mr", "mrs", "i"}


def read_lexicon(text):
    """Each word's lists of phones, from lines like `read(2) R EH1 D` or `READ 2 R EH1 D`."""
    lexicon = {}
    for line in text.splitlines():
        if not line.startswith(";;;"):
            word, *phones = line.split()
            phones = [phone for phone in phones if not phone.isdigit()]
            lexicon.setdefault(re.sub(r"\(\d\)", "", word).lower(), []).append(phones)
    return lexicon


def words_of(text):
    return re.findall(r"\w+(?:['.-]\w+)*", text.lower().replace("’", "'"))


def pieces_of(text):
    return re.findall(r"\w+|\S", text.lower())


def stresses(phones):
    return [phone[-1] for phone in phones if phone[-1].isdigit()]


def rhyme(phones):
    stressed = [place for place, phone in enumerate(phones) if phone[-1] in "12"]
    return " ".join(phone.rstrip("012") for phone in phones[stressed[-1] :]) if stressed else None


def rhyming_pairs(poem, scheme):
    ends = [words_of(line)[-1] for line in poem.split("\n")]
    lines = combinations(zip(scheme, ends, strict=True), 2)
    return [tuple(sorted([one, other])) for (a, one), (b, other) in lines if a == b != "-"]


class Checker:
    def __init__(self, sentences, lexicon, order):
        self.lexicon, self.order = lexicon, order
        self.ngrams, self.long_runs = set(), set()
        for sentence in sentences:
            pieces = ["<start>"] * order + [*pieces_of(sentence), "<end>"]
            self.ngrams.update(runs(pieces, order + 1))
            self.long_runs.update(runs(words_of(sentence), 13))
        self.text = "".join(f"| {' '.join(words_of(sentence))} " for sentence in sentences)

    def faults(self, poem, shapes, scheme):
        lines = poem.split("\n")
        if len(lines) != len(shapes):
            return ["number of lines"]
        if unknown := [word for word in words_of(poem) if not self.ways(word)]:
            return [f"unknown: {word}" for word in unknown]
        found = self.text_faults(poem)
        for line, shape in zip(lines, shapes, strict=True):
            if not self.scans(words_of(line), shape):
                found.append(f"metre: {line}")
        for one, other in rhyming_pairs(poem, scheme):
            sounds = set(map(rhyme, self.ways(one))) & set(map(rhyme, self.ways(other)))
            if one == other or not sounds - {None}:
                found.append(f"rhyme: {one}, {other}")
        return found

    def text_faults(self, poem):
        """Those that need no lexicon."""
        lines = poem.split("\n")
        found = [f"weak end: {line}" for line in lines if words_of(line)[-1] in WEAK]
        found += [f"start: {line}" for line in lines if line[0].islower() or not line[0].isalnum()]
        if re.search(r"""["“”`()\[\]_*]""", poem):
            found.append("quote or bracket")
        if not self.is_walk(pieces_of(poem)):
            found.append("no walk")
        words = words_of(poem)
        if self.long_runs & set(runs(words, 13)) or f" {' '.join(words)} " in self.text:
            found.append("copy")
        return found

    def ways(self, word):
        return self.lexicon.get(word, []) + self.lexicon.get(word + ".", [])

    def scans(self, words, shape):
        for said in product(*({tuple(stresses(way)) for way in self.ways(word)} for word in words)):
            syllables = [
                (word, stress, len(own))
                for word, own in zip(words, said, strict=True)
                for stress in own
            ]
            if isinstance(shape, int):
                if len(syllables) == shape:
                    return True
            elif len(syllables) == len(shape) and not any(
                word in ARTICLES if beat == "/" else stress == "1" and length > 1
                for (word, stress, length), beat in zip(syllables, shape, strict=True)
            ):
                return True
        return False

    def is_walk(self, pieces):
        """Whether these are whole sentences, each made of the text's n-grams."""
        start = ("<start>",) * self.order
        contexts, ended = {start}, False
        for piece in pieces:
            contexts = {(*own, piece)[1:] for own in contexts if (*own, piece) in self.ngrams}
            ended = any((*own, "<end>") in self.ngrams for own in contexts)
            if ended:
                contexts.add(start)
        return ended


def runs(items, length):
    return [tuple(items[place : place + length]) for place in range(len(items) - length + 1)]
